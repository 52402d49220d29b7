"""Several objectives made one, so that any strategy can take them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.operators.scores import LARGEST
from evostream.space import Array
from evostream.strategies.base import Problem, Results, Search
from evostream.strategies.parts.wrapping import Relay, Wrapper, inner

if TYPE_CHECKING:
    from numpy.random import Generator

REMEMBERED = 1000


def _amounts(given: Any, name: str) -> list[float] | None:
    if given is None:
        return None
    return [checks.finite(x, name, 0, 1e100) for x in checks.numbers(given, name).ravel().tolist()]


def _check_count(name: str, amounts: Sequence[float] | None, count: int) -> None:
    if amounts is not None and len(amounts) != count:
        raise Invalid(f"{name} needs {count} numbers here, got {len(amounts)}")


class Summing(Relay):
    def rescore(self, results: Results) -> Array:
        weights = self.settings.weights or np.ones(self.problem.objectives)
        sums = results.costs.clip(-1e150, 1e150) @ weights
        return np.where(results.scores <= LARGEST, sums, results.scores)


@dataclass(frozen=True)
class Weighted(Wrapper):
    """Searches the weighted sum. Weights are positive whichever way their objectives go."""

    weights: Sequence[float] | None = field(default=None, metadata={"check": _amounts})

    name, several_objectives = "weighted", True

    def check(self, problem: Problem) -> None:
        super().check(problem)
        _check_count("weights", self.weights, problem.objectives)

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Summing(self, problem, rng)


class Ordering(Relay):
    """Each result gets a number that puts it in its place among those before it."""

    def begin(self) -> None:
        self.seen: list[list[float]] = []
        self.labels: list[float] = []

    def rescore(self, results: Results) -> Array:
        scores, labels = results.scores.copy(), self.labels
        for row in np.flatnonzero(scores <= LARGEST):
            key = results.costs[row].tolist()
            for k, resolution in enumerate(self.settings.resolutions or ()):
                key[k] -= key[k] % resolution if resolution else 0
            place = bisect_left(self.seen, key)
            if self.seen[place : place + 1] != [key]:
                above = labels[place] if place < len(labels) else max(labels, default=0.0) + 2
                self.seen.insert(place, key)
                labels.insert(place, (labels[place - 1] + above) / 2 if place else above - 1)
            scores[row] = labels[place]
            del self.seen[REMEMBERED:], labels[REMEMBERED:]
        return scores


@dataclass(frozen=True)
class Lexicographic(Wrapper):
    """A later objective counts only between results that tie on all the earlier ones.

    `resolutions` has a width for each objective but the last, within which values tie.
    """

    strategy: Any = inner("ga")
    resolutions: Sequence[float] | None = field(default=None, metadata={"check": _amounts})

    name, several_objectives = "lexicographic", True

    def check(self, problem: Problem) -> None:
        super().check(problem)
        _check_count("resolutions", self.resolutions, problem.objectives - 1)

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Ordering(self, problem, rng)
