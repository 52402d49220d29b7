"""Linear constraints that are known beforehand: checking points, and mending them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.operators.projection import project, with_box
from evostream.space import Array, Space, formulas
from evostream.space.scale import Scale

MAX_CONSTRAINTS = MAX_COLUMNS = 500


class Linear:
    """Rows of `factors @ values <= limits`, in users' own units. An equality is two."""

    def __init__(self, space: Space, texts: Sequence[str]) -> None:
        checks.whole(len(texts), "the number of constraints", high=MAX_CONSTRAINTS)
        self._space, self._texts, rows, equal = space, [], [], []
        for text in texts:
            with checks.about(f"in the constraint {checks.show(text)}"):
                for row, equality in formulas.parse(text, space):
                    rows += [row, -row][: 1 + equality]
                    equal += [equality] * (1 + equality)
                    self._texts += [text] * (1 + equality)
        table, self._equal = np.array(rows), np.array(equal)
        self._used = np.flatnonzero(table[:, :-1].any(axis=0))
        checks.whole(len(self._used), "the number of values in constraints", high=MAX_COLUMNS)
        self._factors, self._limits = table[:, self._used], -table[:, -1]
        self._scale = Scale([space.axes[column][1] for column in self._used])

    def _excess(self, values: Array) -> Array:
        """Above 0 where a row is broken by more than rounding."""
        sizes = np.abs(values) @ np.abs(self._factors.T) + np.abs(self._limits)
        slack = sizes * np.where(self._equal, 1e-10, 4e-16)
        excess: Array = values @ self._factors.T - self._limits - slack
        return excess

    def hold(self, values: Array) -> Array:
        """For each row of all the columns' values."""
        return np.asarray((self._excess(values[:, self._used]) <= 0).all(axis=1))

    def broken(self, point: bytes) -> str | None:
        excess = self._excess(self._space.values([point])[0, self._used])
        return self._texts[excess.argmax()] if excess.max() > 0 else None

    def check(self, point: bytes) -> None:
        if text := self.broken(point):
            raise Invalid(f"the params break the constraint {text!r}")

    def at_genes(self, genes: Array) -> Array:
        """As constraints that are told would be."""
        return self._excess(self._space.genome.decode(genes)[:, self._used])

    def mend(self, point: bytes, box: tuple[Array, Array] | None = None) -> bytes | None:
        """A point near this one, and in the box, that breaks none. None if none was found."""
        scale, whole = self._scale, self._space.values([point])
        if self.hold(whole)[0]:
            return point
        low, high = (end[self._used] for end in box) if box else (scale.low, scale.high)
        values, stepped = whole[0, self._used], scale.step > 0
        # On a log scale, a small value is moved by little.
        spans = scale.high - scale.low
        spans = np.where(scale.log, np.maximum(np.abs(values), 1e-3 * spans), spans)
        values = self._project(values, spans, low, high)
        if stepped.any():
            values = np.where(stepped, scale.decode(scale.encode(values)), values)
            for _ in range(4 * len(values)):
                values = self._project(values, spans * ~stepped, low, high)
                if (better := self._step(values, low, high)) is None:
                    break
                values = better
        whole[0, self._used] = values
        mended = self._space.snapped(whole)
        inside = ((values >= low) & (values <= high)).all()
        return mended if inside and not self.broken(mended) else None

    def _project(self, values: Array, spans: Array, low: Array, high: Array) -> Array:
        for _ in range(3 if spans.any() else 0):  # again, for what rounding and clipping leave
            if self._excess(values).max() <= 0:
                break
            inside = 1e-11 * (np.abs(self._factors) @ spans) * ~self._equal
            gaps = self._limits - self._factors @ values - inside
            normals, gaps = with_box(self._factors, gaps, values - low, high - values)
            movable = (normals * spans).any(axis=1)
            move, _ = project(0 * values, np.diag(spans), normals[movable], gaps[movable])
            values = (values + move).clip(low, high)
        return values

    def _step(self, values: Array, low: Array, high: Array) -> Array | None:
        """After the single step that most lessens the violation, if there is any and one does."""
        steps = np.diag(self._scale.step)[self._scale.step > 0]
        options = np.vstack((values, values + steps, values - steps))
        faults = np.maximum(self._excess(options), 0) @ (1 / np.abs(self._factors).max(axis=1))
        faults[1:][((options[1:] < low) | (options[1:] > high)).any(axis=1)] = np.inf
        return options[best] if (best := faults.argmin()) else None

    def somewhere(self, hint: Array | None) -> bytes:
        """A point that breaks none. `hint` is the genes of one that is thought to."""
        size = self._space.genome.size
        starts = np.arange(1, 41)[:, None] * np.sqrt(np.arange(2, size + 2) + 0.5) % 1
        first = np.full(size, 0.5) if hint is None else hint
        for point in self._space.points(np.vstack((first, starts))):
            if mended := self.mend(point):
                return mended
        raise Invalid(
            "no params were found that meet all the constraints; if some do, give them as start"
        )
