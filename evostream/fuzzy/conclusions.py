"""From the rules' strengths to an output's value, for floats or for arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING

import numpy as np

from evostream.fuzzy.outline import Aggregate, Outline
from evostream.fuzzy.parts import Clause
from evostream.fuzzy.regions import Region, regions
from evostream.models.arithmetic import FLOATS, Arithmetic, Number

if TYPE_CHECKING:
    from evostream.fuzzy.system import System

Conclude = Callable[[Sequence[Number], list[Number]], Number]
"""From the inputs and the strengths of some of the rules, to one output."""

TINY = 1e-300  # a total strength below this counts as none
CHUNK = 2**16  # floats to work on at a time, so that they stay in the cache


class Output:
    """One output of a system."""

    def __init__(self, system: System, index: int) -> None:
        self._system, self._variable = system, system.outputs[index]
        self._clauses = [
            next((c for c in rule.conclusions if c.variable == index), None)
            for rule in system._rules
        ]
        distinct = sorted({clause for clause in self._clauses if clause})
        self._rows = {clause: row for row, clause in enumerate(distinct)}
        self.outline = Outline(system, distinct) if distinct and not system.sugeno else None
        self._regions: list[Region] | None = None
        methods = system.implication, system.aggregation, system.defuzzifier
        if self.outline and self.outline.exact and methods == ("min", "max", "centroid"):
            self._regions = regions(self.outline)

    def said(self, numbers: Sequence[int]) -> list[tuple[int, Clause]]:
        """Of the rules with these numbers: the place and conclusion of each that has one here."""
        return [(place, c) for place, n in enumerate(numbers) if (c := self._clauses[n])]

    def groups(self, said: list[tuple[int, Clause]]) -> list[tuple[int, list[int]]]:
        """Rows of the outline, each with the places of the rules whose strongest counts for it."""
        if self._system.aggregation != "max":
            return [(self._rows[clause], [place]) for place, clause in said]
        groups: dict[int, list[int]] = {}
        for place, clause in said:
            groups.setdefault(self._rows[clause], []).append(place)
        return list(groups.items())

    def concluding(self, numbers: Sequence[int], m: Arithmetic) -> Conclude:
        """For the strengths of the rules with these numbers."""
        said, default = self.said(numbers), self._variable.default
        if not said:
            return lambda xs, strengths: default
        if not self.outline:
            return self._weighing(said, len(numbers), m)
        if self._regions is not None:
            return self._filling(self._regions, self.groups(said), m)
        return self._sampling(self.outline, self.groups(said), m)

    def _weighing(self, said: list[tuple[int, Clause]], count: int, m: Arithmetic) -> Conclude:
        """Sugeno's way. A hedge takes that root of the strength, as in Octave."""
        terms = [clause.term_of(self._system.outputs).params for _, clause in said]
        constants = [params[-1] for params in terms]
        slopes = [params[:-1] for params in terms] if any(len(p) > 1 for p in terms) else None
        roots = [(place, 1 / clause.power) for place, clause in said]
        plain = len(said) == count and all(root == 1 for _, root in roots)
        default, pick = self._variable.default, m.pick
        average = self._system.defuzzifier == "wtaver"

        def conclude(xs: Sequence[Number], strengths: list[Number]) -> Number:
            if not plain:
                strengths = [strengths[k] if r == 1 else strengths[k] ** r for k, r in roots]
            values = constants
            if slopes:
                values = [sum(map(mul, row, xs), c) for row, c in zip(slopes, constants)]
            weighted, total = sum(map(mul, strengths, values)), sum(strengths)
            return pick(total > TINY, weighted / (total + TINY) if average else weighted, default)

        return conclude

    def _filling(
        self, regions: list[Region], groups: list[tuple[int, list[int]]], m: Arithmetic
    ) -> Conclude:
        steps, places = [], dict(groups)
        for region in regions:
            if users := [place for member in region.members for place in places.get(member, ())]:
                steps.append((region.one if m is FLOATS else region.many, users[0], users[1:]))
        variable, most, pick = self._variable, m.most, m.pick
        low, span, default = variable.low, variable.high - variable.low, variable.default

        def conclude(xs: Sequence[Number], strengths: list[Number]) -> Number:
            filled: Number = 0j
            for fill, first, rest in steps:
                level = strengths[first]
                for place in rest:
                    level = most(level, strengths[place])
                filled += fill(level)
            area = filled.real
            return pick(area > TINY, low + span * filled.imag / (abs(area) + TINY), default)

        return conclude

    def _sampling(
        self, outline: Outline, groups: list[tuple[int, list[int]]], m: Arithmetic
    ) -> Conclude:
        aggregate, default = Aggregate(outline, [row for row, _ in groups]), self._variable.default
        rows = max(1, CHUNK // aggregate.size)

        def conclude(xs: Sequence[Number], strengths: list[Number]) -> Number:
            levels = np.array([reduce(m.most, [strengths[k] for k in ks]) for _, ks in groups])
            if m is FLOATS:
                place, fired = aggregate.crisp(levels[:, None])
                return outline.low + outline.span * place.item() if fired.item() else default
            parts = [aggregate.crisp(levels[:, k : k + rows]) for k in range(0, len(xs[0]), rows)]
            place, fired = map(np.concatenate, zip(*parts))
            return np.where(fired, outline.low + outline.span * place, default)

        return conclude
