"""`verify` and `backup`: looking after a study file."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from evostream.basics import checks
from evostream.cli.output import say
from evostream.cli.target import Target
from evostream.core import settings
from evostream.errors import Damaged
from evostream.study import Study


@click.command()
@click.argument("target")
@click.option("--salvage", type=Path, metavar="FILE", help="Put its results into a new study.")
def verify(target: str, salvage: Path | None) -> None:
    """Check a study file from end to end. It may be in use, and is never changed."""
    from evostream.storage import care

    found = Target(target)
    if salvage:
        spare = settings.create(found.spec.space, found.spec.keywords)[0] if found.spec else None
        saved = care.salvage(found.file, salvage, spare)
        if saved["doubtful"]:
            say(f"left out trials {checks.listing(saved['doubtful'])}, which are garbled")
        print(f"saved {saved['results']} results to {salvage}, from trials up to {saved['of'] - 1}")
        return
    try:
        counts = care.verify(found.file)
    except Damaged as error:
        mend = f"evostream verify {shlex.quote(target)} --salvage NEW.evo"
        raise Damaged(f"{error}. To save what is left, run: {mend}") from None
    print(f"{found.path} is sound: {counts['trials']} trials, {counts['events']} events")


@click.command()
@click.argument("target")
@click.argument("file", type=Path)
def backup(target: str, file: Path) -> None:
    """Copy a study to FILE, safely, while it runs."""
    with Study.open(Target(target).file, readonly=True) as study:
        study.backup(file)
    say(f"wrote {file}")
