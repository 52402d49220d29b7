"""A particle swarm for several objectives, whose leaders come from the sparse boxes of an archive.

Coello, Pulido and Lechuga (2004), with the random coefficients of Sierra and Coello (2005).
Particles move in turn, whether or not their last results are in.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import discrete, dominance, reals
from evostream.operators.scores import FAILED, LARGEST
from evostream.strategies.base import NUMERIC, Proposal
from evostream.strategies.pareto.elitist import Archived
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Recipe

if TYPE_CHECKING:
    from numpy.random import Generator


class Swarming(Archived):
    memo_size = 1  # the particle's number, from 1

    def begin(self) -> None:
        self.x, self.v, self.bests = np.zeros((3, self.size, self.problem.genome.size))
        self.records = np.full((self.size, 1 + self.problem.objectives), LARGEST)
        """Of each particle's own best: the score, and the costs."""
        self.records[:, 0], self.turn = FAILED, 0

    def breed(self, rng: Generator, count: int) -> Proposal:
        rows = (self.turn + np.arange(min(count, self.size))) % self.size
        self.turn, x = int(rows[-1]) + 1, self.x[rows]
        leaders = self.members.genes[self.sparse(rng, len(rows))]
        inertia, (own, social) = 0.1 + 0.4 * rng.random(), 2 * rng.random((2, len(rows), 1))
        v = inertia * self.v[rows] + own * (self.bests[rows] - x) + social * (leaders - x)
        moved = x + v
        shaken = rng.random(x.shape) < 0.5 / x.shape[1]
        moved[shaken] = reals.gaussian(rng, moved[shaken], 0)
        self.x[rows] = discrete.stir(rng, self.problem.genome, moved.clip(0, 1))
        self.v[rows] = np.where(moved == moved.clip(0, 1), v, -v)
        return self.x[rows], rows[:, None] + 1.0

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        for genes, score, (*costs, number) in zip(
            newcomers.genes, newcomers.scores, newcomers.traits
        ):
            particle = int(number) - 1 if number else int(self.records[:, 0].argmax())
            pair = np.array([self.records[particle], [score, *costs]])
            if not dominance.dominates(pair[:, 1:], pair[:, 0])[0, 1]:
                self.records[particle], self.bests[particle] = pair[1], genes
                self.x[particle] = self.x[particle] if number else genes
        super().admit(rng, newcomers)


@dataclass(frozen=True)
class MOPSO(Recipe):
    """`population` is the number of particles, and the size of the archive."""

    name, kinds, several_objectives, search = "mopso", NUMERIC, True, Swarming
