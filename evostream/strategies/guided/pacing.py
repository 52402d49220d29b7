"""One run of CMA-ES, paced by a model of the cost.

While the model is sure of how offspring would rank, the distribution learns from offspring that
are never run, and results only feed the model. Otherwise it learns from real results, as plain
CMA-ES does. Either way, what goes out is the model's optimum and the most hopeful of many samples.

`load` is the number of trials that are out at a time, which is all that a run knows of workers.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.algebra import failure_allowed, one_thread
from evostream.operators.scores import FAILED, LARGEST
from evostream.space import Array
from evostream.strategies.base import Problem, State
from evostream.strategies.cma import usual_population
from evostream.strategies.cma.distribution import Distribution
from evostream.strategies.guided.modeller import Modeller
from evostream.strategies.parts.pool import Pool
from evostream.surrogate.model import Model, Neighbourhood

if TYPE_CHECKING:
    from numpy.random import Generator

SURE, POOR = 0.45, 0.68
"""Bounds on the model's error, as a share of the spread that it predicts among offspring."""
SCREENED = 16  # samples for each one that goes out
SETTLED = 0.02  # the deviation across a valley, as a share of the ranges
CROWD = 8  # trials out, from which on some can be spared
MAX_QUEUE = 512
MAX_POINTS = 300  # in one fit, which then takes a few milliseconds


