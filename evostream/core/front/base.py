"""What every front has, and the front of one objective."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from evostream.operators.scores import LARGEST
from evostream.space import Array

FIRST = 20  # feasible results, whose worst set the hypervolume's reference point


class Front:
    def __init__(self) -> None:
        self.members: dict[int, Any] = {}
        """Their costs, by trial id."""
        self.lowest = math.inf
        """The best cost, if there is one objective."""
        self.bar = LARGEST
        """No result with a score above this can join."""
        self.first: list[list[float]] = []
        self.gauge: Any = None
        """Of the hypervolume, once that has been asked for."""

    @property
    def costs(self) -> Array:
        """A row for each member."""
        return np.array(list(self.members.values()))

    def offer(self, id: int, cost: Any) -> bool:
        """Take the result in if it belongs."""
        if len(self.first) < FIRST:
            self.first.append(cost)
        return self._admit(id, cost)

    def _admit(self, id: int, cost: Any) -> bool:
        raise NotImplementedError

    def restore(self, members: dict[int, Any]) -> None:
        """Fill an empty front with results of which none beats another."""
        for id, cost in members.items():
            self._admit(id, cost)


class Best(Front):
    def _admit(self, id: int, cost: float) -> bool:
        if cost >= self.lowest:  # of equals, the first stays
            return False
        self.members, self.lowest, self.bar = {id: cost}, cost, min(max(cost, -LARGEST), LARGEST)
        return True

    offer = _admit  # it needs no reference point
