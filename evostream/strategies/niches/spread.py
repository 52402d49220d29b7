"""Populations that spread over several optima. Distances are shares of the range, as an RMS."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import selection
from evostream.operators.dominance import distances
from evostream.operators.scores import FAILED
from evostream.operators.variation import nudge
from evostream.space import Array
from evostream.strategies.base import Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator


class Spread(Population):
    def near_mates(self, rng: Generator, parents: Array) -> Array:
        """One of each parent's few nearest, as children of two niches mostly fall between them."""
        genes = self.members.genes
        ranks = 1 + selection.indices(rng, 4, len(parents))
        nearest = distances(genes[parents], genes).argsort(axis=1, kind="stable")
        return np.asarray(nearest[np.arange(len(parents)), np.minimum(ranks, len(genes) - 1)])

    def recommend(self) -> Array | None:
        return None  # the middle of several optima is none of them


class Replacing(Spread):
    def breed(self, rng: Generator, count: int) -> Proposal:
        parents = selection.indices(rng, len(self.members), count)
        return self.cross(rng, parents, self.near_mates(rng, parents)), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members = self.members
        for row, genes in enumerate(newcomers.genes):
            if newcomers.scores[row] == FAILED:
                continue
            if len(members) < self.size:
                members.append(newcomers, row)
            else:
                members.challenge(distances(genes[None], members.genes).argmin(), newcomers, row)


@dataclass(frozen=True)
class Crowding(Recipe):
    """De Jong (1975), as in Thomsen (2004): a child competes only with the member most like it."""

    name, search = "crowding", Replacing


@dataclass(frozen=True)
class Niching(Recipe):
    radius: float = setting(0.1, 1e-9, 1)


class Dividing(Spread):
    def _shared(self) -> tuple[Array, Array]:
        """Each member's nearness to each other one, and its fitness: from 1 down, by rank."""
        members = self.members
        near = np.maximum(1 - distances(members.genes, members.genes) / self.settings.radius, 0)
        return near, 1 - members.scores.argsort(kind="stable").argsort() / len(members)

    def breed(self, rng: Generator, count: int) -> Proposal:
        near, fitness = self._shared()
        parents = selection.spin(rng, fitness / np.maximum(near.sum(axis=1), 1), count)
        return self.cross(rng, parents, self.near_mates(rng, parents)), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.members.absorb(newcomers)
        near, fitness = self._shared()
        betters = (near * (fitness[:, None] < fitness)).sum(axis=1)
        self.members.keep((-(fitness**2) / (1 + betters) ** 2).argsort(kind="stable")[: self.size])


@dataclass(frozen=True)
class Sharing(Niching):
    """Goldberg and Richardson (1987): fitness is divided among those within `radius`.

    For survival a member shares only with its betters, so that a niche never loses its best.
    """

    name, search = "sharing", Dividing


class Cloning(Spread):
    """A memo is the place of the clone's parent, from 1, and the size of its mutation."""

    memo_size = 2

    def breed(self, rng: Generator, count: int) -> Proposal:
        members, genome = self.members, self.problem.genome
        parents = selection.ranking(rng, members.scores, count)
        steps = members.traits[parents, -1:]
        memos = np.column_stack((parents + 1.0, steps))
        clones = nudge(rng, genome, members.genes[parents], steps)
        fresh = rng.random(count) < 0.1
        clones[fresh], memos[fresh] = rng.random((fresh.sum(), genome.size)), 0
        return clones, memos

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members, radius = self.members, self.settings.radius
        for row, (place, step) in enumerate(newcomers.traits[:, -2:].tolist()):
            newcomers.traits[row, -1] = min(1.5 * step, radius) or radius / 2
            genes = newcomers.genes[row : row + 1]
            apart = distances(genes, members.genes)[0]
            if len(members) and apart.min() < radius:  # suppression: of two alike, the better stays
                rival = int(apart.argmin())
                if not members.challenge(rival, newcomers, row) and rival == place - 1:
                    members.traits[rival, -1] = max(0.85 * members.traits[rival, -1], 1e-12)
            elif len(members) < self.size:
                members.append(newcomers, row)
            else:
                members.challenge(members.scores.argmax(), newcomers, row)
        alike = distances(members.genes, members.genes) < radius / 2
        suppressed = (alike & (members.scores[:, None] > members.scores)).any(axis=1)
        members.keep(np.flatnonzero(~suppressed & (members.scores < FAILED)))


@dataclass(frozen=True)
class Clonal(Niching):
    """De Castro and Timmis' opt-aiNet (2002): a memory of cells that are cloned and mutated.

    Better cells get more clones. A cell's mutations shrink as its clones fail, and not by its cost,
    whose scale is unknown. Cells within `radius` suppress each other.
    """

    population: int = setting(16, 4, 2000, whole=True)

    name, search = "clonal", Cloning


class Forks(Spread):
    def begin(self) -> None:
        self.centres = np.empty((0, self.problem.genome.size))

    def _homes(self) -> Array:
        """For each member: the number of its fork from 1, or 0 for the parent population."""
        apart = distances(self.members.genes, self.centres)
        outside = np.full(len(apart), self.settings.radius)
        return np.asarray(np.column_stack((outside, apart)).argmin(axis=1))

    def breed(self, rng: Generator, count: int) -> Proposal:
        homes, scores = self._homes(), self.members.scores
        home = rng.choice(homes) if rng.random() < 0.4 else 0
        if len(rows := np.flatnonzero(homes == home)) < self.size // 2 and not home:
            return rng.random((count, self.problem.genome.size)), None
        a, b = rows[selection.tournament(rng, scores[rows], 2 * count)].reshape(2, -1)
        return self.cross(rng, a, b), None

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members = self.members
        members.absorb(newcomers)
        members.keep(members.best(len(members)))
        homes = self._homes()
        places = np.tril(homes[:, None] == homes, -1).sum(axis=1)
        members.keep(np.flatnonzero(places < np.where(homes, max(self.size // 3, 4), self.size)))
        parents = members.genes[self._homes() == 0]
        if (distances(parents[:1], parents) < self.settings.radius).sum() > 0.4 * self.size:
            self.centres = np.vstack((self.centres, parents[0]))
            self.reasons.append("forked")
        homes = self._homes()  # each fork follows its best, and only the best forks are kept
        firsts = np.sort(np.unique(homes, return_index=True)[1])
        self.centres = members.genes[firsts[homes[firsts] > 0][: self.settings.forks]]


@dataclass(frozen=True)
class Forking(Niching):
    """Tsutsui, Fujimoto and Ghosh's phenotypic forking GA (1997).

    Once the population gathers in one place, that is left to a population of its own, and the
    parent population searches the rest.
    """

    population: int = setting(24, 4, 500, whole=True)
    forks: int = setting(8, 1, 100, whole=True)

    name, search = "forking", Forks
