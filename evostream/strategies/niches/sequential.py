"""Beasley, Bull and Martin's sequential niching (1993): one run for each optimum.

Costs near an optimum that has been found are raised towards the worst seen. The paper multiplies a
positive fitness instead, which a cost of unknown sign does not allow.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.operators.dominance import distances
from evostream.operators.scores import FAILED, LARGEST
from evostream.strategies.base import Problem, Proposal, Results, Search, Stop, setting
from evostream.strategies.parts.wrapping import Relay, Wrapper, inner, padded

if TYPE_CHECKING:
    from numpy.random import Generator

REMEMBERED = 200  # optima


class Derating(Relay):
    tags = 1  # the number of the run

    def begin(self) -> None:
        self.found = np.empty((0, self.problem.genome.size))
        self.runs, self.worst, self.ended = 1, -LARGEST, 0
        self.best, self.genes, self.stale = FAILED, self.found, 0

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        if self.stale > 40 + 20 * self.problem.genome.size + 2 * out:
            self._next_run(rng)
        try:
            genes, memos = padded(self.inner.propose(rng, wanted, out), self.memo_size)
        except Stop:
            self._next_run(rng)
            genes, memos = padded(self.inner.propose(rng, wanted, out), self.memo_size)
        memos[:, -1] = self.runs
        return genes, memos

    def _next_run(self, rng: Generator) -> None:
        self.found = np.vstack((self.found[1 - REMEMBERED :], self.genes))
        self.inner = self.settings.start_inner(self.problem, rng)
        self.runs, self.ended, self.best, self.stale = self.runs + 1, self.ended + 1, FAILED, 0

    def learn(self, rng: Generator, results: Results) -> None:
        rows = np.isin(results.memos[:, -1], (0, self.runs))
        genes, scores = results.genes[rows], results.scores[rows]
        feasible = scores <= LARGEST
        self.worst = float(scores[feasible].max(initial=self.worst))
        near = (1 - distances(genes, self.found) / self.settings.radius).max(axis=1, initial=0)
        scores = np.where(feasible, scores * (1 - near**0.5) + self.worst * near**0.5, scores)
        for row, score in enumerate(scores.tolist()):
            self.stale += 1
            if score < self.best:
                moved = distances(genes[row : row + 1], self.genes).min(initial=1)
                self.stale *= bool(moved < 1e-3 * self.settings.radius)
                self.best, self.genes = score, genes[row : row + 1]
        self.teach(rng, genes, results.memos[rows], scores)

    def recommend(self) -> None:
        return None

    def restarts(self) -> list[str]:
        count, self.ended = self.ended, 0
        return ["found an optimum"] * count


@dataclass(frozen=True)
class SequentialNiching(Wrapper):
    strategy: Any = inner({"name": "de", "population": 12})
    radius: float = setting(0.1, 1e-9, 1)

    name = "sequential-niching"

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Derating(self, problem, rng)
