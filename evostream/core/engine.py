"""The engine: ids, the budget and the life cycle of trials.

    from       step                          to
    (new)      asked, added                  pending
    pending    told, failed                  complete, failed
    pending    returned                      pending, and next to go out again
    pending    lost                          lost
    lost       told, failed                  complete, failed
    complete   retracted                     retracted (from failed too)

A public method either refuses, having changed nothing, or takes steps. Each step is a method
that changes the state and logs its own arguments, so a log replays by calling them again.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from evostream.core.driver import Driver
from evostream.core.front import Front
from evostream.core.leases import Leases
from evostream.core.outcomes import fault, rate
from evostream.core.record import STEPS, Entry, Holder, Record, TrialState, Value
from evostream.core.settings import Settings, problem, signs
from evostream.core.visited import FINITE
from evostream.errors import Conflict, Finished, Invalid, UnknownTrial, Wait
from evostream.operators.scores import LARGEST
from evostream.space import Space
from evostream.strategies.base import Stop, Strategy

Receipt = Literal["recorded", "duplicate"]
Archive = Callable[[int, int], list[Record]]
"""The stored trials with ids in a range, as they were at the last checkpoint."""

RETRIES = 3
KEYS = 1024  # how many calls back a repeated key is still known, besides those of pending trials
RELEARN = 10_000  # how many recent results a new search is given after a retraction
PAGE = 1000


class Engine:
    def __init__(
        self, origin: Settings, space: Space, strategy: Strategy | None, archive: Archive | None
    ) -> None:
        """Without a strategy, the engine can only replay a log and answer questions."""
        self.origin, self.space, self.archive = origin, space, archive
        self.signs = signs(origin.direction)
        self.finite = space.genome.count <= FINITE and not origin.noisy
        self.driver = strategy and Driver(strategy, problem(origin, space), space, [origin.seed])
        self.visited = self.driver and self.driver.visited

        self.log: list[Entry] = []
        """What has happened since step number `base`, which is the last checkpoint."""
        self.base = 0
        self.trials: dict[int, Record] = {}
        """Those that are pending, on the front or in the log. The rest are in the archive."""
        self.next_id = self.spent = self.constraints = 0
        self.counts = dict.fromkeys(("complete", "failed", "lost", "retracted"), 0)
        self.pending: dict[int, Record] = {}
        self.again: dict[int, None] = {}
        """Pending trials that nobody holds, in the order in which they go out again."""
        self.enqueued: deque[bytes] = deque([origin.start] if origin.start else [])
        self.keys: dict[str, list[int]] = {}
        self.front, self.leases = Front(len(self.signs)), Leases(origin.lease)
        self.stopped = False
        self.finished: str | None = None
        self.changes: dict[str, Any] = {}
        self.adopt({})

    def adopt(self, changes: dict[str, Any]) -> None:
        self.changes |= changes
        self.settings = replace(self.origin, **self.changes)
        self.budget = self.settings.budget or math.inf
        self.leases.configure(self.settings.lease, self.leases.longest)

    # Calls

    def ask(self, now: float, holder: Holder, wanted: int = 1) -> Record:
        if now >= self.leases.next_check:
            self.expire(now)
        if self.finished:
            raise Finished(self.finished)
        if self.again:
            return self._asked(now, next(iter(self.again)), None, wanted, holder)
        if what := self.blocked():
            raise Wait(f"the rest of the {what} is out; tell or fail a pending trial first")
        try:
            return self._asked(now, self.next_id, None, wanted, holder)
        except Stop as stop:
            self._stopped(now, None, str(stop))
            raise Finished("stopped") from None

    def ask_many(self, now: float, holder: Holder, count: int) -> list[Record]:
        """At least one trial. A key that was seen before gives the same ones again."""
        if (key := holder[3]) is not None and self.keys.get(key):
            for id in self.keys[key]:
                self.heartbeat(now, id)
            return [self.record(id) for id in self.keys[key]]
        count = int(min(count, max(self.budget - self.spent - len(self.leases.held), 1)))
        records = [self.ask(now, holder, count)]
        try:
            for wanted in range(count - 1, 0, -1):
                records.append(self.ask(now, holder, wanted))
        except (Wait, Finished):
            pass
        return records

    def tell(
        self,
        now: float,
        id: int,
        value: Value,
        constraints: list[float] | None = None,
        applied: Any = None,
        metrics: dict[str, Any] | None = None,
    ) -> Receipt:
        record = self.pending.get(id) or self.record(id)
        if applied is not None:
            applied = self.space.point(applied, record.point)
        plain = type(value) is float and math.isfinite(value) and not constraints
        if not plain or record.state != "pending":
            if self._is_repeat(record, value, constraints, applied):
                return "duplicate"
            if reason := fault(value, constraints):
                self._failed(now, id, reason, metrics)
                return "recorded"
        self._told(now, id, value, constraints, applied, metrics)
        return "recorded"

    def tell_many(
        self, now: float, ids: Sequence[int], values: Sequence[Value], constraints: Sequence[Any]
    ) -> list[Receipt]:
        """All or nothing."""
        if len(set(ids)) < len(ids):
            raise Invalid("the batch holds the same trial twice")
        if len({len(row) for row in constraints if row}) > 1:
            raise Invalid("the results in the batch have different numbers of constraints")
        if any(constraints) or not all(map(self.pending.__contains__, ids)):
            for id, value, row in zip(ids, values, constraints):
                self._is_repeat(self.record(id), value, row, None)
        return [self.tell(now, id, value, row) for id, value, row in zip(ids, values, constraints)]

    def fail(self, now: float, id: int, reason: str, retry: bool, key: str | None) -> Receipt:
        record = self.record(id)
        if self._is_repeat(record, math.nan, None, None):
            return "duplicate"
        if retry and not self._holds(record, key):
            return "duplicate"
        if retry and record.retries < RETRIES:
            self._returned(now, id, reason, True)
        else:
            self._failed(now, id, reason, None)
        return "recorded"

    def release(self, now: float, id: int, key: str | None) -> Receipt:
        if not self._holds(self.record(id), key):
            return "duplicate"
        self._returned(now, id, "given back", False)
        return "recorded"

    def heartbeat(self, now: float, id: int) -> float:
        """The seconds that the lease now has left; 0 if the trial is not out."""
        length = self.record(id).holder[2]
        if id not in self.leases.held:
            return 0.0
        self.leases.renew(id, now, length)
        return length or self.leases.usual

    def enqueue(self, now: float, point: bytes, key: str | None) -> None:
        if key not in self.keys:
            self._enqueued(now, None, point, key)

    def add(self, now: float, point: bytes, key: str | None, value: Value, *extras: Any) -> Record:
        """`extras` are the constraints and the metrics."""
        if key is not None and self.keys.get(key):
            return self.record(self.keys[key][0])
        id, (constraints, metrics) = self.next_id, extras
        self._is_repeat(Record(id, point, now), value, constraints, None)
        self._added(now, id, point, key)
        self.tell(now, id, value, constraints, None, metrics)
        return self.trials[id]

    def retract(self, now: float, id: int) -> Receipt:
        state = self.record(id).state
        if state in ("pending", "lost"):
            raise Invalid(f"trial {id} is {state}, so it has no result to retract")
        if state == "retracted":
            return "duplicate"
        self._retracted(now, id)
        return "recorded"

    def expire(self, now: float) -> None:
        if now >= self.leases.next_check:
            for id in self.leases.overdue(now):
                self._lost(now, id)

    def reopen(self, now: float, changes: dict[str, Any]) -> None:
        """A new process takes over: what the last one held itself goes out again."""
        for id in list(self.leases.held):
            if self.pending[id].holder[0]:
                self._returned(now, id, "interrupted", False)
        if changes:
            self._configured(now, None, changes)

    def detach(self) -> None:
        """The trials that this process holds stay out after it has gone."""
        for record in self.pending.values():
            record.holder = (0, *record.holder[1:])

    def replay(self, entry: Entry) -> None:
        logged = len(self.log)
        if entry[0] in STEPS:
            getattr(self, "_" + entry[0])(*entry[1:])
        self.log[logged:] = [entry]
        if entry[0] == "finished":
            self.finished = entry[3]

    # Questions

    @property
    def seq(self) -> int:
        return self.base + len(self.log)

    def blocked(self) -> str | None:
        """What is wholly out, if anything is."""
        if self.spent + len(self.pending) >= self.budget and not self.again:
            return "budget"
        if self.visited and self.visited.exhausted and not self.enqueued and not self.again:
            return "space"
        return None

    def record(self, id: int) -> Record:
        if not 0 <= id < self.next_id:
            known = f"the ids so far are 0 to {self.next_id - 1}" if self.next_id else "none is out"
            raise UnknownTrial(f"there is no trial {id}; {known}")
        return self.trials.get(id) or self.page(id, 1)[0]

    def page(self, first: int, count: int = PAGE) -> list[Record]:
        ids = range(first, min(first + count, self.next_id))
        stored = self.archive(ids.start, ids.stop) if self.archive and ids else []
        return [self.trials.get(id) or stored[id - first] for id in ids]

    def history(self) -> Iterator[Record]:
        for first in range(0, self.next_id, PAGE):
            yield from self.page(first)

    def _holds(self, record: Record, key: str | None) -> bool:
        """Whether the trial is out, and with the caller if the caller says who it is."""
        return record.id in self.leases.held and key in (None, record.holder[3])

    def _is_repeat(self, record: Record, value: Value, constraints: Any, applied: Any) -> bool:
        """Whether this outcome is recorded already. Raises if it cannot be recorded."""
        failure = fault(value, constraints)
        if record.state in ("pending", "lost"):
            if constraints and not failure and self.constraints not in (0, len(constraints)):
                raise Invalid(
                    f"earlier results had {self.constraints} constraints, "
                    f"but this one has {len(constraints)}"
                )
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

    # Steps

    def _asked(
        self, now: float, id: int, point: bytes | None, wanted: int, holder: Holder
    ) -> Record:
        if id < self.next_id:
            record = self.pending[id]
            del self.again[id]
            record.asked, record.holder = now, holder
        else:
            ticket, driver = None, self.driver
            if self.enqueued:
                point = self.enqueued.popleft()
            elif driver:
                point, ticket = driver.draw(wanted, len(self.pending), point)
                while driver.restarts:
                    self.log.append(("restarted", now, None, driver.restarts.pop(0)))
            assert point is not None
            record = self.trials[id] = self.pending[id] = Record(id, point, now, holder, ticket)
            self.next_id = id + 1
            if self.visited:
                self.visited.add(point)
        self.leases.renew(id, now, holder[2])
        if holder[3] is not None:
            self._remember(holder[3], id)
        self.log.append(("asked", now, id, record.point, wanted, holder))
        return record

    def _told(
        self,
        now: float,
        id: int,
        value: Value,
        constraints: list[float] | None,
        applied: bytes | None,
        metrics: dict[str, Any] | None,
    ) -> None:
        record = self._end(now, id, "complete")
        record.value, record.constraints, record.applied = value, constraints, applied
        record.metrics = metrics
        if constraints:
            self.constraints = len(constraints)
        if not record.added:
            self.leases.observe(now - record.asked)
        self.log.append(("told", now, id, value, constraints, applied, metrics))
        score, cost = rate(record, self.signs)
        if self.driver:
            self.driver.report(record, score, cost)
        if score <= LARGEST and self.front.offer(id, cost):
            self.log.append(("improved", now, id, applied or record.point, value))
            self._review(now)
        elif self.spent >= self.budget or self.visited:
            self._review(now)

    def _failed(self, now: float, id: int, reason: str, metrics: dict[str, Any] | None) -> None:
        record = self._end(now, id, "failed")
        record.reason, record.metrics = reason, metrics
        self.log.append(("failed", now, id, reason, metrics))
        if self.driver:
            self.driver.report(record, *rate(record, self.signs))
        self._review(now)

    def _returned(self, now: float, id: int, reason: str, counts: bool) -> None:
        del self.leases.held[id]
        self.again[id] = None
        self.pending[id].retries += counts
        self.log.append(("returned", now, id, reason, counts))

    def _lost(self, now: float, id: int) -> None:
        record = self.pending.pop(id)
        del self.leases.held[id]
        record.state = "lost"
        self.counts["lost"] += 1
        if self.driver and record.ticket:
            self.driver.lost.append(record.ticket)
        record.ticket = None
        if self.finite:
            self.enqueued.append(record.point)
        self.log.append(("lost", now, id))

    def _added(self, now: float, id: int, point: bytes, key: str | None) -> None:
        self.trials[id] = self.pending[id] = Record(id, point, now, added=True)
        self.next_id = id + 1
        if self.visited:
            self.visited.add(point)
        if key is not None:
            self._remember(key, id)
        self.log.append(("added", now, id, point, key))

    def _enqueued(self, now: float, id: None, point: bytes, key: str | None) -> None:
        self.enqueued.append(point)
        if key is not None:
            self._remember(key)
        self.log.append(("enqueued", now, None, point, key))
        self._review(now)

    def _retracted(self, now: float, id: int) -> None:
        record = self.trials[id] = self.record(id)
        self.counts[record.state] -= 1
        self.counts["retracted"] += 1
        self.spent -= not record.added
        record.state = "retracted"
        self._start_over()
        self.log.append(("retracted", now, id))
        self._review(now)

    def _configured(self, now: float, id: None, changes: dict[str, Any]) -> None:
        self.adopt(changes)
        if "start" in changes:
            self.enqueued.append(changes["start"])
        self.log.append(("configured", now, None, changes))
        self._review(now)

    def _stopped(self, now: float, id: None, reason: str) -> None:
        self.stopped = True
        self.log.append(("stopped", now, None, reason))
        self._review(now)

    # Parts of steps

    def _end(self, now: float, id: int, state: TrialState) -> Record:
        if record := self.pending.pop(id, None):
            if not self.leases.held.pop(id, None):
                self.again.pop(id, None)
        else:
            record = self.trials[id] = self.record(id)
            self.counts["lost"] -= 1
            if self.finite and record.point in self.enqueued:
                self.enqueued.remove(record.point)
        record.state, record.ended = state, now
        self.counts[state] += 1
        self.spent += not record.added
        return record

    def _start_over(self) -> None:
        """Build the front and a new search from the results that stand.

        No strategy can unlearn a result, but any can take in points from elsewhere.
        """
        self.front, self.stopped = Front(len(self.signs)), False
        if old := self.driver:
            seed = [self.origin.seed, self.seq]
            self.driver = Driver(old.strategy, old.problem, self.space, seed)
            self.visited = self.driver.visited
        recent: deque[Record] = deque(maxlen=RELEARN)
        for record in self.history():
            record.ticket = None
            if self.visited and record.state != "retracted":
                self.visited.add(record.point)
            if record.state in ("complete", "failed"):
                recent.append(record)
                score, cost = rate(record, self.signs)
                if score <= LARGEST:
                    self.front.offer(record.id, cost)
        if self.driver:
            older = [self.record(id) for id in self.front.ids if id < recent[0].id]
            for record in (*older, *recent):
                self.driver.report(record, *rate(record, self.signs))

    def _review(self, now: float) -> None:
        """Work out whether the study is finished. More budget or a retraction can undo that."""
        target, reason = self.settings.target, None
        # With no search to ask, an engine that only replays goes by the log.
        covered = self.visited.exhausted if self.visited else self.finished == "exhausted"
        if target is not None and self.front.lowest <= target * self.signs[0]:
            reason = "target"
        elif self.spent >= self.budget:
            reason = "budget"
        elif self.stopped:
            reason = "stopped"
        elif covered and not self.pending and not self.enqueued:
            reason = "exhausted"
        if reason and reason != self.finished:
            self.log.append(("finished", now, None, reason))
        self.finished = reason

    def _remember(self, key: str, *ids: int) -> None:
        self.keys.setdefault(key, []).extend(ids)
        if len(self.keys) > 2 * (KEYS + len(self.pending)):
            items = list(self.keys.items())
            live = [item for item in items[:-KEYS] if any(id in self.pending for id in item[1])]
            self.keys = dict(live + items[-KEYS:])
