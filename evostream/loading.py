"""`load`: a saved model, of whichever kind."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evostream import fuzzy
from evostream.basics import checks, files
from evostream.errors import Invalid
from evostream.neural import Net
from evostream.programs import Automaton, Formula

MAX_SIZE = 128 * 2**20
KINDS: dict[str, Any] = {"program": Formula, "machine": Automaton, "network": Net}


def load(source: str | os.PathLike[str] | Mapping[str, Any]) -> Any:
    """From a `.fis` file, from a JSON file that `save` wrote, or from what `as_plain` gave."""
    if isinstance(source, Mapping):
        return KINDS[checks.one_of(source.get("type"), KINDS, "type")].from_plain(source)
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".fis":
        return fuzzy.load(source)
    with checks.about(str(source)):
        plain = files.from_json(files.read(source, MAX_SIZE))
        if not isinstance(plain, Mapping):
            raise Invalid("it must hold a map with the type program, machine or network")
        return load(plain)
