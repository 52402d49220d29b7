"""What a study's events add up to, kept up to date from where it last stopped."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Any

from evostream.core.outcomes import is_feasible
from evostream.core.settings import signs
from evostream.core.views import Trial

MAX_FRONT = 3000  # beyond that, the front is taken from the latest improvements
RESULTS = ("complete", "infeasible", "failed")
MARKED = ("reverted", "recalled", "edited")


@dataclass(slots=True)
class Run:
    """A trial, as of its latest outing."""

    id: int
    params: dict[str, Any]
    worker: str | None
    began: float
    ended: float = math.nan
    state: str = "pending"
    """Besides a trial's states: `infeasible`, and `returned` for one that is to go out again."""
    value: Any = None
    reason: str = ""
    asked: dict[str, Any] | None = None
    """The params as they went out, if others were applied."""


class Ledger:
    def __init__(self) -> None:
        self.info: dict[str, Any] = {}
        self.status: dict[str, Any] = {}
        self.seq = 0
        self.runs: dict[int, Run] = {}
        self.improved: list[int] = []
        self.marks: deque[tuple[int, str]] = deque(maxlen=500)
        """The types of events of note, each with the id of the latest trial by then."""
        self.front: list[Trial] = []
        self.recommended: dict[str, Any] | None = None
        self.last: Run | None = None
        """The latest to have had a result."""
        self.edited, self._latest = False, 0

    @classmethod
    def of(cls, source: Any) -> Ledger:
        ledger = cls()
        ledger.update(source)
        return ledger

    @property
    def signs(self) -> list[float]:
        return signs(self.info["direction"])

    def follow(self, source: Any, most: float = math.inf) -> bool:
        """Take in new events, or only the latest `most`. Returns whether there were any."""
        status, before = source.status(), self.seq
        if status["seq"] > before or not self.info:
            self.info = source.info()
        if status["seq"] > before:
            for event in source.events(int(max(before, status["seq"] - most)) + 1, follow=False):
                self._take(event)
                if event.seq == status["seq"]:
                    break
        self.status = status
        return self.seq > before

    def update(self, source: Any) -> None:
        if self.follow(source):
            self.front = source.pareto_front if self.status["front"] <= MAX_FRONT else []
            estimated = self.info["noisy"] or self.status["fallback"]
            self.recommended = source.recommend() if estimated and len(self.signs) == 1 else None

    def _take(self, event: Any) -> None:
        self.seq, kind = event.seq, event.type
        if kind in ("asked", "added"):
            worker = (event.worker or "") if kind == "asked" else None
            self.runs[event.id] = Run(event.id, event.params, worker, event.time)
            self._latest = max(self._latest, event.id)
        elif kind in MARKED:
            self.marks.append((event.id if kind == "reverted" else self._latest, kind))
            self.edited |= kind == "edited"
        elif kind == "improved":
            self.improved.append(event.id)
        elif kind in ("told", "failed", "lost", "returned", "retracted"):
            # The ask may lie before the events that were read.
            if (run := self.runs.get(event.id)) is None:
                run = self.runs[event.id] = Run(event.id, {}, None, math.nan)
            run.state, run.reason = kind, getattr(event, "reason", "")
            run.ended = run.ended if kind == "retracted" else event.time
            self.last = run if kind in ("told", "failed") else self.last
            if kind == "told":
                feasible = is_feasible(event.constraints, self.info["equalities"])
                run.state, run.value = "complete" if feasible else "infeasible", event.value
                if event.applied:
                    run.asked, run.params = run.params, event.applied

    def pace(self) -> tuple[float | None, float | None]:
        """Trials a second over the latest results, and the seconds that the budget will last."""
        recent = [*islice(reversed(self.runs.values()), 200)]
        ends = sorted(r.ended for r in recent if r.worker is not None and r.state in RESULTS)
        if len(ends) < 2 or ends[-1] <= ends[0]:
            return None, None
        rate, status = (len(ends) - 1) / (ends[-1] - ends[0]), self.status
        going = status["budget"] and not status["finished"] and not status["paused"]
        return rate, (status["budget"] - status["spent"]) / rate if going else None
