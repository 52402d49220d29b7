"""`--load`: running a user's file, so that the strategies which it registers can be named."""

from __future__ import annotations

import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

import click


def _run(context: click.Context, option: click.Parameter, files: tuple[Path, ...]) -> None:
    for file in files:
        # As a script, it can import the modules beside it. A dataclass needs its module listed.
        sys.path.append(str(file.resolve().parent))
        module = ModuleType(name := f"evostream_loaded_{file.stem}")
        module.__file__, sys.modules[name] = str(file), module
        SourceFileLoader(name, str(file)).exec_module(module)


load_option = click.option(
    "--load",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    metavar="FILE.py",
    callback=_run,
    expose_value=False,
    help="Run this file first, to register a strategy of your own.",
)
