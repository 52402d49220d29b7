"""Reading a program's result: from its last line, by a pattern, or from a JSON file."""

from __future__ import annotations

import mmap
import re
from pathlib import Path
from typing import Any

from evostream.basics import checks
from evostream.basics.files import from_json
from evostream.errors import Invalid

MAX_LINE = 2**20
MAX_JSON = 64 * 2**20

_NUMBER = re.compile(
    r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|nan(?:\(\w*\))?|inf(?:inity)?)", re.I
)


def number(word: str) -> float:
    """Also as Fortran writes it, 1.5D+03."""
    if not _NUMBER.fullmatch(word := word.strip()):
        comma = "; write decimals with a point" if re.fullmatch(r"[-+\d.]+,[-+\deE]+", word) else ""
        raise Invalid(f"{checks.show(word)} is not a number{comma}")
    return float(word.lower().replace("d", "e").partition("(")[0])


def parse(line: str, objectives: int) -> Any:
    """A number, a number for each objective, or JSON."""
    if line.lstrip().startswith(("{", "[")):
        return from_json(line)
    if objectives == 1:
        return number(line)
    spaced = re.search(r"[;\s]", line := line.strip())
    return list(map(number, re.split(r"\s*[;,]\s+|\s*;\s*|\s+" if spaced else ",", line)))


def last_lines(file: Path, count: int) -> list[str]:
    """The last lines that are not blank, however large the file is."""
    with file.open("rb") as stream:
        start = stream.seek(max(file.stat().st_size - MAX_LINE, 0))
        lines = stream.read().decode("utf-8-sig", errors="replace").splitlines()
    return [line.strip() for line in lines[1 if start else 0 :] if line.strip()][-count:]


def from_last_line(file: Path, objectives: int) -> Any:
    if not (lines := last_lines(file, 1)):
        raise Invalid("the command printed nothing")
    with checks.about("the last line of output"):
        return parse(lines[0], objectives)


class Pattern:
    """The last match counts. Its groups are the objectives, unless they are named otherwise."""

    def __init__(self, text: str, objectives: int, names: list[str]) -> None:
        try:
            # Lets `$` match before a Windows line end too.
            self._regex = re.compile(re.sub(r"(?<!\\)\$$", r"\\r?$", text).encode(), re.MULTILINE)
        except re.error as error:
            raise Invalid(f"the pattern is not a regular expression: {error}") from None
        named = dict(self._regex.groupindex)
        self._constraints = [
            named.pop(name) for name in list(named) if name.startswith("constraint")
        ]
        if names and set(names) <= set(named):
            self._values = [named.pop(name) for name in names]
        elif "value" in named:
            self._values = [named.pop("value")]
        else:
            others = set(range(1, self._regex.groups + 1)) - set(self._constraints)
            unnamed = others - set(named.values())
            self._values = sorted(unnamed or others) or [0]
        self._metrics = {name: group for name, group in named.items() if group not in self._values}
        if len(self._values) != objectives:
            raise Invalid(
                f"the pattern needs one group per objective: {objectives}, not {len(self._values)}"
            )

    def read(self, file: Path) -> Any:
        if not file.stat().st_size:
            raise Invalid("there is no output for the pattern to match")
        with (
            file.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            last = None
            for last in self._regex.finditer(text):  # noqa: B007
                pass
            if last is None:
                raise Invalid("nothing in the output matches the pattern")

            def group(index: int) -> float:
                return _whole_number(text, *last.span(index))

            return {
                "value": [group(index) for index in self._values],
                "constraints": [group(index) for index in self._constraints],
                "metrics": {name: group(index) for name, index in self._metrics.items()} or None,
            }


def _whole_number(text: mmap.mmap, start: int, end: int) -> float:
    """The number there. A pattern that takes 1.5 out of 1.5e-03 would give wrong results."""
    if start < 0:
        raise Invalid("a group of the pattern matched nothing")
    word, before, after = text[start:end], text[max(start - 1, 0) : start], text[end : end + 4]
    cut_before = re.match(rb"[-.\d][.\d]", before + word[:1])
    cut_after = re.match(
        rb"[eEdD][-+]?\d|\.?\d" if b"." in word else rb"[eEdD][-+]?\d|[.,]?\d", after
    )
    if cut_before or cut_after:
        around = text[max(start - 12, 0) : end + 12].decode(errors="replace")
        raise Invalid(f"the pattern takes only part of a number in {around!r}; try (\\S+)")
    return number(word.decode(errors="replace"))


def from_file(file: Path, keys: tuple[str, ...]) -> Any:
    """The whole JSON document, or the entries that the dotted `keys` lead to."""
    with checks.about(file.name):
        checks.whole(file.stat().st_size, "its size in bytes", high=MAX_JSON)
        document = from_json(file.read_bytes())
        return [_entry(document, key) for key in keys] if keys else document


def _entry(document: Any, key: str) -> Any:
    for part in [key] if isinstance(document, dict) and key in document else key.split("."):
        if isinstance(document, list) and re.fullmatch(r"-?\d+", part):
            if not -len(document) <= int(part) < len(document):
                raise Invalid(f"{key}: the list has only {len(document)} entries")
            document = document[int(part)]
        else:
            document = document[
                checks.one_of(part, document if isinstance(document, dict) else (), "key")
            ]
    return document
