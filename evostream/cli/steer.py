"""An operator's orders to a study, running or not."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from evostream.basics import checks
from evostream.basics.files import from_json
from evostream.cli.output import print_pairs, print_params, spell
from evostream.cli.target import Target, reconnect_option
from evostream.core import edits
from evostream.errors import Changed, Invalid
from evostream.space import Space
from evostream.storage import opening
from evostream.tables.cells import Cells
from evostream.workers.readout import number


def _params(words: Sequence[str], space: Space) -> dict[str, Any]:
    params, cells = {}, Cells()
    for word in words:
        name, sign, text = word.partition("=")
        if not sign:
            raise Invalid(f"write NAME=VALUE, such as kp=1.5; got {checks.show(word)}")
        parameter = space.parameters[checks.one_of(name.strip(), space.parameters, "parameter")]
        with checks.about(name):
            params[name.strip()] = cells.reader(parameter)(text.strip())
    return params


def _edit(target: Target, reconnect: float, changes: Any) -> None:
    """`changes` makes the keywords from the study's `info`."""
    if not target.started:
        raise Invalid(f"{target.text} has not started, so just change it")
    with Target(target.address or str(target.path)).write(reconnect=reconnect) as source:
        made = source.edit(**changes(source.info()))
    rows = [(name, spell(table)) for name, table in made.pop("space", {}).items()]
    rows += [(name, spell(value) or "none") for name, value in made.items() if name != "method"]
    print_pairs(rows) if rows else print("nothing changed")


@click.command()
@click.argument("target")
@click.option("--budget", type=float, metavar="N", help="Or inf, for none.")
@click.option("--target", "goal", type=float, metavar="VALUE", help="Or inf, for none.")
@click.option("--bound", nargs=3, multiple=True, metavar="NAME LOW HIGH", help="A new range.")
@click.option("--fix", multiple=True, metavar="NAME=VALUE", help="Hold a parameter at a value.")
@click.option("--free", multiple=True, metavar="NAME", help="Search it again.")
@click.option("--strategy", metavar="NAME", help="Or JSON, with the name and the settings.")
@reconnect_option
def edit(
    target: str,
    budget: float | None,
    goal: float | None,
    bound: Sequence[tuple[str, str, str]],
    fix: Sequence[str],
    free: Sequence[str],
    strategy: str | None,
    reconnect: float,
) -> None:
    """Change a study, and keep its history."""

    def changes(info: dict[str, Any]) -> dict[str, Any]:
        known, space = info["space"], {}
        for name, *ends in bound:
            table = known[checks.one_of(name, known, "parameter")]
            if "low" not in table:
                raise Invalid(f"{name} is {table['type']}, and so has no bounds")
            low, high = (from_json(end) if "[" in end else number(end) for end in ends)
            space[name] = table | {"low": low, "high": high}
        method = from_json(strategy) if strategy and "{" in strategy else strategy
        given = {"space": space, "fix": _params(fix, Space(known)), "free": list(free)}
        return given | {"strategy": method, "budget": budget, "target": goal}

    _edit(Target(target), reconnect, changes)


@click.command()
@click.argument("spec")
@reconnect_option
def apply(spec: str, reconnect: float) -> None:
    """Edit a study to match its changed SPEC, and keep its history."""
    target = Target(spec)
    if not (found := target.spec):
        raise Invalid(f"apply takes a spec, such as motor.toml; got {spec}")

    def changes(info: dict[str, Any]) -> dict[str, Any]:
        with suppress(Changed):  # any other difference is one that no edit can make
            opening.on_file(found.path, found.space, found.keywords, readonly=True)
        keywords = {k: v for k, v in found.keywords.items() if k in edits.KEYWORDS}
        return keywords | {"space": found.space.parameters}

    _edit(target, reconnect, changes)


@click.command()
@click.argument("target")
@click.argument("params", nargs=-1, required=True, metavar="NAME=VALUE...")
@reconnect_option
def enqueue(target: str, params: Sequence[str], reconnect: float) -> None:
    """Have these params tried next."""
    with Target(target).write(reconnect=reconnect) as source:
        source.enqueue(_params(params, Space(source.info()["space"])))
    print("enqueued")


@click.command()
@click.argument("target")
@click.argument("id", type=int)
@reconnect_option
def retract(target: str, id: int, reconnect: float) -> None:
    """Withdraw the bogus result of trial ID."""
    with Target(target).write(reconnect=reconnect) as source:
        print("retracted" if source.retract(id) == "recorded" else "already retracted")


@click.command()
@click.argument("target")
@reconnect_option
def pause(target: str, reconnect: float) -> None:
    """Hand out no trials until `resume`. Results are still taken. A controller stops learning."""
    with Target(target, controller=True).write(reconnect=reconnect) as source:
        print("paused" if source.pause() == "recorded" else "already paused")


@click.command()
@click.argument("target")
@reconnect_option
def resume(target: str, reconnect: float) -> None:
    """Go on after `pause`."""
    with Target(target, controller=True).write(reconnect=reconnect) as source:
        print("resumed" if source.resume() == "recorded" else "not paused")


@click.command()
@click.argument("target")
@click.argument("id", type=int, required=False)
@reconnect_option
def rollback(target: str, id: int | None, reconnect: float) -> None:
    """Send a live plant to its fallback, or to trial ID's setting."""
    with Target(target).write(reconnect=reconnect) as source:
        params = source.rollback(id)
    print("the next trial goes back to")
    print_params(params)
