"""A space as strategies see it: a unit cube, in which every point is valid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evostream.space.parameters import Parameter, Permutation
from evostream.space.scale import Array, Scale, count_levels

__all__ = ["Array", "Genome", "Order", "Shape", "from_choice", "to_choice", "to_keys", "to_order"]


class Order(NamedTuple):
    """The genes of one permutation: a random key for each item, the lowest going first."""

    genes: slice
    size: int
    distances: Array | None


class Shape(NamedTuple):
    """The genes of one program, machine or network, and the scale from them to its columns."""

    genes: slice
    parameter: Any
    scale: Scale


def to_order(keys: Array) -> Array:
    return keys.argsort(axis=-1, kind="stable")


def to_keys(order: Array) -> Array:
    keys: Array = (order.argsort(axis=-1) + 0.5) / order.shape[-1]
    return keys


def to_choice(genes: Array, levels: Array | int) -> Array:
    """Which of its `levels` choices each gene picks."""
    picks: Array = np.minimum(genes * levels, levels - 1)
    return picks.astype(np.intp)


def from_choice(picks: Array | np.intp, levels: Array | int) -> Array:
    """The gene in the middle of each choice."""
    return np.asarray((picks + 0.5) / levels)


class Genome:
    """Genes run `numbers`, `choices`, `bits`, then `orders`. A constant has no gene."""

    size: int
    kinds: frozenset[str]
    """The kinds of parameter that have genes."""
    numbers: slice
    """Floats, vectors and integers, on their own scale, linear or log."""
    choices: slice
    """Categories: gene g picks choice floor(g * levels)."""
    bits: slice
    """A bit is set above one half."""
    grids: list[tuple[slice, tuple[int, ...]]]
    """The genes and the shape of each `Bits`."""
    orders: list[Order]
    shapes: list[Shape]
    levels: Array
    """How many values each gene before `orders` stands for; 0 if it is continuous."""
    count: float
    """How many points there are: infinite if a gene is continuous, and capped at 1e18 if none."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        tagged = [(p.kind, axis) for p in parameters for axis in p.axes()]
        free = np.array([count_levels(a) != 1 or kind == "permutation" for kind, a in tagged])
        free[0] |= not free.any()  # strategies need at least one gene
        kinds = [kind for (kind, _), is_free in zip(tagged, free) if is_free]
        self._constants = np.array([axis.low for _, axis in tagged], dtype=float)
        self._free = None if free.all() else np.flatnonzero(free)

        self.size, self.kinds = len(kinds), frozenset(kinds)
        end = self.size - kinds.count("permutation")
        self.bits = slice(end - kinds.count("bits"), end)
        unordered = kinds.count("categorical") + kinds.count("machine")
        self.choices = slice(self.bits.start - unordered, self.bits.start)
        self.numbers = slice(0, self.choices.start)
        self.scale = Scale([axis for (_, axis), is_free in zip(tagged, free) if is_free][:end])
        self.levels = self.scale.levels
        self.orders, self.grids, bit = [], [], self.bits.start
        self.shapes, column = [], 0
        for p in parameters:
            if p.kind in ("program", "machine", "network"):  # none has a constant column
                first = int(free[:column].sum())
                self.shapes.append(Shape(slice(first, first + p.dims[0]), p, Scale(p.axes())))
            column += math.prod(p.dims)
            if p.kind == "bits":
                self.grids.append((slice(bit, bit := bit + math.prod(p.dims)), p.dims))
            if isinstance(p, Permutation):
                distances = np.array(p.distances) if p.distances else None
                self.orders.append(Order(slice(end, end + p.size), p.size, distances))
                end += p.size

        self.count = 1
        for levels in self.levels.tolist() + [math.factorial(min(o.size, 20)) for o in self.orders]:
            self.count = min(self.count * levels, 10**18)
        self.count = self.count or math.inf

    def of_kind(self, kind: str) -> list[Shape]:
        return [shape for shape in self.shapes if shape.parameter.kind == kind]

    def decode(self, genes: Array) -> Array:
        """Rows of genes to rows of column values."""
        if self.orders:
            parts = [to_order(genes[:, order.genes]) for order in self.orders]
            values = np.hstack([self.scale.decode(genes[:, : self.bits.stop]), *parts])
        else:
            values = self.scale.decode(genes)
        if self._free is None:
            return values
        whole = np.tile(self._constants, (len(genes), 1))
        whole[:, self._free] = values
        return whole

    def encode(self, values: Array) -> Array:
        if self._free is not None:
            values = values[:, self._free]
        genes = self.scale.encode(values[:, : self.bits.stop])
        parts = [to_keys(values[:, order.genes]) for order in self.orders]
        return np.hstack([genes, *parts]) if parts else genes

    def nth(self, indices: Array) -> Array:
        """The genes of the points with these numbers, in a finite space."""
        counts = [*self.levels.tolist(), *(k for o in self.orders for k in range(o.size, 0, -1))]
        digits = indices[:, None] // np.cumprod([1, *counts[:-1]]) % counts
        levels = digits[:, : len(self.levels)]
        parts = [self.scale.encode(self.scale.low + levels * self.scale.step)]
        for order in self.orders:
            items = digits[:, order.genes].copy()  # a Lehmer code
            for place in range(order.size - 2, -1, -1):
                items[:, place + 1 :] += items[:, place + 1 :] >= items[:, place, None]
            parts.append(to_keys(items))
        return np.hstack(parts)
