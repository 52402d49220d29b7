"""CMA-ES with no generation barrier.

The distribution is in `gaussian.py` and `distribution.py`. It is updated whenever λ results are in,
whichever generation they came from, and λ is never below the number of trials out. Restarts double
the population (Auger and Hansen, 2005).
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
from evostream.strategies.cma.distribution import WIDEST, Distribution
from evostream.strategies.parts.pool import Pool

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_AGE = 3  # generations after which a result says little about the current distribution
MAX_FULL = 2000  # dimensions


@dataclass(frozen=True)
class CMA(Strategy):
    """Active CMA-ES. `sigma` is a share of each range; `restarts=None` never stops."""

    population: int | None = setting(None, 4, 100_000, whole=True)
    sigma: float | None = setting(None, 1e-9, WIDEST)
    restarts: int | None = setting(None, 0, 10**9, whole=True)
    diagonal: bool | None = setting(None)

    name, led = "cma", True

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if self.diagonal is False and problem.genome.numbers.stop > MAX_FULL:
            raise Invalid(f"cma cannot keep a full covariance of more than {MAX_FULL} numbers")

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Adaptation(self, problem)


def usual_population(size: int) -> int:
    return 4 + int(3 * math.log(size))


def fresh_start(rng: Generator, failures: Array) -> Array:
    """A random mean for a restart: of a few, the farthest from the points that had no result."""
    places = rng.uniform(0.1, 0.9, (8, failures.shape[1]))
    gaps = ((places[:, None] - failures) ** 2).sum(axis=2).min(axis=1, initial=failures.shape[1])
    return np.array(places[gaps.argmax()])


class Adaptation(Search):
    elitist = False

    def __init__(self, cma: CMA, problem: Problem) -> None:
        self.cma, self.problem = cma, problem
        self.n = n = problem.genome.numbers.stop
        # The generation, from 1; then what the fold took off each gene.
        self.memo_size = 1 + problem.genome.size
        self.arrived = Pool(problem.genome.size, self.memo_size)
        self.generation = self.load = self.runs = 0
        self.reasons: list[str] = []
        self.stopped = ""
        self.failures: Array = np.empty((0, n))
        if problem.start is None:
            self.begin(np.full(n, 0.5), cma.sigma or 0.2)
        else:
            self.begin(unfold(problem.start[:n]), cma.sigma or 0.1)
            self.distribution.favour(problem.start)

    def begin(self, mean: Array, sigma: float) -> None:
        cma, size = self.cma, self.problem.genome.size
        diagonal = self.n > 200 if cma.diagonal is None else cma.diagonal
        self.distribution = Distribution(self.problem, mean, sigma, diagonal)
        self.lam = (cma.population or usual_population(size)) << min(self.runs, 6)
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
        genes = x = self.distribution.gaussian.sample(rng, count)
        memos = np.zeros((count, self.memo_size))
        memos[:, 0] = self.generation
        if self.n and (genes := fold(x)) is not x:
            np.subtract(x, genes, out=memos[:, 1 : 1 + self.n])
        return self.distribution.with_choices(rng, genes), memos

    def learn(self, rng: Generator, results: Results) -> None:
        genes, scores, memos = results.genes, results.scores, results.memos
        lead, oldest, n = None, max(self.born, self.generation - MAX_AGE), self.n
        if min(memos[:, 0].tolist()) < oldest:
            foreign, top, memos = memos[:, 0] == 0, scores.argmin(), memos.copy()
            memos[foreign, 1 : 1 + n] = unfold(genes[foreign, :n]) - genes[foreign, :n]
            trusted = foreign[top] and not (self.problem.noisy and self.generation > 1)
            if trusted and scores[top] < self.arrived.scores.min(initial=self.best):
                lead = unfold(genes[top, :n])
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
            self.distribution.gaussian.m = lead

    def avoid(self, genes: Array) -> None:
        """Restarts keep away from the latest of these."""
        self.failures = np.concatenate((self.failures, genes[:, : self.n]))[-64:]

    def _generations(self, rng: Generator, genes: Array, scores: Array, memos: Array) -> None:
        """Work through the results λ at a time, the last update taking the remainder too."""
        x, first = genes + memos[:, 1:], 0
        while first < len(scores):
            lam = max(self.lam, self.load)
            last = first + lam if first + 2 * lam <= len(scores) else len(scores)
            order = scores[first:last].argsort(kind="stable")
            if first:
                order += first
            best, worst = scores.item(order[0]), scores.item(order[-1])
            if worst == FAILED:
                self.avoid(genes[order[scores[order] == FAILED]])
            if reason := self._update(x.take(order, axis=0), best, worst):
                self._restart(rng, reason)
                if memos[last:, 0].any() or len(scores) - last < self.lam:
                    return  # the rest belong to the run that has ended
            first = last

    def _update(self, ranked: Array, best: float, worst: float) -> str | None:
        """One generation. Returns the reason to restart, if there is one."""
        self.generation += 1
        if best < self.best:
            self.best, self.improved_at = best, self.generation
        try:
            self.distribution.update(ranked, flat=best == worst)
        except np.linalg.LinAlgError:
            return "ill-conditioned"
        if self.distribution.width() < 1e-13:
            return "tiny steps"
        patience, recent = 10 + 30 * ranked.shape[1] // len(ranked), self.recent
        recent.append(best)
        del recent[:-patience]
        if len(recent) == patience and max(recent) - min(recent) <= 1e-12 * abs(best):
            return "flat results"
        return "stagnation" if self.generation - self.improved_at > 4 * patience else None

    def _restart(self, rng: Generator, reason: str) -> None:
        if self.cma.restarts is not None and self.runs > self.cma.restarts:
            self.stopped = reason
            return
        self.reasons.append(reason)
        if self.problem.noisy and self.n:  # under noise it is the population that is too small
            self.begin(self.distribution.gaussian.m, min(max(self.distribution.width(), 0.01), 0.2))
        else:
            self.begin(fresh_start(rng, self.failures), self.cma.sigma or 0.2)

    def recommend(self) -> Array | None:
        if self.generation == 1:
            return None
        mean = self.distribution.gaussian.m
        return self.distribution.likeliest(fold(mean) if self.n else mean)

    def restarts(self) -> list[str]:
        reasons, self.reasons = self.reasons, []
        return reasons
