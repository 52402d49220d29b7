"""What is guaranteed on a live plant, whatever the search proposes.

Each trial is within a step of the last one, of what was applied for it, and of its own fallback,
since the plant's side may have gone back to that unseen. Or else it is the fallback.
"""

from __future__ import annotations

import math
from collections import deque
from typing import TYPE_CHECKING, Any

from evostream.core.settings import Settings, signs
from evostream.errors import Invalid
from evostream.operators.scores import LARGEST
from evostream.space import Space
from evostream.space.reach import Box, Reach

if TYPE_CHECKING:
    from evostream.operators.linear import Linear

KEPT = 16  # earlier fallbacks, for when the latest is retracted
RECENT = 12  # readings against which one counts as good
STRIKES = 3  # breaches by the fallback itself, after which the plant is taken to have changed
_STATE = ("_start", "anchors", "good", "recent", "due", "strikes", "rival")


class Guard:
    def __init__(self, origin: Settings, space: Space, linear: Linear | None) -> None:
        if origin.start is None:
            raise Invalid("live needs start: a setting at which the plant is known to work")
        self.reach, self._linear = Reach(space, origin.strategy["max_step"]), linear
        self._start, self._limit = origin.start, origin.strategy["limit"]
        self.limit = math.inf if self._limit is None else self._limit * signs(origin.direction)[0]
        """As a cost."""
        self.anchors = [origin.start]
        """The latest trial, and what was applied for it."""
        self.good: list[Any] = []
        """Trial ids and settings, of which the last is the fallback."""
        self.recent: list[float] = []
        self.due: str | None = None
        """Why the next trial has to be the fallback."""
        self.strikes = 0
        self.rival: list[Any] | None = None
        """While no setting keeps within the limit: the id, setting and score of the last tried."""

    @property
    def fallback(self) -> bytes:
        return bytes(self.good[-1][1]) if self.good else self._start

    def box(self) -> Box | None:
        """Where the next trial may be. None if it has to be the fallback."""
        return None if self.due else self.reach.box([*self.anchors, self.fallback])

    def dictate(
        self, id: int, box: Box | None, queue: deque[bytes]
    ) -> tuple[bytes | None, list[tuple[Any, ...]]]:
        """The next setting, unless that is up to the search; and what to log about it."""
        if box is None:
            reason = self.due or "the applied setting is out of reach"
            return self.fallback, [("reverted", id, self.fallback, reason)]
        dropped: list[tuple[Any, ...]] = []
        while queue:
            if not (complaint := self.reach.complaint(point := queue.popleft(), box)):
                return point, dropped
            dropped.append(("dropped", None, point, complaint))
        return None, dropped

    def confine(self, point: bytes, box: Box) -> bytes:
        """The nearest that may go out, or failing that the fallback."""
        point = self.reach.clip(point, box)
        return (self._linear.mend(point, box) or self.fallback) if self._linear else point

    def breach(self, value: Any, constraints: list[float] | None, score: float) -> str | None:
        if score > LARGEST:
            place, worst = max(enumerate(constraints or ()), key=lambda item: item[1])
            return f"constraint {place} is broken by {worst:g}"
        return f"{value:g} is past the limit of {self._limit:g}" if score > self.limit else None

    def issue(self, point: bytes) -> None:
        self.anchors, self.due = [point], None

    def measure(self, id: int, applied: bytes | None, score: float, breach: str | None) -> None:
        """Take in the result of the trial that is out."""
        asked = self.anchors[0]
        setting = self.setting(asked, applied)
        self.anchors = [asked, applied] if applied else [asked]
        rival, self.rival = self.rival, None
        if not breach:
            self.strikes = 0
            if setting and self._is_usual(score):
                self.adopt(id, setting)
            self.recent = [*self.recent[1 - RECENT :], score]
        elif asked != self.fallback:
            self.due = breach
            self.rival = [id, setting, score] if setting and self.strikes >= STRIKES else None
        else:
            # Going back helps no more, so trials alternate with the fallback and the better stays.
            self.strikes, self.recent = self.strikes + 1, []
            if self.strikes < STRIKES:
                self.due = breach
            elif rival and rival[2] < score:
                self.adopt(*rival[:2])

    def setting(self, asked: bytes, applied: bytes | None) -> bytes | None:
        """A valid point for what was applied, unless that was over a step outside the bounds."""
        if applied is None:
            return asked
        box = self.reach.box([applied])
        point = box and self.reach.clip(applied, box)
        return self._linear.mend(point, box) if point and self._linear else point

    def _is_usual(self, score: float) -> bool:
        if len(self.recent) < 3:
            return True
        middle = sorted(self.recent)[len(self.recent) // 2]
        spread = sorted(abs(cost - middle) for cost in self.recent)[len(self.recent) // 2]
        return score <= middle + 3 * spread

    def adopt(self, id: int, setting: bytes) -> None:
        self.good = [*self.good[1 - KEPT :], [id, setting]]

    def disown(self, id: int) -> None:
        before = self.fallback
        self.good = [entry for entry in self.good if entry[0] != id]
        if self.fallback != before:
            self.due = f"trial {id} was retracted"

    def carry_on(self, old: Guard, space: Space) -> None:
        """From the guard that there was before an edit."""
        vars(self).update(old.state())
        self._start, self.rival = old.fallback, None
        self.good = [entry for entry in old.good if space.holds(entry[1])]

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STATE}
