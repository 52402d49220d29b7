"""A moving quadratic model of the cost, as a bank of Kalman filters.

The state is the level, the gradient, the gradient's change per trial, and the Hessian, all about
a centre. Covariances are in units of the noise's variance, which each filter estimates, so the
cost's scale never matters. The filters differ in how steep they first take the plant to be, and in
how fast they take its optimum to wander. Each counts by how well it has predicted lately.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from evostream.space import Array
from evostream.strategies.base import State

DENSE = 16  # parameters, beyond which the Hessian is taken to be diagonal

# These were fitted by a search over simulated plants. A filter is a place in each of the arrays.
CURVATURES = np.array([1.5, 4.3, 15.0, 62.0, 530.0])  # at first, in deviations of the noise
SLOPES = np.array([21.0, 28.0, 39.0, 57.0, 100.0])
WANDERS = np.array([0.0, 6e-7, 3e-6, 1.5e-5, 7.5e-5])  # the variance of the optimum's moves
LEVEL_WANDERS = np.array([0.001, 0.003, 0.008, 0.023, 0.067])  # in variances of the noise
FIRST_DRIFT, DRIFT_WANDER = 3e-5, 8e-4
MISFIT_SLOPE, MISFIT_CURVE = 0.055, 0.0033  # what a move of the centre makes uncertain
SHOCK_SLOPE, SHOCK_CURVE = 1.25, 0.005  # and what a jump of the plant does
MEMORY = 0.986  # of the filters' records, from one reading to the next
RARITY = 0.4  # each filter's handicap at first, over the one before, in twice the log likelihood
LAG = 21.0  # by how much, likewise, a filter may trail before it copies the leader
DOUBT, DAMPING = 1.2, 0.075


class Belief(NamedTuple):
    """The filters as one, in the cost's own units."""

    mean: Array
    covariance: Array
    noise: float
    """The variance of a reading."""


