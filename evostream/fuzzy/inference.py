"""A system made ready to evaluate: one row of floats at a time, or arrays of them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from evostream.fuzzy.conclusions import Conclude, Output
from evostream.fuzzy.firing import Cells, Fire, dense
from evostream.fuzzy.outline import Array
from evostream.fuzzy.parts import LARGEST
from evostream.models.arithmetic import ARRAYS, FLOATS

if TYPE_CHECKING:
    from evostream.fuzzy.system import System

Plan = tuple[list[int], Fire, list[Conclude]]
"""For one cell of the inputs: the rules that can fire, and how to work out each output."""

KEPT = 500_000  # rules, over all the plans that are kept
FEW = 24  # rows, below which single calls are quicker than arrays


class Inference:
    def __init__(self, system: System) -> None:
        self._system, self._cells = system, Cells(system)
        self.outputs = [Output(system, index) for index in range(len(system.outputs))]
        self.defaults = [output.default for output in system.outputs]
        self._edges = self._cells.edges
        self._plans: dict[tuple[int, ...], Plan] = {}
        self._kept = 0

    def plan(self, xs: Sequence[float]) -> Plan:
        cells = tuple(map(bisect_right, self._edges, xs))
        try:
            return self._plans[cells]
        except KeyError:
            numbers, fire = self._cells.firing(cells)
        self._kept += len(numbers) + 20
        if self._kept > KEPT:
            self._plans, self._kept = {}, 0
        concluding = [output.concluding(numbers, FLOATS) for output in self.outputs]
        self._plans[cells] = plan = numbers, fire, concluding
        return plan

    def one(self, xs: Sequence[float]) -> list[float]:
        for x in xs:
            if not -LARGEST <= x <= LARGEST:
                return self.defaults
        _, fire, concluding = self.plan(xs)
        strengths = fire(xs)
        if len(concluding) == 1:  # a comprehension would cost a tenth of the call
            return [concluding[0](xs, strengths)]
        return [conclude(xs, strengths) for conclude in concluding]

    @cached_property
    def _dense(self) -> Plan:
        numbers = list(range(len(self._system._rules)))
        concluding = [output.concluding(numbers, ARRAYS) for output in self.outputs]
        return numbers, dense(self._system, ARRAYS), concluding

    def many(self, rows: Array) -> Array:
        results = np.empty((len(rows), len(self.outputs)))
        if len(rows) < FEW:
            for k, row in enumerate(rows.tolist()):
                results[k] = self.one(row)
            return results
        numbers, fire, concluding = self._dense
        size = max(FEW, min(5000, 4_000_000 // (len(numbers) + 1)))
        with np.errstate(all="ignore"):  # rows that are not finite are mended below
            for first in range(0, len(rows), size):
                xs = list(rows[first : first + size].T.copy())
                strengths = [s if np.ndim(s) else np.full(len(xs[0]), s) for s in fire(xs)]
                for column, conclude in enumerate(concluding):
                    results[first : first + size, column] = conclude(xs, strengths)
        if not np.abs(rows).max() <= LARGEST:
            results[~(np.abs(rows) <= LARGEST).all(axis=1)] = self.defaults
        return results
