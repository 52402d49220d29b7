"""The engine: the rules for each call. A call takes steps, or refuses and changes nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from evostream.basics import checks
from evostream.core import edits
from evostream.core.books import Books
from evostream.core.guard import Guard
from evostream.core.keys import SEAT
from evostream.core.outcomes import fault
from evostream.core.record import HOLDER, ID, NOBODY, POINT, TIME, Entry, Holder, Record, Value
from evostream.errors import Conflict, Finished, Invalid, Wait
from evostream.space import Space
from evostream.strategies.base import Stop

Receipt = Literal["recorded", "duplicate"]

RETRIES = 3


class Engine(Books):
    """Every call takes the time as `now`."""

    def ask(self, now: float, holder: Holder, wanted: int = 1) -> Entry:
        if now >= self.leases.next_check:
            self.expire(now)
        if self.finished:
            raise Finished(self.finished)
        if self.on_hold and not (self.guard and self.guard.due and not self.pending):
            raise Wait("the study is paused")
        if self.guard and self.pending:  # there is one plant
            return self.asked(now, next(iter(self.pending)), None, holder, wanted)
        while self.again and not self.holds(self.pending[next(iter(self.again))][POINT]):
            self.lost(now, next(iter(self.again)))
        if self.again:
            return self.asked(now, next(iter(self.again)), None, holder, wanted)
        if self.spent + len(self.pending) >= self.budget:
            raise Wait("the rest of the budget is out; tell or fail a pending trial first")
        if self.finite and self.covered():
            raise Wait("the rest of the space is out; tell or fail a pending trial first")
        try:
            return self.asked(now, self.history.count, None, holder, wanted)
        except Stop as stop:
            self.stopped(now, None, str(stop))
            raise Finished("stopped") from None

    def ask_many(self, now: float, holder: Holder, count: int) -> list[Entry]:
        """At least one trial. A key that was seen before gives the same ones again."""
        if (key := holder[3]) is not None:
            ids = self.keys.ids.get(key)
            if key.startswith(SEAT):
                ids = [asked[ID] for asked in self.out() if asked[HOLDER][3] == key]
            if ids:
                for id in ids:
                    self.heartbeat(now, id)
                return [self.history.row(id)[0] for id in ids]
        self.expire(now)
        count = min(count, self.budget - self.spent - len(self.pending) + len(self.again))
        count = 1 if self.guard else count
        asked = [self.ask(now, holder, count)]
        try:
            for wanted in range(count - 1, 0, -1):
                asked.append(self.ask(now, holder, wanted))
        except (Wait, Finished):
            pass
        return asked

    def tell(
        self,
        now: float,
        id: int,
        value: Value,
        constraints: list[float] | None = None,
        applied: Any = None,
        metrics: dict[str, Any] | None = None,
    ) -> Receipt:
        if applied is not None:
            applied = self.space.point(applied, self.history.record(id).point)
        plain = math.isfinite(sum(value) if isinstance(value, list) else value)
        if constraints or self.constraints or not plain or id not in self.pending:
            if self._is_repeat(self.history.record(id), value, constraints, applied):
                return "duplicate"
            if reason := fault(value, constraints):
                self.failed(now, id, reason, metrics)
                return "recorded"
        self.told(now, id, value, constraints, applied, metrics)
        return "recorded"

    def tell_many(
        self, now: float, ids: Sequence[int], values: Sequence[Any], constraints: Sequence[Any]
    ) -> list[Receipt]:
        """All or nothing."""
        distinct = set(ids)
        if len(distinct) < len(ids):
            raise Invalid("the batch holds the same trial twice")
        if self.constraints or any(constraints) or not distinct <= self.pending.keys():
            if len({len(row or ()) for row in constraints}) > 1:
                raise Invalid("the results in the batch have different numbers of constraints")
            for id, value, row in zip(ids, values, constraints):
                self._is_repeat(self.history.record(id), value, row, None)
        elif isinstance(values[0] if ids else None, float) and math.isfinite(sum(values)):
            for id, value in zip(ids, values):  # there is nothing left for `tell` to check
                self.told(now, id, value)
            return ["recorded"] * len(ids)
        return [self.tell(now, id, value, row) for id, value, row in zip(ids, values, constraints)]

    def fail(self, now: float, id: int, reason: str, retry: bool, key: str | None) -> Receipt:
        if self._is_repeat(self.history.record(id), math.nan, None, None):
            return "duplicate"
        if retry and not self._holds(id, key):
            return "duplicate"
        if retry and self.retries.get(id, 0) < RETRIES:
            self.returned(now, id, reason, True)
        else:
            self.failed(now, id, reason, None)
        return "recorded"

    def release(self, now: float, id: int, key: str | None) -> Receipt:
        if not self._holds(id, key):
            return "duplicate"
        self.returned(now, id, "given back", False)
        return "recorded"

    def heartbeat(self, now: float, id: int) -> float:
        """The seconds that the lease now has left; 0 if the trial is not out."""
        if not self._holds(id, None):
            return 0.0
        self.leases.renewed[id] = now
        length: float = self.pending[id][HOLDER][2] or self.leases.usual
        return length

    def enqueue(self, now: float, point: bytes, key: str | None) -> None:
        if key not in self.keys.ids:
            self._check_reach(point)
            self.enqueued(now, None, point, key)

    def _check_reach(self, point: bytes) -> None:
        """Of a point that is to follow those that are queued, if all goes well until then."""
        if self.linear:
            self.linear.check(point)
        if guard := self.guard:
            if self.queue or self.pending:
                box = guard.reach.box([self.queue[-1]] if self.queue else guard.anchors)
            else:
                box = guard.box() or guard.reach.box([guard.fallback])
            if complaint := guard.reach.complaint(point, box):
                raise Invalid(complaint)

    def edit(self, now: float, given: Mapping[str, Any]) -> dict[str, Any]:
        assert self.driver
        changes = edits.changes(self.settings, given, self.driver.strategy)
        if self.guard and edits.RESHAPING & changes.keys():
            later = edits.applied(self.settings, changes)
            Guard(later, space := Space(later.space, later.fixed), None)  # which checks max_step
            settings = [self.guard.fallback, *(asked[POINT] for asked in self.pending.values())]
            if not all(map(space.holds, settings)):
                raise Invalid("the plant's fallback, and the trial that is out, must stay in range")
        if changes:
            self.edited(now, None, changes)
        return changes

    def pause(self, now: float, wanted: bool) -> Receipt:
        if self.on_hold == wanted:
            return "duplicate"
        (self.paused if wanted else self.resumed)(now, None)
        return "recorded"

    def rollback(self, now: float, to: int | None) -> bytes:
        if not (guard := self.guard):
            raise Invalid("only a study with the live strategy has a plant to roll back")
        point: bytes | None = guard.fallback
        if to is not None:
            record = self.history.record(to)
            if record.state != "complete" or record.added:
                what = "was not run on this plant" if record.added else f"is {record.state}"
                raise Invalid(f"cannot roll back to trial {to}: it {what}")
            score, _ = self.rating(record)
            if breach := guard.breach(record.value, self.gauged(record.constraints), score):
                raise Invalid(f"cannot roll back to trial {to}: {breach}")
            point = guard.setting(record.point, record.applied)
        if not point or not self.holds(point):
            raise Invalid(f"cannot roll back to trial {to}: it was applied outside the bounds")
        for id in list(self.pending):
            self.lost(now, id)
        self.recalled(now, to, point)
        return point

    def add(self, now: float, point: bytes, key: str | None, value: Value, *extras: Any) -> Record:
        """`extras` are the constraints and the metrics."""
        if key is not None and self.keys.ids.get(key):
            return self.history.record(self.keys.ids[key][0])
        id, (constraints, metrics) = self.history.count, extras
        if self.linear:
            self.linear.check(point)
        self._is_repeat(Record(id, point, NOBODY, True), value, constraints, None)
        self.added(now, id, point, (0, None, None, key))
        self.tell(now, id, value, constraints, None, metrics)
        return self.history.record(id)

    def retract(self, now: float, id: int) -> Receipt:
        state = self.history.record(id).state
        if state in ("pending", "lost"):
            raise Invalid(f"trial {id} is {state}, so it has no result to retract")
        if state == "retracted":
            return "duplicate"
        self.retracted(now, id)
        return "recorded"

    def expire(self, now: float) -> None:
        if now >= self.leases.next_check:
            for id in self.leases.overdue(now, self.out()):
                self._explain_loss(now, self.pending[id])
                self.lost(now, id)

    def _explain_loss(self, now: float, asked: Entry) -> None:
        from evostream.basics.logs import log  # late, to keep `import evostream` quick

        id, (_, worker, lease, _) = asked[ID], asked[HOLDER]
        ago = now - asked[TIME], now - self.leases.renewed.get(id, float(asked[TIME]))
        words = "trial %d is lost: worker %r took it %.0f s ago and has been silent for %.0f s"
        log.warning(
            f"{words}, past its lease of %g s", id, worker, *ago, lease or self.leases.usual
        )

    def reopen(self, now: float, changes: dict[str, Any]) -> None:
        """A new process takes over: what the last one held itself goes out again."""
        if "start" in changes:
            with checks.about("start has changed"):
                self.space.point(self.space.params(changes["start"]))
                self._check_reach(changes["start"])
        for asked in self.out():
            if asked[HOLDER][0]:
                self.returned(now, asked[ID], "interrupted", False)
        if changes:
            self.configured(now, None, changes)

    def detach(self) -> None:
        """The trials that this process holds are to stay out after it has gone."""
        for id, asked in self.pending.items():
            self.pending[id] = (*asked[:HOLDER], (0, *asked[HOLDER][1:]), *asked[HOLDER + 1 :])

    def _holds(self, id: int, key: str | None) -> bool:
        """Whether the trial is out, and with the caller if the caller says who it is."""
        opened, closed, _ = self.history.row(id)
        return closed is None and id not in self.again and key in (None, opened[HOLDER][3])

    def check_count(self, count: int, usual: int) -> None:
        """A result that left out its constraints would pass for feasible."""
        if usual not in (0, count):
            raise Invalid(f"earlier results had {usual} constraints, but this one has {count}")
        if (last := max(map(int, self.origin.equalities or [-1]))) >= count:
            raise Invalid(f"equalities names constraint {last}, but this result has only {count}")

    def _is_repeat(self, record: Record, value: Value, constraints: Any, applied: Any) -> bool:
        """Whether this outcome is recorded already. Raises if it cannot be recorded."""
        failure = fault(value, constraints)
        if record.state in ("pending", "lost"):
            if not failure:
                self.check_count(len(constraints or ()), self.constraints)
            return False
        if record.value is None:
            if failure:
                return True
            raise Conflict(f"trial {record.id} has already failed ({record.reason or 'no reason'})")
        if record.value != value:
            raise Conflict(f"trial {record.id} already has the value {record.value}")
        if constraints not in (None, record.constraints) or applied not in (None, record.applied):
            raise Conflict(f"trial {record.id} already has other constraints or applied params")
        return True
