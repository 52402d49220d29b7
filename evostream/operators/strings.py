"""Crossover that swaps genes whole, for bits, categories or anything else; and binary codes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.selection import indices
from evostream.space import Array

if TYPE_CHECKING:
    from numpy.random import Generator


def n_point(rng: Generator, a: Array, b: Array, cuts: int) -> Array:
    """Change parent at each of `cuts` random places."""
    count, length = a.shape
    places = 1 + indices(rng, max(length - 1, 1), (cuts, count, 1))
    return np.where(np.logical_xor.reduce(np.arange(length) >= places), b, a)


def uniform(rng: Generator, a: Array, b: Array) -> Array:
    return np.where(rng.random(a.shape) < 0.5, b, a)


def hux(rng: Generator, a: Array, b: Array) -> Array:
    """Half-uniform crossover (Eshelman, 1991): exactly half of the genes that differ."""
    differ = a != b
    keys = np.where(differ, rng.random(a.shape), 2.0)
    middles = np.sort(keys, axis=1)[np.arange(len(a)), np.count_nonzero(differ, axis=1) // 2]
    return np.where(keys < middles[:, None], b, a)


def block(rng: Generator, a: Array, b: Array, shape: tuple[int, ...] = ()) -> Array:
    """A rectangle of b. It wraps around the edges, so that every cell is as likely to be in it."""
    inside = np.ones((len(a), 1), dtype=bool)
    for length in shape or a.shape[1:]:
        start = indices(rng, length, (len(a), 1))
        size = 1 + indices(rng, max(length - 1, 1), (len(a), 1))
        along = (np.arange(length) - start) % length < size
        inside = (inside[:, :, None] & along[:, None]).reshape(len(a), -1)
    return np.where(inside, b, a)


CROSSOVERS: dict[str, Callable[[Generator, Array, Array], Array]] = {
    "one-point": partial(n_point, cuts=1),
    "two-point": partial(n_point, cuts=2),
    "multi-point": partial(n_point, cuts=6),
    "uniform": uniform,
    "hux": hux,
    "block": block,
}


def flip(rng: Generator, bits: Array, rate: float | Array) -> Array:
    flipped: Array = bits ^ (rng.random(bits.shape) < rate)
    return flipped


class Code:
    """Genes as strings of bits: so many for each, highest first, in binary or Gray code."""

    def __init__(self, widths: Array, gray: bool) -> None:
        self._gray, self._levels, self.length = gray, 2.0**widths, int(widths.sum())
        self._owners, ends = np.arange(len(widths)).repeat(widths), widths.cumsum()
        self._starts, self._powers = ends - widths, ends[self._owners] - 1 - np.arange(self.length)

    def encode(self, genes: Array) -> Array:
        numbers = np.minimum(genes * self._levels, self._levels - 1).astype(np.int64)
        if self._gray:
            numbers ^= numbers >> 1
        bits: Array = (numbers[:, self._owners] >> self._powers & 1).astype(bool)
        return bits

    def decode(self, bits: Array) -> Array:
        """The middle of the interval that each string stands for."""
        numbers = np.add.reduceat(bits.astype(np.int64) << self._powers, self._starts, axis=1)
        for shift in (1, 2, 4, 8, 16, 32) if self._gray else ():
            numbers ^= numbers >> shift
        genes: Array = (numbers + 0.5) / self._levels
        return genes
