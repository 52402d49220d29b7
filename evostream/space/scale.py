"""The map between the unit interval and many axes at once."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from evostream.models.arithmetic import Array
from evostream.space.parameters import MAX_INT, Axis

__all__ = ["Array", "Scale", "count_levels"]


def count_levels(axis: Axis) -> int:
    """How many values an axis has; 0 if it is continuous."""
    if axis.low == axis.high:
        return 1
    if not axis.step:
        return 0
    if isinstance(axis.step, int):
        return int(axis.high - axis.low) // axis.step + 1
    return math.floor((axis.high - axis.low) / axis.step + 1e-9) + 1


def _decimal_unit(axis: Axis) -> float:
    """A power of ten that makes the steps whole, so that three steps of 0.1 give 0.3 exactly."""
    if isinstance(axis.step, int):
        return 1.0
    from decimal import Decimal  # late, to keep `import evostream` quick

    places = max(0, *(-int(Decimal(repr(x)).as_tuple().exponent) for x in (axis.low, axis.step)))
    fits = places <= 22 and max(-axis.low, axis.high) * 10.0**places < MAX_INT
    return 10.0**places if fits else 1.0


def _columns(mask: Array) -> slice | Array | None:
    """An index for the chosen columns: a slice where they adjoin, since that copies nothing."""
    where = np.flatnonzero(mask)
    if not len(where):
        return None
    first, last = int(where[0]), int(where[-1])
    return slice(first, last + 1) if last - first + 1 == len(where) else where


class Scale:
    """Each step of a stepped axis owns the interval half a step to either side of it."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        low, high, step, log = np.array(axes, dtype=float).reshape(-1, 4).T.copy()
        self.low, self.high, self.step, self.log = low, high, step, log.astype(bool)
        self.levels = np.array([count_levels(axis) for axis in axes], dtype=np.int64)
        self._logged, self._stepped = _columns(self.log), _columns(step > 0)

        stepped = [axis for axis in axes if axis.step]
        self._unit = np.array([_decimal_unit(axis) for axis in stepped])
        self._first, self._step = low[step > 0], step[step > 0]
        self._last = self.levels[step > 0] - 1.0
        self._grid = [
            np.where(self._unit > 1, np.rint(x * self._unit), x) for x in (self._first, self._step)
        ]

        start = np.where(self.log, np.maximum(low - step / 2, low / 2), low - step / 2)
        start = np.where(step > 0, start, low)
        end = np.where(step > 0, low + (self.levels - 0.5) * step, high)
        self._start = self._warp(start)
        self._span = self._warp(end) - self._start
        self._divisor = np.where(self._span > 0, self._span, 1.0)

    def _warp(self, values: Array) -> Array:
        values = values.copy()
        if self._logged is not None:
            values[..., self._logged] = np.log(values[..., self._logged])
        return values

    def decode(self, genes: Array) -> Array:
        values: Array = genes * self._span
        values += self._start
        if self._logged is not None:
            values[..., self._logged] = np.exp(values[..., self._logged])
        if self._stepped is not None:
            level = np.rint((values[..., self._stepped] - self._first) / self._step)
            level = np.minimum(np.maximum(level, 0.0), self._last)
            values[..., self._stepped] = (self._grid[0] + level * self._grid[1]) / self._unit
        np.maximum(values, self.low, out=values)
        np.minimum(values, self.high, out=values)
        return values

    def encode(self, values: Array) -> Array:
        """The genes of `values`, or of the nearest values in range."""
        inside = np.minimum(np.maximum(values, self.low), self.high)
        genes: Array = (self._warp(inside) - self._start) / self._divisor
        np.maximum(genes, 0.0, out=genes)
        np.minimum(genes, 1.0, out=genes)
        return genes

    def cell(self, genes: Array) -> Array:
        """The width in genes of one step at `genes`; 0 on a continuous axis."""
        slope = self._span * np.where(self.log, self.decode(genes), 1.0)
        widths: Array = self.step / np.where(slope > 0, slope, 1.0)
        return widths
