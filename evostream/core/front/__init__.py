"""The best feasible results: one for a single objective, the non-dominated ones for several."""

from __future__ import annotations

from evostream.core.front.base import Best, Front


def new_front(objectives: int) -> Front:
    if objectives == 1:
        return Best()
    from evostream.core.front import leaves, stairs

    return stairs.Stairs() if objectives == 2 else leaves.Leaves(objectives)


__all__ = ["Front", "new_front"]
