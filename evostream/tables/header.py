"""Finding a table's header, its separator, and the column for each thing that a study needs."""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.space import Space, Vector
from evostream.tables import columns
from evostream.tables.cells import restored

MAX_TITLE = 50  # rows above the header
SEPARATORS = ",;\t|"


def split(text: str, separator: str, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class Header:
    """A row, taken for the header. A name may differ from ours in letter case and spacing."""

    def __init__(self, row: list[str], space: Space, info: dict[str, Any]) -> None:
        self.cells = [restored(cell) for cell in row]
        titles, self.values = columns.of_params(info), columns.of_values(info)
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        taken = set(titles.values())
        for place, cell in enumerate(self.cells):
            self._exact[cell].append(place)
            if cell not in taken:
                self._loose[columns.key(cell)].append(place)
        self.params = {name: [title] for name, title in titles.items()}
        """The titles of each parameter's columns."""
        self.spread: set[str] = set()
        """The vectors that have a column for each element."""
        for name, title in titles.items():
            parameter = space.parameters[name]
            if (
                isinstance(parameter, Vector)
                and self._find(f"{title}[0]")
                and not self._find(title)
            ):
                self.params[name] = [f"{title}[{k}]" for k in range(parameter.size)]
                self.spread.add(name)
        self.limits: list[str] = []
        while self._find(title := columns.constraint(len(self.limits))):
            self.limits.append(title)
        needed = [title for name in space.free for title in self.params[name]] + self.values
        self.missing = [title for title in needed if not self._find(title)]

    def _find(self, title: str) -> list[int]:
        return self._exact.get(title) or self._loose.get(columns.key(title), [])

    @cached_property
    def places(self) -> dict[str, int]:
        """By title, for the columns that a study knows. Refuses any that are in doubt."""
        places = {}
        params = (title for titles in self.params.values() for title in titles)
        for title in (*params, *self.values, *self.limits, *columns.OWN):
            if len(found := self._find(title)) > 1:
                raise Invalid(f"it has {len(found)} columns named {title}")
            if found:
                places[title] = found[0]
        return places

    def ignored(self) -> list[str]:
        used = set(self.places.values())
        ignored = [cell for place, cell in enumerate(self.cells) if cell and place not in used]
        if stray := [cell for cell in ignored if re.match("constraint", columns.key(cell))]:
            raise Invalid(
                f"the column {stray[0]!r} should be {columns.constraint(len(self.limits))}"
            )
        return ignored


def find(text: str, info: dict[str, Any]) -> tuple[Header, int, str]:
    """The first row that names every parameter; its place, from 0; and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    space, nearest = Space(info["space"], info["fixed"]), []
    readings = zip_longest(*(split(text, separator) for separator in SEPARATORS), fillvalue=[])
    for place, rows in enumerate(islice(readings, MAX_TITLE + 1)):
        for separator, row in zip(SEPARATORS, rows):
            if not (header := Header(row, space, info)).missing:
                return header, place, separator
            nearest.append((header, place))
        nearest = [min(nearest, key=lambda each: (len(each[0].missing), -len(each[0].cells)))]
    if not nearest:
        raise Invalid("it is empty")
    header, place = nearest[0]
    found = checks.listing(filter(None, header.cells)) or "nothing"
    raise Invalid(
        f"it has no column for {checks.listing(header.missing)}; row {place + 1} has {found}"
    )
