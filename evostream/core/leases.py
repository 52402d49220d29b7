"""When each trial that is out counts as lost."""

from __future__ import annotations

import math
from collections.abc import Iterable

from evostream.core.record import HOLDER, ID, TIME, Entry

FIRST = 24 * 3600.0
SHORTEST = 600.0
MARGIN = 10


class Leases:
    """A lease runs from the trial's ask or its last renewal, so only renewals need keeping."""

    def __init__(self) -> None:
        self.renewed: dict[int, float] = {}
        self.usual, self.next_check = FIRST, -math.inf
        """No lease ends before that check, not even a usual one that has yet to begin."""
        self.configure(None, -1.0)

    def configure(self, fixed: float | None, longest: float) -> None:
        """Set the usual length, which running leases follow too. `longest` is -1 before any run."""
        self.fixed, self.longest, before = fixed, longest, self.usual
        self.usual = fixed or (FIRST if longest < 0 else max(SHORTEST, MARGIN * longest))
        if self.usual < before:
            self.next_check = -math.inf

    def expect(self, end: float) -> None:
        """A lease of a length of its own has begun."""
        self.next_check = min(self.next_check, end)

    def overdue(self, now: float, out: Iterable[Entry]) -> list[int]:
        ends: dict[int, float] = {
            asked[ID]: self.renewed.get(asked[ID], float(asked[TIME]))
            + (asked[HOLDER][2] or self.usual)
            for asked in out
        }
        self.next_check = min([now + self.usual, *(end for end in ends.values() if end > now)])
        return [id for id, end in ends.items() if end <= now]
