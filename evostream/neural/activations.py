"""What a unit does with the sum of its inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evostream.models.arithmetic import Array


class Activation(NamedTuple):
    run: Callable[[Array], Any]
    slope: Callable[[Array, Array], Any]
    """From the sum, and what `run` made of it."""
    c: str


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda z, a: 1 - a * a, "tanh({0})"),
    "sigmoid": Activation(
        lambda z: 0.5 + 0.5 * np.tanh(0.5 * z),
        lambda z, a: a * (1 - a),
        "0.5 + 0.5 * tanh(0.5 * {0})",
    ),
    "relu": Activation(lambda z: np.maximum(z, 0), lambda z, a: z > 0, "{0} < 0 ? 0 : {0}"),
    "linear": Activation(lambda z: z, lambda z, a: 1.0, "{0}"),
    "gaussian": Activation(lambda z: np.exp(-z * z), lambda z, a: -2 * z * a, "exp(-{0} * {0})"),
    "sine": Activation(np.sin, lambda z, a: np.cos(z), "sin({0})"),
    "step": Activation(lambda z: 1.0 * (z > 0), lambda z, a: 0.0, "{0} > 0"),
}
NAMES, _TABLE = list(ACTIVATIONS), list(ACTIVATIONS.values())


def used(codes: Array) -> list[tuple[Activation, Array | None]]:
    """Each activation among these numbers, and which units have it, unless they all do."""
    present = sorted(set(codes.ravel().tolist()))
    return [(_TABLE[k], (codes == k)[..., None] if k != present[0] else None) for k in present]


def apply(
    kinds: list[tuple[Activation, Array | None]], sums: Array, of: Array | None = None
) -> Any:
    """The units' values; or, given those, their slopes."""
    result = None
    for activation, mask in kinds:
        each = activation.run(sums) if of is None else activation.slope(sums, of)
        result = each if mask is None else np.where(mask, each, result)
    return result
