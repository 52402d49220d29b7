"""Genetic algorithms that differ in whom they keep, or that set their own rates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import selection
from evostream.operators.selection import SELECTIONS
from evostream.strategies.base import Proposal, setting
from evostream.strategies.ga import GA
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

    from evostream.fuzzy import System


@dataclass(frozen=True)
class Genitor(GA):
    """Whitley (1989): `ga`, with parents picked by rank and every child crossed."""

    selection: str = setting("ranking", among=SELECTIONS)
    crossover_rate: float = setting(1.0, 0, 1)

    name = "genitor"


class Ageing(Population):
    """A memo holds the generations that a member has left."""

    memo_size, elitist = 1, False
    BIRTHS, LONGEST = 0.4, 7.0  # for each member in a generation; generations

    def breed(self, rng: Generator, count: int) -> Proposal:
        a, b = selection.indices(rng, len(self.members), (2, count))
        return self.cross(rng, a, b), np.zeros((count, 1))

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members, count = self.members, len(newcomers)
        members.traits[:, -1] -= count / (self.BIRTHS * max(len(members), 1))
        members.absorb(newcomers)
        worse = (members.scores > members.scores[-count:, None]).mean(axis=1)
        # Lives are shorter in a crowd, or a population that keeps improving would grow for good.
        members.traits[-count:, -1] = self.LONGEST * worse**2 * min(self.size / len(members), 2)
        living = np.union1d(np.flatnonzero(members.traits[:, -1] > 0), members.best(2))
        members.keep(living)


@dataclass(frozen=True)
class GAVaPS(Recipe):
    """Arabas, Michalewicz and Mulawka (1994): all breed alike, but the better live longer.

    Lifetimes go by rank. The population's size varies about `population`.
    """

    name, search = "gavaps", Ageing


@dataclass(frozen=True)
class Adaptive(Recipe):
    mutation_rate: float | None = setting(None, 1e-9, 0.5)
    """To begin with; one gene a child by default."""


class Inheriting(Population):
    memo_size = 1  # the rate at which the individual was mutated

    def breed(self, rng: Generator, count: int) -> Proposal:
        size = self.problem.genome.size
        a, b = selection.tournament(rng, self.members.scores, 2 * count).reshape(2, -1)
        rates = self.members.traits[a, -1:]
        rates = np.where(rates > 0, rates, self.settings.mutation_rate or 1 / size)
        rates = (rates * np.exp(0.6 * rng.standard_normal(rates.shape))).clip(
            min(0.3 / size, 0.5), 0.5
        )
        return self.cross(rng, a, b, mutation_rate=rates), rates


@dataclass(frozen=True)
class AdaptiveGA(Adaptive):
    """Bäck and Schütz (1996): each individual inherits a mutation rate, which itself mutates."""

    name, search = "adaptive-ga", Inheriting


@cache
def _governor() -> System:
    from evostream.fuzzy import System, Variable

    inputs = [
        Variable("success", 0, 0.4, ["low", "high"]),
        Variable("variety", 0, 0.1, ["low", "high"]),
    ]
    change = Variable("change", -1, 1, {"less": -1, "same": 0, "more": 0.5})
    rules = [
        "if success is high then change is same",
        "if success is low and variety is high then change is less",  # children are being wrecked
        "if success is low and variety is low then change is more",  # the population has converged
    ]
    return System(inputs, [change], rules)


class Governed(Population):
    def begin(self) -> None:
        self.rate = self.settings.mutation_rate or min(1 / self.problem.genome.size, 0.5)

    def breed(self, rng: Generator, count: int) -> Proposal:
        a, b = selection.tournament(rng, self.members.scores, 2 * count).reshape(2, -1)
        return self.cross(rng, a, b, mutation_rate=self.rate), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        if len(self.members) == self.size:
            success = float(np.mean(newcomers.scores < self.members.scores[self.size // 2]))
            change = _governor()(success, float(self.members.genes.std(axis=0).mean()))
            size = self.problem.genome.size
            # It may rise to three genes a child. More would wreck a population that has converged.
            most = min(max(self.rate, 3 / size), 0.5)
            self.rate = min(
                max(self.rate * 2 ** (change * len(newcomers) / self.size), 0.3 / size), most
            )
        super().admit(rng, newcomers)


@dataclass(frozen=True)
class FuzzyGA(Adaptive):
    """After Lee and Takagi (1993): fuzzy rules set the mutation rate from success and variety."""

    name, search = "fuzzy-ga", Governed
