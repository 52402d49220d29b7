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
    ranks = np.where(differ, rng.random(a.shape), 2.0).argsort(axis=1).argsort(axis=1)
    return np.where(ranks < differ.sum(axis=1, keepdims=True) // 2, b, a)


CROSSOVERS: dict[str, Callable[[Generator, Array, Array], Array]] = {
    "one-point": partial(n_point, cuts=1),
    "two-point": partial(n_point, cuts=2),
    "multi-point": partial(n_point, cuts=6),
    "uniform": uniform,
    "hux": hux,
}


def flip(rng: Generator, bits: Array, rate: float) -> Array:
    flipped: Array = bits ^ (rng.random(bits.shape) < rate)
    return flipped


def to_code(genes: Array, width: int, gray: bool) -> Array:
    """Each gene as `width` bits, highest first."""
    numbers = np.rint(genes * (2**width - 1)).astype(np.int64)
    if gray:
        numbers ^= numbers >> 1
    bits: Array = (numbers[..., None] >> np.arange(width)[::-1] & 1).astype(bool)
    return bits.reshape(len(genes), -1)


def from_code(bits: Array, width: int, gray: bool) -> Array:
    bits = bits.reshape(len(bits), -1, width)
    if gray:
        bits = np.logical_xor.accumulate(bits, axis=2)
    genes: Array = (bits << np.arange(width)[::-1]).sum(axis=2) / (2**width - 1)
    return genes
