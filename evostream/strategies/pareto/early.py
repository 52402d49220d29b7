"""The methods without elitism. The study's own front still keeps all that they find."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import dominance, selection
from evostream.operators.scores import LARGEST
from evostream.operators.variation import Operators
from evostream.strategies.base import Proposal
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator


class Replacing(Population):
    operators = Operators(real_crossover="narrow-sbx")
    generational, elitist = True, False

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.members.clear()
        self.members.absorb(newcomers)


class Vectored(Replacing):
    def breed(self, rng: Generator, count: int) -> Proposal:
        scores = self.members.scores
        columns = np.where(scores <= LARGEST, self.costs.T, scores)
        picks = np.array([selection.tournament(rng, column, 2 * count, 3) for column in columns])
        judges = selection.indices(rng, len(columns), 2 * count)
        return self.cross(rng, *picks[judges, np.arange(2 * count)].reshape(2, -1)), None


@dataclass(frozen=True)
class VEGA(Recipe):
    """Schaffer (1985): each parent is picked on one objective, here by tournament."""

    name, several_objectives, search = "vega", True, Vectored


class Niched(Replacing):
    def breed(self, rng: Generator, count: int) -> Proposal:
        beats = dominance.dominates(self.costs, self.members.scores)
        shares = dominance.scaled(self.costs, self.members.scores <= LARGEST)
        crowd = np.maximum(1 - dominance.distances(shares, shares) / 0.1, 0).sum(axis=1)
        rivals = selection.indices(rng, len(beats), (2, 2 * count))
        jury = selection.indices(rng, len(beats), (2 * count, max(len(beats) // 4, 2)))
        keys = beats[jury, rivals[:, :, None]].sum(axis=2) * len(beats) + crowd[rivals]
        a, b = np.where(keys[0] <= keys[1], rivals[0], rivals[1]).reshape(2, -1)
        return self.cross(rng, a, b), None


@dataclass(frozen=True)
class NPGA(Recipe):
    """Horn, Nafpliotis and Goldberg (1994): tournaments on dominance, with ties going by niche.

    Of two that a jury dominates, the one that fewer jurors do wins. The paper calls that a tie.
    """

    name, several_objectives, search = "npga", True, Niched


class Foraging(Population):
    """A memo is the energy that an agent was born with."""

    memo_size, elitist = 1, False
    BINS, UPKEEP = 12, 1.0

    def breed(self, rng: Generator, count: int) -> Proposal:
        energy = self.members.traits[:, -1]
        parents = selection.spin(rng, np.maximum(energy, 0) ** 2 + 1e-9, count)
        energy[parents] /= 2
        mates = selection.indices(rng, len(energy), count)
        return self.cross(rng, parents, mates, real_crossover="narrow-sbx"), energy[parents, None]

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members, time = self.members, len(newcomers) / self.size
        newcomers.traits[newcomers.traits[:, -1] == 0, -1] = 0.5
        members.absorb(newcomers)
        sound = members.scores <= max(members.scores.min(), LARGEST)
        meals = np.zeros(len(members))
        for shares in dominance.scaled(self.costs, sound).T:
            # Better values have more food, which those in one bin have to share.
            bins = np.minimum(shares * self.BINS, self.BINS - 1).clip(0).astype(int)
            meals += sound * (1 - bins / self.BINS) ** 2 / np.bincount(bins)[bins]
        members.traits[:, -1] += time * (self.size * meals / meals.sum() - self.UPKEEP)
        # Agents die when their energy is gone. Only a bound on their number compares them.
        richest = (-members.traits[:, -1]).argsort(kind="stable")[: 2 * self.size]
        members.keep(richest[: max(np.count_nonzero(members.traits[:, -1] > 0), 2)])


@dataclass(frozen=True)
class ELSA(Recipe):
    """Menczer, Degeratu and Street (2000): agents feed on the objectives, and breed on energy.

    Trials go to agents by their energy, and not when it passes a threshold, so that none waits.
    Each is crossed with a random mate.
    """

    name, several_objectives, search = "elsa", True, Foraging
