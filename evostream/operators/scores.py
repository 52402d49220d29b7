"""One order for all outcomes, as a float: feasible by cost, infeasible by violation, failed.

The three bands lie far apart in the float range, so that one sort ranks them all and no
strategy has to hold an infinity.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from evostream.space import Array

LARGEST = 1e300
"""No feasible result scores above this."""
FAILED = 1e304


def violation_score(constraints: Sequence[float]) -> float | None:
    """The score of a result that breaks a constraint, or None if it meets them all."""
    violation = min(sum(c for c in constraints if c > 0), LARGEST)
    return LARGEST * (1000 + math.log(violation)) if violation else None


def pareto_scores(costs: Array, scores: Array) -> Array:
    """Rank feasible rows by how many others dominate them (Fonseca and Fleming, 1993).

    Among equals, the row with more room around it goes first.
    """
    feasible = np.flatnonzero(scores <= LARGEST)
    rows = costs[feasible]
    no_worse = np.ones((len(rows), len(rows)), dtype=bool)
    room = np.zeros(len(rows))
    for column in rows.T if len(rows) else ():
        no_worse &= column[:, None] <= column
        order = column.argsort(kind="stable")
        ranked = column[order]
        room[order[1:-1]] += (ranked[2:] - ranked[:-2]) / (ranked[-1] - ranked[0] or 1.0)
        room[order[[0, -1]]] += len(rows)
    scores = scores.copy()
    scores[feasible] = (no_worse & ~no_worse.T).sum(axis=0) + 1 / (2 + room)
    return scores
