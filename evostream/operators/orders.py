"""Crossover and mutation for permutations: rows that each hold 0..n-1."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.selection import indices
from evostream.space import Array
from evostream.space.genome import to_keys, to_order

if TYPE_CHECKING:
    from numpy.random import Generator


def _ends(rng: Generator, rows: Array) -> tuple[Array, Array]:
    """For each row, two different places in rising order, as columns."""
    count, size = rows.shape
    one = indices(rng, size, (count, 1))
    other = (one + 1 + indices(rng, size - 1, (count, 1))) % size
    return np.minimum(one, other), np.maximum(one, other)


def _segment(rng: Generator, rows: Array) -> Array:
    first, last = _ends(rng, rows)
    places = np.arange(rows.shape[1])
    return (places >= first) & (places <= last)


def _pick(rows: Array, places: Array) -> Array:
    return rows[np.arange(len(rows))[:, None], places]


def pmx(rng: Generator, a: Array, b: Array) -> Array:
    """Partially matched crossover (Goldberg and Lingle, 1985): a segment of a, the rest of b."""
    inside, place_in_a = _segment(rng, a), a.argsort(axis=1)
    taken, partner = _pick(inside, place_in_a), _pick(b, place_in_a)
    child = np.where(inside, a, b)
    rows, places = np.nonzero(_pick(taken, child) & ~inside)
    while len(rows):
        child[rows, places] = partner[rows, child[rows, places]]
        clash = taken[rows, child[rows, places]]
        rows, places = rows[clash], places[clash]
    return child


def ox(rng: Generator, a: Array, b: Array) -> Array:
    """Order crossover (Davis, 1985): a segment of a, then the rest in b's order from its end."""
    first, last = _ends(rng, a)
    size = a.shape[1]
    turned = (np.arange(size) + last + 1) % size
    a, b = _pick(a, turned), _pick(b, turned)
    rest = np.arange(size) < size - 1 - (last - first)
    child = a.copy()
    child[rest] = b[_pick(rest, _pick(a.argsort(axis=1), b))]
    return _pick(child, (np.arange(size) - last - 1) % size)


def cx(rng: Generator, a: Array, b: Array) -> Array:
    """Cycle crossover (Oliver, Smith and Holland, 1987): each item keeps one parent's place."""
    following = _pick(a.argsort(axis=1), b)
    cycle = np.broadcast_to(np.arange(a.shape[1]), a.shape)
    for _ in range(a.shape[1].bit_length()):  # pointer doubling finds each cycle's lowest place
        cycle = np.minimum(cycle, _pick(cycle, following))
        following = _pick(following, following)
    return np.where(_pick(rng.random(a.shape) < 0.5, cycle), a, b)


def edge(rng: Generator, a: Array, b: Array) -> Array:
    """Edge recombination (Whitley, Starkweather and Fuquay, 1989), shared edges first."""
    count, size = a.shape
    rows = np.arange(count)
    links = np.stack(
        [_pick(np.roll(p, turn, axis=1), p.argsort(axis=1)) for p in (a, b) for turn in (1, -1)], 2
    )
    shared = (links[..., None] == links[..., None, :]).sum(axis=3) > 1
    tie_break = rng.random(a.shape)
    free = np.ones(a.shape, dtype=bool)
    child, item = np.empty_like(a), a[:, 0]
    for place in range(size):
        child[:, place], free[rows, item] = item, False
        near = links[rows, item]
        ways_on = free[rows[:, None, None], links[rows[:, None], near]].sum(axis=2)
        cost = ways_on - 8 * shared[rows, item] + _pick(tie_break, near)
        item = near[rows, np.where(_pick(free, near), cost, np.inf).argmin(axis=1)]
        stuck = ~free[rows, item]
        item[stuck] = (tie_break[stuck] + free[stuck]).argmax(axis=1)
    return child


def random_keys(rng: Generator, a: Array, b: Array) -> Array:
    """Each item takes its sort key from either parent (Bean, 1994), redrawn within its place."""
    keys = np.where(rng.random(a.shape) < 0.5, to_keys(a), to_keys(b))
    return to_order(keys + (rng.random(a.shape) - 0.5) / a.shape[1])


def swap(rng: Generator, rows: Array) -> Array:
    first, last = _ends(rng, rows)
    places = np.arange(rows.shape[1])
    return _pick(
        rows, np.where((places == first) | (places == last), first + last - places, places)
    )


def inversion(rng: Generator, rows: Array) -> Array:
    first, last = _ends(rng, rows)
    places = np.arange(rows.shape[1])
    return _pick(
        rows, np.where((places >= first) & (places <= last), first + last - places, places)
    )


CROSSOVERS = {"pmx": pmx, "ox": ox, "cx": cx, "edge": edge, "random-keys": random_keys}
MUTATIONS = {"swap": swap, "inversion": inversion}
