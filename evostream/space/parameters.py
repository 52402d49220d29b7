"""The kinds of parameter. Each takes up one or more columns of a point, as plain numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from evostream.basics import checks
from evostream.basics.checks import show
from evostream.errors import Invalid

MAX_COLUMNS = 100_000
MAX_CHOICES = 10_000
MAX_INT = 2**52  # half a step either side is still exact in a float

Choice = str | int | float | bool | None


class Axis(NamedTuple):
    """The range of one column. A step of 0 makes it continuous."""

    low: float
    high: float
    step: float = 0.0
    log: bool = False


@dataclass(frozen=True)
class Parameter:
    """What every kind of parameter provides."""

    kind: ClassVar[str]
    code: ClassVar[str]
    """The `struct` code in which a column is stored."""

    @property
    def dims(self) -> tuple[int, ...]:
        """The shape of a value; empty for a single one."""
        return ()

    def axes(self) -> list[Axis]:
        raise NotImplementedError

    def columns(self, value: Any) -> list[float]:
        """A user's value as numbers. Checks its type and shape, but not its range."""
        raise NotImplementedError

    def spec(self) -> dict[str, Any]:
        """The table that stands for this parameter in a spec."""
        given = {f.name: checks.plain(getattr(self, f.name)) for f in fields(self)}
        return {"type": self.kind} | {k: v for k, v in given.items() if v is not None}

    def _set(self, **checked: Any) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def _array(self, value: Any, kinds: str = "iuf") -> list[float]:
        array = checks.numbers(value, "the value", kinds)
        if array.shape != self.dims and (self.dims, array.shape) != ((1,), ()):
            raise Invalid(f"needs shape {self.dims}, got {array.shape}")
        if not np.isfinite(array).all():
            raise Invalid(f"the value must be finite, got {show(value)}")
        return list(array.ravel().tolist())


@dataclass(frozen=True)
class Fixed(Parameter):
    """What stands in for a parameter, of any kind, while that is held at one value."""

    values: Sequence[float]

    kind = "float"

    @property
    def dims(self) -> tuple[int, ...]:
        return (len(self.values),)

    def axes(self) -> list[Axis]:
        return [Axis(value, value) for value in self.values]


def _check_range(low: float, high: float, log: bool = False, step: float | None = None) -> None:
    if low > high:
        raise Invalid(f"low must not be above high, got low={low} and high={high}")
    if math.isinf(high - low):
        raise Invalid(f"the range from {low} to {high} is too wide for a float")
    if log and low <= 0:
        raise Invalid(f"log=True needs low > 0, got {low:g}")
    if step is not None and step <= 0:
        raise Invalid(f"step must be above 0, got {step:g}")
    if step is not None and low < high and step > (high - low) * (1 + 1e-9):
        raise Invalid(f"step={step} is wider than the range from {low} to {high}")


@dataclass(frozen=True)
class Float(Parameter):
    """A real number from `low` to `high`, on a log scale or in steps from `low` if asked."""

    low: float
    high: float
    log: bool = False
    step: float | None = None

    kind = "float"
    code = "d"

    def __post_init__(self) -> None:
        self._set(
            low=checks.finite(self.low, "low"),
            high=checks.finite(self.high, "high"),
            log=checks.flag(self.log, "log"),
            step=None if self.step is None else checks.finite(self.step, "step"),
        )
        _check_range(self.low, self.high, self.log, self.step)
        if self.step and max(-self.low, self.high) / self.step > MAX_INT:
            raise Invalid(f"step={self.step} is finer than floats of this size; leave it out")

    def axes(self) -> list[Axis]:
        return [Axis(self.low, self.high, self.step or 0.0, self.log)]

    def columns(self, value: Any) -> list[float]:
        return [checks.finite(value, "the value")]


@dataclass(frozen=True)
class Int(Parameter):
    """A whole number from `low` to `high`, in steps from `low`."""

    low: int
    high: int
    log: bool = False
    step: int = 1

    kind = "int"
    code = "q"

    def __post_init__(self) -> None:
        self._set(
            low=checks.whole(self.low, "low", -MAX_INT, MAX_INT),
            high=checks.whole(self.high, "high", -MAX_INT, MAX_INT),
            log=checks.flag(self.log, "log"),
            step=checks.whole(self.step, "step", high=MAX_INT),
        )
        _check_range(self.low, self.high, self.log, self.step)

    def axes(self) -> list[Axis]:
        return [Axis(self.low, self.high, self.step, self.log)]

    def columns(self, value: Any) -> list[float]:
        return [checks.whole(value, "the value", -MAX_INT, MAX_INT)]


def _key(choice: Choice) -> tuple[bool, Choice]:
    """True equals 1, but is another choice."""
    return isinstance(choice, bool), choice


