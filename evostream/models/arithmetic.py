"""What a formula needs beyond + - * /, so that it is written once for floats and for arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]
Number = Any
"""A float, an array of them, or whatever else an `Arithmetic` works on."""
Unary = Callable[[Number], Number]
Binary = Callable[[Number, Number], Number]


class Arithmetic(NamedTuple):
    least: Binary
    most: Binary
    pick: Callable[[Any, Number, Number], Number]
    """The second argument where the first holds, and else the third. Both are worked out."""
    exp: Unary
    log: Unary
    cos: Unary


FLOATS = Arithmetic(
    lambda a, b: a if a < b else b,  # quicker than min and max
    lambda a, b: a if a > b else b,
    lambda condition, a, b: a if condition else b,
    math.exp,
    math.log,
    math.cos,
)
ARRAYS = Arithmetic(np.minimum, np.maximum, np.where, np.exp, np.log, np.cos)
