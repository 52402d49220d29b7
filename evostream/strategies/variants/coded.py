"""Genetic algorithms that work on strings of bits, into which numbers and choices are coded."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import selection, strings
from evostream.operators.scores import FAILED
from evostream.strategies.base import NUMERIC, Problem, Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

    from evostream.space import Array


@dataclass(frozen=True)
class Coded(Recipe):
    code_bits: int = setting(16, 1, 52, whole=True)
    """For each real number. Any other gene takes as few as will do."""

    kinds = NUMERIC | {"bits"}

    def code(self, problem: Problem) -> strings.Code:
        levels = problem.genome.levels
        needed = np.ceil(np.log2(np.maximum(levels, 2))).astype(int)
        return strings.Code(np.where(levels, np.minimum(needed, 52), self.code_bits), True)


class Cataclysmic(Population):
    def begin(self) -> None:
        self.threshold = self.settings.code(self.problem).length / 4
        self.refill = 0

    def breed(self, rng: Generator, count: int) -> Proposal:
        code = self.settings.code(self.problem)
        bits = code.encode(self.members.genes)
        while not self.refill:
            a, b = bits[selection.indices(rng, len(bits), (2, max(count, self.size)))]
            halves = np.count_nonzero(a != b, axis=1) / 2
            if (apart := halves > self.threshold).any():  # no incest
                return code.decode(strings.hux(rng, a[apart][:count], b[apart][:count])), None
            self._tire(math.floor(self.threshold - halves.max()) + 1)  # all that would be barren
        self.refill = max(self.refill - count, 0)
        return code.decode(strings.flip(rng, bits[[0] * count], 0.35)), None

    def _tire(self, generations: float) -> None:
        self.threshold -= generations
        if self.threshold <= 0:
            self.members.keep(np.arange(1))
            self.begin()
            self.refill = self.size - 1
            self.reasons.append("converged")

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        full, count = len(self.members) == self.size, len(newcomers)
        barren = full and newcomers.scores.min() >= self.members.scores[-1]
        super().admit(rng, newcomers)
        self._tire(barren * count / self.size)


@dataclass(frozen=True)
class CHC(Coded):
    """Eshelman (1991): HUX between unlike parents, no mutation, and a restart from the best."""

    name, search = "chc", Cataclysmic


class Splicing(Population):
    """An individual names only the bits in which it differs from the template."""

    PRIMORDIAL = 20_000  # the most building blocks that an era tries

    def begin(self) -> None:
        self.era, self.left, self.stale = 0, np.empty((0, 1), int), 10**9
        self.template, self.bar = np.empty(0, bool), FAILED

    def _next_era(self, rng: Generator, code: strings.Code) -> None:
        members, self.era = self.members, self.era % min(self.settings.order, code.length) + 1
        if members.scores[0] < self.bar and self.era > 2:
            self.era = 1  # the smaller blocks of a new template are cheap to try first
        self.template, self.bar = code.encode(members.genes[:1])[0], float(members.scores[0])
        members.keep(np.arange(1))
        if math.comb(code.length, self.era) <= self.PRIMORDIAL:
            blocks = np.array(list(combinations(range(code.length), self.era)))
        else:
            blocks = selection.indices(rng, code.length, (self.PRIMORDIAL, self.era))
        self.left, self.stale = rng.permutation(blocks), 0

    def breed(self, rng: Generator, count: int) -> Proposal:
        code, members = self.settings.code(self.problem), self.members
        if not len(self.left) and (self.stale > 4 * self.size or len(members) < 3):
            self._next_era(rng, code)
        if len(self.left):  # the primordial phase: every block of the era's size
            blocks, self.left, self.stale = self.left[:count], self.left[count:].copy(), 0
            named = np.zeros((len(blocks), code.length), bool)
            np.put_along_axis(named, blocks, True, axis=1)
        else:  # the juxtapositional phase: splice two, now and then cutting one first
            a, b = code.encode(members.genes)[selection.indices(rng, len(members), (2, count))]
            cut = (rng.random((count, 1)) < 0.2) & (rng.random(a.shape) < 0.5)
            named = (a ^ self.template) | ((b ^ self.template) & ~cut)
            self.stale += count
        return code.decode(self.template ^ named), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members = self.members
        self.stale *= bool(
            newcomers.scores.min() >= members.scores.min(initial=FAILED) or not self.era
        )
        newcomers.keep(np.flatnonzero(newcomers.scores < self.bar))
        super().admit(rng, newcomers)


@dataclass(frozen=True)
class Messy(Coded):
    """Goldberg, Korb and Deb (1989): finds blocks of up to `order` bits, wherever they lie."""

    order: int = setting(4, 1, 20, whole=True)

    name, search = "messy", Splicing


class Recentring(Population):
    def begin(self) -> None:
        size = self.problem.genome.size
        self.centre, self.width, self.refill, self.stale = np.full(size, 0.5), 1.0, 0, 0

    def _window(self) -> tuple[Array, Array]:
        """The centre and width of what the code spans. For a discrete gene, that is everything."""
        discrete = self.problem.genome.levels > 0
        return np.where(discrete, 0.5, self.centre), np.where(discrete, 1.0, self.width)

    def _bits(self, genes: Array) -> Array:
        centre, widths = self._window()
        deltas = ((genes - centre) / widths + 0.5).clip(0, 1)
        bits: Array = self.settings.code(self.problem).encode(deltas)
        return bits

    def breed(self, rng: Generator, count: int) -> Proposal:
        code, members = self.settings.code(self.problem), self.members
        bits = self._bits(members.genes)
        converged = (bits[0] != bits[-1]).sum() <= 1 or self.stale > 3 * self.size
        if converged and not self.refill and len(members) == self.size:
            # The best is the new centre. The range shrinks unless the best lay at its edge.
            far = np.abs(members.genes[0] - self.centre).max() > 0.35 * self.width
            self.width = min(2 * self.width, 1.0) if far else self.width / 3
            self.width = self.width if self.width > 1e-13 else 1.0
            self.centre, self.refill, self.stale = members.genes[0].copy(), self.size, 0
            members.keep(np.arange(1))
            self.reasons.append("recentred")
        if self.refill:
            self.refill = max(self.refill - count, 0)
            children = rng.random((count, code.length)) < 0.5
        else:
            a, b = bits[selection.ranking(rng, members.scores, 2 * count).reshape(2, -1)]
            children = strings.flip(rng, strings.uniform(rng, a, b), 0.5 / code.length)
        self.stale += count
        centre, widths = self._window()
        return (centre + (code.decode(children) - 0.5) * widths).clip(0, 1), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.stale *= bool(newcomers.scores.min() >= self.members.scores.min(initial=FAILED))
        super().admit(rng, newcomers)


@dataclass(frozen=True)
class DeltaCoding(Coded):
    """Whitley, Mathias and Fitzhorn (1991): short codes for offsets from the best so far."""

    population: int = setting(24, 4, 2000, whole=True)
    code_bits: int = setting(5, 2, 52, whole=True)

    name, kinds, search = "delta-coding", NUMERIC, Recentring
