"""What a `for trial in ...` loop does while the trials that are left are all out."""

from __future__ import annotations

import time
from collections.abc import Collection

from evostream import checks
from evostream.errors import Wait

POLL = 0.02
"""Seconds between looks at a study that someone else has to change."""
LONG = 30.0


class Vigil:
    def __init__(self) -> None:
        self._awaited: list[int] = []
        self._warn_at: float | None = None

    def keep(self, pending: Collection[int], mine: Collection[int]) -> None:
        """Log who is being waited for. Raises `Wait` if the loop would be waiting for itself."""
        import logging  # imported late, to keep `import evostream` quick

        log, others = logging.getLogger("evostream"), sorted(set(pending) - set(mine))
        if pending and not others:
            raise Wait(
                f"this loop holds every trial that is left; tell or fail {checks.listing(pending)}"
            )
        if others != self._awaited:
            self._awaited, self._warn_at = others, time.monotonic() + LONG
            log.info("waiting for trials %s", checks.listing(others))
        elif self._warn_at and time.monotonic() > self._warn_at:
            self._warn_at = None
            log.warning("still waiting for trials %s, held by others", checks.listing(others))
