"""Finding a process's lowest point within the box."""

from __future__ import annotations

import numpy as np

from evostream.space import Array
from evostream.surrogate import kernel
from evostream.surrogate.process import LENGTH, Process

LINE = np.array([0, 1, 0.5, 0.25, 0.1, 0.03])[:, None]
"""The shares of a step that are tried."""


def step(process: Process, unwhiten: Array, reach: float, genes: Array, pinned: Array) -> Array:
    """Where a Newton step of at most `reach` ends. Numbers go to `pinned` unless that is NaN."""
    frame, hyper = process.frame, process.hyper
    at = kernel.locate(frame, genes[None])
    gradient, hessian = kernel.derivatives(
        frame, unwhiten, at, process.data, process.alpha, hyper, hyper[LENGTH]
    )
    values, vectors = np.linalg.eigh(hessian)
    values = np.abs(values)  # so that a saddle is left, not sought
    slopes = gradient.dot(vectors)
    values = np.maximum(values, np.abs(slopes) / reach) + 1e-9 * values.max() + 1e-200
    moves = -slopes / values
    moves *= min(1.0, reach / (np.sqrt(moves.dot(moves)) + 1e-200))
    axes, n = vectors.T.dot(unwhiten), len(gradient)
    end = genes[:n] + moves.dot(axes)

    # Each number that is out of place is put back along the direction that costs least.
    freedom = None
    for _ in range(n):
        excess = end - np.where(np.isnan(pinned), end.clip(0, 1), pinned)
        worst = np.abs(excess).argmax()
        if abs(excess[worst]) < 1e-14:
            break
        if freedom is None:
            freedom = (axes.T * (values.min() / values)).dot(axes)
        if not freedom[worst, worst] > 0:
            break
        follow = freedom[worst] / freedom[worst, worst]
        end -= excess[worst] * follow
        freedom -= np.outer(follow, freedom[worst])
    return np.concatenate((np.where(np.isnan(pinned), end.clip(0, 1), pinned), genes[n:]))
