"""The commands that only read, and so work beside a running study."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from evostream.basics import checks
from evostream.basics.files import to_json
from evostream.cli import output
from evostream.cli.output import json_option, spell
from evostream.cli.target import Target, reconnect_option
from evostream.core.record import STATES
from evostream.core.settings import signs
from evostream.core.views import best_map, trial_map
from evostream.errors import Error
from evostream.study import Study

if TYPE_CHECKING:
    from evostream.net.client import Client


@click.command()
@click.argument("target")
@json_option
@reconnect_option
def status(target: str, as_json: bool, reconnect: float) -> None:
    """Show how far the study has come."""
    with Target(target, controller=True).read(reconnect=reconnect) as source:
        now = source.status()
    if as_json:
        print(to_json(now))
        return
    if "steps" in now:  # a controller
        output.print_pairs((name, spell(value, brief=True)) for name, value in now.items())
        return
    method = "" if now["method"] == now["strategy"] else f" ({now['method']})"
    rows = [
        ("strategy", spell(now["strategy"] + method)),
        ("budget", f"{now['spent']} of {now['budget']} spent" if now["budget"] else "none"),
        *((state, str(now[state])) for state in STATES),
        ("finished", f"yes ({now['reason']})" if now["finished"] else "no"),
    ]
    if now["paused"]:
        rows.append(("paused", "yes"))
    if now["fallback"]:
        rows.append(("fallback", spell(now["fallback"], brief=True)))
    if now["best_value"] is not None:
        rows.append(("best value", spell(now["best_value"])))
    if now["hypervolume"] is not None:
        rows.append(("front", f"{now['front']} trials"))
        rows.append(
            ("hypervolume", f"{now['hypervolume']:.6g} up to {spell(now['reference'], True)}")
        )
    output.print_pairs(rows)


def show_best(source: Study | Client, as_json: bool) -> None:
    info, front = source.info(), source.pareto_front
    several = len(signs(info["direction"])) > 1
    if as_json:
        print(
            to_json(list(map(trial_map, front)) if several else best_map(next(iter(front), None)))
        )
    elif not front:
        infeasible = source.status()["complete"]
        output.say("no result meets the constraints yet" if infeasible else "no result yet")
    elif several:
        output.print_table(front, info)
    else:
        output.print_best(front[0])
        if info["noisy"] or info["strategy"]["name"] == "live":
            print("that reading may have been lucky; recommended")
            output.print_params(source.recommend() or {})


@click.command()
@click.argument("target")
@json_option
@reconnect_option
def best(target: str, as_json: bool, reconnect: float) -> None:
    """Show the best result, or the Pareto front."""
    with Target(target).read(reconnect=reconnect) as source:
        show_best(source, as_json)


@click.command()
@click.argument("target")
@click.option("--radius", default=0.1, show_default=True, help="As a share of the ranges.")
@json_option
@reconnect_option
def optima(target: str, radius: float, as_json: bool, reconnect: float) -> None:
    """List the results that no better one is near, best first."""
    with Target(target).read(reconnect=reconnect) as source:
        found, info = source.optima(radius), source.info()
    print(to_json(list(map(trial_map, found)))) if as_json else output.print_table(found, info)


@click.command()
@click.argument("target")
@click.argument("name", required=False)
@json_option
@reconnect_option
def recommend(target: str, name: str | None, as_json: bool, reconnect: float) -> None:
    """Show the params to deploy. With NAME, only its value: for a structure, as its file."""
    with Target(target).read(reconnect=reconnect) as source:
        params = source.recommend()
    if params is None:
        raise Error("there is no feasible result yet")
    if name is None:
        print(to_json(checks.plain(params))) if as_json else output.print_params(params)
        return
    value = params[checks.one_of(name, params, "parameter")]
    plain, structure = checks.plain(value), hasattr(value, "as_plain")
    if structure and isinstance(plain, str) and not as_json:
        sys.stdout.buffer.write(plain.encode())
    else:
        print(to_json(plain) if as_json or structure else spell(value))


@click.command()
@click.argument("target")
@click.option("--state", type=click.Choice(STATES, case_sensitive=False), help="Only these.")
@json_option
@reconnect_option
def trials(target: str, state: str | None, as_json: bool, reconnect: float) -> None:
    """List the trials."""
    with Target(target).read(reconnect=reconnect) as source:
        chosen = (trial for trial in source.trials() if state in (None, trial.state))
        if not as_json:
            output.print_table(chosen, source.info())
            return
        print(end="[")
        for place, trial in enumerate(chosen):
            print(",\n" * (place > 0), to_json(trial_map(trial)), sep="", end="")
        print("]")