@dataclass(frozen=True)
class Categorical(Parameter):
    """One of `choices`, which have no order. A choice is text, a number, a bool or None."""

    choices: Sequence[Choice]

    kind = "categorical"
    code = "i"

    def __post_init__(self) -> None:
        # A set is refused as its order, and so the study, would differ from run to run.
        if isinstance(self.choices, str | bytes) or not isinstance(
            self.choices, Sequence | np.ndarray
        ):
            raise Invalid(f"choices must be a list, got {show(self.choices)}")
        checks.whole(len(self.choices), "the number of choices", 1, MAX_CHOICES)
        choices = tuple(checks.plain(choice) for choice in self.choices)
        self._places: dict[tuple[bool, Choice], int]
        self._set(choices=choices, _places={})
        for place, choice in enumerate(choices):
            if isinstance(choice, list | dict) or choice != choice:
                raise Invalid(f"a choice is text, a number, a bool or None, got {show(choice)}")
            if self._places.setdefault(_key(choice), place) != place:
                raise Invalid(f"the choice {show(choice)} is listed twice")

    def axes(self) -> list[Axis]:
        return [Axis(0, len(self.choices) - 1, 1)]

    def columns(self, value: Any) -> list[float]:
        value = checks.plain(value)
        if not isinstance(value, list | dict) and _key(value) in self._places:
            return [self._places[_key(value)]]
        raise Invalid(f"{show(value)} is not one of {checks.listing(map(show, self.choices))}")


@dataclass(frozen=True)
class Vector(Parameter):
    """`size` real numbers. Each bound is one number for all, or a sequence of `size`."""

    size: int
    low: float | Sequence[float]
    high: float | Sequence[float]

    kind = "vector"
    code = "d"

    def __post_init__(self) -> None:
        self._set(size=checks.whole(self.size, "size", 1, MAX_COLUMNS))
        self._set(low=self._bound(self.low, "low"), high=self._bound(self.high, "high"))
        for axis in self.axes():
            _check_range(axis.low, axis.high)

    def _bound(self, given: Any, name: str) -> float | tuple[float, ...]:
        array = checks.numbers(given, name)
        if array.shape not in ((), (self.size,)):
            raise Invalid(f"{name} must be one number or {self.size}, got shape {array.shape}")
        values = tuple(checks.finite(value, name) for value in array.ravel().tolist())
        return values[0] if len(set(values)) == 1 else values

    @property
    def dims(self) -> tuple[int, ...]:
        return (self.size,)

    def axes(self) -> list[Axis]:
        lows, highs = (np.broadcast_to(b, self.size).tolist() for b in (self.low, self.high))
        return [Axis(low, high) for low, high in zip(lows, highs)]

    def columns(self, value: Any) -> list[float]:
        return self._array(value)


@dataclass(frozen=True)
class Bits(Parameter):
    """An array of bools: `shape` is a length, or (rows, columns)."""

    shape: int | Sequence[int]

    kind = "bits"
    code = "?"

    def __post_init__(self) -> None:
        shape = self.shape if isinstance(self.shape, list | tuple) else (self.shape,)
        if len(shape) not in (1, 2):
            raise Invalid(f"shape must have one or two axes, got {show(self.shape)}")
        self._set(shape=tuple(checks.whole(length, "shape", 1) for length in shape))
        checks.whole(math.prod(self.dims), "the number of bits", high=MAX_COLUMNS)

    @property
    def dims(self) -> tuple[int, ...]:
        return (self.shape,) if isinstance(self.shape, int) else tuple(self.shape)

    def axes(self) -> list[Axis]:
        return [Axis(0, 1, 1)] * math.prod(self.dims)

    def columns(self, value: Any) -> list[float]:
        bits = self._array(value, "biuf")
        if not set(bits) <= {0, 1}:
            raise Invalid(f"bits are true, false, 0 or 1, got {show(value)}")
        return bits


@dataclass(frozen=True)
class Permutation(Parameter):
    """An order of 0..size-1. `distances`, a square matrix, marks it as a round tour."""

    size: int
    distances: Any = field(default=None, repr=False)

    kind = "permutation"
    code = "i"

    def __post_init__(self) -> None:
        self._set(size=checks.whole(self.size, "size", 1, MAX_COLUMNS))
        if self.distances is not None:
            matrix = checks.numbers(self.distances, "distances")
            if matrix.shape != (self.size, self.size):
                raise Invalid(f"distances must be {self.size} by {self.size}, got {matrix.shape}")
            np.fill_diagonal(matrix, 0)
            if not (np.isfinite(matrix) & (matrix >= 0)).all():
                raise Invalid("distances must be finite and not negative")
            self._set(distances=tuple(map(tuple, matrix.tolist())))

    @property
    def dims(self) -> tuple[int, ...]:
        return (self.size,)

    def axes(self) -> list[Axis]:
        return [Axis(0, self.size - 1, 1)] * self.size

    def columns(self, value: Any) -> list[float]:
        order = self._array(value)
        if sorted(order) != list(range(self.size)):
            raise Invalid(f"must hold each of 0..{self.size - 1} once, got {show(value)}")
        return order

    def spec(self) -> dict[str, Any]:
        tour = {"distances": list(map(list, self.distances))} if self.distances else {}
        return {"type": self.kind, "size": self.size} | tour
