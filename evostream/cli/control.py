"""`control`: serve a fuzzy controller that learns, until stopped."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from evostream.cli.output import say
from evostream.cli.serve import check_address, listen_options, until_stopped
from evostream.errors import Invalid


@click.command()
@click.argument("file", type=Path)
@listen_options
@click.option("--dt", type=float, help="The time between steps.  [default: 1]")
@click.option(
    "--response",
    type=float,
    metavar="TIME",
    help="The time constant with which the plant should follow.  [default: 20 steps]",
)
@click.option("--gain", type=float, help="How fast it learns; 0 is not at all.  [default: 1]")
@click.option("--tolerance", type=float, help="A gap from the model that is mere noise.")
@click.option(
    "--rate",
    type=click.Choice(["error", "measurement"], case_sensitive=False),
    help="Whose rate the second input is.  [default: as the rules suggest]",
)
@click.option(
    "--action",
    type=click.Choice(["raises", "lowers"], case_sensitive=False),
    help="What more output does to the measurement.  [default: as the rules suggest]",
)
@click.option("--state", type=Path, help="Where each step is stored.  [default: NAME.evoc]")
@click.option(
    "--save", type=Path, metavar="FILE", help="On stopping, save what was learnt as .fis."
)
def control(
    file: Path,
    listen: str,
    trusted_network: bool,
    state: Path | None,
    save: Path | None,
    **lessons: Any,
) -> None:
    """Serve a .fis FILE as a controller that adapts at every `step`."""
    from evostream import fuzzy
    from evostream.controller import Controller

    check_address(listen, trusted_network)
    system = fuzzy.load(file)
    if save and (save.resolve() == file.resolve() or not save.resolve().parent.is_dir()):
        raise Invalid(f"--save needs a file other than {file}, in a folder that exists")
    with Controller(system, path=state or file.with_suffix(".evoc"), **lessons) as controller:
        until_stopped(controller, listen, trusted_network)
    if save:
        controller.system.save(save)
    say(f"stopped after {controller.status()['steps']} steps; run the same command to resume")