class Bank(State):
    def __init__(self, size: int) -> None:
        self.size = d = size
        self.rows, self.columns = np.triu_indices(d) if d <= DENSE else np.diag_indices(d)
        diagonal = 1.0 * (self.rows == self.columns)
        self.halves = 1 - diagonal / 2
        self.shape = np.diag((1 + diagonal) * 2 / d) + np.outer(diagonal, diagonal) / 2
        """How a Hessian of unit size is thought to vary."""
        self.forget(0.0)

    @property
    def slope(self) -> slice:
        return slice(1, self.size + 1)

    @property
    def drift(self) -> slice:
        return slice(self.size + 1, 2 * self.size + 1)

    @property
    def curve(self) -> slice:
        return slice(2 * self.size + 1, None)

    def forget(self, level: float) -> None:
        """Start again from one reading at the centre."""
        d, count, scales = self.size, len(CURVATURES), CURVATURES[:, None, None]
        width = 1 + 2 * d + len(self.rows)
        self.means = np.zeros((count, width))
        self.covariances = p = np.zeros((count, width, width))
        self.means[:, 0], p[:, 0, 0] = level, 1.0
        p[:, self.slope, self.slope] = SLOPES[:, None, None] ** 2 / d * np.eye(d)
        p[:, self.drift, self.drift] = FIRST_DRIFT * scales**2 / d * np.eye(d)
        p[:, self.curve, self.curve] = scales**2 * self.shape
        self.count, self.squares, self.logs = 0.0, np.zeros(count), RARITY * np.arange(count)
        self.weights, self.noises = np.full(count, 1 / count), np.full(count, 1e-100)
        self.hessian, self.whitener, self.stiffness = np.zeros((d, d)), np.eye(d), 0.0

    def features(self, offsets: Array) -> Array:
        """A row for each offset from the centre. Its product with the state is the cost there."""
        rows = np.zeros((len(offsets), self.means.shape[1]))
        rows[:, 0], rows[:, self.slope] = 1.0, offsets
        rows[:, self.curve] = (
            offsets.take(self.rows, 1) * offsets.take(self.columns, 1) * self.halves
        )
        return rows

    def surprise(self, offset: Array, cost: float) -> tuple[float, float]:
        """A reading's error, and that error in standard deviations."""
        row = self.features(offset[None])[0]
        errors = cost - self.means @ row
        variances = np.maximum(self.covariances @ row @ row, 0.0) + 1
        scores = errors / np.sqrt(variances * self.noises)
        return float(self.weights @ errors), float(self.weights @ scores)

    def update(self, offset: Array, cost: float) -> None:
        row = self.features(offset[None])[0]
        gains = self.covariances @ row
        variances, errors = np.maximum(gains @ row, 0.0) + 1, cost - self.means @ row
        self.means += gains * (errors / variances)[:, None]
        gains /= np.sqrt(variances)[:, None]
        self.covariances -= np.einsum("ki,kj->kij", gains, gains)
        self.count = MEMORY * self.count + 1
        self.squares = MEMORY * self.squares + errors * errors / variances
        self.logs = MEMORY * self.logs + np.log(variances)
        least = (1e-4 * self.stiffness) ** 2 + (1e-13 * cost) ** 2 + 1e-100
        self.noises = np.maximum(self.squares / self.count, least)
        lags = self.count * np.log(self.noises) + self.logs
        leader = lags.argmin()
        lags -= lags[leader]
        for k in np.flatnonzero(lags > LAG):
            for part in (self.means, self.covariances, self.squares, self.noises):
                part[k] = part[leader]
            self.logs[k], lags[k] = self.logs[leader] + LAG / 2, LAG / 2
        self.weights = np.exp(-0.9 * lags)  # keener than Bayes's rule, since the records fade
        self.weights /= self.weights.sum()

    def belief(self) -> Belief:
        mean, shares = self.weights @ self.means, self.weights * self.noises
        within = (shares @ self.covariances.reshape(len(shares), -1)).reshape(len(mean), -1)
        apart = self.means - mean
        return Belief(mean, within + apart.T * self.weights @ apart, float(shares.sum()))

    def rectify(self, belief: Belief) -> None:
        """Set `hessian` to one that is positive, and the more so the less it is known."""
        matrix = np.zeros((self.size, self.size))
        matrix[self.columns, self.rows] = belief.mean[self.curve]
        values, axes = np.linalg.eigh(matrix)
        along = axes[self.rows] * axes[self.columns] * (2 * self.halves)[:, None]
        doubts = np.abs((belief.covariance[self.curve, self.curve] @ along * along).sum(axis=0))
        values = (values + np.sqrt(values * values + DOUBT * doubts)) / 2
        self.stiffness = float(values.sum()) / self.size + 1e-60
        values += DAMPING * self.stiffness
        self.hessian, self.whitener = axes * values @ axes.T, axes / np.sqrt(values)

    def advance(self, move: Array) -> None:
        """Let one trial's time pass, and shift the centre."""
        d, p, slope, drift, curve = self.size, self.covariances, self.slope, self.drift, self.curve
        shift = np.eye(d + 1, self.means.shape[1])
        shift[0], shift[1:, drift] = self.features(move[None]), np.eye(d)
        entries = np.arange(curve.start, self.means.shape[1])
        shift[1 + self.rows, entries] = move[self.columns]
        shift[1 + self.columns, entries] = move[self.rows]
        self.means[:, : d + 1] = self.means @ shift.T
        top = shift @ p
        corner = top @ shift.T
        p[:, : d + 1], p[:, :, : d + 1] = top, top.swapaxes(1, 2)
        p[:, : d + 1, : d + 1] = (corner + corner.swapaxes(1, 2)) / 2

        # The optimum wanders, and a quadratic fits less well the further the centre has gone.
        per_noise, moved, h = 1 / self.noises[:, None, None], float(move @ move), self.stiffness
        wander = WANDERS[:, None, None] * per_noise * (self.hessian @ self.hessian / d)
        p[:, slope, slope] += wander + MISFIT_SLOPE * moved * h / d * per_noise * self.hessian
        p[:, drift, drift] += DRIFT_WANDER * wander
        p[:, curve, curve] += MISFIT_CURVE * moved * h * h * per_noise * self.shape
        p[:, 0, 0] += LEVEL_WANDERS

    def shock(self, change: float) -> None:
        """The cost at the centre has changed by this much, so the optimum has probably moved."""
        p, per_noise, h = self.covariances, 1 / self.noises[:, None, None], self.stiffness
        spread = (self.hessian + self.hessian @ self.hessian / h) / self.size
        p[:, :1, :1] += 2 * change * change * per_noise
        p[:, self.slope, self.slope] += SHOCK_SLOPE * min(abs(change), 30 * h) * per_noise * spread
        p[:, self.curve, self.curve] += SHOCK_CURVE * h * h * per_noise * self.shape
