"""Gaussian process regression (Rasmussen and Williams, 2006), for fitting anew at every result.

The hyperparameters take one cheap step at a time from where the last fit left them. The weights
follow MacKay's fixed point (Bayesian interpolation, 1992). The overall variance is profiled out.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from evostream.operators.algebra import invert_lower
from evostream.space import Array
from evostream.surrogate import kernel, warp
from evostream.surrogate.kernel import TERMS, Frame, Points

# A set of hyperparameters is an array: the kernel's weights, the noise's, and the Matérn length.
NOISE, LENGTH = TERMS, TERMS + 1
FIRST = np.array([1e8, 1, 1, 1, 1, 1, 1e-3, 1.5])
SAFE = np.array([100, 1, 1, 1, 1, 1, 1e-3, 1.5])
_LEAST = np.array([0.1, 1e-3, 1e-2, 1e-4, 1e-4, 1, 1e-7, 0.7])
_MOST = np.array([1e8, 1e8, 1e8, 1e8, 1e8, 1, 10, 6])


class Process(NamedTuple):
    frame: Frame
    data: Points
    hyper: Array
    root: Array
    """The inverse of the covariance's Cholesky factor."""
    alpha: Array
    variance: float
    targets: Array

    def _covariance(self, points: Points) -> Array:
        k, _ = kernel.terms(points, self.data, self.hyper[LENGTH])
        total: Array = self.hyper[:TERMS].dot(k.reshape(TERMS, -1))
        return total.reshape(k.shape[1:])

    def mean(self, points: Points) -> Array:
        means: Array = self._covariance(points).dot(self.alpha)
        return means

    def predict(self, points: Points) -> tuple[Array, Array, Array]:
        """The mean, the variance of that estimate, and the variance that noise adds to a result."""
        k = self._covariance(points)
        known = k.dot(self.root.T)
        doubt = np.maximum(
            self.hyper[:TERMS].dot(kernel.diagonal(points)) - np.vecdot(known, known), 0
        )
        noise = self.hyper[NOISE] * points.amplitude**2
        return k.dot(self.alpha), self.variance * doubt, self.variance * noise

    def skill(self) -> float:
        """The rank correlation of the targets with their leave-one-out predictions."""
        guesses = self.targets - self.alpha / np.vecdot(self.root.T, self.root.T)
        misses = guesses.argsort().argsort() - self.targets.argsort().argsort()
        return float(1 - 6 * misses.dot(misses) / (len(misses) ** 3 - len(misses)))


def fit(
    frame: Frame, data: Points, costs: Array, hyper: Array, powers: bool, adapt: bool
) -> tuple[Process, Array] | None:
    """The process, and hyperparameters for next time. None if the costs are all equal.

    With `powers`, the likeliest warp of the costs is modelled. Raises `LinAlgError`.
    """
    if not (warps := warp.candidates(costs, powers)):
        return None
    count, noise = len(costs), data.amplitude**2
    terms, slope = kernel.terms(data, data, hyper[LENGTH], adapt)
    flat = terms.reshape(TERMS, -1)
    covariance = hyper[:TERMS].dot(flat)
    covariance[:: count + 1] *= 1 + 1e-13
    covariance[:: count + 1] += hyper[NOISE] * noise
    root = invert_lower(np.linalg.cholesky(covariance.reshape(count, count)))

    whitened = root.dot(warps[0])
    squares = np.vecdot(whitened.T, whitened.T)
    likeliest = (warps[1] - count / 2 * np.log(squares)).argmax()
    alpha, variance = whitened[:, likeliest].dot(root), squares[likeliest] / count
    process = Process(frame, data, hyper, root, alpha, variance, warps[0][:, likeliest])
    if slope is None:
        return process, hyper

    # A weight is right when its term explains as much of the data as it is expected to.
    inverse, outer = root.T.dot(root), np.outer(alpha, alpha / variance)
    explained = np.append(flat.dot(outer.ravel()), outer.diagonal().dot(noise))
    expected = np.append(flat.dot(inverse.ravel()), inverse.diagonal().dot(noise))
    ratios = ((np.abs(explained) + 1e-9) / (np.abs(expected) + 1e-9)).clip(0.2, 5)
    climb = (np.vdot(slope, outer) - np.vdot(slope, inverse)) / count
    factors = np.append(ratios / ratios[TERMS - 1], math.exp(min(max(climb, -0.2), 0.2)))
    return process, (hyper * factors).clip(_LEAST, _MOST)
