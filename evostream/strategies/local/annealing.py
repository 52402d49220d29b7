"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), and its guided evolutionary form.

There is no temperature to set. It starts at whatever accepts the first step uphill with the chance
that is wanted, and is then steered so that this chance falls on a schedule (Lam and Delosme, 1988).
When a schedule ends, one twice as long begins.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import selection
from evostream.operators.scores import LARGEST
from evostream.operators.variation import nudge
from evostream.strategies.base import Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

FIRST, LAST = 0.15, 0.002  # the chance that a step uphill is taken


class Annealing(Population):
    """Each member is the parent of a family. A memo is the family's number, from 1."""

    memo_size, elitist = 1, False

    def begin(self) -> None:
        size, budget = self.problem.genome.size, self.problem.budget
        self.length = min(budget or 20 * size + 200, 1000 * size)
        self.age, self.temperature = 0, 0.0
        self.merits, self.sigmas = np.ones(self.size), np.full(self.size, 0.2)

    def breed(self, rng: Generator, count: int) -> Proposal:
        families = selection.spin(rng, self.merits[: len(self.members)] + 0.01, count)
        sigmas = self.sigmas[families, None] * np.exp(rng.standard_normal((count, 1)))
        moved = nudge(rng, self.problem.genome, self.members.genes[families], sigmas)
        return moved, families[:, None] + 1.0

    def _chance(self, rise: float) -> float:
        return math.exp(-min(rise / self.temperature, 700)) if rise > 0 else 1.0

    def _cool(self, rise: float) -> None:
        wanted = FIRST * (LAST / FIRST) ** (self.age / self.length)
        self.temperature = self.temperature or rise / -math.log(wanted)
        pace = min(max(100 / self.length, 0.02), 0.1)
        factor = math.exp(pace * max(1 - self._chance(rise) / wanted, -10))
        self.temperature = min(max(self.temperature * factor, 1e-280), 1e280)

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members = self.members
        for row, (number, score) in enumerate(
            zip(newcomers.traits[:, -1], newcomers.scores.tolist())
        ):
            if not number:
                members.seat(newcomers.only(row), np.zeros(1), self.size)
                continue
            family, self.age = int(number) - 1, self.age + 1
            rise = score - float(members.scores[family])
            if rise > 0 and score <= LARGEST:
                self._cool(rise)
            taken = rise <= 0 or (score <= LARGEST and rng.random() < self._chance(rise))
            # A family earns trials by children that are acceptable beside the best of all.
            behind = score - float(members.scores.min())
            merit = self._chance(behind) if self.temperature else behind <= 0
            self.merits[family] += 0.1 * (merit - self.merits[family])
            self.sigmas[family] = min(
                max(self.sigmas[family] * (1.3 if taken else 0.93), 1e-12), 0.3
            )
            if taken:
                members.put(family, newcomers, row)
            if self.age >= self.length:
                self.age, self.length, self.sigmas[:] = 0, 2 * self.length, 0.2
                self.temperature = 0.0
                self.reasons.append("reheated")

    def recommend(self) -> None:
        return None  # it may be hot


@dataclass(frozen=True)
class SA(Recipe):
    """One point, moved a step at a time. With many workers, each step is from where it then is."""

    population: int = setting(1, 1, 1, whole=True)

    name, search = "sa", Annealing


@dataclass(frozen=True)
class GESA(Recipe):
    """Yip and Pao (1995): families anneal side by side, and the better ones get more children."""

    population: int = setting(8, 2, 2000, whole=True)

    name, search = "gesa", Annealing
