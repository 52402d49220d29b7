"""When each trial that is out counts as lost."""

from __future__ import annotations

import math

FIRST = 24 * 3600.0
SHORTEST = 600.0
MARGIN = 10


class Leases:
    def __init__(self, fixed: float | None, longest: float | None = None) -> None:
        self.held: dict[int, tuple[float, float | None]] = {}
        """By trial id: when the lease was last renewed, and the length asked for."""
        self.configure(fixed, longest)

    def configure(self, fixed: float | None, longest: float | None) -> None:
        """Set the usual length, which running leases follow too."""
        self.fixed, self.longest = fixed, longest
        self.usual = fixed or (FIRST if longest is None else max(SHORTEST, MARGIN * longest))
        self.next_check = -math.inf
        """No lease ends before this time."""

    def renew(self, id: int, now: float, length: float | None) -> None:
        self.held[id] = (now, length)
        if (end := now + (length or self.usual)) < self.next_check:
            self.next_check = end

    def observe(self, took: float) -> None:
        """Note how long a run took."""
        if self.longest is None or took > self.longest:
            self.configure(self.fixed, took)

    def overdue(self, now: float) -> list[int]:
        ends = {id: since + (length or self.usual) for id, (since, length) in self.held.items()}
        self.next_check = min((end for end in ends.values() if end > now), default=math.inf)
        return [id for id, end in ends.items() if end <= now]
