"""A steady-state genetic algorithm.

Holland, Adaptation in Natural and Artificial Systems (1975), in the steady-state form of Whitley,
The GENITOR algorithm and selection pressure (1989). Children are bred a few at a time from
whoever is in the population, and join it whenever their results arrive.
"""

from __future__ import annotations

from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from evostream.errors import Invalid
from evostream.operators import orders, reals, selection, strings
from evostream.operators.dominance import standing
from evostream.operators.replacement import REPLACEMENTS
from evostream.operators.variation import Operators
from evostream.space import Array
from evostream.strategies.base import (
    EVERY_KIND,
    Problem,
    Proposal,
    Results,
    Search,
    Strategy,
    setting,
)
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import litter

if TYPE_CHECKING:
    from numpy.random import Generator

_operators = attrgetter(*Operators._fields)


@dataclass(frozen=True)
class GA(Strategy):
    """A genetic algorithm for any mix of parameters, with an operator for each kind."""

    population: int = setting(64, 2, 10_000, whole=True)
    selection: str = setting("tournament", among=selection.SELECTIONS)
    tournament: int = setting(2, 1, 10_000, whole=True)
    replacement: str = setting("worst", among=REPLACEMENTS)
    elite: int = setting(1, 0, 10_000, whole=True)
    crossover_rate: float = setting(0.9, 0, 1)
    mutation_rate: float | None = setting(None, 0, 1)
    real_crossover: str = setting("blend", among=reals.CROSSOVERS)
    real_mutation: str = setting("polynomial", among=reals.MUTATIONS)
    bit_crossover: str = setting("uniform", among=strings.CROSSOVERS)
    order_crossover: str | None = setting(None, among=orders.CROSSOVERS)
    order_mutation: str | None = setting(None, among=orders.MUTATIONS)
    coding: str = setting("real", among=("real", "binary", "gray", "fuzzy"))
    code_bits: int = setting(16, 1, 52, whole=True)

    name = "ga"
    kinds = EVERY_KIND
    several_objectives = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elite >= self.population:
            raise Invalid(f"ga: elite={self.elite} must be below population={self.population}")

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Breeding(self, problem)


class Breeding(Search):
    def __init__(self, ga: GA, problem: Problem) -> None:
        self.ga, self.problem = ga, problem
        # With several objectives the traits are the costs, from which the ranks are worked out.
        traits = problem.objectives if problem.objectives > 1 else 0
        self.members = Pool(problem.genome.size, traits)
        self.children = Pool(problem.genome.size, traits)
        self.ranks = self.members.scores
        self.proposed = self.told = 0

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        founders = self.ga.population - max(self.proposed, self.told)
        if founders > 0 or len(self.members) < 2:
            genes = self.problem.scatter(rng, max(founders, wanted))
        else:
            genes = self._breed(rng, litter(self.told, self.ga.population, wanted))
        self.proposed += len(genes)
        return genes, None

    def learn(self, rng: Generator, results: Results) -> None:
        ga = self.ga
        traits = results.costs if self.problem.objectives > 1 else results.memos
        self.told += len(traits)
        room = ga.population - ga.elite
        for first in range(0, len(traits), room):
            rows = slice(first, first + room)
            if ga.replacement == "generational" and len(self.members) == ga.population:
                self.children.add(results.genes[rows], results.scores[rows], traits[rows])
                if len(self.children) < room:
                    continue
                self.members.absorb(self.children)
            else:
                self.members.add(results.genes[rows], results.scores[rows], traits[rows])
            self._thin(rng, len(traits[rows]))

    def recommend(self) -> Array | None:
        return self.members.centre(self.problem.genome)

    def _thin(self, rng: Generator, newcomers: int) -> None:
        ga, members = self.ga, self.members
        ranks = members.scores
        if self.problem.objectives > 1:
            ranks = standing(members.traits, ranks, len(ranks))
        if len(members) > ga.population:
            keys = REPLACEMENTS[ga.replacement](rng, ranks)
            if ga.replacement != "worst":  # there, a child has to earn its place
                keys = keys.astype(float)
                keys[-newcomers:] = keys[ranks[:-newcomers].argsort()[: ga.elite]] = -np.inf
            survivors = keys.argsort(kind="stable")[: ga.population]
            survivors.sort()
            members.keep(survivors)
            ranks = ranks.take(survivors)
        self.ranks = ranks

    def _breed(self, rng: Generator, count: int) -> Array:
        ga, genome = self.ga, self.problem.genome
        if ga.selection == "tournament":
            picks = selection.tournament(rng, self.ranks, 2 * count, ga.tournament)
        else:
            picks = selection.SELECTIONS[ga.selection](rng, self.ranks, 2 * count)
        # Crossing a parent with itself is the same as no crossover.
        mates = np.where(rng.random(count) < ga.crossover_rate, picks[count:], picks[:count])
        a, b = self.members.genes.take(picks[:count], 0), self.members.genes.take(mates, 0)

        operators = Operators(*_operators(ga))
        progress = min(self.told / (self.problem.budget or 200 * ga.population), 0.99)
        return operators.vary(rng, genome, a, b, (mates == picks[:count]).nonzero()[0], progress)
