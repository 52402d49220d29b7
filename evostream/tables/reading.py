"""Results from a CSV file, as people save one."""

from __future__ import annotations

import csv
import io
import math
import os
import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any

from evostream.basics import checks, files
from evostream.basics.files import from_json
from evostream.errors import Conflict, Invalid
from evostream.space import Space, Vector
from evostream.tables import columns
from evostream.tables.cells import Cells, restored

MAX_SIZE = 256 * 2**20
MAX_TITLE = 50  # rows above the header
STATES = ("pending", "complete", "failed", "lost", "retracted")


class Table:
    """The rows under the header, which is the first that names every parameter."""

    def __init__(self, text: str, space: Space, info: dict[str, Any]) -> None:
        self.space, self.params, self.values = (
            space,
            columns.of_params(info),
            columns.of_values(info),
        )
        self.names = info["direction"] if isinstance(info["direction"], dict) else None
        self.needed = Space(info["space"], info["fixed"]).free
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        candidates = []
        for separator in ",;\t|":
            rows = csv.reader(
                io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
            )
            for place, row in enumerate(islice(rows, MAX_TITLE + 1)):
                self.headers = [restored(cell) for cell in row]
                candidates.append((self._missing(), place, separator, self.headers))
        if not candidates:
            raise Invalid("it is empty")
        missing, top, separator, self.headers = min(
            candidates, key=lambda c: (len(c[0]), -len(c[3]) * bool(c[0]), c[1])
        )
        if missing:
            found = checks.listing(filter(None, self.headers)) or "nothing"
            raise Invalid(
                f"it has no column for {checks.listing(missing)}; row {top + 1} has {found}"
            )
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            numbered = list(enumerate(reader, 1))
        except csv.Error as error:
            raise Invalid(f"line {reader.line_num}: {error}; is a quote left open?") from None
        header = numbered[top][1]
        self.rows = [
            (k, row) for k, row in numbered[top + 1 :] if "".join(row).strip() and row != header
        ]
        self.limits: list[str] = []
        while self.place(columns.constraint(len(self.limits))) is not None:
            self.limits.append(columns.constraint(len(self.limits)))
        numeric = [
            h
            for n, p in space.parameters.items()
            if p.kind in ("float", "vector")
            for h in self._headers(n)
        ]
        places = [self.place(name) for name in (*numeric, *self.values, *self.limits)]
        self.cells = Cells(
            (
                row[k].strip()
                for _, row in self.rows
                for k in places
                if k is not None and k < len(row)
            ),
            separator,
        )
        known = [*columns.OWN, *self.values, *self.limits]
        known += [header for name in self.params for header in self._headers(name)]
        self._places = {name: self.place(name) for name in known}
        self.ignored = [
            h for k, h in enumerate(self.headers) if h and k not in self._places.values()
        ]
        if stray := [h for h in self.ignored if re.match("constraint", columns.key(h))]:
            raise Invalid(
                f"the column {stray[0]!r} should be {columns.constraint(len(self.limits))}"
            )

    def place(self, header: str) -> int | None:
        found = [k for k, each in enumerate(self.headers) if each == header] or [
            k
            for k, each in enumerate(self.headers)
            if columns.key(each) == columns.key(header) and each not in self.params.values()
        ]
        if len(found) > 1 and hasattr(self, "rows"):
            raise Invalid(f"it has {len(found)} columns named {header}")
        return found[0] if found else None

    def _headers(self, name: str) -> list[str]:
        """A vector may have a column for each element."""
        header, parameter = self.params[name], self.space.parameters[name]
        if (
            isinstance(parameter, Vector)
            and self.place(header) is None
            and self.place(f"{header}[0]") is not None
        ):
            return [f"{header}[{k}]" for k in range(parameter.size)]
        return [header]

    def _missing(self) -> list[str]:
        wanted = [header for name in self.needed for header in self._headers(name)] + self.values
        return [header for header in wanted if self.place(header) is None]

    def result(self, number: int, row: list[str]) -> dict[str, Any] | None:
        """None for a row that has no result."""

        def cell(header: str) -> str:
            place = self._places[header]
            return row[place] if place is not None and place < len(row) else ""

        def read(header: str, how: Callable[[str], Any], needed: bool = True) -> Any:
            try:
                return how(cell(header)) if needed or cell(header).strip() else None
            except Invalid as error:
                raise Invalid(f"row {number}, column {header}: {error}") from None

        if "".join(row[len(self.headers) :]).strip():
            raise Invalid(f"row {number} has more cells than the header; is there a decimal comma?")
        cells = self.cells
        state = read(
            "state", lambda text: checks.one_of(text.strip().lower(), STATES, "state"), False
        )
        told = any(cell(header).strip() for header in self.values)
        if state == "retracted" or not (told or state in ("failed", "complete")):
            return None
        params = {}
        for name, parameter in self.space.parameters.items():
            if (headers := self._spread[name]) != [self.params[name]]:
                params[name] = [read(header, cells.number) for header in headers]
            elif self._places[headers[0]] is not None:
                params[name] = read(headers[0], lambda text: cells.read(text, parameter))  # noqa: B023
        found = {"row": number, "params": params, "reason": restored(cell("reason"))}
        found["id"] = read("id", lambda text: checks.whole(cells.number(text), "an id", 0), False)
        found |= {name: read(name, from_json, False) for name in ("applied", "metrics")}
        if state != "failed":
            values = [read(header, cells.number) for header in self.values]
            found["value"] = dict(zip(self.names, values)) if self.names else values
            if all(map(math.isfinite, values)) and any(cell(h).strip() for h in self.limits):
                found["constraints"] = [read(header, cells.number) for header in self.limits]
        return found

    @cached_property
    def _spread(self) -> dict[str, list[str]]:
        return {name: self._headers(name) for name in self.params}


def ingest(source: Any, path: str | os.PathLike[str]) -> dict[str, Any]:
    """Import a CSV file, whole or not at all. Importing it again changes nothing.

    Returns how many rows were `told`, `added`, `duplicate` or `empty`; the rows that were `skipped`
    as outside the space; and the columns that were `ignored`.
    """
    info = source.info()
    try:
        table = Table(files.read(path, MAX_SIZE), Space(info["space"]), info)
        results = [found for row in table.rows if (found := table.result(*row))]
        report: dict[str, Any] = source.merge(results)
    except (Invalid, Conflict) as error:
        raise type(error)(f"{path}: {error}") from None
    return report | {"empty": len(table.rows) - len(results), "ignored": table.ignored}
