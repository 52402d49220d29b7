"""The model that a search consults: a process for the costs, and neighbours for the failures."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from evostream.space import Array, Genome
from evostream.space.genome import from_choice
from evostream.surrogate import kernel, newton, warp
from evostream.surrogate.kernel import Frame
from evostream.surrogate.process import NOISE, Process

REACH = 2.0  # of a Newton step, in units of a usual sample's distance from the mean


class Neighbourhood:
    """The results nearest to a search distribution, in that distribution's own coordinates."""

    def __init__(
        self, genome: Genome, mean: Array, whiten: Array, genes: Array, scores: Array, size: int
    ) -> None:
        """`(numbers - mean) @ whiten` is standard normal under the distribution."""
        n = len(mean)
        whiten = whiten / math.sqrt(n)
        offsets = genes[:, :n] - mean
        z = offsets.dot(whiten)
        squares = np.vecdot(z, z)
        sound = warp.sound(scores)
        rows = np.flatnonzero(sound)
        rows = rows[squares[rows].argsort(kind="stable")[:size]]
        self.genes, self.costs = genes[rows], scores[rows]
        # If the results lie far outside the distribution, the frame widens to take them in.
        self.zoom = max(1.0, math.sqrt(squares[rows[len(rows) // 2]])) if len(rows) else 1.0
        whiten /= self.zoom
        lengths = np.sort(np.vecdot(offsets[rows], offsets[rows]))
        radius = math.sqrt(lengths[len(rows) // 2]) if len(rows) else 1.0
        axes = np.sqrt(np.vecdot(whiten, whiten))
        self.frame = Frame(mean.copy(), whiten, axes, radius or 1.0, genome.levels[genome.choices])
        self.points = kernel.locate(self.frame, self.genes)
        self.unsound = genes[:0] if sound.all() else kernel.locate(self.frame, genes[~sound]).z

    def risky(self, z: Array) -> Array:
        """Which points are nearer to a failure or a penalty than to any real cost."""
        if not len(self.unsound):
            return np.zeros(len(z), dtype=bool)
        bad, good = (
            (np.vecdot(to, to) - 2 * z.dot(to.T)).min(axis=1)
            for to in (self.unsound, self.points.z)
        )
        nearer: Array = bad < good
        return nearer


class Prediction(NamedTuple):
    means: Array
    doubt: Array
    """The variance of the mean's error."""
    noise: Array
    """The variance of a result about the true mean."""
    risky: Array
    hopes: Array
    """How low the cost may well be. The lower, the more the point is worth trying."""


class Model:
    def __init__(self, genome: Genome, near: Neighbourhood, fitted: Process) -> None:
        self.genome, self.near, self.process = genome, near, fitted
        self.whole = genome.levels[genome.numbers] > 0
        self.optimum: Array = near.genes[near.costs.argmin()]
        """The best result, until `descend` has looked further."""

    def _snap(self, genes: Array) -> Array:
        """What would really be run."""
        if not self.whole.any():
            return genes
        scale = self.genome.scale
        return np.where(self.genome.levels > 0, scale.encode(scale.decode(genes)), genes)

    def predict(self, genes: Array) -> Prediction:
        points = kernel.locate(self.near.frame, self._snap(genes))
        means, doubt, noise = self.process.predict(points)
        risky = self.near.risky(points.z)
        # On a rough cost doubt is everywhere, and chasing it would only widen the search.
        daring = 2 / (1 + 10 * self.process.hyper[NOISE])
        hopes = np.where(risky, np.inf, means - daring * np.sqrt(doubt))
        return Prediction(means, doubt, noise, risky, hopes)

    def _lowest(self, genes: Array) -> int:
        points = kernel.locate(self.near.frame, self._snap(genes))
        return int(np.lexsort((self.process.mean(points), self.near.risky(points.z)))[0])

    def descend(self, centre: Array) -> None:
        """Two Newton steps, from `centre` or the best result, whichever is thought better."""
        starts = self._snap(np.array([centre, self.optimum]))
        here = starts[self._lowest(starts)]
        if len(self.near.frame.levels):
            here = self._choose(here)
        n, unwhiten = len(self.whole), np.linalg.inv(self.near.frame.whiten)
        step = partial(newton.step, self.process, unwhiten, REACH / self.near.zoom)
        for _ in range(2):
            end = step(here, np.full(n, np.nan))
            line = here + newton.LINE * (end - here)
            if self.whole.any():  # the reals have to make up for rounding the integers
                rounded, kept = (
                    step(here, np.where(self.whole, at[:n], np.nan))
                    for at in (self._snap(end), here)
                )
                line = np.vstack((here + newton.LINE * (kept - here), rounded))
            if not (best := self._lowest(line)):
                break
            here = line[best]
        self.optimum = np.array(here)

    def _choose(self, genes: Array) -> Array:
        """The best change of one category, if any is for the better."""
        rows, first = [genes], self.genome.choices.start
        for gene, levels in enumerate(self.near.frame.levels.tolist(), first):
            rows.append(np.tile(genes, (levels, 1)))
            rows[-1][:, gene] = from_choice(np.arange(levels), levels)
        options = np.vstack(rows)
        return np.array(options[self._lowest(options)])
