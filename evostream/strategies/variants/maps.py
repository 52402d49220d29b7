"""Evolution strategies whose mutations come from a self-organising network.

After Milano, Koumoutsakos and Schmidhuber (2004). The network tracks where trials have improved on
the best, and each trial is drawn from the spread of its nodes. The map is a ring, since a lattice
would grow exponentially with the parameters. As the added term against early convergence, the
network grows on a success and shrinks on a failure.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import discrete, reals
from evostream.space import Array
from evostream.strategies.base import NUMERIC, Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

MOST = 120  # nodes, unless more are asked for, as each trial costs a pass over them all


class Gas(Population):
    """The one member is the best so far. Nodes are offsets from it."""

    def begin(self) -> None:
        self.nodes = np.empty((0, self.problem.genome.size))

    def remoteness(self, apart: Array) -> Array:
        """How far each node is from the winner, in the network's own terms."""
        return apart.argsort(kind="stable").argsort()

    def breed(self, rng: Generator, count: int) -> Proposal:
        genome = self.problem.genome
        if not len(self.nodes) or np.abs(self.nodes).max() < 1e-12:
            self.reasons += ["tiny steps"] * bool(len(self.nodes))
            self.nodes = 0.2 * rng.standard_normal(
                (max(self.size, min(3 * genome.size, MOST)), genome.size)
            )
        mixes = rng.standard_normal((max(count // 4, 1), len(self.nodes))) / len(self.nodes) ** 0.5
        steps = mixes @ self.nodes
        blind = rng.random(len(steps)) < 0.15  # or a direction that the nodes lose is lost for good
        steps[blind] = self.nodes.std() * rng.standard_normal(steps[blind].shape) / 2
        moved = reals.reflect(self.members.genes + steps)
        return discrete.stir(rng, genome, moved), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members, pace = self.members, 1 / (2 + self.problem.genome.size / 2)
        for row, genes in enumerate(newcomers.genes):
            if not len(members):
                members.append(newcomers, row)
            step = genes - members.genes[0]
            if members.challenge(0, newcomers, row) and step.any() and len(self.nodes):
                goals = np.sign(self.nodes @ step)[:, None] * step  # a way is as good in reverse
                pulls = 0.5 * np.exp(-self.remoteness(np.abs(goals - self.nodes).sum(axis=1)))
                self.nodes += pulls[:, None] * (1.5 * goals - self.nodes)
                self.nodes *= min(np.exp(pace), 0.5 / (self.nodes.std() + 1e-300))
            else:
                self.nodes *= np.exp(-pace / 5)

    def recommend(self) -> Array | None:
        return None


class Ring(Gas):
    def remoteness(self, apart: Array) -> Array:
        along = np.abs(np.arange(len(apart)) - apart.argmin())
        steps: Array = np.minimum(along, len(apart) - along)
        return 1.5 * steps


@dataclass(frozen=True)
class GasES(Recipe):
    """`population` is the least number of nodes. There are three a parameter, up to 120."""

    population: int = setting(10, 4, 2000, whole=True)

    name, kinds, search = "gas-es", NUMERIC, Gas


@dataclass(frozen=True)
class SomES(GasES):
    name, search = "som-es", Ring
