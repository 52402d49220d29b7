"""Named parameters, and a *point*: one value for each of them, packed into bytes.

Points hold users' own units and so outlive a change of bounds. As bytes they are immutable,
hashable, stored as they are, and invisible to the garbage collector.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.space.genome import Array, Genome
from evostream.space.kinds import KINDS, from_spec
from evostream.space.parameters import MAX_COLUMNS, Axis, Categorical, Fixed, Parameter
from evostream.space.structures import Structure

Params = dict[str, Any]

_SHOWN_AS: dict[str, type] = {"d": np.float64, "q": np.int64, "i": np.int64, "?": np.bool_}


@cache
def _void(size: int) -> np.dtype[Any]:
    return np.dtype(f"V{size}")


def split_rows(rows: Array) -> list[bytes]:
    """Each row of a matrix as bytes."""
    split: list[bytes] = rows.ravel().view(_void(rows.shape[1] * rows.itemsize)).tolist()
    return split


def _reader(parameter: Parameter) -> Callable[[Any], Any] | None:
    """What turns a point's unpacked field into the user's value, unless it is that already."""
    if isinstance(parameter, Categorical):
        return parameter.choices.__getitem__
    if isinstance(parameter, Structure):
        return lambda data: parameter.build(np.frombuffer(data, "<f8").tolist())
    if not parameter.dims:
        return None
    dims, stored = parameter.dims, np.dtype("<" + parameter.code)
    if stored == _SHOWN_AS[parameter.code] and len(dims) == 1:
        return lambda data: np.frombuffer(bytearray(data), stored)
    return lambda data: np.ndarray(dims, stored, data).astype(_SHOWN_AS[parameter.code])


class Space:
    def __init__(self, parameters: Any, fixed: Mapping[str, Any] | None = None) -> None:
        """`parameters` maps each name to a parameter, or to its table from a spec."""
        if not isinstance(parameters, Mapping) or not parameters:
            raise Invalid(
                "a space is a dict of one or more parameters, such as {'kp': evo.Float(0, 1)}; "
                f"got {checks.show(parameters)}"
            )
        self.parameters: dict[str, Parameter] = {}
        for name, given in parameters.items():
            if not isinstance(name, str) or not name.strip() or not name.isprintable():
                raise Invalid(f"a parameter's name must be printable text, got {checks.show(name)}")
            with checks.about(name):
                if not isinstance(given, Parameter | Mapping):
                    raise Invalid(
                        f"expected a parameter such as Float(0, 1), got {checks.show(given)}"
                    )
                self.parameters[name] = given if isinstance(given, Parameter) else from_spec(given)
        widths = {name: math.prod(p.dims) for name, p in self.parameters.items()}
        checks.whole(sum(widths.values()), "the number of values in a space", high=MAX_COLUMNS)

        # Columns go by kind, then name, so the order in which a user lists them changes nothing.
        kinds = list(KINDS)
        self._stored = dict(
            sorted(self.parameters.items(), key=lambda item: (kinds.index(item[1].kind), item[0]))
        )
        self._searched = dict(self._stored)
        for name, value in (fixed or {}).items():
            with checks.about(name):
                _check_inside(self._stored[name], columns := self._stored[name].columns(value))
            self._searched[name] = Fixed(columns)
        self.genome = Genome(list(self._searched.values()))
        self._columns: dict[str, slice] = {}
        self._runs: list[tuple[slice, np.dtype[Any]]] = []
        end = 0
        for code, run in groupby(self._stored, key=lambda name: self._stored[name].code):
            start = end
            for name in run:
                self._columns[name] = slice(end, end + widths[name])
                end += widths[name]
            self._runs.append((slice(start, end), np.dtype("<" + code)))
        self._layout = np.dtype([("", dtype, (at.stop - at.start,)) for at, dtype in self._runs])
        codes = [
            f"{widths[name] * struct.calcsize('<' + p.code)}s" if p.dims else p.code
            for name, p in self._stored.items()
        ]
        self._unpack = struct.Struct("<" + "".join(codes)).unpack
        self._blank: Params = dict.fromkeys(self.parameters)
        self._readers = [(name, read) for name, p in self._stored.items() if (read := _reader(p))]
        self.structures = {n: p for n, p in self._stored.items() if isinstance(p, Structure)}
        self._arrays = [n for n, p in self._stored.items() if p.dims and n not in self.structures]
        lone_array = [bool(p.dims) for p in self._stored.values()] == [True]
        self._only = self._readers[0] if lone_array else None

    def spec(self) -> dict[str, dict[str, Any]]:
        return {name: parameter.spec() for name, parameter in self.parameters.items()}

    def points(self, genes: Array) -> list[bytes]:
        return self._pack(self.genome.decode(genes))

    @cached_property
    def corner(self) -> bytes:
        """Some valid point."""
        return self.points(np.zeros((1, self.genome.size)))[0]

    def genes(self, points: Sequence[bytes]) -> Array:
        return self.genome.encode(self.values(points))

    def params(self, point: bytes) -> Params:
        """A dict that is the caller's own, in the order in which the space was given."""
        if self._only:  # the point is that one array
            return {self._only[0]: self._only[1](point)}
        params = self._blank.copy()
        params.update(zip(self._stored, self._unpack(point)))
        for name, read in self._readers:
            params[name] = read(params[name])
        return params

    def stacked(self, points: Sequence[bytes]) -> dict[str, Array]:
        """The params of many points, each with a leading axis."""
        values, stacked = self.values(points), {}
        for name, parameter in self.parameters.items():
            column: Array = values[:, self._columns[name]].astype(_SHOWN_AS[parameter.code])
            stacked[name] = column.reshape(len(points), *parameter.dims)
            if isinstance(parameter, Categorical):
                stacked[name] = np.array(parameter.choices, dtype=object)[stacked[name]]
            elif isinstance(parameter, Structure):
                stacked[name] = np.array(list(map(parameter.build, column.tolist())), object)
        return stacked

    def stack(self, rows: Sequence[Params]) -> dict[str, Array]:
        """The same, from params that are known to be sound."""
        return {
            name: np.array(
                [row[name] for row in rows],
                object if isinstance(p, Categorical | Structure) else _SHOWN_AS[p.code],
            )
            for name, p in self.parameters.items()
        }

    def listed(self, params: Params) -> Params:
        """`params` with arrays as lists and structures as text, for JSON and the wire."""
        listed = params | {name: params[name].tolist() for name in self._arrays}
        for name in self.structures:
            listed[name] = params[name].as_plain()
        return listed

    def arrayed(self, params: Params) -> Params:
        """The reverse of `listed`."""
        arrays: Params = {
            n: np.array(params[n], _SHOWN_AS[self._stored[n].code]) for n in self._arrays
        }
        return params | arrays | {n: p.revive(params[n]) for n, p in self.structures.items()}

    def point(self, params: Any, asked: bytes | None = None) -> bytes:
        """Check a user's params and pack them.

        With `asked`, they are what a rig made of that point: those left out are as asked, and
        the others may be off their range or step.
        """
        checks.table(params, self.parameters, "parameter")
        row: list[float] = self.values([asked or self.corner])[0].tolist()
        try:
            for name, parameter in self.parameters.items():
                if name in params:
                    row[self._columns[name]] = columns = parameter.columns(params[name])
                    if not asked:
                        _check_inside(self._searched[name], columns)
                elif not asked and name in self.free:
                    raise Invalid("a value is missing")
        except Invalid as error:
            raise Invalid(f"{name}: {error}") from None
        values = np.array([row], float)
        return self._pack(values)[0] if asked else self.snapped(values)

    @cached_property
    def axes(self) -> list[tuple[str, Axis]]:
        """Each column's parameter and range."""
        return [(name, axis) for name, p in self._searched.items() for axis in p.axes()]

    @cached_property
    def free(self) -> Collection[str]:
        """The parameters that have more than one value."""
        return dict.fromkeys(name for name, axis in self.axes if axis.low < axis.high).keys()

    @cached_property
    def _bounds(self) -> Array:
        return np.array([axis[:2] for _, axis in self.axes]).T

    def hold(self, points: Sequence[bytes]) -> list[bool]:
        """Whether each point, as from before an edit, is one of this space."""
        (low, high), values = self._bounds, self.values(points)
        inside = (low <= values) & (values <= high) & (self._on_steps(values) == values)
        return list(inside.all(axis=1).tolist())

    def holds(self, point: bytes) -> bool:
        return self.hold([point])[0]

    @cached_property
    def _stepped(self) -> Array:
        return np.array([axis.step > 0 for _, axis in self.axes])

    def _on_steps(self, values: Array) -> Array:
        """0.1 * 3 is a slightly different float from the step that it stands for."""
        if not self._stepped.any():
            return values
        return np.where(self._stepped, self.genome.decode(self.genome.encode(values)), values)

    def snapped(self, values: Array) -> bytes:
        """One row as a point."""
        return self._pack(self._on_steps(values))[0]

    def _pack(self, values: Array) -> list[bytes]:
        if len(self._runs) == 1:
            return split_rows(np.asarray(values, self._runs[0][1]))
        parts = [np.ascontiguousarray(values[:, at], dtype).view("u1") for at, dtype in self._runs]
        return split_rows(np.concatenate(parts, axis=1))

    def values(self, points: Sequence[bytes]) -> Array:
        rows = np.frombuffer(b"".join(points), self._layout)
        return np.concatenate([rows[run] for run in self._layout.names or ()], axis=1, dtype=float)


def _check_inside(parameter: Parameter, columns: list[float]) -> None:
    for value, (low, high, step, _) in zip(columns, parameter.axes()):
        slack = step * 1e-6
        if not low - slack <= value <= high + slack:
            if isinstance(parameter, Fixed):
                raise Invalid("it is fixed at another value")
            raise Invalid(f"{value} is outside the range from {low} to {high}")
        if step and abs(math.remainder(value - low, step)) > slack:
            raise Invalid(f"{value} is not a whole number of steps of {step} from {low}")
