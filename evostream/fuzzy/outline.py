"""A Mamdani output's terms as polylines, and the crisp value of their aggregate.

This is the general way, for any operators. With straight terms, `min` or `prod` implication and
`max` or `sum` aggregation, the aggregate is straight between corners that can be listed, so every
defuzzifier is exact. Anything else is sampled finely. Positions run from 0 to 1 over the range.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.fuzzy import shapes
from evostream.fuzzy.norms import ANDS, ORS
from evostream.fuzzy.parts import Clause
from evostream.models.arithmetic import ARRAYS

if TYPE_CHECKING:
    from evostream.fuzzy.system import System

Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]

DEFUZZIFIERS = ("centroid", "bisector", "mom", "som", "lom")
EDGE = 1e-12  # the width that a vertical edge is given
SAMPLES = 256  # and more wherever a line would stray from a term by over `STRAY`
STRAY = 2e-4
MAX_OVERLAP = 8  # of straight terms, beyond which they have too many corners to list
TIE = 1e-9


class Outline:
    """`degrees[k]` is clause k at `places`."""

    def __init__(self, system: System, clauses: Sequence[Clause]) -> None:
        self.system, self.clauses = system, clauses
        output = system.outputs[clauses[0].variable]
        self.low, self.span = output.low, output.high - output.low
        terms = [clause.term_of(system.outputs) for clause in clauses]
        knots = np.array([k for term in terms for k in shapes.knots(term.shape, term.params)])
        self._resample(np.concatenate(([0.0, 1.0], (knots - self.low) / self.span)))
        beside = self._at(np.concatenate((self.places - EDGE, self.places + EDGE)))
        jumps = np.abs(beside - np.tile(self.degrees, 2)).max(axis=0) > 1e-6
        if jumps.any():
            edges = np.tile(self.places, 2)[jumps]
            self._resample(np.concatenate((self.places, edges - EDGE, edges + EDGE)))
        self.exact = (
            all(shapes.SHAPES[t.shape].straight and c.power == 1 for t, c in zip(terms, clauses))
            and system.implication in ("min", "prod")
            and system.aggregation in ("max", "sum")
            and self._present().sum(axis=0).max() <= MAX_OVERLAP
        )
        if not self.exact:
            self._refine()
        elif system.aggregation == "max" and system.implication == "min":
            self._resample(np.concatenate((self.places, self._crossings())))
        self.weights = _weights(self.places)

    def _at(self, places: Array) -> Array:
        ys = self.low + self.span * places
        with np.errstate(over="ignore"):
            return np.array(
                [c.degree(self.system.outputs, ARRAYS)(ys) + 0 * ys for c in self.clauses]
            )

    def _resample(self, places: Array) -> None:
        self.places: Array = np.unique(places.clip(0.0, 1.0))
        self.degrees = self._at(self.places)
        self.degrees[self.degrees < 1e-14] = 0.0  # a knot, once scaled and scaled back

    def _present(self) -> Array:
        """For each clause and interval, whether the clause is above zero in it."""
        present: Array = self.degrees[:, :-1] + self.degrees[:, 1:] > 0
        return present

    def _refine(self) -> None:
        self._resample(np.concatenate((self.places, np.linspace(0, 1, SAMPLES + 1))))
        for _ in range(20):
            widths = np.diff(self.places)
            middles = self.places[:-1] + widths / 2
            stray = np.abs(self._at(middles) - (self.degrees[:, :-1] + self.degrees[:, 1:]) / 2)
            rough = (stray.max(axis=0) > STRAY) & (widths > 1e-7)
            if not rough.any() or len(widths) > 16 * SAMPLES:
                break
            self._resample(np.concatenate((self.places, middles[rough])))

    def _pairs(self, rows: Sequence[int]) -> tuple[Array, Array, Array]:
        """Each interval in which two of these clauses are present, and their places in `rows`."""
        found = [
            (interval, *pair)
            for interval, column in enumerate(self._present()[rows].T)
            for pair in combinations(np.flatnonzero(column).tolist(), 2)
        ]
        interval, i, j = np.array(found, dtype=int).reshape(-1, 3).T
        return interval, i, j

    def _meeting(self, interval: Array, before: Array, after: Array) -> Array:
        """Where a line with these ends passes zero in each interval, or else the nearer end."""
        fall = before - after
        share = np.divide(before, fall, out=np.zeros_like(fall), where=np.abs(fall) > 1e-300)
        meeting: Array = self.places[interval] + share.clip(0, 1) * np.diff(self.places)[interval]
        return meeting

    def _crossings(self) -> Array:
        at, i, j = self._pairs(range(len(self.clauses)))
        before, after = (self.degrees[i, k] - self.degrees[j, k] for k in (at, at + 1))
        return self._meeting(at, before, after).compress(before * after < 0)


class Aggregate:
    """The aggregate of some of an outline's clauses, which may repeat."""

    def __init__(self, outline: Outline, rows: list[int]) -> None:
        self.outline, system = outline, outline.system
        self._imply = ANDS[system.implication](ARRAYS)
        self._join = ORS[system.aggregation](ARRAYS)
        self._degrees = degrees = outline.degrees[rows]
        self._clipped = system.implication == "min"
        # A corner is where line i meets the strength of clause j, or with `prod` meets line j.
        none = np.arange(0)
        at, i, j = none, none, none
        if outline.exact and system.aggregation == "max":
            at, i, j = outline._pairs(rows)
        if outline.exact and self._clipped:
            own, own_at = np.nonzero(outline._present()[rows])
            at, i, j = np.r_[at, at, own_at], np.r_[i, j, own], np.r_[j, i, own]
            sloped = degrees[i, at] != degrees[i, at + 1]
            at, i, j = at[sloped], i[sloped], j[sloped]
        self._corners = at, i, j
        self.size = (len(outline.places) + len(at)) * 4
        """About how many floats a row takes."""

    def crisp(self, strengths: Array) -> tuple[Array, Array]:
        """For each column of strengths: the position, and whether there is any."""
        places, heights = self._sample(strengths)
        method = self.outline.system.defuzzifier
        if method == "centroid":
            if places.ndim == 1:
                area, moment = self.outline.weights @ heights.T
            else:
                area, moment = (_weights(places) * heights).sum(axis=-1)
            return moment / np.maximum(area, 1e-300), area > 1e-300
        places = np.broadcast_to(places, heights.shape)
        fired = heights.max(axis=1) > 0
        if method == "bisector":
            return _bisector(places, heights), fired
        return _maximum(places, heights, method, -self.outline.low / self.outline.span), fired

    def _sample(self, strengths: Array) -> tuple[Array, Array]:
        outline, degrees = self.outline, self._degrees
        places, (at, i, j) = outline.places, self._corners
        if len(at):
            mine, other = strengths[i].T, strengths[j].T
            before, after = (
                degrees[i, k] - other
                if self._clipped
                else degrees[i, k] * mine - degrees[j, k] * other
                for k in (at, at + 1)
            )
            fixed = np.broadcast_to(places, (len(mine), len(places)))
            places = np.concatenate((fixed, outline._meeting(at, before, after)), axis=1)
            places.sort(axis=1)
        heights = None
        for strength, line in zip(strengths, degrees):
            line = np.interp(places, outline.places, line) if len(at) else line
            implied = self._imply(strength[:, None], line)
            heights = implied if heights is None else self._join(heights, implied)
        assert heights is not None
        return places, heights


