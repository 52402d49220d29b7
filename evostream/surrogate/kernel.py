"""The covariance of costs at two points: a weighted sum of shapes that costs tend to have.

With z the point whitened by the search distribution, and u its plain offset from the mean:

0. 1 + z·z' + |z|²|z'|²: a slope, and a bowl of the distribution's own shape.
1. A bowl along the parameters' axes.
2. (z·z')²: any quadratic.
3. (z·z')(u·u')², and 4. (u·u')⁴: a curved valley.
5. Matérn 5/2 in z, for all the rest; it grows with |z|, as costs do.

A category adds a column to z for each choice, which is 0 unless that choice is made.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from evostream.space import Array
from evostream.space.genome import to_choice

TERMS = 6
GROWTH = 0.75


class Frame(NamedTuple):
    """The coordinates of one fit."""

    centre: Array
    whiten: Array
    """z = (numbers - centre) @ whiten"""
    axes: Array
    """How much a step along each axis counts in z."""
    radius: float
    """u = (numbers - centre) / radius"""
    levels: Array
    """Of each category."""


class Points(NamedTuple):
    z: Array
    u: Array
    along: Array
    """Squared offsets along the axes."""
    square: Array
    """|z|²"""
    amplitude: Array


def locate(frame: Frame, genes: Array) -> Points:
    n = len(frame.centre)
    offsets = genes[:, :n] - frame.centre
    z = offsets.dot(frame.whiten)
    square = np.vecdot(z, z)
    amplitude = (1 + square) ** GROWTH
    if len(frame.levels):
        picks = to_choice(genes[:, n:], frame.levels)
        chosen = np.zeros((len(z), frame.levels.sum()))
        chosen[np.arange(len(z))[:, None], picks + frame.levels.cumsum() - frame.levels] = 1.0
        z = np.hstack((z, chosen))
    return Points(z, offsets / frame.radius, (offsets * frame.axes) ** 2, square, amplitude)


def terms(a: Points, b: Points, length: float, slope: bool = False) -> tuple[Array, Array | None]:
    """Each term between each pair; and with `slope`, the Matérn term's derivative by log length."""
    k = np.empty((TERMS, len(a.z), len(b.z)))
    inner = a.z.dot(b.z.T)
    np.multiply(a.square[:, None], b.square, out=k[0])
    k[0] += inner
    k[0] += 1
    np.dot(a.along, b.along.T, out=k[1])
    np.multiply(inner, inner, out=k[2])
    plain = a.u.dot(b.u.T)
    plain *= plain
    np.multiply(inner, plain, out=k[3])
    np.multiply(plain, plain, out=k[4])

    inner *= -2
    inner += np.vecdot(a.z, a.z)[:, None]
    inner += np.vecdot(b.z, b.z)
    third = np.abs(inner, out=inner)
    third *= 5 / 3 / length**2  # a third of t², where t = √5 distance / length
    t = np.sqrt(3 * third)
    decay = np.exp(-t)
    decay *= a.amplitude[:, None]
    decay *= b.amplitude
    t += 1
    np.multiply(t + third, decay, out=k[5])
    return k, third * t * decay if slope else None


def diagonal(a: Points) -> Array:
    """Each term between each point and itself."""
    inner, plain = np.vecdot(a.z, a.z), np.vecdot(a.u, a.u) ** 2
    along = np.vecdot(a.along, a.along)
    return np.array(
        [1 + inner + a.square**2, along, inner**2, inner * plain, plain**2, a.amplitude**2]
    )


def derivatives(
    frame: Frame,
    unwhiten: Array,
    at: Points,
    data: Points,
    alpha: Array,
    weights: Array,
    length: float,
) -> tuple[Array, Array]:
    """The gradient and Hessian of `alpha @ covariance(at, data)`, by the numbers' part of z."""
    n = len(frame.centre)
    z, Z, eye = at.z[0, :n], data.z[:, :n], np.eye(n)
    U = data.u.dot(unwhiten.T) / frame.radius  # so that u·u' = z·U
    inner, plain = data.z.dot(at.z[0]), U.dot(z)
    w0, w1, w2, w3, w4 = weights[:5, None] * alpha

    bowl = 2 * w0.dot(data.square) * eye
    bowl += (unwhiten * (2 * w1.dot(data.along) * frame.axes**2)).dot(unwhiten.T)
    gradient = bowl.dot(z) + (w0 + 2 * w2 * inner + w3 * plain**2).dot(Z)
    gradient += (2 * w3 * inner * plain + 4 * w4 * plain**3).dot(U)
    cross = (Z.T * (2 * w3 * plain)).dot(U)
    hessian = bowl + (Z.T * (2 * w2)).dot(Z) + (U.T * (2 * w3 * inner + 12 * w4 * plain**2)).dot(U)

    # The Matérn term is the amplitude at z times a sum of bumps.
    gaps, rate = at.z[0] - data.z, 5 / length**2
    t = np.sqrt(rate * np.vecdot(gaps, gaps))
    gaps, decay = gaps[:, :n], np.exp(-t) * alpha * data.amplitude
    bumps, falls = decay.dot(1 + t + t * t / 3), -rate / 3 * (1 + t) * decay
    amplitude, base = at.amplitude[0], 1 + at.square[0]
    rise = 2 * GROWTH * amplitude / base
    gradient += amplitude * falls.dot(gaps) + bumps * rise * z
    cross += np.outer(rise * z, falls.dot(gaps) + bumps * (GROWTH - 1) / base * z)
    hessian += (gaps.T * (amplitude * rate**2 / 3 * decay)).dot(gaps) + cross + cross.T
    return gradient, hessian + (amplitude * falls.sum() + bumps * rise) * eye
