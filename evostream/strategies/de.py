"""Differential evolution (Storn and Price, 1997).

A trial challenges whichever member holds its target's place when its result arrives.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import discrete, selection
from evostream.strategies.base import (
    NUMERIC,
    Proposal,
    setting,
)
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator


class Differences(Population):
    memo_size = 1  # the target's place, from 1

    def breed(self, rng: Generator, count: int) -> Proposal:
        de, genes, size = self.settings, self.members.genes, len(self.members)
        targets, base, first = selection.indices(rng, size, (3, count))
        second = (first + 1 + selection.indices(rng, max(size - 1, 1), count)) % size
        weights, x = de.weight or rng.uniform(0.4, 0.9, (count, 1)), genes[targets]
        starts = genes[base]
        if de.base == "best":  # towards one of the best fifth, as in Zhang and Sanderson (2009)
            starts = x + weights * (genes[self.members.best(size)[base // 5]] - x)
        taken = rng.random(x.shape) < de.crossover_rate
        taken[np.arange(count), selection.indices(rng, x.shape[1], count)] = True
        trials = np.where(taken, starts + weights * (genes[first] - genes[second]), x)
        inside = trials.clip(0, 1)
        trials = np.where(trials == inside, trials, (inside + x) / 2)
        return discrete.stir(rng, self.problem.genome, trials), targets[:, None] + 1.0

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.members.seat(newcomers, newcomers.traits[:, -1], self.size)


@dataclass(frozen=True)
class DE(Recipe):
    """`weight` is F, by default drawn for each trial. A difference is added to the `base`."""

    population: int = setting(30, 4, 10_000, whole=True)
    weight: float | None = setting(None, 1e-6, 2)
    crossover_rate: float = setting(0.9, 0, 1)
    base: str = setting("best", among=("best", "random"))

    name, kinds, search = "de", NUMERIC, Differences
