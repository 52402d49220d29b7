"""Every trial by its id: in memory while it is pending or recent, and after that in the archive."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain

from evostream.core.record import Entry, Record, Row, read
from evostream.errors import UnknownTrial

Archive = Callable[[int, int], list[Row]]
"""The stored trials with ids in a range, as they were at the last checkpoint."""


class History:
    def __init__(self, archive: Archive | None, values: int) -> None:
        """Each trial has so many `values`."""
        self.archive, self.count = archive, 0
        self.page_size = max(1, min(1000, 20_000 // values))
        """Few enough trials or events to handle at once without holding anything up."""
        self.pending: dict[int, Entry] = {}
        self.ended: dict[int, Row] = {}
        """Those that are on the front or in the log. The rest are in the archive."""

    def row(self, id: int) -> Row:
        if not 0 <= id < self.count:
            known = f"the ids so far are 0 to {self.count - 1}" if self.count else "none is out"
            raise UnknownTrial(f"there is no trial {id}; {known}")
        if id in self.pending:
            return self.pending[id], None, False
        return self.ended.get(id) or self.page(id, 1)[0]

    def record(self, id: int) -> Record:
        return read(self.row(id))

    def page(self, first: int, size: int | None = None) -> list[Row]:
        ids = range(first, min(first + (size or self.page_size), self.count))
        stored = self.archive(ids.start, ids.stop) if self.archive and ids else []
        return [
            self.row(id) if id in self.pending or id in self.ended else stored[id - first]
            for id in ids
        ]

    def pages(self) -> Iterator[list[Row]]:
        return map(self.page, range(0, self.count, self.page_size))

    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(self.pages())

    def records(self) -> Iterator[Record]:
        return map(read, self.rows())
