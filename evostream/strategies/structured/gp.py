"""Steady-state genetic programming (Koza, 1992), with automatically defined functions (1994).

Against bloat, members compete on their rank plus a price that grows with the square of their size.
What a rank can gain is bounded, so growth stops paying. No program goes out twice running, and a
population that has long been stuck is replaced.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import selection
from evostream.operators.scores import FAILED
from evostream.programs import trees
from evostream.space import Array, split_rows
from evostream.strategies.base import Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.structured.base import Specialist, Thrifty

if TYPE_CHECKING:
    from numpy.random import Generator

FREE = 40  # nodes. On a plateau, any price on these would shrink programs to nothing.
REMEMBERED = 4096  # proposals


def _marks(genes: Array) -> list[int]:
    return list(map(zlib.crc32, split_rows(genes)))


class Growing(Thrifty):
    def begin(self) -> None:
        self.recent, self.best, self.stale = np.zeros(0, np.uint32), FAILED, 0

    def measure(self, genes: Array) -> Array:
        sizes = np.zeros(len(genes))
        for shape in self.problem.genome.of_kind("program"):
            forests = map(
                shape.parameter.coding.trees, shape.scale.decode(genes[:, shape.genes]).tolist()
            )
            sizes += [sum(map(trees.size, forest)) for forest in forests]
        return sizes

    def _keys(self) -> Array:
        scores = self.members.scores
        ranks = np.sort(scores).searchsorted(scores) / len(scores)
        keys: Array = ranks + self.settings.parsimony * ((self.sizes - FREE).clip(0) / 70) ** 2
        return keys

    def breed(self, rng: Generator, count: int) -> Proposal:
        parents = selection.tournament(rng, self._keys(), 2 * count, self.settings.tournament)
        genes = self.cross(rng, *parents.reshape(2, -1))
        marks, firsts = np.unique(np.array(_marks(genes), np.uint32), return_index=True)
        new = firsts[~np.isin(marks, self.recent)]
        self.recent = np.append(self.recent[-REMEMBERED:], marks)
        genes = genes[new] if len(new) and not self.problem.noisy else genes
        return genes, np.zeros((len(genes), 1))

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members, lowest = self.members, float(newcomers.scores.min())
        gained = lowest < self.best - 1e-4 * abs(self.best)
        self.best, self.stale = (lowest, 0) if gained else (self.best, self.stale + len(newcomers))
        known = set(_marks(members.genes))
        rows = {mark: row for row, mark in enumerate(_marks(newcomers.genes)) if mark not in known}
        newcomers.keep(np.array([*rows.values()], int))
        self.join(newcomers)
        if len(members) > self.size:  # the worse are likelier to go, but have a chance to breed
            ranks = self._keys().argsort(kind="stable").argsort()
            odds = rng.random(len(ranks)) ** (1 / (ranks + 1e-9) ** 2)
            members.keep(np.sort(odds.argsort(kind="stable")[: self.size]))
        if self.stale > self.settings.patience * self.size:
            members.clear()
            self.best, self.stale, self.proposed, self.told = FAILED, 0, 0, 0
            self.reasons.append("stagnation")


@dataclass(frozen=True)
class GP(Specialist):
    population: int = setting(200, 4, 10_000, whole=True)
    tournament: int = setting(4, 1, 1000, whole=True)
    parsimony: float = setting(1.0, 0, 1e6)
    patience: int = setting(50, 1, 10**9, whole=True)
    """Generations with no gain, after which it restarts."""

    name, needs, search = "gp", "program", Growing
