"""How far a live plant's setting may move at once. All of it is in users' own units."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.space.scale import Array, Scale
from evostream.space.space import Space

USUAL = 0.05
_INSIDE = 1 - 1e-9  # so that no way of working out the size of a move finds it over

Box = tuple[Array, Array]


class Reach:
    """A value v may go up to the greater of v * ratio and v + width, and as far down."""

    def __init__(self, space: Space, max_step: float | Mapping[str, float] | None) -> None:
        self._space = space
        self._names = [name for name, _ in space.axes]
        self._scale = scale = Scale([axis for _, axis in space.axes])
        own = max_step if isinstance(max_step, Mapping) else {}
        with checks.about("max_step"):
            checks.table(own, space.parameters, "parameter")
        share = max_step if isinstance(max_step, float) else USUAL
        linear = ~scale.log
        self._ratio = (np.where(linear, 1, scale.high) / np.where(linear, 1, scale.low)) ** share
        self._width = share * (scale.high - scale.low) * linear
        for column, name in enumerate(self._names):
            if name in own:
                self._ratio[column], self._width[column] = 1.0, own[name]
            elif not isinstance(max_step, float):
                self._width[column] = max(self._width[column], scale.step[column])
        stuck = (scale.levels != 1) & (self._around(scale.low)[1] <= scale.low) & (scale.step > 0)
        if stuck.any():
            name, step = self._names[stuck.argmax()], scale.step[stuck.argmax()]
            raise Invalid(
                f"{name} moves in steps of {step:g}, which is more than max_step allows; give "
                f"max_step as a dict, such as {{{name!r}: {step:g}}}"
            )

    def _around(self, values: Array) -> Box:
        scale, stepped = self._scale, self._scale.step > 0
        down = np.maximum(values - values / self._ratio, self._width)
        up = np.maximum(values * self._ratio - values, self._width)
        low = np.nextafter(values - down * _INSIDE, values)
        high = np.nextafter(values + up * _INSIDE, values)
        if stepped.any():
            step = np.where(stepped, scale.step, 1.0)
            first = np.ceil((values - down - scale.low) / step - 1e-9)
            last = np.floor((values + up - scale.low) / step + 1e-9)
            last = np.minimum(last, scale.levels - 1)
            low = np.where(stepped, scale.low + (first - 1e-6) * step, low)
            high = np.where(stepped, scale.low + np.where(last, last + 1e-6, 0) * step, high)
        return np.maximum(low, scale.low), np.minimum(high, scale.high)

    def box(self, anchors: list[bytes]) -> Box | None:
        """The valid values that are within a step of all these points, if there are any."""
        lows, highs = self._around(self._space.values(anchors))
        low, high = lows.max(axis=0), highs.min(axis=0)
        return (low, high) if (low <= high).all() else None

    def clip(self, point: bytes, box: Box) -> bytes:
        return self._space.snapped(self._space.values([point]).clip(*box))

    def complaint(self, point: bytes, box: Box | None) -> str | None:
        """Why the point is out of reach, if it is."""
        if box is None:
            return "the plant has to go back to its fallback first"
        values, (low, high) = self._space.values([point])[0], box
        slack = (high - low) * 2e-9  # a step of exactly max_step is allowed
        if not (outside := (values < low - slack) | (values > high + slack)).any():
            return None
        k = outside.argmax()
        return (
            f"{self._names[k]} = {values[k]:g} is more than max_step from the plant's setting; "
            f"it can now go from {low[k]:.6g} to {high[k]:.6g}"
        )

    def in_genes(self, point: bytes) -> Array:
        """About how far each gene may move from this point."""
        genome, values = self._space.genome, self._space.values([point])
        low, middle, high = genome.encode(np.vstack((*self._around(values), values))[[0, 2, 1]])
        far: Array = np.maximum(high - middle, middle - low)
        return far
