"""`ask`, `tell` and `fail`: one call each, for shell scripts."""

from __future__ import annotations

import math
import time
from typing import Any

import click

from evostream.basics import checks
from evostream.basics.files import from_json, to_json
from evostream.cli.target import Target, reconnect_option
from evostream.core.settings import signs
from evostream.core.views import order
from evostream.errors import UnknownTrial, Wait
from evostream.study import Study
from evostream.workers import readout


def _started(text: str, id: int) -> Target:
    target = Target(text)
    if not target.started:
        raise UnknownTrial(f"there is no trial {id}: {text} has not started")
    return target


@click.command()
@click.argument("target")
@click.option(
    "--wait",
    type=click.FloatRange(0),
    default=0.0,
    metavar="SECONDS",
    help="How long to wait while every remaining trial is out.",
)
@reconnect_option
def ask(target: str, wait: float, reconnect: float) -> None:
    """Print the next trial as JSON. It never expires.

    Exits with 3 when the study is finished, and with 4 while it is paused or every remaining
    trial is out.
    """
    deadline, found = time.monotonic() + wait, Target(target)
    while True:
        try:
            # The file is let go between tries, so that others can tell their results.
            with found.write(lease=math.inf, reconnect=reconnect) as source:
                trial = source.ask(lease=math.inf) if isinstance(source, Study) else source.ask()
            break
        except Wait:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.25)
    print(to_json(order(trial)))


def _json(text: str | None, option: str) -> Any:
    with checks.about(option):
        return None if text is None else from_json(text)


@click.command(context_settings={"ignore_unknown_options": True})  # so that -1.5 is a value
@click.argument("target")
@click.argument("id", type=int)
@click.argument("value", nargs=-1, required=True)
@click.option(
    "--constraint",
    "constraints",
    multiple=True,
    metavar="NUMBER",
    help="A constraint's value, met at or below 0. Repeat it for each.",
)
@click.option("--applied", metavar="JSON", help="The params that were really used.")
@click.option("--metrics", metavar="JSON", help="Other figures to keep with the trial.")
@reconnect_option
def tell(
    target: str,
    id: int,
    value: tuple[str, ...],
    constraints: tuple[str, ...],
    applied: str | None,
    metrics: str | None,
    reconnect: float,
) -> None:
    """Record the result of trial ID: a VALUE for each objective."""
    if unknown := [word for word in value if word.startswith("--")]:
        raise click.NoSuchOption(unknown[0])
    extras = {
        "constraints": [readout.number(word) for word in constraints] or None,
        "applied": _json(applied, "--applied"),
        "metrics": _json(metrics, "--metrics"),
    }
    with _started(target, id).write(reconnect=reconnect) as source:
        result = readout.parse(" ".join(value), len(signs(source.info()["direction"])))
        print(source.tell(id, result, **extras))


@click.command()
@click.argument("target")
@click.argument("id", type=int)
@click.argument("reason", default="")
@click.option("--reason", "named", metavar="TEXT", help="The same as REASON.")
@click.option("--retry", is_flag=True, help="Blame the worker, so that the trial goes out again.")
@reconnect_option
def fail(
    target: str, id: int, reason: str, named: str | None, retry: bool, reconnect: float
) -> None:
    """Record that trial ID has no result."""
    with _started(target, id).write(reconnect=reconnect) as source:
        print(source.fail(id, named or reason, retry=retry))
