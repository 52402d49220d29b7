"""`run` and `deliver`: a study of a program or an FMU that knows nothing of evostream."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evostream.basics import checks
from evostream.cli.inspect import show_best
from evostream.cli.output import json_option, say
from evostream.cli.signals import on_stop
from evostream.cli.target import Target, reconnect_option
from evostream.core.settings import signs
from evostream.errors import Invalid
from evostream.workers.outbox import Outbox
from evostream.workers.reporter import HOPELESS, Reporter, check_workers

if TYPE_CHECKING:
    from evostream.space import Space
    from evostream.workers.command import Command
    from evostream.workers.fmu import Model


class _Stop(KeyboardInterrupt):
    """Carries the signal's number."""


@click.command()
@click.argument("target")
@click.argument("argv", nargs=-1, required=True, metavar="-- COMMAND... | MODEL.fmu")
@click.option(
    "--workers",
    type=click.IntRange(1, 10_000),
    default=1,
    metavar="N",
    help="How many trials to run at a time.",
    show_default=True,
)
@click.option(
    "--template",
    "templates",
    type=Path,
    multiple=True,
    help="A file or case folder to copy for each trial, with placeholders filled. Repeatable.",
)
@click.option(
    "--pattern",
    metavar="REGEX",
    help="Read the result from the last match, such as 'cost = (\\S+)'.",
)
@click.option(
    "--result", metavar="FILE", help="Read the result from this file: as JSON, or by --pattern."
)
@click.option(
    "--key",
    "keys",
    multiple=True,
    metavar="KEY",
    help="The entry of the JSON file that holds an objective, such as summary.drag. Repeatable.",
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="Fail a trial that takes longer, and end all its processes.",
)
@click.option("--workdir", type=Path, help="Where the trials' folders go.  [default: NAME.trials]")
@click.option(
    "--clean", is_flag=True, help="Keep only the folders of failed trials and of the best."
)
@click.option(
    "--reconnect",
    type=click.FloatRange(0),
    default=600.0,
    metavar="SECONDS",
    help="How long to keep trying a server that is out of reach.",
    show_default=True,
)
@click.option(
    "--give-up",
    type=click.IntRange(1),
    default=HOPELESS,
    metavar="N",
    show_default=True,
    help="Stop if this many trials fail before any succeeds.",
)
@click.option(
    "--max-trials", type=click.IntRange(1), metavar="N", help="Exit after running this many."
)
@click.option(
    "--output",
    "outputs",
    multiple=True,
    metavar="NAME",
    help="FMU: the variable whose final value is the result. Repeat it for each objective.",
)
@click.option("--integral", is_flag=True, help="FMU: take its integral over time instead.")
@click.option("--stop-time", type=float, help="FMU: when to end.  [default: the model's own]")
@click.option("--interval", type=float, help="FMU: the time between samples of the output.")
@json_option
def run(
    target: str,
    workers: int,
    workdir: Path | None,
    clean: bool,
    give_up: int,
    max_trials: int | None,
    reconnect: float,
    as_json: bool,
    **recipe: Any,
) -> int:
    """Run a program, or simulate an FMU, for each trial.

    In COMMAND, {name} is replaced by that parameter and {id} by the trial's id. No shell is
    involved. The result is the last line of output, unless --pattern or --result says otherwise.
    An FMU gets the params as start values. With an address as TARGET, this is a remote worker.
    """
    from evostream.cli.shift import Shift

    if recipe["timeout"] is not None:
        recipe["timeout"] = min(checks.seconds(recipe["timeout"], "--timeout"), 1e6)
    found, shift = Target(target), None

    def interrupt(number: int) -> None:
        if shift:
            shift.hurry()
        raise _Stop(number)

    on_stop(interrupt)
    try:
        space, info = found.describe(reconnect=reconnect)
        check_workers(workers, info["strategy"])
        workdir = workdir or _usual_workdir(found, info["study_id"])
        runner = _runner(recipe, space, info["direction"], workdir)
        with found.write(reconnect=reconnect) as source:
            shift = Shift(source, runner, workdir, clean, give_up)
            shift.work(workers, max_trials)
            show_best(source, as_json)
    except _Stop as stop:
        say("stopped; run the same command to resume")
        return 128 + int(stop.args[0])
    return 0


def _usual_workdir(found: Target, study_id: str) -> Path:
    return Path(f"{study_id[:8]}.trials") if found.address else found.path.with_suffix(".trials")


def _runner(recipe: dict[str, Any], space: Space, direction: Any, workdir: Path) -> Command | Model:
    fmu = {key: recipe.pop(key) for key in ("outputs", "integral", "stop_time", "interval")}
    if not recipe["argv"][0].lower().endswith(".fmu"):
        from evostream.workers.command import Command, Recipe

        if any(fmu.values()):
            raise Invalid("--output, --integral, --stop-time and --interval are for an .fmu file")
        command = Command(Recipe(**recipe), space, direction, workdir)
        if command.unused:
            say(f"note: no placeholder passes {checks.listing(command.unused)} to the command")
        return command
    from evostream.workers.fmu import Experiment, Model

    (file, *rest), timeout = recipe.pop("argv"), recipe.pop("timeout")
    if rest or any(recipe.values()):
        raise Invalid(
            "an FMU takes no arguments, templates or patterns; options such as --output go "
            "before any `--`"
        )
    return Model(Path(file), Experiment(timeout=timeout, **fmu), space, len(signs(direction)))


@click.command()
@click.argument("target")
@click.option("--workdir", type=Path, help="The one that `run` was given, if any.")
@reconnect_option
def deliver(target: str, workdir: Path | None, reconnect: float) -> None:
    """Tell the results that `run` kept for want of a server."""
    found = Target(target)
    with found.write(reconnect=reconnect) as source:
        id = source.info()["study_id"]
        folders = [workdir] if workdir else {_usual_workdir(found, id), Path(f"{id[:8]}.trials")}
        count = sum(Outbox(folder, id).deliver(Reporter(source)) for folder in folders)
    print(f"delivered {count}")
