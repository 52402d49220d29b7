"""Textbook ways with constraints for any strategy, in place of ranking feasible results first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.scores import FAILED, LARGEST
from evostream.space import Array
from evostream.strategies.base import Problem, Results, Search, setting
from evostream.strategies.parts.wrapping import Relay, Wrapper

if TYPE_CHECKING:
    from numpy.random import Generator


class Penalizing(Relay):
    def begin(self) -> None:
        self.weight = self.settings.weight or 0.0

    def rescore(self, results: Results) -> Array:
        costs, sound = results.costs[:, 0].clip(-1e100, 1e100), results.scores < FAILED
        faults = results.constraints.clip(0, 1e100).sum(axis=1)
        if not self.weight and faults.any():  # a typical violation is to cost ten typical costs
            typical = np.abs(costs[sound]).max() or 1.0
            self.weight = min(10 * float(typical / np.median(faults[faults > 0])), 1e100)
        return np.where(sound, costs + self.weight * faults, FAILED)


@dataclass(frozen=True)
class Penalty(Wrapper):
    """Adds `weight` times the summed violations to the cost."""

    weight: float | None = setting(None, 1e-100, 1e100)

    name, steered = "penalty", False

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Penalizing(self, problem, rng)


class Rejecting(Relay):
    def rescore(self, results: Results) -> Array:
        return np.where(results.scores > LARGEST, FAILED, results.scores)


@dataclass(frozen=True)
class Rejection(Wrapper):
    """A result that breaks a constraint counts as a failure, by however little."""

    name, steered = "rejection", False

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Rejecting(self, problem, rng)
