"""Membership functions: MATLAB's, and fuzzylite's further ones. None raises for a finite x."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from evostream.errors import Invalid
from evostream.models.arithmetic import Arithmetic, Number


def _rise(m: Arithmetic, x: Number, a: float, b: float) -> Number:
    """From 0 at a to 1 at b. A vertical edge belongs to the term."""
    return m.pick(x >= a, 1.0, 0.0) if a == b else m.least(m.most((x - a) / (b - a), 0.0), 1.0)


def _fall(m: Arithmetic, x: Number, a: float, b: float) -> Number:
    return m.pick(x <= a, 1.0, 0.0) if a == b else _rise(m, x, b, a)


def _trapezoid(m: Arithmetic, x: Number, a: float, b: float, c: float, d: float) -> Number:
    return m.least(_rise(m, x, a, b), _fall(m, x, c, d))


def _eased(m: Arithmetic, t: Number) -> Number:
    return m.pick(t < 0.5, 2 * t * t, 1 - 2 * (1 - t) * (1 - t))


def _s(m: Arithmetic, x: Number, a: float, b: float) -> Number:
    return _eased(m, _rise(m, x, a, b) if a < b else _rise(m, x, (a + b) / 2, (a + b) / 2))


def _z(m: Arithmetic, x: Number, a: float, b: float) -> Number:
    return _eased(m, _fall(m, x, a, b) if a < b else _fall(m, x, (a + b) / 2, (a + b) / 2))


def _gauss(m: Arithmetic, x: Number, sigma: float, c: float) -> Number:
    z = (x - c) / sigma
    return m.exp(-0.5 * z * z)


def _gauss2(m: Arithmetic, x: Number, s1: float, c1: float, s2: float, c2: float) -> Number:
    return _gauss(m, m.least(x, c1), s1, c1) * _gauss(m, m.most(x, c2), s2, c2)


def _sigmoid(m: Arithmetic, x: Number, slope: float, c: float) -> Number:
    return 1 / (1 + m.exp(m.least(slope * (c - x), 700.0)))


def _bell(m: Arithmetic, x: Number, a: float, b: float, c: float) -> Number:
    return _sigmoid(m, m.log(m.most(abs((x - c) / a), 1e-300)), -2 * b, 0.0)


def _cosine(m: Arithmetic, x: Number, c: float, width: float) -> Number:
    return 0.5 + 0.5 * m.cos(math.pi * m.least(abs(2 * (x - c) / width), 1.0))


def _concave(m: Arithmetic, x: Number, inflection: float, end: float) -> Number:
    return 1 / (1 + m.most((end - x) / (end - inflection), 0.0))


def _polyline(m: Arithmetic, x: Number, *xy: float) -> Number:
    degree = xy[1]
    for (x0, y0), (x1, y1) in pairwise(zip(xy[::2], xy[1::2])):
        t = _rise(m, x, x0, x1)
        degree = m.pick(t > 0, y0 * (1 - t) + y1 * t, degree)
    return degree


class Shape(NamedTuple):
    degree: Callable[..., Number]
    roles: str
    """A letter for each parameter: a (p)osition, a (w)idth, a (s)lope, or (o)ther."""
    straight: bool = False
    """Whether it is linear between its positions. It is then constant beyond them."""
    tails: bool = False
    """Whether it is above zero everywhere. Any other is monotone between its knots."""


SHAPES = {
    "trimf": Shape(lambda m, x, a, b, c: _trapezoid(m, x, a, b, b, c), "ppp", straight=True),
    "trapmf": Shape(_trapezoid, "pppp", straight=True),
    "linsmf": Shape(_rise, "pp", straight=True),
    "linzmf": Shape(_fall, "pp", straight=True),
    "smf": Shape(_s, "pp"),
    "zmf": Shape(_z, "pp"),
    "pimf": Shape(lambda m, x, a, b, c, d: _s(m, x, a, b) * _z(m, x, c, d), "pppp"),
    "gaussmf": Shape(_gauss, "wp", tails=True),
    "gauss2mf": Shape(_gauss2, "wpwp", tails=True),
    "gbellmf": Shape(_bell, "wop", tails=True),
    "sigmf": Shape(_sigmoid, "sp", tails=True),
    "dsigmf": Shape(
        lambda m, x, *p: abs(_sigmoid(m, x, *p[:2]) - _sigmoid(m, x, *p[2:])), "spsp", tails=True
    ),
    "psigmf": Shape(
        lambda m, x, *p: _sigmoid(m, x, *p[:2]) * _sigmoid(m, x, *p[2:]), "spsp", tails=True
    ),
    "rampmf": Shape(_rise, "pp", straight=True),
    "rectmf": Shape(lambda m, x, a, b: _trapezoid(m, x, a, a, b, b), "pp", straight=True),
    "binarymf": Shape(
        lambda m, x, a, way: (_rise if way > a else _fall)(m, x, a, a), "po", straight=True
    ),
    "discretemf": Shape(_polyline, "po", straight=True),
    "cosinemf": Shape(_cosine, "pw"),
    "concavemf": Shape(_concave, "pp", tails=True),
    "spikemf": Shape(lambda m, x, c, width: m.exp(-abs(10 * (x - c) / width)), "pw", tails=True),
}
SUGENO = ("constant", "linear")


def roles(shape: str, count: int) -> str:
    """Those of `count` parameters. `discretemf` repeats its pair."""
    return (SHAPES[shape].roles * count)[:count]


def positions(shape: str, params: Sequence[float]) -> list[float]:
    return [p for p, role in zip(params, roles(shape, len(params))) if role == "p"]


def knots(shape: str, params: Sequence[float]) -> list[float]:
    """Where the shape turns, or leaves zero."""
    if shape == "cosinemf":
        return [params[0] + side * params[1] for side in (-0.5, 0.0, 0.5)]
    if shape == "trapmf" and params[1] > params[2]:
        a, b, c, d = params
        if spread := b - a + d - c:  # the peak, where the shoulders cross
            return [*params, (d * (b - a) + a * (d - c)) / spread]
    return positions(shape, params)


def check(shape: str, params: Sequence[float]) -> None:
    wanted, count = len(SHAPES[shape].roles), len(params)
    if shape == "discretemf":
        if count % 2 or not count or not all(0 <= y <= 1 for y in params[1::2]):
            raise Invalid("discretemf takes pairs of a position and a degree from 0 to 1")
    elif count != wanted:
        raise Invalid(f"{shape} takes {wanted} numbers, got {count}")
    if any(p == 0 for p, role in zip(params, roles(shape, count)) if role == "w"):
        raise Invalid(f"{shape} cannot have a width of 0")
    if shape in ("concavemf", "rampmf") and params[0] == params[1]:
        raise Invalid(f"{shape} needs two different numbers")
    if SHAPES[shape].straight and shape != "rampmf":
        places = positions(shape, params)
        # MATLAB lets a trapezoid's shoulders cross, which gives a lower triangle.
        pairs = [places[:2], places[2:]] if shape == "trapmf" else pairwise(places)
        if any(a > b for a, b in pairs):
            raise Invalid(f"the positions of {shape} must not decrease, got {list(params)}")
