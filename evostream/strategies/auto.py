"""The default strategy, which picks another to suit the problem."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evostream.strategies.aco import ACO
from evostream.strategies.base import EVERY_KIND, Problem, Search, Strategy
from evostream.strategies.cma import CMA
from evostream.strategies.ga import GA

if TYPE_CHECKING:
    from numpy.random import Generator


def _pick(problem: Problem) -> Strategy:
    genome = problem.genome
    if problem.objectives > 1:
        return GA()
    if genome.kinds == {"permutation"} and all(o.distances is not None for o in genome.orders):
        return ACO()
    if genome.kinds <= CMA.kinds and genome.numbers.stop:
        return CMA()
    return GA()


@dataclass(frozen=True)
class Auto(Strategy):
    """`cma` for numbers, with or without categories; `aco` for tours; `ga` for the rest."""

    name = "auto"
    kinds = EVERY_KIND
    several_objectives = True

    def start(self, problem: Problem, rng: Generator) -> Search:
        return _pick(problem).start(problem, rng)

    def method(self, problem: Problem) -> str:
        return _pick(problem).name
