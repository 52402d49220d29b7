"""What the CMA family samples from: a Gaussian for numbers, and odds for categories.

Integers keep a margin, as a least deviation (Marty, Hansen, Auger and others, 2024). Categories
are learnt as in Hamano and others' CatCMA (2024), but at a fixed rate.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.reals import reflect
from evostream.space import Array
from evostream.space.genome import from_choice
from evostream.strategies.base import Problem, State
from evostream.strategies.cma.gaussian import Gaussian, rates
from evostream.strategies.parts.trails import Choices

if TYPE_CHECKING:
    from numpy.random import Generator

WIDEST = 1 / 3


class Distribution(State):
    """Rows are numbers and then choices. The numbers may lie outside the box."""

    def __init__(self, problem: Problem, mean: Array, sigma: float, diagonal: bool = False) -> None:
        self.problem, genome = problem, problem.genome
        self.n = genome.numbers.stop
        self.integers = int(np.count_nonzero(genome.levels[: self.n]))
        self.gaussian = Gaussian(mean, sigma, diagonal)
        self.odds = Choices(genome, genome.choices) if genome.size > self.n else None
        if self.odds:
            self.odds.tau /= self.odds.levels[:, None]

    def favour(self, genes: Array) -> None:
        """Move half of the odds onto the choices in `genes`."""
        if odds := self.odds:
            odds.tau += 0.5 * (odds.marks(genes[None], np.ones(1)) - odds.tau)

    def with_choices(self, rng: Generator, numbers: Array) -> Array:
        return np.hstack((numbers, self.odds.draw(rng, len(numbers)))) if self.odds else numbers

    def likeliest(self, numbers: Array) -> Array:
        """`numbers` with the likeliest choices."""
        if not (odds := self.odds):
            return numbers
        valid = np.arange(odds.tau.shape[1]) < odds.levels[:, None]
        return np.append(numbers, from_choice((odds.tau * valid).argmax(axis=1), odds.levels))

    def update(self, ranked: Array, flat: bool = False) -> None:
        """Learn from rows, best first. If they are all alike, look further afield instead.

        Raises `LinAlgError` if the Gaussian has degenerated.
        """
        if self.odds and not flat:
            mu = len(ranked) // 2
            marks = self.odds.marks(ranked[:mu], rates(1, len(ranked), False).w[:mu])
            self.odds.tau += 0.15 * (marks - self.odds.tau)
            np.maximum(self.odds.tau, self.odds.floor(0.8), out=self.odds.tau)
        if self.n:
            if flat:
                self.gaussian.sigma *= 1.5
            else:
                self.gaussian.update(ranked[:, : self.n] if self.odds else ranked)
            self.hold()

    def hold(self) -> None:
        self.gaussian.hold(self._margin() if self.integers else 1e-16, WIDEST)

    def _margin(self) -> Array:
        """The least deviations, at which about one sample in five tries another integer."""
        genome = self.problem.genome
        genes = np.zeros(genome.size)
        genes[: self.n] = reflect(self.gaussian.m)
        z = math.sqrt(2 * math.log(2.5 * (self.integers + 1))) - 0.2
        return np.maximum(genome.scale.cell(genes)[: self.n] / (2 * z), 1e-16)

    def width(self) -> float:
        """The largest deviation along a continuous axis; infinite if there is none."""
        gaussian = self.gaussian
        if self.integers == self.n:
            return math.inf
        if not self.integers:
            return gaussian.sigma * gaussian.widest
        return float(gaussian.deviations()[self.problem.genome.levels[: self.n] == 0].max())
