"""Hill climbing: on bits alone, or on what another strategy finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.operators.scores import FAILED
from evostream.operators.variation import nudge
from evostream.strategies.base import Problem, Proposal, Results, Search, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population
from evostream.strategies.parts.wrapping import Relay, Wrapper, inner
from evostream.strategies.variants.coded import Coded

if TYPE_CHECKING:
    from numpy.random import Generator


class Flipping(Population):
    def begin(self) -> None:
        self.order, self.gained = np.arange(0), True

    def breed(self, rng: Generator, count: int) -> Proposal:
        code = self.settings.code(self.problem)
        if not len(self.order):
            if not self.gained:
                self.members.clear()
                self.begin()
                self.reasons.append("local optimum")
                return rng.random((count, self.problem.genome.size)), None
            self.order, self.gained = rng.permutation(code.length), False
        places, self.order = self.order[:count], self.order[count:].copy()
        flips = np.arange(code.length) == places[:, None]
        return code.decode(code.encode(self.members.genes) ^ flips), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.gained |= bool(newcomers.scores.min() < self.members.scores.min(initial=FAILED))
        self.members.seat(newcomers, np.zeros(len(newcomers)), 1)

    def recommend(self) -> None:
        return None  # it may just have restarted


@dataclass(frozen=True)
class BitClimber(Coded):
    """Davis (1991): flips each bit in turn, keeps what is no worse, and restarts when stuck."""

    population: int = setting(1, 1, 1, whole=True)

    name, search = "bit-climber", Flipping


class Refining(Relay):
    tags = 1  # for a local step, the number of its climb

    def begin(self) -> None:
        size = self.problem.genome.size
        self.origin, self.here, self.next = Pool(size), Pool(size), Pool(size)
        self.climb, self.misses, self.sigma, self.credit = 0, 0, 0.05, 0.0
        self.elitist = True

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        over = not len(self.here) or self.misses > 10 + 3 * self.problem.genome.size
        if len(self.next) and (over or self.next.scores[0] < self.here.scores[0]):
            self._hand_back(rng)
            self.origin, self.here = self.next.only(0), self.next.only(0)
            self.next.clear()
            self.climb, self.misses, self.sigma = self.climb + 1, 0, max(self.sigma, 1e-3)
        if self.credit < 1 or not len(self.here):
            genes, memos = super().propose(rng, wanted, out)
            self.credit += len(genes) * self.settings.share / (1 - self.settings.share)
            return genes, memos
        count = min(wanted, int(self.credit))
        self.credit -= count
        memos = np.zeros((count, self.memo_size))
        memos[:, -1] = self.climb
        return nudge(rng, self.problem.genome, self.here.genes[[0] * count], self.sigma), memos

    def _hand_back(self, rng: Generator) -> None:
        """With Lamarck the improved genes go back; with Baldwin, only the credit for them."""
        if len(self.here) and self.here.scores[0] < self.origin.scores[0]:
            genes = (self.here if self.settings.inherit == "lamarck" else self.origin).genes
            self.teach(rng, genes, np.zeros((1, self.memo_size)), self.here.scores)
            self.origin.scores = self.here.scores.copy()

    def learn(self, rng: Generator, results: Results) -> None:
        tags, arrived = results.memos[:, -1], Pool(self.problem.genome.size)
        arrived.add(results.genes, results.scores, results.genes[:, :0])
        for row in np.flatnonzero(tags).tolist():
            before = self.here.scores[0]
            self.here.challenge(0, arrived, row)
            gained = self.here.scores[0] < before
            self.misses = 0 if gained else self.misses + 1
            self.sigma = min(max(self.sigma * (1.5 if gained else 0.9), 1e-13), 0.2)
        if (own := tags == 0).any():
            self._hand_back(rng)
            self.teach(rng, results.genes[own], results.memos[own], results.scores[own])
            arrived.keep(np.flatnonzero(own))
            self.next.absorb(arrived)
            self.next.keep(self.next.best(1))


@dataclass(frozen=True)
class Memetic(Wrapper):
    """Moscato (1989): a `share` of the trials climb from the strategy's latest best."""

    strategy: Any = inner("ga")
    inherit: str = setting("lamarck", among=("lamarck", "baldwin"))
    share: float = setting(0.6, 0.01, 0.99)

    name = "memetic"

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Refining(self, problem, rng)
