"""Recent results with all their outcomes, for a model to be fitted to."""

from __future__ import annotations

import numpy as np

from evostream.operators.scores import FAILED
from evostream.space import Array
from evostream.strategies.base import Problem, Results
from evostream.strategies.parts.pool import Pool

MAX_MODELLED = 50  # constraints


class Samples(Pool):
    """Traits are the costs, the constraints that are known beforehand, and those that are told."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.genome.size)
        self.problem = problem

    def outcomes(self, results: Results) -> Array:
        known = [self.problem.linear.at_genes(results.genes)] if self.problem.linear else []
        traits = np.hstack((results.costs, *known, results.constraints)).clip(-1e50, 1e50)
        return traits[:, : self.problem.objectives + MAX_MODELLED]

    def take_in(self, results: Results) -> None:
        sound, traits = results.scores < FAILED, self.outcomes(results)
        if traits.shape[1] > self.traits.shape[1]:  # the first that have constraints
            self.clear()
            self.traits = traits[:0]
        if traits.shape[1] == self.traits.shape[1]:
            self.add(results.genes[sound], results.scores[sound], traits[sound])

    def origins(self, rows: Array) -> Array:
        """For `Radial`: the lowest of each cost, and 0 for each constraint."""
        origins: Array = self.traits[rows].min(axis=0)
        origins[self.problem.objectives :] = 0
        return origins
