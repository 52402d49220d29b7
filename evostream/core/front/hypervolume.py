"""The volume that a front dominates, up to a reference point.

It is exact for two objectives. For more, it comes from how far the front reaches along fixed rays
from that point (Deng and Zhang, 2019), which each new member updates at a cost that never grows.
"""

from __future__ import annotations

import math

import numpy as np

from evostream.core.front.base import FIRST, Front
from evostream.space import Array

RAYS = 20_000


def usual_reference(front: Front) -> list[float] | None:
    """The worst of the first results, and a tenth of their range beyond, once they are in."""
    if len(front.first) < FIRST:
        return None
    first = np.clip(front.first, -1e30, 1e30)
    spans = np.ptp(first, axis=0)
    return list((first.max(axis=0) + 0.1 * np.where(spans > 0, spans, 10.0)).tolist())


class Gauge:
    """It is only a cache, so it is not stored."""

    def __init__(self, reference: list[float]) -> None:
        self.reference = reference
        self._counted: set[int] = set()
        self._spans: Array = np.zeros(len(reference))

    def volume(self, front: Front) -> float:
        count, owners = len(self.reference), list(front.members)
        costs = front.costs.reshape(-1, count)
        gains = (np.array(self.reference) - costs).clip(0, 1e300 ** (1 / count))
        if count == 2:
            widths, heights = gains[gains[:, 0].argsort()].T
            return float(np.diff(widths, prepend=0) @ heights)
        inside = gains.all(axis=1)
        if not inside.any():
            return 0.0
        spans = gains[inside].max(axis=0)
        if (spans > 1.5 * self._spans).any():  # rays sample evenly only at about the right scale
            rays = np.abs(np.random.default_rng(0).standard_normal((count, RAYS)))
            self._inverse = np.linalg.norm(rays, axis=0) / rays
            self._spans, self._reach, self._counted = spans, np.zeros(RAYS), set()
            self._cube = float(np.mean(self._inverse.min(axis=0) ** count))
        for row, id in enumerate(owners):
            if id not in self._counted and inside[row]:
                along = (self._inverse * (gains[row] / self._spans)[:, None]).min(axis=0)
                np.maximum(self._reach, along, out=self._reach)
        self._counted = set(owners)
        return float(np.mean(self._reach**count)) / self._cube * math.prod(self._spans.tolist())
