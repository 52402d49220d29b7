"""Evaluated individuals, as the population-based strategies keep them."""

from __future__ import annotations

import numpy as np

from evostream.space import Array, Genome
from evostream.space.genome import from_choice, to_choice
from evostream.strategies.base import State


class Pool(State):
    """Rows of genes, each with a score and with `traits` floats of the strategy's own."""

    def __init__(self, size: int, traits: int = 0) -> None:
        self.genes: Array = np.empty((0, size))
        self.scores: Array = np.empty(0)
        self.traits: Array = np.empty((0, traits))

    def __len__(self) -> int:
        return len(self.scores)

    def add(self, genes: Array, scores: Array, traits: Array) -> None:
        self.genes = np.concatenate((self.genes, genes))
        self.scores = np.concatenate((self.scores, scores))
        self.traits = np.concatenate((self.traits, traits))

    def keep(self, rows: Array) -> None:
        self.genes = self.genes.take(rows, axis=0)
        self.scores = self.scores.take(rows)
        self.traits = self.traits.take(rows, axis=0)

    def absorb(self, other: Pool) -> None:
        """Move all of `other` here."""
        self.add(other.genes, other.scores, other.traits)
        other.clear()

    def only(self, row: int) -> Pool:
        pool = Pool(self.genes.shape[1], self.traits.shape[1])
        pool.append(self, row)
        return pool

    def append(self, other: Pool, row: int) -> None:
        self.add(
            other.genes[row : row + 1], other.scores[row : row + 1], other.traits[row : row + 1]
        )

    def put(self, place: int | np.intp, other: Pool, row: int) -> None:
        self.genes[place], self.scores[place] = other.genes[row], other.scores[row]
        self.traits[place] = other.traits[row]

    def challenge(self, place: int | np.intp, other: Pool, row: int) -> bool:
        """Put that row of `other` in this place, if it is no worse."""
        if wins := bool(other.scores[row] <= self.scores[place]):
            self.put(place, other, row)
        return wins

    def seat(self, other: Pool, places: Array, size: int) -> None:
        """Each row challenges its place, from 1. With 0 it fills a gap, or meets the worst."""
        for row, place in enumerate(places.tolist()):
            if len(self) < size and not place:
                self.append(other, row)
            else:
                self.challenge(int(place) - 1 if place else self.scores.argmax(), other, row)

    def clear(self) -> None:
        self.keep(np.arange(0))

    def best(self, count: int) -> Array:
        return self.scores.argsort(kind="stable")[:count]

    def centre(self, genome: Genome) -> Array | None:
        return centre(genome, self.genes[self.best((len(self) + 1) // 2)]) if len(self) else None


def centre(genome: Genome, genes: Array) -> Array:
    """The median of numbers and the commonest choice, which one odd row cannot move."""
    middle: Array = np.median(genes, axis=0)
    for gene in range(genome.choices.start, genome.choices.stop):
        levels = genome.levels[gene]
        middle[gene] = from_choice(np.bincount(to_choice(genes[:, gene], levels)).argmax(), levels)
    for shape in genome.shapes:  # nor is the median of structures one of their like
        middle[shape.genes] = genes[0, shape.genes]
    for order in genome.orders:  # the median of tours is no tour, so take the most typical one
        keys = genes[:, order.genes]
        middle[order.genes] = keys[np.abs(keys - middle[order.genes]).sum(axis=1).argmin()]
    return middle
