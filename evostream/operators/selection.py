"""Parent selection: `count` indices into a population with these scores, lower being better."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.operators.scores import LARGEST
from evostream.space import Array

if TYPE_CHECKING:
    from numpy.random import Generator


def indices(rng: Generator, below: int | Array, shape: int | tuple[int, ...]) -> Array:
    """Uniform whole numbers. On small blocks this takes a third of `rng.integers`' time."""
    return (rng.random(shape) * below).astype(np.intp)


def spin(rng: Generator, weights: Array, count: int) -> Array:
    """Indices in proportion to `weights`."""
    edges = weights.cumsum()
    picks: Array = edges[:-1].searchsorted(rng.random(count) * edges[-1], side="right")
    return picks


def tournament(rng: Generator, scores: Array, count: int, size: int = 2) -> Array:
    """The best of `size` drawn with replacement, sampled from the winner's rank distribution."""
    ranks = (1 - (1 - rng.random(count)) ** (1 / size)) * len(scores)
    return scores.argsort(kind="stable")[ranks.astype(np.intp)]


def ranking(rng: Generator, scores: Array, count: int) -> Array:
    """Linear ranking (Baker, 1985): the best is picked 1.8 times as often as the median."""
    return scores.argsort(kind="stable")[spin(rng, np.linspace(1.8, 0.2, len(scores)), count)]


def scaled_fitness(scores: Array) -> Array:
    """Sigma scaling (Goldberg, 1989), which makes fitness blind to the costs' scale and offset."""
    fitness = np.full(len(scores), 0.1)
    band = scores <= LARGEST if scores.min() <= LARGEST else scores == scores
    costs = scores[band] / (np.abs(scores[band]).max() or 1.0)
    fitness[band] = np.maximum(1 + (costs.mean() - costs) / (2 * costs.std() or 1.0), 0.1)
    return fitness


def roulette(rng: Generator, scores: Array, count: int) -> Array:
    return spin(rng, scaled_fitness(scores), count)


def stochastic_tournament(rng: Generator, scores: Array, count: int, opponents: int) -> Array:
    """The `count` with most wins against random opponents (Fogel, 1995), each at most once."""
    rivals = scores[indices(rng, len(scores), (len(scores), opponents))]
    wins = (scores[:, None] <= rivals).sum(axis=1)
    return np.lexsort((scores, -wins))[:count]


SELECTIONS = {"tournament": tournament, "ranking": ranking, "roulette": roulette}
