"""Networks whose weights and shape evolve together.

A worker may train each network before judging it. If it tells the trained one as `applied`, the
children inherit what was learnt (Lamarck); if not, only the knack of learning it (Baldwin).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.neural.layout import Layout
from evostream.operators import nets, selection
from evostream.space import Array
from evostream.strategies.base import Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.structured.base import Specialist, Thrifty

if TYPE_CHECKING:
    from numpy.random import Generator


class Rewiring(Thrifty):
    """Members are in order, best first. A memo ends in how many children one has had."""

    memo_size = 2

    def change(
        self, rng: Generator, layout: Layout, child: Array, parent: int, mate: Array
    ) -> None:
        raise NotImplementedError

    def measure(self, genes: Array) -> Array:
        sizes = np.zeros(len(genes))
        for shape in self.problem.genome.of_kind("network"):
            rows = shape.scale.decode(genes[:, shape.genes])
            sizes += [shape.parameter.layout.live(row).sum() for row in rows]
        return sizes

    def found(self, rng: Generator, count: int) -> Array:
        genes = super().found(rng, count)
        for shape in self.problem.genome.of_kind("network") if self.problem.start is None else ():
            rows = shape.scale.decode(genes[:, shape.genes])
            for row in rows:
                nets.seed(rng, shape.parameter.layout, row)
            genes[:, shape.genes] = shape.scale.encode(rows)
        return genes

    def breed(self, rng: Generator, count: int) -> Proposal:
        genome, members = self.problem.genome, self.members
        a, b = selection.tournament(rng, np.arange(len(members)), 2 * count, 3).reshape(2, -1)
        shapes, genes = genome.of_kind("network"), members.genes[a]
        if others := genome.size - sum(shape.parameter.dims[0] for shape in shapes):
            genes = self.cross(rng, a, b, mutation_rate=0.5 / others)
        for shape in shapes:
            layout = shape.parameter.layout
            children, mates = (
                nets.sort_units(layout, shape.scale.decode(members.genes[rows, shape.genes]))
                for rows in (a, b)
            )
            for child, parent, mate in zip(children, a.tolist(), mates):
                self.change(rng, layout, child, parent, mate)
                members.traits[parent, -1] += 1
            genes[:, shape.genes] = shape.scale.encode(children)
        return genes, np.zeros((count, self.memo_size))

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.join(newcomers)
        self.members.keep(np.lexsort((self.sizes, self.members.scores))[: self.size])


class Annealed(Rewiring):
    def change(
        self, rng: Generator, layout: Layout, child: Array, parent: int, mate: Array
    ) -> None:
        heat = 0.3 + 0.7 * parent / len(self.members)
        changes = rng.poisson(heat) * (len(layout.parts) > 2)
        for _ in range(changes):
            nets.rewire(rng, layout, child)
        if not changes or rng.random() < 0.5:
            nets.jiggle(rng, layout, child, heat)


@dataclass(frozen=True)
class GNARL(Specialist):
    """Angeline, Saunders and Pollack (1994): mutation alone, and more of it for worse networks.

    Their temperature needs a known best fitness, so here it goes by rank.
    """

    name, needs, search = "gnarl", "network", Annealed


class Frugal(Rewiring):
    TURNS = (
        ("units", False),
        ("links", False),
        ("inputs", False),
        ("links", True),
        ("units", True),
    )

    def change(
        self, rng: Generator, layout: Layout, child: Array, parent: int, mate: Array
    ) -> None:
        turn = int(self.members.traits[parent, -1]) % (len(self.TURNS) + 3)
        if 0 < turn <= len(self.TURNS) and nets.switch(rng, layout, child, *self.TURNS[turn - 1]):
            return
        if turn:
            nets.rewire(rng, layout, child)
        nets.jiggle(rng, layout, child, 0.5 if turn else 0.02)


@dataclass(frozen=True)
class EPNet(Specialist):
    """Yao and Liu (1997): children try more training, then deletion, and only then growth."""

    population: int = setting(20, 4, 2000, whole=True)

    name, needs, search = "epnet", "network", Frugal


class Propagating(Rewiring):
    def change(
        self, rng: Generator, layout: Layout, child: Array, parent: int, mate: Array
    ) -> None:
        if rng.random() < 0.6 and len(layout.parts) > 2:
            return nets.rewire(rng, layout, child)
        roll = rng.random()
        if roll < 0.2:
            nets.swap_units(rng, layout, child, mate)
        elif roll < 0.75 and layout.hidden:  # substitution, of a unit that is in use
            units = layout.rows[layout.live(child) & (layout.rows < layout.hidden)]
            nets.renew(rng, layout, child, int(rng.choice(units)) if len(units) else 0)
        else:
            nets.jiggle(rng, layout, child, 0.3)


@dataclass(frozen=True)
class GProp(Specialist):
    """Castillo and others (2000): hidden units are crossed, added, eliminated and substituted."""

    population: int = setting(12, 4, 2000, whole=True)

    name, needs, search = "g-prop", "network", Propagating
