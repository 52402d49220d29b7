"""Constraints for any strategy: a model of how far each is broken moves proposals to where none is.

Ranking feasible results first finds a small feasible region slowly, and stalls along its edge.
For `auto` and `cma` the model's own optimum, by sequential quadratic programming, goes out too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.operators.algebra import failure_allowed, one_thread
from evostream.operators.projection import project, with_box
from evostream.operators.scores import FAILED, LARGEST
from evostream.space import Array
from evostream.strategies.base import Problem, Results, State
from evostream.strategies.parts.samples import Samples
from evostream.surrogate.radial import Radial

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_NUMBERS = 50
LAST_STEERED = 20_000  # results, after which trials are taken to be cheap
KEPT = 400
SELDOM = 0.15  # the least share of trials for the model's optimum
MENDED, OPTIMUM = 1, 2
SHARES = np.array([[0], [1], [0.5], [0.2], [0.05], [0.01]])  # of a step


class Steering(State):
    def __init__(self, problem: Problem, leads: bool) -> None:
        """If it `leads`, it also proposes the model's optimum."""
        self.problem, self.leads = problem, leads and problem.objectives == 1 and not problem.noisy
        self.n = problem.genome.numbers.stop
        self.samples = Samples(problem)
        self.out: dict[bytes, list[Any]] = {}
        """By its genes: a trial's kind, its constraints by the model, and what was proposed."""
        self.margins = np.zeros(1)
        """By how much to keep clear of each constraint, going by the model's recent misses."""
        self.told, self.success = 0, 0.5
        self.best, self.radius, self.credit, self.share = FAILED, 0.3, 1.0, 1.0

    def learn(self, results: Results) -> None:
        self.told += len(results.scores)
        if not 0 < self.n <= MAX_NUMBERS or self.told > LAST_STEERED:
            return
        samples, first = self.samples, self.problem.objectives
        leader = samples.genes[samples.scores.argmin()] if len(samples) else None
        samples.take_in(results)
        if len(self.margins) != samples.traits.shape[1]:
            self.margins = np.zeros(samples.traits.shape[1])
        for genes, score, traits in zip(results.genes, results.scores, samples.outcomes(results)):
            kind, expected, _ = self.out.pop(genes.tobytes(), (0, (), None))
            if score < FAILED and len(expected) == len(traits) == len(self.margins):
                missed = np.maximum(traits - np.maximum(expected, 0), 0)[first:]
                self.margins[first:] = 0.4 * self.margins[first:] + 0.7 * missed
                self.success += 0.05 * ((score <= LARGEST or score < self.best) - self.success)
            if kind == OPTIMUM:
                gained = score < self.best - 1e-9 * abs(self.best) * (score <= LARGEST)
                self.radius = min(max(self.radius * (2.0 if gained else 0.7), 1e-6), 0.5)
                self.share = min(max(self.share * (2.0 if gained else 0.85), SELDOM), 2.0)
            elif score < self.best and leader is not None:
                self.radius = max(self.radius, min(float(np.abs(genes - leader).max()), 0.5))
            self.best = min(self.best, float(score))
        if len(samples) > KEPT:
            rows = np.arange(len(samples))  # the first are the ones that are spread widely
            samples.keep(np.unique(np.hstack((rows[:60], samples.best(5), rows[-KEPT // 2 :]))))
        for stale in list(self.out)[:-KEPT]:
            del self.out[stale]

    def _fit(self, centre: Array) -> Radial:
        samples, n = self.samples, self.n
        points = samples.genes[:, :n]
        rows = np.abs(points - centre).max(axis=1).argsort(kind="stable")
        rows = rows[: min((n + 1) * (n + 2) // 2 + n + 6, 4 * n + 30)]
        return Radial(points[rows], samples.traits[rows], samples.origins(rows))

    def _ready(self) -> bool:
        return len(self.samples) > self.n + 1 and self.told <= LAST_STEERED

    def mend(self, rng: Generator, genes: Array) -> Array:
        """Proposals, with those that the model takes to be infeasible moved just inside."""
        # Constraints that no model can follow, such as pass or fail, are soon left to the ranking.
        if not self._ready() or rng.random() > 0.1 + 4 * self.success:
            return genes
        genes, first = genes.copy(), self.problem.objectives
        with failure_allowed(), one_thread(2 * self.n):
            model = self._fit(np.median(genes[:, : self.n], axis=0))
            broken = model.predict(genes[:, : self.n])[:, first:].max(axis=1, initial=0) > 0
            for row in np.flatnonzero(broken):
                original = genes[row].copy()
                genes[row, : self.n] = self._inside(model, genes[row, : self.n], 0.0, 1.0)
                self._send(MENDED, model, genes[row], original)
        return genes

    def _send(self, kind: int, model: Radial, genes: Array, original: Array) -> None:
        expected = model.unwarp(model.predict(genes[None, : self.n]))[0]
        self.out[genes.tobytes()] = [kind, expected, original]

    def follow(self, proposed: bytes, run: bytes | None) -> None:
        """A trial's genes were changed, or it was lost."""
        if (notes := self.out.pop(proposed, None)) and run:
            self.out[run] = notes

    def disguise(self, genes: Array) -> Array:
        """What a search that adapts a distribution is told was run: its own samples. Told of
        points on the edge alone, it would shrink too soon to slide along it."""
        return np.array([self.out.get(row.tobytes(), [row])[-1] for row in genes])

    def _walls(
        self, model: Radial, x: Array, low: Array | float, high: Array | float
    ) -> tuple[Array, Array, Array]:
        """The cost's slope, and the normals and gaps of the constraints and the box."""
        first, slopes = self.problem.objectives, model.slopes(x)
        gaps = model.warp(-self.margins)[first:] - model.predict(x[None])[0, first:] - 1e-10
        return slopes[0], *with_box(slopes[first:], gaps, x - low, high - x)

    def _inside(self, model: Radial, x: Array, low: Array | float, high: Array | float) -> Array:
        """By Newton's method, with steps cut short where curved walls would lead it astray."""
        first = self.problem.objectives
        wanted = model.warp(-self.margins)[first:]
        for _ in range(8):
            _, normals, gaps = self._walls(model, x, low, high)
            if gaps.min() > -1e-10:
                break
            move = project(0 * x, np.diag(model.spread), normals, gaps)[0]
            options = (x + SHARES * move).clip(low, high)
            faults = np.maximum(model.predict(options)[:, first:] - wanted, 0)
            if not (best := np.vecdot(faults, faults).argmin()):
                break
            x = options[best]
        return x

    def lead(self, rng: Generator) -> Array | None:
        """The model's optimum near the best result, if one is due."""
        if not self.leads or not self._ready() or any(o[0] == OPTIMUM for o in self.out.values()):
            return None
        if self.credit < 1:
            self.credit += self.share
            return None
        self.credit -= 1
        samples, n, stuck = self.samples, self.n, self.share <= SELDOM
        genes: Array = samples.genes[samples.scores.argmin()].copy()
        if afar := stuck and rng.random() < 0.7:  # it has little more to give near the best
            genes[:n] = rng.random(n)
        with failure_allowed(), one_thread(2 * n):
            model = self._fit(genes[:n])
            genes[:n] = self._descend(model, genes[:n], 1.0 if afar else self.radius)
            promising = not afar or model.unwarp(model.predict(genes[None, :n]))[0, 0] < self.best
            if promising and np.abs(samples.genes - genes).max(axis=1).min() > 1e-9:
                self._send(OPTIMUM, model, genes, genes)
                return genes
        self.share, self.radius = max(0.5 * self.share, SELDOM), min(2 * self.radius, 0.5)
        return None

    def _descend(self, model: Radial, x: Array, radius: float) -> Array:
        low, high = (x - radius).clip(0, 1), (x + radius).clip(0, 1)
        mix = np.eye(1, len(self.margins))[0]
        for turn in range(6):
            slope, normals, gaps = self._walls(model, x, low, high)
            values, axes = np.linalg.eigh(model.curvature(x, mix))
            # Where the model is flat, a step is as long as the trust region allows.
            least = np.linalg.norm(slope * model.spread) * model.spread.min() / radius
            metric = (
                model.spread[:, None]
                * axes
                / np.sqrt(np.abs(values) + least * 2.0**turn / 30 + 1e-30)
            )
            move, pushes = project(-metric @ (slope @ metric), metric, normals, gaps)
            x, mix[1:] = (x + move).clip(low, high), pushes[: len(mix) - 1].clip(0, 1e3)
        return self._inside(model, x, low, high)
