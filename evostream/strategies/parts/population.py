"""What the population methods share. Each says only how it breeds, and whom it admits.

None has a generation barrier: children are bred a few at a time from whoever is there, and are
judged whenever their results arrive.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from evostream.operators.scores import FAILED
from evostream.operators.variation import Operators
from evostream.space import Array
from evostream.strategies.base import (
    EVERY_KIND,
    Problem,
    Proposal,
    Results,
    Search,
    Strategy,
    setting,
)
from evostream.strategies.parts.pool import Pool

if TYPE_CHECKING:
    from numpy.random import Generator


def litter(told: int, population: int, wanted: int) -> int:
    """Small litters use each result sooner; large ones cost less, which long runs notice."""
    return max(min(max(told // 16, 4), population // 2), wanted)


class Population(Search):
    """A member's traits are its costs, and then its memo."""

    operators = Operators()
    generational = False
    """Whether newcomers are judged only when there is a population's worth of them."""

    def __init__(self, settings: Any, problem: Problem) -> None:
        self.settings, self.problem, self.size = settings, problem, int(settings.population)
        traits = problem.objectives + self.memo_size
        self.members, self.waiting = (Pool(problem.genome.size, traits) for _ in range(2))
        self.proposed = self.told = 0
        self.reasons: list[str] = []
        self.begin()

    def begin(self) -> None:
        """Set any further state."""

    def found(self, rng: Generator, count: int) -> Array:
        return self.problem.scatter(rng, count)

    def breed(self, rng: Generator, count: int) -> Proposal:
        raise NotImplementedError

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        """By default, the best of old and new stay, best first."""
        self.members.absorb(newcomers)
        self.members.keep(self.members.best(self.size))

    @property
    def costs(self) -> Array:
        return self.members.traits[:, : self.problem.objectives]

    def cross(self, rng: Generator, a: Array, b: Array, **changes: Any) -> Array:
        """A child of each pair of members."""
        genes, operators = self.members.genes, self.operators._replace(**changes)
        return operators.vary(rng, self.problem.genome, genes[a], genes[b], np.flatnonzero(a == b))

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        founders = self.size - max(self.proposed, self.told)
        if founders > 0 or self.members.scores.min(initial=FAILED) == FAILED:
            count = max(founders, wanted)
            proposal: Proposal = self.found(rng, count), np.zeros((count, self.memo_size))
        else:
            proposal = self.breed(rng, litter(self.told, self.size, wanted))
        self.proposed += len(proposal[0])
        return proposal

    def learn(self, rng: Generator, results: Results) -> None:
        traits = np.hstack((results.costs, results.memos))
        for first in range(0, len(traits), most := max(self.size, 50)):
            rows = slice(first, first + most)
            self.waiting.add(results.genes[rows], results.scores[rows], traits[rows])
            self.told += len(traits[rows])
            if not self.generational or len(self.waiting) >= self.size:
                self.admit(rng, self.waiting)
                self.waiting.clear()

    def recommend(self) -> Array | None:
        return self.members.centre(self.problem.genome)

    def restarts(self) -> list[str]:
        reasons, self.reasons = self.reasons, []
        return reasons


@dataclass(frozen=True)
class Recipe(Strategy):
    """The settings of a `Population`."""

    population: int = setting(50, 4, 2000, whole=True)

    kinds = EVERY_KIND
    search: ClassVar[type[Population]]

    def start(self, problem: Problem, rng: Generator) -> Search:
        return self.search(self, problem)
