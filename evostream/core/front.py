"""The best feasible results: one for a single objective, the non-dominated ones for several."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from evostream.operators.scores import LARGEST
from evostream.space import Array


class Front:
    def __init__(self, objectives: int) -> None:
        self.ids: list[int] = []
        self.lowest = math.inf
        """The best cost, if there is one objective."""
        self.bar = LARGEST
        """No result with a score above this can join."""
        self.costs: Array = np.empty((0, objectives))

    def offer(self, id: int, cost: Any) -> bool:
        """Take the result in if it belongs. Of equal bests, the first stays."""
        if isinstance(cost, float):
            if cost >= self.lowest:
                return False
            self.ids, self.lowest, self.bar = [id], cost, min(max(cost, -LARGEST), LARGEST)
            return True
        no_worse, no_better = (self.costs <= cost).all(axis=1), (self.costs >= cost).all(axis=1)
        if (no_worse & ~no_better).any():
            return False
        beaten = no_better & ~no_worse
        if beaten.any():
            self.ids = [id for id, out in zip(self.ids, beaten.tolist()) if not out]
            self.costs = self.costs[~beaten]
        self.ids.append(id)
        self.costs = np.vstack((self.costs, cost))
        return True
