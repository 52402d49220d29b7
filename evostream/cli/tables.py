"""`export` and `import`: trials as a table."""

from __future__ import annotations

import click

from evostream import tables
from evostream.basics import checks
from evostream.cli.output import say
from evostream.cli.target import Target, reconnect_option


@click.command()
@click.argument("target")
@click.argument("file")
@reconnect_option
def export(target: str, file: str, reconnect: float) -> None:
    """Write every trial to FILE, whose name ends in .csv or .jsonl."""
    with Target(target).read(reconnect=reconnect) as source:
        tables.export(source, file)
    say(f"wrote {file}")


@click.command("import")
@click.argument("target")
@click.argument("file")
@reconnect_option
def import_(target: str, file: str, reconnect: float) -> None:
    """Take in the results in a CSV FILE: all or none, never twice."""
    with Target(target).write(reconnect=reconnect) as source:
        report = tables.ingest(source, file)
    if report["ignored"]:
        say(f"ignored the columns {checks.listing(report['ignored'])}")
    for skipped in report["skipped"]:
        say(f"skipped row {skipped['row']}: {skipped['reason']}")
    print(
        f"{report['told']} told, {report['added']} added, {report['duplicate']} already there, "
        f"{report['empty']} without a result, {len(report['skipped'])} skipped"
    )
