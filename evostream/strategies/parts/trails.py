"""Pheromone trails: tables from which discrete genes are drawn, and which good results mark."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.space import Array, Genome
from evostream.space.genome import Order, from_choice, to_choice, to_keys, to_order
from evostream.strategies.base import State

if TYPE_CHECKING:
    from numpy.random import Generator


def _choose(rng: Generator, weights: Array, greed: float) -> Array:
    """An index along the last axis: with chance `greed` the heaviest, else one in proportion."""
    clocks: Array = rng.standard_exponential(weights.shape) + 1e-300
    if greed:
        greedy = rng.random((*weights.shape[:-1], 1)) < greed
        clocks = np.where(greedy, 1 + 1e-9 * clocks, clocks)
    picks: Array = (weights / clocks).argmax(axis=-1)
    return picks


class Trail(State):
    """`tau[decision, option]` lies in (0, 1]. `genes` says which genes the trail decides."""

    def __init__(self, genes: slice, decisions: int, options: int) -> None:
        self.first, self.last = genes.start, genes.stop
        self.tau = np.ones((decisions, options))

    @property
    def genes(self) -> slice:
        return slice(self.first, self.last)

    def draw(self, rng: Generator, count: int, greed: float = 0.0) -> Array:
        raise NotImplementedError

    def options(self, genes: Array) -> Array:
        """The option that each row takes at each decision."""
        raise NotImplementedError

    def marks(self, genes: Array, amounts: Array) -> Array:
        """A table like `tau` that sums each row's amount over the options that it takes."""
        marks = np.zeros_like(self.tau)
        np.add.at(marks, (np.arange(len(marks)), self.options(genes)), amounts[:, None])
        return marks

    def floor(self, p_best: float) -> float:
        """The least pheromone at which a settled trail repeats its best with chance `p_best`.

        Stützle and Hoos (2000), equation 11.
        """
        p = p_best ** (1 / len(self.tau))
        return min((1 - p) / (max(self.breadth() - 1, 1) * p), 0.5)

    def breadth(self) -> float:
        """How many options a decision has on average."""
        return self.tau.shape[1] / 2


class Choices(Trail):
    """Independent decisions: categories or bits."""

    def __init__(self, genome: Genome, genes: slice) -> None:
        self.levels = genome.levels[genes].copy()
        super().__init__(genes, len(self.levels), int(self.levels.max()))

    def draw(self, rng: Generator, count: int, greed: float = 0.0) -> Array:
        weights = self.tau * (np.arange(self.tau.shape[1]) < self.levels[:, None])
        picks = _choose(rng, np.broadcast_to(weights, (count, *weights.shape)), greed)
        return from_choice(picks, self.levels)

    def options(self, genes: Array) -> Array:
        return to_choice(genes[:, self.genes], self.levels)

    def breadth(self) -> float:
        return float(self.levels.mean())


class Assignment(Trail):
    """Which item goes to each place. Places are filled in a random order."""

    def __init__(self, order: Order) -> None:
        super().__init__(order.genes, order.size, order.size)

    def draw(self, rng: Generator, count: int, greed: float = 0.0) -> Array:
        ants, free = np.arange(count), np.ones((count, len(self.tau)))
        items = np.empty(free.shape, dtype=np.intp)
        for places in rng.random(free.shape).argsort(axis=1).T:
            items[ants, places] = picks = _choose(rng, self.tau[places] * free, greed)
            free[ants, picks] = 0
        return to_keys(items)

    def options(self, genes: Array) -> Array:
        return to_order(genes[:, self.genes])


class Tour(Trail):
    """Which city follows each city. Near ones are favoured by the power `beta`."""

    def __init__(self, order: Order, distances: Array, beta: float) -> None:
        super().__init__(order.genes, order.size, order.size)
        self.symmetric = bool((distances == distances.T).all())
        shortest = distances[distances > 0].min(initial=distances.max() or 1.0) / 2
        self.nearness = np.maximum((shortest / np.maximum(distances, shortest)) ** beta, 1e-100)

    def draw(self, rng: Generator, count: int, greed: float = 0.0) -> Array:
        ants, free = np.arange(count), np.ones((count, len(self.tau)))
        weights, cities = self.tau * self.nearness, np.empty(free.shape, dtype=np.intp)
        city = rng.integers(len(self.tau), size=count)
        for place in range(len(self.tau)):
            cities[:, place], free[ants, city] = city, 0
            city = _choose(rng, weights[city] * free, greed)
        return to_keys(cities)

    def options(self, genes: Array) -> Array:
        cities = to_order(genes[:, self.genes])
        return np.take_along_axis(np.roll(cities, -1, axis=1), cities.argsort(axis=1), axis=1)

    def marks(self, genes: Array, amounts: Array) -> Array:
        marks = super().marks(genes, amounts)
        return marks + marks.T if self.symmetric and len(marks) > 2 else marks