class Run(State):
    def __init__(self, problem: Problem, mean: Array, sigma: float, caution: int = 1) -> None:
        """`caution` multiplies the population, and divides the error that is put up with."""
        self.problem, self.caution = problem, caution
        self.averaging = 4 if problem.noisy else 1
        self.distribution, self.modeller = Distribution(problem, mean, sigma), Modeller()
        self.archive = Pool(problem.genome.size)
        self.queue: Array = np.empty((0, problem.genome.size + 1))
        """Genes, and a 1 beside the model's optimum."""
        self.optimum: Array = np.empty(0)
        # Each of these is a count of results.
        self.told = self.stepped_at = self.updated_at = self.improved_at = 0
        self.best, self.scale = FAILED, 0.0
        self.poor = False
        self.success, self.credit = 0.5, 1.0
        """How often the optimum has been a new best, and so how soon it goes out again."""

    def _bold(self, load: int) -> bool:
        """Whether it has workers to spare, and has settled on a valley, so haste loses no other."""
        gaussian = self.distribution.gaussian
        across = gaussian.sigma * gaussian.A.diagonal().min()
        return load >= CROWD and across < SETTLED and not self.problem.noisy

    def points(self, load: int) -> int:
        """How many results the model is fitted to: half as many again as a quadratic needs.

        With many workers it can afford more, which show the trend beneath a rough cost.
        """
        genome = self.problem.genome
        n = genome.numbers.stop + int((genome.levels[genome.choices] - 1).sum())
        spare = load if self._bold(load) and not self.poor else 3 * load * self.caution
        return min(self.averaging * max(3 * (n + 1) * (n + 2) // 4 + 18, spare), MAX_POINTS)

    def _population(self, load: int) -> int:
        usual = max(3 * usual_population(self.problem.genome.size) // 4, load // 2, 4)
        return self.caution * self.averaging * usual

    def _interval(self, load: int) -> int:
        """Results between steps. Large fits, and fits that are no help, are made less often."""
        large = self.points(load) ** 2 // 40_000 + 1 + self.problem.genome.size // 25
        return max(large, load // 24, self.poor * self._population(load) // 3)

    def learn(self, genes: Array, scores: Array, optimal: Array, load: int) -> None:
        for row, score in enumerate(scores.tolist()):
            self.told += 1
            if optimal[row]:
                self.success += 0.25 * ((score < self.best) - self.success)
            if score < self.best:
                self.best, self.improved_at = score, self.told
                trusted = optimal[row] or (self._bold(load) and not self.poor)
                if trusted and not self.problem.noisy:
                    self.distribution.gaussian.m = genes[row, : self.distribution.n].copy()
        self.archive.add(genes, scores, genes[:, :0])
        kept = max(3 * self.points(load), 9 * min(load, 100), 2 * self._population(load))
        if len(self.archive) > kept:
            self.archive.keep(np.arange(len(self.archive) - kept, len(self.archive)))

    def adopt(self, genes: Array, scores: Array, load: int) -> None:
        """Take in results from elsewhere. If they lead, the search moves to them."""
        ranks, fresh = scores.argsort(kind="stable"), not self.told
        leads = scores[ranks[0]] < self.best and (fresh or not self.problem.noisy)
        kept = np.sort(ranks[: 2 * self.points(load)])
        self.learn(genes[kept], scores[kept], np.zeros(len(kept)), load)
        if not leads:
            return
        distribution, n = self.distribution, self.distribution.n
        distribution.gaussian.m = genes[ranks[0], :n].copy()
        distribution.favour(genes[ranks[0]])
        if fresh and len(ranks) >= 4 * n + 4:
            distribution.gaussian.imitate(genes[ranks[: 2 * n + 2], :n])
            distribution.hold()
        # They were not sampled from the distribution, so it has nothing to learn from them.
        self.updated_at = self.improved_at = self.told

    def due(self, load: int) -> bool:
        return self.told >= self.problem.genome.size + 2 and (
            self.told - self.stepped_at >= self._interval(load)
            or self.told - self.updated_at >= self._population(load)
        )

    def ending(self, load: int, record: float) -> str | None:
        """Why the run should end, if it should. `record` is the best score of earlier runs."""
        population, width = self._population(load), self.distribution.width()
        if width < 1e-12:
            return "tiny steps"
        patience = 30 * self.problem.genome.size + 20 * population
        if self.told - self.improved_at > patience and not self.problem.noisy:  # its best is luck
            return "stagnation"
        if len(self.archive) < (window := max(20, population)) or self.best > LARGEST:
            return None
        recent = np.sort(self.archive.scores[-window:]).tolist()
        spread = recent[3 * window // 4 - 1] - recent[0]
        self.scale = self.scale or min(recent[window // 4], LARGEST) - recent[0]
        at_resolution = width < 0.05 and spread <= 1e-12 * abs(self.best)
        if at_resolution or (width < 1e-5 and spread < 1e-10 * self.scale):
            return "converged"
        return "outclassed" if spread < 0.2 * (self.best - record) else None

    def take(self, rng: Generator, count: int) -> Array:
        """Rows like the queue's. When that runs out they are plain samples: nothing waits."""
        rows, self.queue = self.queue[:count], self.queue[count:].copy()
        if missing := count - len(rows):
            plain = np.column_stack((self._sample(rng, missing), np.zeros(missing)))
            rows = np.vstack((rows, plain))
        return rows

    def _sample(self, rng: Generator, count: int, mirrored: bool = False) -> Array:
        numbers = self.distribution.gaussian.sample_inside(rng, count, mirrored)
        return self.distribution.with_choices(rng, numbers)

    def step(self, rng: Generator, load: int, wanted: int) -> None:
        """Fit, learn and refill the queue. Raises `LinAlgError` if the Gaussian degenerates."""
        generations = min(max((self.told - self.stepped_at) // self._interval(load), 1), 4)
        self.stepped_at, self.queue = self.told, self.queue[:0]
        with one_thread(self.points(load)):
            model = self._consult(rng, load, generations)
            self.poor |= model is None
            if self.told - self.updated_at >= self._population(load):
                self._learn_from_results()
            if model:
                with failure_allowed():
                    self._refill(
                        rng, model, min(max(wanted, self._interval(load)), MAX_QUEUE), load
                    )

    def _consult(self, rng: Generator, load: int, generations: int) -> Model | None:
        """Fit the model, and let it rank offspring for as long as it is sure."""
        genome, distribution, archive = self.problem.genome, self.distribution, self.archive
        gaussian = distribution.gaussian
        with failure_allowed():
            whiten = gaussian.A_inv.T / gaussian.sigma
            near = Neighbourhood(
                genome, gaussian.m, whiten, archive.genes, archive.scores, self.points(load)
            )
            if not (model := self.modeller.fit(genome, near, self.poor)):
                return None
            for generation in range(generations):
                count = 4 * usual_population(genome.size)
                offspring = self._sample(rng, count, mirrored=True)
                guess = model.predict(offspring)
                low, high = np.sort(guess.means)[[count // 4, 3 * count // 4]].tolist()
                spread = (high - low) / 1.35 / self.caution  # 1.35 makes it a standard deviation
                # Real noise is to be averaged out. Any other is roughness that the model misses.
                errors = guess.doubt if self.problem.noisy else guess.doubt + guess.noise
                error = float(np.sort(errors)[count // 2]) ** 0.5
                if not generation:
                    self.poor = error >= POOR * spread
                    model.descend(distribution.likeliest(gaussian.m))
                if error >= SURE * spread or len(near.costs) < genome.size + 5:
                    break
                ranked = offspring[np.lexsort((guess.means, guess.risky))]
                distribution.update(np.vstack((model.optimum, ranked[:-1])))
                self.updated_at = self.told
            return model
        return None

    def _learn_from_results(self) -> None:
        count, self.updated_at = self.told - self.updated_at, self.told
        genes, scores = self.archive.genes[-count:], self.archive.scores[-count:]
        order = scores.argsort(kind="stable")
        self.distribution.update(genes[order], flat=scores[order[0]] == scores[order[-1]])
        self.distribution.gaussian.factor()

    def _refill(self, rng: Generator, model: Model, count: int, load: int) -> None:
        # Many workers on a rough cost get further as plain CMA-ES than by a poor model's picks.
        blind = self.poor and self.caution > 1 and load >= CROWD
        each = 1 if blind else max(2, min(SCREENED, MAX_QUEUE // count))
        samples = self._sample(rng, count * each)
        if self._bold(load):
            self._close_in(rng, model.optimum, samples.reshape(count, each, -1))
        hopes = model.predict(samples).hopes.reshape(count, each)
        picks = samples[hopes.argmin(axis=1) + each * np.arange(count)]
        self.queue = np.column_stack((picks, np.zeros(count)))
        self.credit += count * min(max(self.success, 0.08), 0.7)
        optimum = model.optimum
        tried = (
            np.array_equal(optimum, self.optimum)
            or (self.archive.genes == optimum).all(axis=1).any()
        )
        if self.credit >= 1 and not tried:
            self.credit, self.optimum = min(self.credit - 1, 0.5), optimum
            self.queue = np.vstack((np.append(optimum, 1.0), self.queue))

    def _close_in(self, rng: Generator, optimum: Array, groups: Array) -> None:
        """Move some groups of samples to around the optimum, at a fraction of their spread.

        The first of them to come back says much of what the optimum's own result will.
        """
        n, mean = self.distribution.n, self.distribution.gaussian.m
        near = rng.random(len(groups)) < (0.3 if self.poor else 0.6)
        scales = 0.15 ** rng.uniform(0.5, 1.5, (np.count_nonzero(near), 1, 1))
        groups[near, :, :n] = (optimum[:n] + scales * (groups[near, :, :n] - mean)).clip(0, 1)
