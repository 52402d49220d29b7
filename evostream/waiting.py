"""What a `for trial in ...` loop does while the trials that are left are all out."""

from __future__ import annotations

import time
from collections.abc import Collection

from evostream.basics import checks
from evostream.errors import Wait

POLL = 0.02
"""Seconds between looks at a study that someone else has to change."""
LONG = 30.0


class Vigil:
    def __init__(self) -> None:
        self._pending: list[int] = []
        self._warn_at: float | None = None

    def keep(self, pending: list[int], mine: Collection[int]) -> None:
        """Call after each ask that had to wait. Raises `Wait` if the loop is waiting for itself."""
        from evostream.basics.logs import log  # imported late, to keep `import evostream` quick

        others = sorted(set(pending) - set(mine))
        if pending != self._pending:  # a place may have come free since the ask, so ask again
            self._pending, self._warn_at = pending, time.monotonic() + LONG
            if others:
                log.info("waiting for trials %s", checks.listing(others))
        elif pending and not others:
            raise Wait(
                f"this loop holds every trial that is left; tell or fail {checks.listing(pending)}"
            )
        elif self._warn_at and time.monotonic() > self._warn_at:
            self._warn_at = None
            log.warning("still waiting for trials %s, held by others", checks.listing(others))

    def end(self) -> None:
        self._pending = []
