"""Making costs fit to be modelled: no scale, no offset, no penalties, and a choice of powers."""

from __future__ import annotations

import numpy as np

from evostream.operators.scores import LARGEST
from evostream.space import Array

_POWERS = np.array([1, 0.5, 0.5, 1e-4, 1e-4, 2, 2, -1])
_SMALL_OFFSET = np.array([False, True, False, True, False, True, False, False])


def sound(scores: Array) -> Array:
    """Which scores are real costs, and not failures, broken constraints or penalties like 1e9.

    A penalty lies beyond a wide gap, with all that is beyond it either alike or a minority.
    """
    feasible = scores <= LARGEST
    ranked = np.sort(scores[feasible])
    if len(ranked) < 4:
        return feasible
    heights = ranked - ranked[0]
    below, above = heights[2:-1], heights[3:]
    alike = (above / 30 > below) & (heights[-1] / 1.5 < above)
    minority = (above / 1000 > below) & (np.arange(3, len(ranked)) >= 0.6 * len(ranked))
    cliffs = np.flatnonzero((alike | minority) & (below > 0))
    return scores <= ranked[2 + cliffs[0]] if len(cliffs) else feasible


def candidates(costs: Array, powers: bool) -> tuple[Array, Array] | None:
    """Box-Cox transforms as columns, the identity first, and the log of each one's Jacobian.

    None if the costs are all equal.
    """
    heights = costs - costs.min()
    ranked = np.sort(heights)
    if not (unit := ranked[len(ranked) // 2] or heights.mean()):
        return None
    heights /= unit
    if not powers:
        return heights[:, None], np.zeros(1)
    offsets = np.where(_SMALL_OFFSET, max(ranked[max(2, len(ranked) // 10)] / unit, 1e-3), 1.0)
    logs = np.log(heights[:, None] + offsets)
    return (np.exp(_POWERS * logs) - offsets**_POWERS) / _POWERS, (_POWERS - 1) * logs.sum(axis=0)
