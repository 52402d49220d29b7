"""What a worker reports: checking it, and rating it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from operator import mul
from typing import Any

import numpy as np

from evostream.basics import checks
from evostream.core import codec
from evostream.core.record import Value
from evostream.core.settings import Direction, signs
from evostream.errors import Invalid
from evostream.operators.scores import FAILED, LARGEST, violation_score

MAX_CONSTRAINTS = 10_000
MAX_METRICS = 2**20  # bytes
MAX_REASON = 4000  # characters


class Objectives:
    def __init__(self, stored: Direction, given: Direction | None = None) -> None:
        """`given` is the same direction, perhaps with its names in another order."""
        self.count = len(signs(stored))
        self.names = list(stored) if isinstance(stored, dict) else []
        self.direction = given or stored

    def check(self, value: Any) -> Value:
        """One float, or a list of them in the stored order."""
        if self.count == 1 and isinstance(value, float):
            return float(value)
        if self._is_plain(value):
            return list(value)
        if self.names and isinstance(value, Mapping):
            checks.table(value, self.names, "objective")
            if missing := [name for name in self.names if name not in value]:
                raise Invalid(f"the result lacks the objective {missing[0]!r}")
            values = [checks.number(value[name], name) for name in self.names]
        else:
            values = _floats(value, "the value")
            if len(values) != self.count:
                wanted = "one objective" if self.count == 1 else f"{self.count} objectives"
                raise Invalid(f"the study has {wanted}, but the result has {len(values)}")
            if self.names:
                return self.check(dict(zip(self.direction, values)))
        return values if self.count > 1 else values[0]

    def check_many(self, values: Any, count: int) -> Sequence[Value]:
        listed = rows(values, count, "values")
        if self.count == 1 and set(map(type, listed)) == {float}:
            return listed
        if getattr(values, "dtype", None) == np.float64 and listed and self._is_plain(listed[0]):
            return listed
        return list(map(self.check, listed))

    def _is_plain(self, value: Any) -> bool:
        """Whether it is several floats that need no conversion."""
        return (
            type(value) in (list, tuple)
            and len(value) == self.count > 1
            and not self.names
            and set(map(type, value)) == {float}
        )

    def show(self, value: Value | None) -> Any:
        if not isinstance(value, list):
            return value
        return dict(zip(self.names, value)) if self.names else list(value)


def _floats(given: Any, name: str) -> list[float]:
    if getattr(given, "ndim", 0):
        given = given.tolist()
    return [checks.number(x, name) for x in (given if isinstance(given, list | tuple) else [given])]


def rows(given: Any, count: int, name: str) -> Sequence[Any]:
    """One entry for each trial of a batch."""
    listed = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(listed, list | tuple) or len(listed) != count:
        raise Invalid(
            f"{name} needs an entry for each of {count} trials, got {checks.show(listed)}"
        )
    return listed


def constraints(given: Any) -> list[float] | None:
    if given is None:
        return None
    values = _floats(given, "a constraint")
    checks.whole(len(values), "the number of constraints", high=MAX_CONSTRAINTS)
    return values or None


def metrics(given: Any) -> dict[str, Any] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping):
        raise Invalid(f"metrics must be values by name, got {checks.show(given)}")
    with checks.about("metrics"):
        copy: dict[str, Any] = checks.plain(given)
        checks.whole(len(codec.pack(copy)), "their size in bytes", high=MAX_METRICS)
    return copy


def wording(reason: Any) -> str:
    """A failure's reason, which may be given as the exception."""
    if isinstance(reason, BaseException):
        reason = f"{type(reason).__name__}: {reason}"
    return checks.text(reason, "reason", MAX_REASON)


def fault(value: Value, constraints: list[float] | None) -> str | None:
    """Why the result makes a failed trial, if it does."""
    for x in value if isinstance(value, list) else [value]:
        if not math.isfinite(x):
            return f"the value was {x}"
    for x in constraints or ():
        if not math.isfinite(x):
            return f"a constraint was {x}"
    return None


def is_blank(reason: str | None) -> bool:
    """Whether a trial failed for want of a reading, which says nothing of its setting."""
    return reason in (fault(math.nan, None), fault(0.0, [math.nan]))


def gauged(
    constraints: list[float] | None, tolerances: Mapping[str, float] | None
) -> list[float] | None:
    """With each equality as two inequalities: one in its place, and one at the end."""
    if not constraints or not tolerances:
        return constraints
    both = list(constraints)
    for place, tolerance in tolerances.items():
        both[int(place)] -= tolerance
        both.append(-constraints[int(place)] - tolerance)
    return both


def is_feasible(constraints: list[float] | None, tolerances: Mapping[str, float] | None) -> bool:
    return not constraints or max(gauged(constraints, tolerances) or [0]) <= 0


def rate(
    value: Value | None, constraints: list[float] | None, signs: list[float]
) -> tuple[float, Any]:
    """An outcome's score, and its cost: the value with every objective made one to minimize."""
    cost: Any
    if isinstance(value, float):
        score = cost = value * signs[0]
        if not -LARGEST <= cost <= LARGEST:
            score = math.copysign(LARGEST, cost)
    elif value is None:
        return FAILED, [LARGEST] * len(signs) if len(signs) > 1 else LARGEST
    else:
        score, cost = 0.0, list(map(mul, value, signs))
    return (constraints and violation_score(constraints)) or score, cost
