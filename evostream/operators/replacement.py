"""Replacement: how badly each member of a full population deserves to make way for a child.

Members stand oldest first. Those with the highest keys go.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.selection import scaled_fitness
from evostream.space import Array

if TYPE_CHECKING:
    from numpy.random import Generator


def worst(rng: Generator, scores: Array) -> Array:
    return scores


def random(rng: Generator, scores: Array) -> Array:
    return rng.random(len(scores))


def oldest(rng: Generator, scores: Array) -> Array:
    return -np.arange(len(scores))


def _race(rng: Generator, weights: Array) -> Array:
    """Keys whose order is a weighted draw without replacement (Efraimidis and Spirakis, 2006)."""
    keys: Array = -rng.standard_exponential(len(weights)) / weights
    return keys


def kill_tournament(rng: Generator, scores: Array) -> Array:
    """The loser of two random members: rank r, from 0 for the best, loses in 2r + 1 pairings."""
    return _race(rng, 2.0 * scores.argsort(kind="stable").argsort() + 1)


def inverse_fitness(rng: Generator, scores: Array) -> Array:
    return _race(rng, 1 / scaled_fitness(scores))


REPLACEMENTS = {
    "worst": worst,
    "random": random,
    "oldest": oldest,
    "kill-tournament": kill_tournament,
    "inverse-fitness": inverse_fitness,
    "generational": oldest,  # applied only once a whole generation of children is in
}
