"""`gp-cma`, which is what `auto` uses for numbers: runs of CMA-ES paced by a Gaussian process.

A run is in `pacing.py`, and its model in `evostream/surrogate`. This file has the restarts. Each is
more cautious than the last, which suits rugged costs, and once the model has had its share of the
work plain `cma` carries on.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.fold import unfold
from evostream.operators.scores import FAILED, LARGEST
from evostream.space import Array
from evostream.strategies.base import Problem, Proposal, Results, Search
from evostream.strategies.cma import CMA, Adaptation, fresh_start
from evostream.strategies.guided.pacing import Run

if TYPE_CHECKING:
    from numpy.random import Generator

NAME = "gp-cma"
CHEAP = 100_000  # a budget this large says that trials cost little


class Guided(Search):
    """A memo is the run's number, negated to tell it from `cma`'s, and whether it is an optimum."""

    elitist = False

    def __init__(self, problem: Problem) -> None:
        self.problem, self.method = problem, NAME
        self.plain = Adaptation(CMA(), problem)
        self.memo_size, self.n = self.plain.memo_size, problem.genome.numbers.stop
        if problem.start is None:
            self.run = Run(problem, np.full(self.n, 0.5), 0.2)
        else:
            self.run = Run(problem, problem.start[: self.n], 0.12)
            self.run.distribution.favour(problem.start)
        self.runs, self.record = 1, FAILED
        self.load = 1.0
        self.told = self.work = 0
        """`work` is what the model has cost, reckoned in trials of plain `cma`."""

    def learn(self, rng: Generator, results: Results) -> None:
        if self.method != NAME:
            self.plain.learn(rng, results)
            return
        genes, scores, runs = results.genes, results.scores, results.memos[:, 0]
        self.told += len(scores)
        # The peak is slow to fade, as a loop that asks for many and then tells many has dips.
        self.load = max(self.load - len(scores) / 4, 1.0)
        if scores.max() > LARGEST:
            self.plain.avoid(genes[scores > LARGEST])
        if (ours := runs == -self.runs).any():
            self.run.learn(genes[ours], scores[ours], results.memos[ours, 1], int(self.load))
        if not runs.all():
            self.run.adopt(genes[runs == 0], scores[runs == 0], int(self.load))

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        if self.method == NAME and self._has_had_its_share():
            self._hand_over()
        if self.method != NAME:
            return self.plain.propose(rng, wanted, out)
        self.load = max(self.load, wanted + out)
        if self.run.due(load := int(self.load)):
            reason = self.run.ending(load, FAILED if self.problem.noisy else self.record)
            try:
                if not reason:
                    self.work += 50 + self.run.points(load) ** 2 // 200
                    self.run.step(rng, load, load - out)
            except np.linalg.LinAlgError:
                reason = "ill-conditioned"
            if reason:
                self._restart(rng, reason)
        rows = self.run.take(rng, wanted)
        memos = np.zeros((wanted, self.memo_size))
        memos[:, 0], memos[:, 1] = -self.runs, rows[:, -1]
        return rows[:, :-1], memos

    def _restart(self, rng: Generator, reason: str) -> None:
        self.plain.reasons.append(reason)
        self.record, old = min(self.record, self.run.best), self.run.distribution
        if self.problem.noisy:  # under noise it is the population that is too small
            sigma = min(max(old.width(), 0.01), 0.2)
            self.run = Run(self.problem, old.gaussian.m, sigma, min(2**self.runs, 64))
            self.run.distribution.favour(old.likeliest(old.gaussian.m))
        else:
            self.run = Run(
                self.problem, fresh_start(rng, self.plain.failures), 0.2, min(2**self.runs, 8)
            )
        self.runs += 1

    def _has_had_its_share(self) -> bool:
        budget = self.problem.budget or 0
        late = self.told > min(2000 * self.problem.genome.size, 40_000)
        return late or (budget >= CHEAP and self.work > budget // 4)

    def _hand_over(self) -> None:
        """Plain `cma` goes on from the same distribution, with the population that it is due."""
        plain, distribution = self.plain, self.run.distribution
        plain.runs = self.run.caution.bit_length() - 1
        plain.begin(distribution.gaussian.m, 0.2)
        distribution.gaussian.m = unfold(distribution.gaussian.m)
        plain.distribution, self.method = distribution, CMA.name
        self.run = Run(self.problem, distribution.gaussian.m, 0.2)  # lets go of the archive

    def recommend(self) -> Array | None:
        if self.method != NAME:
            return self.plain.recommend()
        distribution = self.run.distribution
        learnt = self.runs > 1 or self.run.updated_at
        return distribution.likeliest(distribution.gaussian.m) if learnt else None

    def restarts(self) -> list[str]:
        return self.plain.restarts()
