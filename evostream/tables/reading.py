"""Results from a CSV file, as people save one."""

from __future__ import annotations

import csv
import math
import os
from collections.abc import Callable
from typing import Any

from evostream.basics import checks, files
from evostream.core.record import STATES
from evostream.errors import Conflict, Invalid
from evostream.space import Space
from evostream.tables import header
from evostream.tables.cells import Cells, restored

MAX_SIZE = 256 * 2**20


class Table:
    """The rows under the header, each with its number in the file."""

    def __init__(self, text: str, info: dict[str, Any]) -> None:
        head, top, separator = header.find(text, info)
        self.head, self.ignored = head, head.ignored()
        self._names = info["direction"] if isinstance(info["direction"], dict) else None
        reader = header.split(text, separator, strict=True)
        try:
            numbered = list(enumerate(reader, 1))
        except csv.Error as error:
            raise Invalid(f"line {reader.line_num}: {error}; is a quote left open?") from None
        titles = numbered[top][1]
        self.rows = [
            (k, row) for k, row in numbered[top + 1 :] if "".join(row).strip() and row != titles
        ]
        parameters = Space(info["space"]).parameters
        reals = [name for name, p in parameters.items() if p.kind in ("float", "vector")]
        numeric = [*(title for name in reals for title in head.params[name]), *head.values]
        places = [head.places[title] for title in (*numeric, *head.limits) if title in head.places]
        numbers = (row[k].strip() for _, row in self.rows for k in places if k < len(row))
        self._cells = Cells(numbers, separator)
        self._readers = {
            name: self._cells.reader(parameter)
            for name, parameter in parameters.items()
            if head.params[name][0] in head.places
        }

    def result(self, number: int, row: list[str]) -> dict[str, Any] | None:
        """None for a row that has no result."""
        head, places, cells = self.head, self.head.places, self._cells
        if "".join(row[len(head.cells) :]).strip():
            raise Invalid(f"row {number} has more cells than the header; is there a decimal comma?")
        row = row + [""] * (len(head.cells) - len(row))

        def filled(title: str) -> bool:
            return title in places and bool(row[places[title]].strip())

        def read(title: str, how: Callable[[str], Any]) -> Any:
            try:
                return how(row[places[title]] if title in places else "")
            except Invalid as error:
                raise Invalid(f"row {number}, column {title}: {error}") from None

        state = read("state", _state) if filled("state") else None
        told = state in ("failed", "complete") or any(map(filled, head.values))
        if state == "retracted" or not told:
            return None
        params = {
            name: [read(title, cells.number) for title in head.params[name]]
            if name in head.spread
            else read(head.params[name][0], how)
            for name, how in self._readers.items()
        }
        found = {"row": number, "params": params}
        if filled("id"):
            found["id"] = read("id", lambda text: checks.whole(cells.number(text), "an id", 0))
        found |= {title: read(title, how) for title, how in _NOTES.items() if filled(title)}
        if state != "failed":
            values = [read(title, cells.number) for title in head.values]
            found["value"] = dict(zip(self._names, values)) if self._names else values
            if any(map(filled, head.limits)) and all(map(math.isfinite, values)):
                found["constraints"] = [read(title, cells.number) for title in head.limits]
        return found


_NOTES: dict[str, Callable[[str], Any]] = {
    "reason": restored,
    "applied": files.from_json,
    "metrics": files.from_json,
}


def _state(text: str) -> str:
    return checks.one_of(text.strip().lower(), STATES, "state")


def ingest(source: Any, path: str | os.PathLike[str]) -> dict[str, Any]:
    """Import a CSV file, whole or not at all. Importing it again changes nothing.

    Returns how many rows were `told`, `added`, `duplicate` or `empty`; the rows that were `skipped`
    as outside the space; and the columns that were `ignored`.
    """
    info = source.info()
    try:
        table = Table(files.read(path, MAX_SIZE), info)
        results = [found for row in table.rows if (found := table.result(*row))]
        report: dict[str, Any] = source.merge(results)
    except (Invalid, Conflict) as error:
        raise type(error)(f"{path}: {error}") from None
    return report | {"empty": len(table.rows) - len(results), "ignored": table.ignored}
