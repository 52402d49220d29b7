"""A population in which, other things being equal, the smaller structure wins."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evostream.errors import Invalid
from evostream.operators.scores import FAILED
from evostream.space import Array
from evostream.strategies.base import Problem
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe


class Thrifty(Population):
    """The first float of a memo is set to the member's size as it joins."""

    memo_size = 1

    def measure(self, genes: Array) -> Array:
        raise NotImplementedError

    @property
    def sizes(self) -> Array:
        return self.members.traits[:, self.problem.objectives]

    def join(self, newcomers: Pool) -> None:
        """Newcomers go in front, so that they win ties and the population drifts over plateaus."""
        newcomers.keep(np.flatnonzero(newcomers.scores < FAILED))
        newcomers.traits[:, self.problem.objectives] = self.measure(newcomers.genes)
        count = len(newcomers)
        self.members.absorb(newcomers)
        self.members.keep(np.roll(np.arange(len(self.members)), count))


@dataclass(frozen=True)
class Specialist(Recipe):
    needs: ClassVar[str]

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if self.needs not in problem.genome.kinds:
            raise Invalid(f"{self.name} needs a {self.needs.capitalize()} in the space")