def _weights(places: Array) -> Array:
    """What each height of a polyline adds to its area, and to its moment."""
    left, right = places[..., :-1], places[..., 1:]
    half = (right - left) / 2
    weights = np.zeros((2, *places.shape))
    weights[0, ..., :-1] = half
    weights[0, ..., 1:] += half
    weights[1, ..., :-1] = half * (2 * left + right) / 3
    weights[1, ..., 1:] += half * (left + 2 * right) / 3
    return weights


def _bisector(places: Array, heights: Array) -> Array:
    """If the halves lie apart, the middle of the gap between them."""
    heights = heights / np.maximum(heights.max(axis=1, keepdims=True), 1e-300)
    widths, rows = np.diff(places), np.arange(len(places))
    areas = widths * (heights[:, :-1] + heights[:, 1:]) / 2
    running = areas.cumsum(axis=1)
    found = []
    for share in (0.5 - 1e-14, 0.5 + 1e-14):
        k = (running >= share * running[:, -1:]).argmax(axis=1)
        left = share * running[:, -1] - running[rows, k] + areas[rows, k]
        start, width = heights[rows, k], np.maximum(widths[rows, k], 1e-300)
        root = np.sqrt(np.maximum(start**2 + 2 * (heights[rows, k + 1] - start) * left / width, 0))
        found.append(places[rows, k] + 2 * left / np.maximum(start + root, 1e-300))
    middle: Array = (found[0] + found[1]) / 2
    return middle


def _maximum(places: Array, heights: Array, method: str, zero: float) -> Array:
    """As in MATLAB, `som` and `lom` go by magnitude: by the distance from `zero`."""
    top = heights >= heights.max(axis=1, keepdims=True) * (1 - TIE)
    level, left, right = top[:, :-1] & top[:, 1:], places[:, :-1], places[:, 1:]
    rows = np.arange(len(places))
    if method == "mom":
        # Plateaus count by their width. Where there is none, each peak counts once.
        widths = (right - left) * level
        flat = widths.sum(axis=1) > 10 * TIE
        top[:, 1:] &= ~level
        peaks = (places * top).sum(axis=1) / top.sum(axis=1)
        means = (widths * (left + right) / 2).sum(axis=1) / np.maximum(widths.sum(axis=1), 1e-300)
        return np.asarray(np.where(flat, means, peaks))
    far = np.abs(places - zero) * (1 if method == "lom" else -1)
    far = np.where(top, far, -np.inf)
    found = places[rows, (far >= far.max(axis=1, keepdims=True) - TIE).argmax(axis=1)]
    across = (level & (left <= zero) & (zero <= right)).any(axis=1) & (method == "som")
    return np.where(across, zero, found)
