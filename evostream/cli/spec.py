"""The spec: a TOML file with a study's space and keywords."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from evostream.basics import checks, files
from evostream.cli.output import say
from evostream.core import settings
from evostream.errors import Invalid
from evostream.space import Space
from evostream.space.kinds import from_spec

MAX_SIZE = 64 * 2**20

STARTER = """\
# An evostream spec. Its results are kept in {stem}.evo, beside it.
#
#   evostream run {name} --workers 4 -- ./your-simulator {{kp}} {{taps}} {{filter}}
#   evostream serve {name}      # or let simulators connect over a socket
#   evostream best {name}

[study]
budget = 200                # how many results to collect; raise it later to go on
direction = "minimize"      # or "maximize"
strategy = "auto"           # or a table: {{ name = "ga", population = 50 }}
# target = 0.01             # stop at a value this good
# seed = 1
# noisy = true              # the same params give different results
# constraints = ["kp + 10 * taps <= 100"]   # no trial ever breaks these
# start = {{ kp = 1.0, taps = 2, filter = "none" }}

[space]                     # both ends of a range are included
kp = {{ type = "float", low = 0.01, high = 100, log = true }}
taps = {{ type = "int", low = 1, high = 8 }}
filter = {{ type = "categorical", choices = ["none", "lowpass"] }}
# gains = {{ type = "vector", size = 4, low = -1, high = 1 }}
# mask = {{ type = "bits", shape = 16 }}
# order = {{ type = "permutation", size = 10 }}
"""


@dataclass(frozen=True)
class Spec:
    space: Space
    keywords: dict[str, Any]
    path: Path
    """Of the study file."""


def _lowered(table: Any) -> Any:
    """Our own keys may be in any letter case. Users' names keep theirs."""
    if not isinstance(table, Mapping):
        return table
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise Invalid(f"{key!r} is given twice, in different letter case")
        lowered[key.lower()] = value
    return lowered


def _with_file(table: Any, folder: Path) -> Any:
    """A fuzzy parameter names its .fis file. A study keeps the text, so needs no file later."""
    if not isinstance(table, Mapping) or str(table.get("type")).lower() != "fuzzy":
        return table
    from evostream import fuzzy

    rest = dict(checks.table(table, ("type", "file", "tune"), "key"))
    name = checks.text(rest.pop("file", None), "file, the name of a .fis file,", 4096)
    return rest | {"system": fuzzy.load(folder / name)}


def _parse(file: Path) -> dict[str, Any]:
    if not file.exists():
        raise Invalid(f"there is no such file; `evostream init {file}` writes one")
    text = files.read(file, MAX_SIZE)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise Invalid("it nests too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(place[1]) - 1].strip()[:200]}" if place else ""
        raise Invalid(f"it is not valid TOML: {error}{line}") from None


def read(file: Path) -> Spec:
    with checks.about(str(file)):
        document = _lowered(_parse(file))
        known = (*settings.KEYWORDS, "path")
        if misplaced := [key for key in document if key in known]:
            raise Invalid(f"{misplaced[0]} belongs under a [study] line")
        checks.table(document, ("study", "space"), "table")
        if not document.get("space") or not isinstance(document["space"], Mapping):
            raise Invalid("it needs a [space] table with at least one parameter")
        parameters = {}
        for name, table in document["space"].items():
            with checks.about(name):
                parameters[name] = from_spec(_with_file(_lowered(table), file.parent))
        space = Space(parameters)
        with checks.about("[study]"):
            keywords = dict(checks.table(_lowered(document.get("study", {})), known, "key"))
            name = checks.text(keywords.pop("path", file.stem + ".evo"), "path", 4096)
            if "strategy" in keywords:
                keywords["strategy"] = _lowered(keywords["strategy"])
            # Reading a study needs none of its strategy's code, which may be the user's own.
            spared = {"strategy": None} if (file.parent / name).exists() else {}
            settings.checked(space, keywords | spared)
        return Spec(space, keywords, file.parent / name)


@click.command()
@click.argument("file", type=Path, default="study.toml")
def init(file: Path) -> None:
    """Write a commented starter spec."""
    if file.suffix.lower() != ".toml":
        raise Invalid(f"a spec's name ends in .toml, such as {file.stem or 'study'}.toml")
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(STARTER.format(name=file.name, stem=file.stem))
    except FileExistsError:
        raise Invalid(f"{file} already exists, and was left as it is") from None
    say(f"wrote {file}; edit its [space], then: evostream run {file} -- YOUR COMMAND")
