"""Self-adapted step sizes, one for each axis (Schwefel, 1981), as `es` and `ep` use them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evostream.space import Array

if TYPE_CHECKING:
    from numpy.random import Generator

SMALLEST, LARGEST = 1e-15, 0.5


def self_adapt(rng: Generator, steps: Array) -> Array:
    """Multiply by a log-normal factor shared by the row, and one for each axis."""
    count, size = steps.shape
    exponent = rng.standard_normal((count, size)) * (2 * size**0.5) ** -0.5
    exponent += rng.standard_normal((count, 1)) * (2 * size) ** -0.5
    adapted: Array = np.minimum(np.maximum(steps * np.exp(exponent), SMALLEST), LARGEST)
    return adapted


def adopt(genes: Array, steps: Array, default: float) -> Array:
    """Give points from elsewhere, whose steps are zero, the spread of the whole group."""
    spread = genes.std(axis=0)
    return np.where(steps > 0, steps, np.where(spread > 0, spread, default))
