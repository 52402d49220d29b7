"""Checking the rows that a model is evaluated on, or fitted to."""

from __future__ import annotations

from typing import Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models.arithmetic import Array


def rows_of(given: Any, inputs: int, most_axes: int = 2) -> Array:
    """With one input, (n,) will do for (n, 1)."""
    array = checks.numbers(given, "rows", "biuf")
    if array.ndim == 1 and (inputs == 1 or not len(array)):
        array = array.reshape(-1, inputs)
    if not 2 <= array.ndim <= most_axes or array.shape[-1] != inputs:
        raise Invalid(f"each row needs {inputs} inputs, but rows has the shape {array.shape}")
    return array


def _table(given: Any, name: str) -> Array:
    if isinstance(given, list | tuple) and given:
        sizes = [len(row) if isinstance(row, list | tuple) else np.size(row) for row in given]
        if len(set(sizes)) > 1:
            row = next(k for k, size in enumerate(sizes) if size != sizes[0])
            raise Invalid(f"row {row} of {name} has {sizes[row]} values, but row 0 has {sizes[0]}")
    try:
        array = np.asarray(given, dtype=float)  # which makes a NaN of None
    except (TypeError, ValueError) as error:
        raise Invalid(
            f"{name} must hold numbers only: {checks.text(str(error), '', 200)}"
        ) from None
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size:
        raise Invalid(f"{name} must be one or more rows of numbers, got the shape {array.shape}")
    if not (sound := np.abs(array) < 1e100).all():
        row, column = np.argwhere(~sound)[0]
        raise Invalid(f"row {row} of {name} has {array[row, column]} in column {column}")
    return array


def examples(x: Any, y: Any) -> tuple[Array, Array]:
    """Arrays (n, inputs) and (n, outputs) of finite numbers. Rows count from 0."""
    x, y = _table(x, "x"), _table(y, "y")
    if len(x) != len(y):
        lacking = "y" if len(y) < len(x) else "x"
        raise Invalid(
            f"x has {len(x)} rows and y has {len(y)}, so row {min(len(x), len(y))} has no {lacking}"
        )
    return x, y
