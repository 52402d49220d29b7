"""The kinds of parameter by name, and a parameter from its table in a spec."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any

from evostream.basics import checks
from evostream.basics.checks import show
from evostream.errors import Invalid
from evostream.space.evolved import Machine, Network, Program
from evostream.space.parameters import Bits, Categorical, Float, Int, Parameter, Permutation, Vector
from evostream.space.structures import Fuzzy

# The order is that of the columns in a stored point.
KINDS: dict[str, type[Parameter]] = {
    kind.kind: kind
    for kind in (
        Float,
        Vector,
        Fuzzy,
        Network,
        Program,
        Int,
        Categorical,
        Machine,
        Bits,
        Permutation,
    )
}


def from_spec(spec: Any) -> Parameter:
    if not isinstance(spec, Mapping) or "type" not in spec:
        example = '{ type = "float", low = 0, high = 1 }'
        raise Invalid(f"a parameter is a table with a type, such as {example}; got {show(spec)}")
    name = spec["type"].lower() if isinstance(spec["type"], str) else spec["type"]
    kind = KINDS[checks.one_of(name, KINDS, "type")]
    checks.table(spec, ["type", *(f.name for f in fields(kind))], "key")
    if missing := [f.name for f in fields(kind) if f.default is MISSING and f.name not in spec]:
        raise Invalid(f"type {name!r} needs {' and '.join(missing)}")
    return kind(**{key: value for key, value in spec.items() if key != "type"})
