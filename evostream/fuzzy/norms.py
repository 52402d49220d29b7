"""The ways to join two degrees, by their names in `.fis` files."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from evostream.models.arithmetic import Arithmetic, Binary, Number

_TINY = 1e-300
Formula = Callable[[Arithmetic, Number, Number], Number]


def _formula(formula: Formula) -> Callable[[Arithmetic], Binary]:
    return lambda m: partial(formula, m)


ANDS: dict[str, Callable[[Arithmetic], Binary]] = {
    "min": lambda m: m.least,
    "prod": lambda m: operator.mul,
    "bounded_difference": _formula(lambda m, a, b: m.most(a + b - 1, 0.0)),
    "drastic_product": _formula(lambda m, a, b: m.pick(m.most(a, b) >= 1, m.least(a, b), 0.0)),
    "einstein_product": _formula(lambda m, a, b: a * b / (2 - (a + b - a * b))),
    "hamacher_product": _formula(lambda m, a, b: a * b / m.most(a + b - a * b, _TINY)),
    "nilpotent_minimum": _formula(lambda m, a, b: m.pick(a + b > 1, m.least(a, b), 0.0)),
}
ORS: dict[str, Callable[[Arithmetic], Binary]] = {
    "max": lambda m: m.most,
    "probor": _formula(lambda m, a, b: a + b - a * b),
    "sum": lambda m: operator.add,
    "bounded_sum": _formula(lambda m, a, b: m.least(a + b, 1.0)),
    "drastic_sum": _formula(lambda m, a, b: m.pick(m.least(a, b) > 0, 1.0, m.most(a, b))),
    "einstein_sum": _formula(lambda m, a, b: (a + b) / (1 + a * b)),
    "hamacher_sum": _formula(
        lambda m, a, b: m.pick(a * b < 1, (a + b - 2 * a * b) / m.most(1 - a * b, _TINY), 1.0)
    ),
    "nilpotent_maximum": _formula(lambda m, a, b: m.pick(a + b < 1, m.most(a, b), 1.0)),
}
SYNONYMS = {"algebraic_product": "prod", "algebraic_sum": "probor", "normalized_sum": "bounded_sum"}
"""Octave's and fuzzylite's."""
