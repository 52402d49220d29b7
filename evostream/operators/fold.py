"""A smooth map from all reals onto [0, 1], so that an optimum on a bound is like any other.

It is the identity away from the bounds, a parabola within `EDGE` of them, and mirrored beyond.
"""

import numpy as np

from evostream.operators.reals import reflect
from evostream.space import Array

EDGE = 0.05


def fold(x: Array) -> Array:
    """Returns `x` itself if none of it is near a bound."""
    # Indexing by argmin and argmax is far quicker than min and max.
    lowest, highest = x.item(x.argmin()), x.item(x.argmax())
    if lowest >= EDGE and highest <= 1 - EDGE:
        return x
    if lowest < -EDGE or highest > 1 + EDGE:
        x = reflect((x + EDGE) / (1 + 2 * EDGE)) * (1 + 2 * EDGE) - EDGE
    beyond = x - np.minimum(np.maximum(x, EDGE), 1 - EDGE)
    genes: Array = x - beyond * np.abs(beyond) / (4 * EDGE)
    return genes


def unfold(genes: Array) -> Array:
    """The point nearest to the box that folds to `genes`."""
    gap = np.maximum(np.minimum(genes, 1 - genes), 0)
    gap = np.where(gap < EDGE, np.sqrt(4 * EDGE * gap) - EDGE, gap)
    x: Array = np.where(genes < 0.5, gap, 1 - gap)
    return x
