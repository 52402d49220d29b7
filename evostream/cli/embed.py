"""`embed`: a model as C, to flash."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from evostream.errors import Invalid


@click.command()
@click.argument("file", type=Path)
@click.option("--name", help="The function's name; by default fuzzy, formula or network.")
def embed(file: Path, name: str | None) -> None:
    """Print a .fis FILE, or a saved formula or network, as C."""
    from evostream.loading import load

    if not hasattr(model := load(file), "as_c"):
        raise Invalid("a machine is two tables, which C can use as they are")
    sys.stdout.buffer.write((model.as_c(name) if name else model.as_c()).encode())
