"""How strongly each rule fires.

A batch works out every rule. A single call works out only those that can fire: the terms' knots cut
each input into cells, and within a cell most terms are zero and the straight ones are one line.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from evostream.fuzzy import shapes
from evostream.fuzzy.norms import ANDS, ORS
from evostream.fuzzy.parts import LARGEST, Clause
from evostream.models.arithmetic import FLOATS, Arithmetic, Number, Unary

if TYPE_CHECKING:
    from evostream.fuzzy.system import System

Fire = Callable[[Sequence[Number]], list[Number]]
"""From the inputs to the strengths of some of the rules."""


def firing(
    system: System, numbers: Iterable[int], m: Arithmetic, degree: Callable[[Clause], Unary]
) -> Fire:
    """For the rules with these numbers."""
    every, some = ANDS[system.and_method](m), ORS[system.or_method](m)
    rules = [system._rules[number] for number in numbers]
    clauses = list(dict.fromkeys(chain.from_iterable(rule.conditions for rule in rules)))
    places = {clause: place for place, clause in enumerate(clauses)}
    readings = [(clause.variable, degree(clause)) for clause in clauses]
    if not all(rule.conditions for rule in rules):  # such a rule always fires
        readings.append((0, lambda x: 1.0 + 0 * x))
    steps = []
    for rule in rules:
        first, *rest = [places[clause] for clause in rule.conditions] or [-1]
        steps.append((first, rest, some if rule.any else every, rule.weight))

    def fire(xs: Sequence[Number]) -> list[Number]:
        degrees = [read(xs[variable]) for variable, read in readings]
        strengths = []
        for first, rest, join, weight in steps:
            strength = degrees[first]
            for place in rest:
                strength = join(strength, degrees[place])
            strengths.append(strength if weight == 1.0 else strength * weight)
        return strengths

    return fire


def dense(system: System, m: Arithmetic) -> Fire:
    """For all the rules."""
    return firing(system, range(len(system._rules)), m, lambda c: c.degree(system.inputs, m))


class Cells:
    """Cell k of an input runs from its `edges[k - 1]` up to the float below `edges[k]`."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._users: list[dict[Clause, int]] = [{} for _ in system.inputs]
        """For each input and clause, the rules that have it, as the bits of an int."""
        self._all = self._any = 0
        for number, rule in enumerate(system._rules):
            for clause in rule.conditions:
                users = self._users[clause.variable]
                users[clause] = users.get(clause, 0) | 1 << number
            if rule.weight and rule.any and rule.conditions:
                self._any |= 1 << number
            elif rule.weight:
                self._all |= 1 << number
        self.edges: list[list[float]] = []
        for users in self._users:
            terms = {clause.term_of(system.inputs) for clause in users}
            bounded = (t for t in terms if not shapes.SHAPES[t.shape].tails)
            knots = {knot for term in bounded for knot in shapes.knots(term.shape, term.params)}
            # A knot has a cell of its own, as a term may jump there.
            self.edges.append(sorted(knots | {math.nextafter(knot, math.inf) for knot in knots}))
        self._known: dict[tuple[int, int], tuple[dict[Clause, Unary], int, int]] = {}

    def _cell(self, variable: int, cell: int) -> tuple[dict[Clause, Unary], int, int]:
        """The clauses' degrees in it, and the rules whose clause is zero there, and is not."""
        inputs, bounds = self._system.inputs, [-2 * LARGEST, *self.edges[variable], 2 * LARGEST]
        first, after = bounds[cell : cell + 2]
        last = math.nextafter(after, -math.inf)
        degrees: dict[Clause, Unary] = {}
        dead = alive = 0
        for clause, users in self._users[variable].items():
            shape = shapes.SHAPES[clause.term_of(inputs).shape]
            degrees[clause] = degree = clause.degree(inputs, FLOATS)
            ends = degree(first), degree(last)
            if shape.tails or any(ends):
                alive |= users
            else:
                dead |= users
            if shape.straight and clause.power == 1:
                degrees[clause] = _line(*sorted(zip(ends, (first, last))))
        return degrees, dead, alive

    def firing(self, cells: Sequence[int]) -> tuple[list[int], Fire]:
        """The numbers of the rules that can fire in these cells, and how."""
        degrees: dict[Clause, Unary] = {}
        every, some = self._all, 0
        for key in enumerate(cells):
            if key not in self._known:
                self._known[key] = self._cell(*key)
            own, dead, alive = self._known[key]
            degrees |= own
            every, some = every & ~dead, some | alive
        bits = bin(every | some & self._any)[:1:-1]
        numbers = [number for number, bit in enumerate(bits) if bit == "1"]
        return numbers, firing(self._system, numbers, FLOATS, degrees.__getitem__)


def _line(lower: tuple[float, float], higher: tuple[float, float]) -> Unary:
    """Anchored at its lower end, so that rounding never takes it below zero."""
    (y0, x0), (y1, x1) = lower, higher
    slope = 0.0 if y0 == y1 else (y1 - y0) / (x1 - x0)
    return lambda x: y0 + (x - x0) * slope
