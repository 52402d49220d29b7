"""Genetic algorithms that keep their non-dominated members."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import dominance, selection
from evostream.operators.variation import Operators
from evostream.space import Array
from evostream.strategies.base import Proposal
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

DIVISIONS = 10  # of each objective, in a grid


class Ranked(Population):
    """Mates are picked by tournament on `keys`, lower being better."""

    operators = Operators(real_crossover="narrow-sbx")
    keys: Array

    def breed(self, rng: Generator, count: int) -> Proposal:
        a, b = selection.tournament(rng, self.keys, 2 * count).reshape(2, -1)
        return self.cross(rng, a, b), None

    def retain(self, rows: Array, keys: Array) -> None:
        self.members.keep(rows)
        self.keys = keys[rows]


class Sorting(Ranked):
    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.members.absorb(newcomers)
        if self.problem.genome.shapes:  # or the smallest would fill the population with its twins
            outcomes = np.column_stack((self.costs, self.members.scores))[::-1]
            self.members.keep(len(outcomes) - 1 - np.unique(outcomes, axis=0, return_index=True)[1])
        keys = dominance.standing(self.costs, self.members.scores, self.size)
        self.retain(keys.argsort(kind="stable")[: self.size], keys)


@dataclass(frozen=True)
class NSGA2(Recipe):
    """Deb, Pratap, Agarwal and Meyarivan (2002): survival by front, and then by room."""

    name, several_objectives, search = "nsga2", True, Sorting


class Strength(Ranked):
    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.members.absorb(newcomers)
        beats = dominance.dominates(self.costs, self.members.scores)
        raw = beats.sum(axis=1) @ beats
        shares = dominance.scaled(self.costs, raw == 0)
        apart = dominance.distances(shares, shares)
        keys = raw + 1 / (2 + np.sort(apart, axis=1)[:, int((len(raw) - 1) ** 0.5)])
        if len(front := np.flatnonzero(raw == 0)) <= self.size:
            self.retain(keys.argsort(kind="stable")[: self.size], keys)
            return
        # Of the nearest pair, the one that is nearer to a third goes.
        apart = apart[np.ix_(front, front)]
        apart += 1e-6 * np.sort(apart, axis=0)[2]
        self.retain(front[dominance.thin(apart, self.size)], keys)


@dataclass(frozen=True)
class SPEA2(Recipe):
    """Zitzler, Laumanns and Thiele (2001): ranks by the strength of those that dominate."""

    name, several_objectives, search = "spea2", True, Strength


class Archived(Ranked):
    """The members are non-dominated, and `keys` is how many share each one's box in a grid."""

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members = self.members
        members.absorb(newcomers)
        members.keep(np.flatnonzero(~dominance.dominates(self.costs, members.scores).any(axis=0)))
        box, crowd = dominance.boxes(self.costs, DIVISIONS)
        # Taking from the fullest box each time is the same as keeping the first few of each.
        luck = rng.random(len(box))
        luck[self.costs.argmin(axis=0)] = -1
        turns = ((box[:, None] == box) & (luck[:, None] > luck)).sum(axis=1)
        self.retain(np.lexsort((luck, turns))[: self.size], crowd)

    def sparse(self, rng: Generator, count: int) -> Array:
        """Members, each from the emptier of two random boxes."""
        a, b = selection.spin(rng, 1 / self.keys, 2 * count).reshape(2, -1)
        return np.where(self.keys[a] <= self.keys[b], a, b)

    def breed(self, rng: Generator, count: int) -> Proposal:
        return self.cross(rng, self.sparse(rng, count), self.sparse(rng, count)), None


@dataclass(frozen=True)
class PESA(Recipe):
    """Corne, Jerram, Knowles and Oates' PESA-II (2001): selection among the boxes of a grid."""

    name, several_objectives, search = "pesa", True, Archived


class Walking(Archived):
    def begin(self) -> None:
        self.current = np.full(self.problem.genome.size, -1.0)

    def _place(self, genes: Array) -> int | None:
        rows = np.flatnonzero((self.members.genes == genes).all(axis=1))
        return int(rows[0]) if len(rows) else None

    def breed(self, rng: Generator, count: int) -> Proposal:
        if (place := self._place(self.current)) is None:
            place = int(self.sparse(rng, 1)[0])
        self.current, parent = self.members.genes[place], np.full(max(count // 8, 1), place)
        return self.cross(rng, parent, parent, real_mutation="gaussian"), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        mutants = newcomers.genes
        super().admit(rng, newcomers)
        for genes in mutants:
            old, new = self._place(self.current), self._place(genes)
            if new is not None and (old is None or self.keys[new] <= self.keys[old]):
                self.current = genes


@dataclass(frozen=True)
class PAES(Recipe):
    """Knowles and Corne (2000): one point mutates, and moves on to a less crowded box.

    `population` is the size of the archive, which begins from that many random points.
    """

    name, several_objectives, search = "paes", True, Walking
