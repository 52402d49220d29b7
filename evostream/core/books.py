"""The state of a study, and the steps that change it.

    from       step                          to
    (new)      asked, added                  pending
    pending    told, failed                  complete, failed
    pending    returned                      pending, and next to go out again
    pending    lost                          lost
    lost       told, failed                  complete, failed
    complete   retracted                     retracted (from failed too)

A step checks nothing: `Engine` decides which to take. Each logs its own arguments, so a log
replays by calling the steps again.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

from evostream.core import edits
from evostream.core.driver import Driver
from evostream.core.front import new_front
from evostream.core.guard import Guard
from evostream.core.history import Archive, History
from evostream.core.keys import Keys
from evostream.core.leases import Leases
from evostream.core.outcomes import gauged, is_blank, rate
from evostream.core.record import POINT, STEPS, TIME, Entry, Holder, Record, Value, fallback, read
from evostream.core.settings import Settings, problem, signs
from evostream.core.visited import FINITE
from evostream.operators.scores import LARGEST
from evostream.space import Space
from evostream.strategies.base import Strategy
from evostream.strategies.registry import build

RELEARN = 10_000  # how many recent results a new search is given after a retraction
RELEARN_LIVE = 300  # older ones are of a plant that has moved on


class Books:
    def __init__(
        self, origin: Settings, space: Space, strategy: Strategy | None, archive: Archive | None
    ) -> None:
        """Without a strategy, the books can only replay a log and answer questions."""
        self.origin, self.first, self.signs = origin, (space, strategy), signs(origin.direction)
        self._pose(origin, space, strategy)

        self.log: list[Entry] = []
        """What has happened since step number `base`, which is the last checkpoint."""
        self.base = self.spent = self.constraints = 0
        self.history = History(archive, space.genome.size)
        self.pending = self.history.pending
        self.counts = {"failed": 0, "lost": 0, "retracted": 0}
        self.again: dict[int, None] = {}
        """Pending trials that nobody holds, in the order in which they go out again."""
        self.retries: dict[int, int] = {}
        self.queue: deque[bytes] = deque([origin.start] if origin.start else [])
        """Points that go out before the strategy's."""
        self.front = new_front(len(self.signs))
        self.leases, self.keys = Leases(), Keys(self.pending)
        self.halted, self.on_hold, self.method = False, False, origin.method
        self.finished: str | None = None
        self.changes: dict[str, Any] = {}
        self.superseded: dict[str, list[Any]] = {}
        self.reshaped = False
        """Whether trials may lie outside the space, since that has been edited."""
        self.adopt({})

    def _pose(self, settings: Settings, space: Space, strategy: Strategy | None) -> None:
        posed = problem(replace(settings, budget=self.origin.budget), space)
        self.space, self.linear = space, posed.linear
        self.guard = Guard(settings, space, self.linear) if settings.method == "live" else None
        self.finite = space.genome.count <= FINITE and not (settings.noisy or self.guard)
        if guard := self.guard:
            reach = guard.reach.in_genes(guard.fallback)
            posed = replace(posed, noisy=True, reach=reach, limit=guard.limit)
        self.driver = strategy and Driver(strategy, posed, space, [settings.seed])

    def adopt(self, changes: dict[str, Any]) -> None:
        self.changes = edits.merged(self.changes, changes)
        self.settings = now = edits.applied(self.origin, self.changes)
        self.budget = now.budget or sys.maxsize
        self.leases.configure(now.lease, self.leases.longest)
        if edits.RESHAPING & changes.keys():
            first, strategy = self.first
            strategy = build(now.strategy) if strategy and "strategy" in self.changes else strategy
            space = Space(first.parameters | self.changes.get("space", {}), now.fixed)
            self._pose(now, space, strategy)
            self.reshaped, self.method = True, now.method

    def replay(self, entry: Entry) -> None:
        logged = len(self.log)
        if entry[0] in STEPS:
            getattr(self, entry[0])(*entry[1:])
        elif entry[0] == "finished":
            self.finished = entry[3]
        elif entry[0] == "switched":
            self.method = entry[3]
        self.log[logged:] = [entry]

    # Questions

    @property
    def seq(self) -> int:
        return self.base + len(self.log)

    def gauged(self, constraints: list[float] | None) -> list[float] | None:
        return gauged(constraints, self.origin.equalities)

    def holds(self, point: bytes) -> bool:
        return not self.reshaped or self.space.holds(point)

    def within(self) -> Iterator[Record]:
        """The trials that lie in the space as it is now."""
        for page in self.history.pages():
            points = [row[0][POINT] for row in page]
            yield from map(read, compress(page, self.space.hold(points)) if self.reshaped else page)

    def rating(self, record: Record) -> tuple[float, Any]:
        return rate(record.value, self.gauged(record.constraints), self.signs)

    def out(self) -> list[Entry]:
        """The pending trials that somebody holds."""
        return [asked for id, asked in self.pending.items() if id not in self.again]

    def covered(self) -> bool:
        """Whether every point of a finite space has gone out. With no search, the log says."""
        visited = self.driver and self.driver.visited
        return not self.queue and (visited.exhausted if visited else self.finished == "exhausted")

    # Steps

    def asked(
        self,
        now: float,
        id: int,
        point: bytes | None,
        holder: Holder,
        wanted: int,
        safe: bytes | None = None,
    ) -> Entry:
        """`point`, and the fallback `safe`, are given only in a replay."""
        driver = self.driver
        if id < self.history.count:
            self.again.pop(id, None)
            self.leases.renewed.pop(id, None)
            point, safe = self.pending[id][POINT], fallback(self.pending[id])
        else:
            if self.guard:
                point, safe = self._steer(self.guard, now, id, point), self.guard.fallback
            elif self.queue:
                point = self.queue.popleft()
                self._visit(point)
            elif driver:
                point = driver.draw(id, wanted, len(self.pending), point)
                if driver.news:
                    self._announce(now, driver)
            self.history.count = id + 1
        if holder[2]:
            self.leases.expect(now + holder[2])
        if holder[3] is not None:
            self.keys.remember(holder[3], id)
        entry: Entry = ("asked", now, id, point, holder, wanted)
        self.pending[id] = entry = (*entry, safe) if safe else entry
        self.log.append(entry)
        return entry

    def added(self, now: float, id: int, point: bytes, holder: Holder) -> None:
        self.history.count = id + 1
        self._visit(point)
        if holder[3] is not None:
            self.keys.remember(holder[3], id)
        entry = self.pending[id] = ("added", now, id, point, holder)
        self.log.append(entry)

    def told(
        self,
        now: float,
        id: int,
        value: Value,
        constraints: list[float] | None = None,
        applied: bytes | None = None,
        metrics: dict[str, Any] | None = None,
    ) -> None:
        timely = self.guard and id in self.pending
        opened = self._close(id, ("told", now, id, value, constraints, applied, metrics))
        if now - opened[TIME] > self.leases.longest and opened[0] == "asked":
            self.leases.configure(self.leases.fixed, now - opened[TIME])
        if constraints:
            self.constraints = len(constraints)
            constraints = self.gauged(constraints)
        if self.reshaped and not self.guard and not self.holds(opened[POINT]):
            return self._review(now)
        score, cost = rate(value, constraints, self.signs)
        if self.guard and opened[0] == "asked":
            if breach := self.guard.breach(value, constraints, score):
                self.log.append(("breached", now, id, breach))
            if timely:
                self.guard.measure(id, applied, score, breach)
            else:
                self.guard.due = self.guard.due or breach
        if self.driver:
            self.driver.report(id, opened[POINT], applied, score, cost, constraints)
            if self.guard:  # shared with the next ask, neither takes long for a control loop
                self.driver.catch_up()
        if score <= self.front.bar and self.front.offer(id, cost):
            self.log.append(("improved", now, id, applied or opened[POINT], value))
            self._review(now)
        elif self.spent >= self.budget or self.finite:
            self._review(now)

    def failed(self, now: float, id: int, reason: str, metrics: dict[str, Any] | None) -> None:
        opened = self._close(id, ("failed", now, id, reason, metrics))
        self.counts["failed"] += 1
        if self.guard and opened[0] == "asked":
            self.guard.due = f"trial {id} failed: {reason or 'no reason'}"
        if self.driver and not (self.guard and is_blank(reason)) and self.holds(opened[POINT]):
            self.driver.report(id, opened[POINT], None, *rate(None, None, self.signs), None)
        self._review(now)

    def returned(self, now: float, id: int, reason: str, counts: bool) -> None:
        self.again[id] = None
        self.leases.renewed.pop(id, None)
        if counts:
            self.retries[id] = self.retries.get(id, 0) + 1
        self.log.append(("returned", now, id, reason, counts))

    def lost(self, now: float, id: int) -> None:
        opened = self._close(id, ("lost", now, id))
        self.spent -= 1
        self.counts["lost"] += 1
        if self.driver:
            self.driver.lose(id)
        if self.guard:
            self.guard.due = f"trial {id} was lost"
        if self.finite and self.holds(opened[POINT]):
            self.queue.append(opened[POINT])

    def retracted(self, now: float, id: int) -> None:
        row = self.history.row(id)
        record, self.history.ended[id] = read(row), (row[0], row[1], True)
        self.counts["failed"] -= record.state == "failed"
        self.counts["retracted"] += 1
        self.spent -= not record.added
        if self.guard:
            self.guard.disown(id)
        self._start_over()
        self.log.append(("retracted", now, id))
        self._review(now)

    def enqueued(self, now: float, id: None, point: bytes, key: str | None) -> None:
        self.queue.append(point)
        if key is not None:
            self.keys.remember(key)
        self.log.append(("enqueued", now, None, point, key))
        self._review(now)

    def configured(self, now: float, id: None, changes: dict[str, Any]) -> None:
        self.adopt(changes)
        self.superseded = {k: v for k, v in self.superseded.items() if k not in changes}
        if "start" in changes:
            self.queue.append(changes["start"])
        self.log.append(("configured", now, None, changes))
        self._review(now)

    def edited(self, now: float, id: None, changes: dict[str, Any]) -> None:
        guard = self.guard
        self.superseded = edits.superseded(self.superseded, self.settings, changes)
        self.adopt(changes)
        if edits.RESHAPING & changes.keys():
            if guard and self.guard:
                self.guard.carry_on(guard, self.space)
            for point in [point for point in self.queue if not self.holds(point)]:
                self.queue.remove(point)
                self.log.append(("dropped", now, None, point, "it is outside the edited space"))
            self._start_over()
        self.log.append(("edited", now, None, changes))
        self._review(now)

    def stopped(self, now: float, id: None, reason: str) -> None:
        self.halted = True
        self.log.append(("stopped", now, None, reason))
        self._review(now)

    def paused(self, now: float, id: None) -> None:
        self.on_hold = True
        self.log.append(("paused", now, None))

    def resumed(self, now: float, id: None) -> None:
        self.on_hold = False
        self.log.append(("resumed", now, None))

    def recalled(self, now: float, id: int | None, point: bytes) -> None:
        """A rollback. One to an earlier trial also forgets what has been learnt."""
        assert self.guard
        self.guard.due = "a rollback was ordered"
        if id is not None:
            self.guard.adopt(id, point)
            self._new_search()
        self.log.append(("recalled", now, id, point))

    # Parts of steps

    def _steer(self, guard: Guard, now: float, id: int, issued: bytes | None) -> bytes:
        """A live plant's next setting. In a replay, `issued` is the one that went out."""
        box = guard.box()
        point, notes = guard.dictate(id, box, self.queue)
        self.log += [(kind, now, *details) for kind, *details in notes]
        if not point and box and (driver := self.driver):
            point = guard.confine(driver.draw_within(id, box), box)
            self._announce(now, driver)
        point = issued or point
        assert point
        guard.issue(point)
        return point

    def _close(self, id: int, entry: Entry) -> Entry:
        """End a trial, and return the entry that opened it."""
        opened = self.pending.pop(id, None)
        if opened is None:  # it was lost
            opened = self.history.row(id)[0]
            self.counts["lost"] -= 1
            if self.finite and opened[POINT] in self.queue:
                self.queue.remove(opened[POINT])
        elif self.again or self.retries or self.leases.renewed:
            for notes in (self.again, self.retries, self.leases.renewed):
                notes.pop(id, None)
        if opened[0] == "asked":
            self.spent += 1
        self.history.ended[id] = (opened, entry, False)
        self.log.append(entry)
        return opened

    def _announce(self, now: float, driver: Driver) -> None:
        for kind, text in driver.news:
            if kind != "switched" or text != self.method:
                self.log.append((kind, now, None, text))
            if kind == "switched":
                self.method = text
        driver.news.clear()

    def _visit(self, point: bytes) -> None:
        if self.driver and self.driver.visited:
            self.driver.visited.add(point)

    def _new_search(self) -> None:
        if old := self.driver:
            seed = [self.origin.seed, self.history.count, self.counts["retracted"]]
            self.driver = Driver(old.strategy, old.problem, self.space, seed)

    def _start_over(self) -> None:
        """Build the front and a new search from the results that stand.

        No strategy can unlearn a result, but any can take in points from elsewhere.
        """
        self.front, self.halted = new_front(len(self.signs)), False
        self._new_search()
        most = RELEARN_LIVE if self.guard else min(RELEARN, 10**7 // self.space.genome.size)
        recent: deque[Record] = deque(maxlen=most)
        for record in self.within():
            # A trial that was lost before the space became finite is not waiting to go out again.
            if record.state != "retracted" and (
                record.state != "lost" or record.point in self.queue
            ):
                self._visit(record.point)
            if self.guard and is_blank(record.reason):
                continue
            if record.state in ("complete", "failed"):
                recent.append(record)
                score, cost = self.rating(record)
                if score <= LARGEST:
                    self.front.offer(record.id, cost)
        if self.driver:
            older = [self.history.record(id) for id in self.front.members if id < recent[0].id]
            for r in recent if self.guard else (*older, *recent):
                self.driver.report(
                    r.id, r.point, r.applied, *self.rating(r), self.gauged(r.constraints)
                )

    def _review(self, now: float) -> None:
        """Work out whether the study is finished. More budget or a retraction can undo that."""
        target, reason = self.settings.target, None
        if target is not None and self.front.lowest <= target * self.signs[0]:
            reason = "target"
        elif self.spent >= self.budget:
            reason = "budget"
        elif self.halted:
            reason = "stopped"
        elif self.finite and not self.pending and self.covered():
            reason = "exhausted"
        if reason and reason != self.finished:
            self.log.append(("finished", now, None, reason))
        self.finished = reason
