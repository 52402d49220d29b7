"""Runs a strategy for the engine: proposals come in blocks, and outcomes go back in blocks.

The strategy acts only when a trial is asked for and the last block has run out, or on a live plant
when a result is told. So what it proposes depends on the order of calls alone, and never on when a
checkpoint or a query fell.
"""

from __future__ import annotations

import math
from collections import deque
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.core import codec
from evostream.core.visited import Visited
from evostream.errors import Error
from evostream.space import Array, Space, split_rows
from evostream.strategies.base import Problem, Results, Stop, Strategy

if TYPE_CHECKING:
    from evostream.strategies.constraints.steering import Steering


class Driver:
    """A *ticket* is a proposal's genes and memo, as bytes."""

    def __init__(self, strategy: Strategy, problem: Problem, space: Space, seed: list[int]) -> None:
        self.strategy, self.problem, self.space = strategy, problem, space
        self.rng = np.random.Generator(np.random.PCG64(seed))
        self.search = strategy.start(problem, self.rng)
        if problem.noisy and problem.objectives == 1 and problem.reach is None:
            from evostream.strategies.noise import Racing  # late, to keep `import evostream` quick

            self.search = Racing(self.search)
        self.steering: Steering | None = None
        """Made when the first constraints are seen."""
        self.sound: bytes | None = None
        """The latest point that met the constraints which are known beforehand."""
        self.stock: deque[tuple[bytes, bytes]] = deque()
        self.tickets: dict[int, bytes] = {}
        """Of the proposals that are out, by trial id."""
        self.outcomes: list[Any] = []
        """A ticket, score, cost and constraints for each, in one flat list that slices quickly."""
        self.lost: list[bytes] = []
        self.news: list[tuple[str, str]] = []
        """Restarts, and the method in use, for the books to log."""
        repeats_matter = space.genome.count < math.inf and not problem.noisy
        self.visited = Visited(space, problem.linear) if repeats_matter else None

    def draw(self, id: int, wanted: int, out: int, issued: bytes | None) -> bytes:
        """The point for a new trial. In a replay, `issued` is the one that went out."""
        if not self.stock:
            try:
                self._restock(wanted, out)
            except Stop:
                if issued is None:
                    raise
                self.stock.append((issued, self._ticket(issued)))
        point, ticket = self.stock.popleft()
        if issued or self.visited or self.problem.linear:
            proposed, point = point, self._vetted(point, issued)
            if point != proposed:
                ticket = self._ticket(point, ticket)
        self.tickets[id] = ticket
        return point

    def draw_within(self, id: int, box: tuple[Array, Array]) -> bytes:
        """For a live plant. It gets no ticket, so the search learns from whatever went out."""
        self.search.confine(*self.space.genome.encode(np.array(box)))
        point = self.draw(id, 1, 0, None)
        del self.tickets[id]
        return point

    def _vetted(self, point: bytes, issued: bytes | None) -> bytes:
        """One that meets the constraints which are known beforehand, and has not been tried."""
        linear = self.problem.linear
        if linear and self.problem.reach is None:  # on a live plant, the guard sees to them
            point = linear.mend(point) or self.sound or linear.somewhere(self.problem.start)
            self.sound = point
        if self.visited:
            if point in self.visited:
                point = self.visited.substitute(self.rng, point)
            self.visited.add(issued or point)
        return issued or point  # they differ only under another numpy or BLAS

    def report(
        self,
        id: int,
        point: bytes,
        applied: bytes | None,
        score: float,
        cost: Any,
        constraints: Any,
    ) -> None:
        ticket = self.tickets.pop(id, None)
        if ticket is None or applied:
            ticket = self._ticket(applied or point, ticket)
        self.outcomes += (ticket, score, cost, constraints)

    def lose(self, id: int) -> None:
        if id in self.tickets:
            self.lost.append(ticket := self.tickets.pop(id))
            if self.steering:
                self.steering.follow(ticket[: 8 * self.space.genome.size], None)

    def _ticket(self, point: bytes, proposed: bytes | None = None) -> bytes:
        """The ticket of a point that stands in for a proposal, or that came from elsewhere."""
        genes = self.space.genes([point]).tobytes()
        if self.steering and proposed:
            self.steering.follow(proposed[: len(genes)], genes)
        return genes + (proposed[len(genes) :] if proposed else bytes(8 * self.search.memo_size))

    def _split(self, tickets: Any) -> tuple[Array, Array]:
        size = self.space.genome.size
        rows: Array = np.ndarray(
            (len(tickets), size + self.search.memo_size), float, bytearray().join(tickets)
        )
        return rows[:, :size], rows[:, size:]

    def catch_up(self) -> None:
        if self.lost:
            self.search.lose(*self._split(self.lost))
            self.lost = []
        if flat := self.outcomes:
            genes, memos = self._split(flat[::4])
            rest = memos, np.array(flat[1::4]), flat[2::4], flat[3::4]
            results = told = Results(genes, *rest)
            if self.steering and not self.search.elitist:
                told = Results(self.steering.disguise(genes), *rest)
            self.search.learn(self.rng, told)
            led = self.problem.linear and self.strategy.led
            if (self.steering or led or any(flat[3::4])) and (steering := self._steering()):
                steering.learn(results)
            self.outcomes = []

    def _steering(self) -> Steering | None:
        if not self.steering and self.strategy.steered and self.problem.reach is None:
            # Imported late, to keep `import evostream` quick.
            from evostream.strategies.constraints.steering import Steering

            self.steering = Steering(self.problem, self.strategy.led)
        return self.steering

    def _restock(self, wanted: int, out: int) -> None:
        self.catch_up()
        if self.steering and (lead := self.steering.lead(self.rng)) is not None:
            ticket = np.append(lead, np.zeros(self.search.memo_size)).tobytes()
            self.stock.append((self.space.points(lead[None])[0], ticket))
            return
        genes, memos = self.search.propose(self.rng, wanted, out)
        for reason in self.search.restarts():
            self.news.append(("restarted", reason))
        if self.search.method:
            self.news.append(("switched", self.search.method))
        rows = np.concatenate((genes,) if memos is None else (genes, memos), axis=1, dtype=float)
        size = self.space.genome.size
        width = size + self.search.memo_size
        if not len(rows) or rows.shape[1] != width or not math.isfinite(np.vdot(genes, genes)):
            raise Error(
                f"strategy {self.strategy.name!r} must propose one or more rows of {size} finite "
                f"genes, with memos of {self.search.memo_size}"
            )
        if self.steering:
            genes = rows[:, :size] = self.steering.mend(self.rng, rows[:, :size])
        self.stock.extend(zip(self.space.points(genes), split_rows(rows)))

    def recommend(self) -> bytes | None:
        """The strategy's estimate of the best point, asked of a copy so that nothing changes."""
        twin = Driver(self.strategy, self.problem, self.space, [0])
        twin.restore(self.state())
        twin.catch_up()
        genes = twin.search.recommend()
        return None if genes is None else self.space.points(genes[None])[0]

    def state(self) -> bytes:
        rng = self.rng.bit_generator.state
        return codec.pack(
            {
                "rng": [rng["state"]["state"].to_bytes(16), rng["state"]["inc"].to_bytes(16)],
                "spare": [rng["has_uint32"], rng["uinteger"]],
                "search": self.search,
                "steering": self.steering,
                "sound": self.sound,
                "stock": list(self.stock),
                "tickets": self.tickets,
                "outcomes": self.outcomes,
                "lost": self.lost,
                "visited": None if self.visited is None else self.visited.state(),
            }
        )

    def restore(self, data: bytes) -> None:
        state = codec.unpack(data)
        self.rng.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": dict(zip(("state", "inc"), map(int.from_bytes, state["rng"]))),
            "has_uint32": state["spare"][0],
            "uinteger": state["spare"][1],
        }
        codec.fill(self.search, state["search"])
        self.stock = deque(state["stock"])
        self.outcomes, self.lost = state["outcomes"], state["lost"]
        self.tickets, self.sound = state["tickets"], state["sound"]
        if state["steering"]:
            codec.fill(self._steering(), state["steering"])
        if self.visited is not None:
            self.visited.restore(*state["visited"])
