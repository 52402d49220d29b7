"""CMA-ES with no generation barrier.

The distribution is in `gaussian.py`. It is updated whenever λ results are in, whichever
generation they came from, and λ is never below the number of trials out. Restarts double the
population (Auger and Hansen, 2005). Integers keep a margin, as a least deviation (Marty, Hansen,
Auger and others, 2024), and categories have odds of their own (as in Hamano and others, CatCMA,
2024, but with a fixed learning rate).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.errors import Invalid
from evostream.operators.fold import fold, unfold
from evostream.operators.scores import FAILED
from evostream.space import Array
from evostream.strategies.base import Problem, Proposal, Results, Search, Stop, Strategy, setting
from evostream.strategies.gaussian import Gaussian, rates
from evostream.strategies.pool import Pool
from evostream.strategies.trails import Choices

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_AGE = 3  # generations after which a result says little about the current distribution
MAX_FULL = 2000  # dimensions


@dataclass(frozen=True)
class CMA(Strategy):
    """Active CMA-ES. `sigma` is a share of each range; `restarts=None` never stops."""

    population: int | None = setting(None, 4, 100_000, whole=True)
    sigma: float | None = setting(None, 1e-9, 1 / 3)
    restarts: int | None = setting(None, 0, 10**9, whole=True)
    diagonal: bool | None = setting(None)

    name = "cma"

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if self.diagonal is False and problem.genome.numbers.stop > MAX_FULL:
            raise Invalid(f"cma cannot keep a full covariance of more than {MAX_FULL} numbers")

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Adaptation(self, problem)


class Adaptation(Search):
    def __init__(self, cma: CMA, problem: Problem) -> None:
        self.cma, self.problem = cma, problem
        genome, start = problem.genome, problem.start
        self.n = n = genome.numbers.stop
        # The generation, from 1; then what the fold took off each number.
        self.memo_size = 1 + n
        self.integers = int(np.count_nonzero(genome.levels[:n]))
        self.arrived = Pool(genome.size, self.memo_size)
        self.generation = self.load = self.runs = 0
        self.reasons: list[str] = []
        self.stopped = ""
        self.failures: Array = np.empty((0, n))  # the latest points that had no result
        if start is None:
            self._begin(np.full(n, 0.5), cma.sigma or 0.2)
        else:
            self._begin(unfold(start[:n]), cma.sigma or 0.1)
            if self.odds:
                self.odds.tau = 0.5 / self.odds.levels[:, None] + self.odds.marks(
                    start[None], np.full(1, 0.5)
                )

    def _begin(self, mean: Array, sigma: float) -> None:
        cma, genome = self.cma, self.problem.genome
        diagonal = self.n > 200 if cma.diagonal is None else cma.diagonal
        self.gaussian = Gaussian(mean, sigma, diagonal)
        self.odds = Choices(genome, genome.choices) if genome.size > self.n else None
        if self.odds:
            self.odds.tau /= self.odds.levels[:, None]
        self.lam = (cma.population or 4 + int(3 * math.log(genome.size))) << min(self.runs, 6)
        self.runs += 1
        self.generation += 1
        self.born = self.improved_at = self.generation
        self.best = FAILED
        self.recent: list[float] = []  # the best score of each of the last generations

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        if self.stopped:
            raise Stop(self.stopped)
        self.load = wanted + out
        count = max(wanted, max(self.lam, self.load) - len(self.arrived))
        genes = x = self.gaussian.sample(rng, count)
        memos = np.zeros((count, self.memo_size))
        memos[:, 0] = self.generation
        if self.n and (genes := fold(x)) is not x:
            np.subtract(x, genes, out=memos[:, 1:])
        if self.odds:
            genes = np.hstack((genes, self.odds.draw(rng, count)))
        return genes, memos

    def learn(self, rng: Generator, results: Results) -> None:
        genes, scores, memos = results.genes, results.scores, results.memos
        generations, lead = memos[:, 0].tolist(), None
        oldest = max(self.born, self.generation - MAX_AGE)
        if min(generations) < oldest:
            foreign = memos[:, 0] == 0
            memos = memos.copy()
            memos[foreign, 1:] = unfold(genes[foreign, : self.n]) - genes[foreign, : self.n]
            top = scores.argmin()
            trusted = foreign[top] and not (self.problem.noisy and self.generation > 1)
            if trusted and scores[top] < self.arrived.scores.min(initial=self.best):
                lead = genes[top, : self.n] + memos[top, 1:]
            late_best = (memos[:, 0] >= self.born) & (scores < self.best)
            useful = foreign | late_best | (memos[:, 0] >= oldest)
            genes, scores, memos = genes[useful], scores[useful], memos[useful]

        if len(self.arrived) or len(scores) < max(self.lam, self.load):
            self.arrived.add(genes, scores, memos)
            if len(self.arrived) >= max(self.lam, self.load):
                arrived = self.arrived
                self._generations(rng, arrived.genes, arrived.scores, arrived.traits)
                arrived.clear()
        else:
            self._generations(rng, genes, scores, memos)
        if lead is not None:  # the best point so far came from elsewhere, so go on from there
            self.gaussian.m = lead

    def _generations(self, rng: Generator, genes: Array, scores: Array, memos: Array) -> None:
        """Work through the results λ at a time, the last update taking the remainder too."""
        x, first = genes[:, : self.n] + memos[:, 1:], 0
        while first < len(scores):
            lam = max(self.lam, self.load)
            last = first + lam if first + 2 * lam <= len(scores) else len(scores)
            order = scores[first:last].argsort(kind="stable")
            if first:
                order += first
            if reason := self._update(x, genes, scores, order):
                self._restart(rng, reason)
                if memos[last:, 0].any() or len(scores) - last < self.lam:
                    return  # the rest belong to the run that has ended
            first = last

    def _update(self, x: Array, genes: Array, scores: Array, order: Array) -> str | None:
        """One generation. Returns the reason to restart, if there is one."""
        gaussian, lam = self.gaussian, len(order)
        best = scores.item(order[0])
        self.generation += 1
        if best < self.best:
            self.best, self.improved_at = best, self.generation
        if self.odds and best < FAILED:
            marks = self.odds.marks(genes[order[: lam // 2]], rates(1, lam, False).w[: lam // 2])
            self.odds.tau += 0.15 * (marks - self.odds.tau)
            np.maximum(self.odds.tau, self.odds.floor(0.8), out=self.odds.tau)
        if self.n:
            if (worst := scores.item(order[-1])) == FAILED:
                failed = genes[order[scores[order] == FAILED], : self.n]
                self.failures = np.concatenate((self.failures, failed))[-64:]
            if best == worst:  # a plateau, or all failed: look further afield
                gaussian.sigma *= 1.5
            else:
                try:
                    gaussian.update(x.take(order, axis=0))
                except np.linalg.LinAlgError:
                    return "ill-conditioned"
            gaussian.hold(self._margin(), 1 / 3)
            if gaussian.sigma * gaussian.widest < 1e-13:
                return "tiny steps"

        patience = 10 + 30 * self.problem.genome.size // lam
        self.recent.append(best)
        del self.recent[:-patience]
        if len(self.recent) == patience and max(self.recent) - min(self.recent) <= 1e-12 * abs(
            best
        ):
            return "flat results"
        return "stagnation" if self.generation - self.improved_at > 4 * patience else None

    def _margin(self) -> Array | float:
        """The least deviations, at which about one sample in five tries another integer."""
        if not self.integers:
            return 1e-16
        genome = self.problem.genome
        genes = np.pad(fold(self.gaussian.m), (0, genome.size - self.n))
        z = math.sqrt(2 * math.log(2.5 * (self.integers + 1))) - 0.2
        return np.maximum(genome.scale.cell(genes)[: self.n] / (2 * z), 1e-16)

    def _restart(self, rng: Generator, reason: str) -> None:
        if self.cma.restarts is not None and self.runs > self.cma.restarts:
            self.stopped = reason
            return
        self.reasons.append(reason)
        if self.problem.noisy and self.n:  # under noise it is the population that is too small
            self._begin(
                self.gaussian.m, min(max(self.gaussian.sigma * self.gaussian.widest, 0.01), 0.2)
            )
        else:
            places = rng.uniform(0.1, 0.9, (8, self.n))
            gaps = ((places[:, None] - self.failures) ** 2).sum(axis=2).min(axis=1, initial=self.n)
            self._begin(places[gaps.argmax()], self.cma.sigma or 0.2)  # the farthest from failures

    def recommend(self) -> Array | None:
        if self.generation == 1:
            return None
        genes = fold(self.gaussian.m) if self.n else self.gaussian.m
        if self.odds:
            valid = np.arange(self.odds.tau.shape[1]) < self.odds.levels[:, None]
            genes = np.append(
                genes, ((self.odds.tau * valid).argmax(axis=1) + 0.5) / self.odds.levels
            )
        return genes

    def restarts(self) -> list[str]:
        reasons, self.reasons = self.reasons, []
        return reasons
