"""The default strategy, which picks a method to suit the problem."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evostream.strategies import registry
from evostream.strategies.base import EVERY_KIND, NUMERIC, Problem, Search, Strategy

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_MODELLED = 100  # numbers and choices; beyond that, a model of a few hundred points is no help


@dataclass(frozen=True)
class Auto(Strategy):
    """Picks a method by the kinds of parameter and the number of objectives."""

    name = "auto"
    kinds = EVERY_KIND
    several_objectives = led = True

    def method(self, problem: Problem) -> str:
        genome = problem.genome
        numeric = genome.kinds <= NUMERIC and genome.numbers.stop
        modelled = (
            numeric and genome.numbers.stop + genome.levels[genome.choices].sum() <= MAX_MODELLED
        )
        if problem.objectives > 1:
            return "rbf-emoa" if modelled else "nsga2"
        if "program" in genome.kinds:
            return "gp"
        if any(shape.parameter.evolve for shape in genome.of_kind("network")):
            return "gnarl"
        if "machine" in genome.kinds and genome.kinds <= NUMERIC:
            return "ep"
        if numeric:
            return "gp-cma" if modelled else "cma"
        if genome.kinds == {"permutation"} and len(genome.orders) == 1 and genome.size > 7:
            return "sa" if genome.orders[0].distances is None else "ils"
        return "sa" if genome.kinds == {"bits"} and not problem.noisy else "ga"

    def start(self, problem: Problem, rng: Generator) -> Search:
        # These are imported late, to keep `import evostream` quick.
        method = self.method(problem)
        if method == "gp-cma":
            from evostream.strategies.guided import Guided

            return Guided(problem)
        if method == "rbf-emoa":
            from evostream.strategies.pareto.modelled import Modelled

            return Modelled(population=max(20, problem.genome.size + 6)).start(problem, rng)
        if method == "ils":
            from evostream.strategies.local.touring import ILS

            return ILS().start(problem, rng)
        return registry.build(method).start(problem, rng)
