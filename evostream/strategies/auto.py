"""The default strategy, which picks a method to suit the problem."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evostream.strategies.aco import ACO
from evostream.strategies.base import EVERY_KIND, Problem, Search, Strategy
from evostream.strategies.cma import CMA
from evostream.strategies.ga import GA

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_MODELLED = 100  # numbers and choices; beyond that, a model of a few hundred points is no help


@dataclass(frozen=True)
class Auto(Strategy):
    """`gp-cma` for numbers, or `cma` for very many; `aco` for tours; `ga` for the rest."""

    name = "auto"
    kinds = EVERY_KIND
    several_objectives = True

    def method(self, problem: Problem) -> str:
        genome = problem.genome
        if problem.objectives > 1:
            return "ga"
        if genome.kinds == {"permutation"} and all(o.distances is not None for o in genome.orders):
            return "aco"
        if genome.kinds <= CMA.kinds and genome.numbers.stop:
            features = genome.numbers.stop + genome.levels[genome.choices].sum()
            return "gp-cma" if features <= MAX_MODELLED else "cma"
        return "ga"

    def start(self, problem: Problem, rng: Generator) -> Search:
        if (method := self.method(problem)) == "gp-cma":
            from evostream.strategies.guided import Guided  # late, to keep `import evostream` quick

            return Guided(problem)
        return {"ga": GA(), "aco": ACO(), "cma": CMA()}[method].start(problem, rng)
