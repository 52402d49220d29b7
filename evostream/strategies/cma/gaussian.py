"""The search distribution of active CMA-ES, and its update.

Names and equation numbers follow Hansen, The CMA evolution strategy: a tutorial (2016). It departs
from the tutorial in four ways:

- Steps are clipped to a typical length, so that late and foreign points can be used
  (Hansen, Injecting external solutions into CMA-ES, 2011).
- C is factored by Cholesky, not by eigenvectors (Krause, Arbonès and Igel, 2016).
- Each axis's deviation can be held within limits.
- The diagonal form has the faster rates of Ros and Hansen (2008).
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evostream.operators.algebra import invert_lower, one_thread
from evostream.space import Array
from evostream.strategies.base import State

if TYPE_CHECKING:
    from numpy.random import Generator


class Rates(NamedTuple):
    w: Array
    """Weights by rank: positive for the better half, negative for the rest."""
    w_sum: float
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float


@lru_cache(maxsize=64)
def rates(n: int, lam: int, diagonal: bool) -> Rates:
    """The default constants for `lam` points in `n` dimensions (table 1)."""
    w = math.log((lam + 1) / 2) - np.log(np.arange(1, lam + 1))  # (49)
    good, bad = w[: lam // 2], w[lam // 2 :]
    mu_eff = float(good.sum() ** 2 / good.dot(good))
    mu_eff_bad = float(bad.sum() ** 2 / bad.dot(bad))
    c_sigma = (mu_eff + 2) / (n + mu_eff + 3)  # (55), with pycma's 3 for 5
    d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # (56)
    speed = (n + 2) / 3 if diagonal else 1
    c_1 = speed * 2 / ((n + 1.3) ** 2 + mu_eff)  # (57)
    c_mu = min(1 - c_1, speed * 2 * (0.25 + mu_eff + 1 / mu_eff - 2) / ((n + 2) ** 2 + mu_eff))
    alphas = (1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
    w = np.concatenate((good / good.sum(), bad * min(alphas) / -bad.sum()))  # (50) to (53)
    return Rates(w, float(w.sum()), mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)


@lru_cache(maxsize=64)
def _shares(n: int, lam: int, diagonal: bool) -> Array:
    """The weight in C of each ranked step, and then of the path."""
    r = rates(n, lam, diagonal)
    return np.append(r.c_mu * r.w, r.c_1)


@lru_cache(maxsize=64)
def _floors(lam: int, clip: float) -> Array:
    return np.where(np.arange(lam) < lam // 2, clip, 1e-100)


class Gaussian(State):
    """Points are `m + sigma * (A @ z)` with `A @ A.T = C`. If diagonal, C and A are vectors."""

    def __init__(self, mean: Array, sigma: float, diagonal: bool) -> None:
        n = len(mean)
        self.m, self.sigma, self.diagonal = mean.copy(), sigma, diagonal
        self.C: Array = np.ones(n) if diagonal else np.eye(n)
        self.A: Array = self.C.copy()
        self.A_inv: Array = self.C.copy()
        self.p_sigma: Array = np.zeros(n)
        self.p_c: Array = np.zeros(n)
        self.updates = 0
        self.drift = 0.0  # how much C has learnt since it was factored
        self.widest = self.narrowest = 1.0  # the root of C's diagonal then, at its extremes

    def sample(self, rng: Generator, count: int) -> Array:
        z = rng.normal(0.0, self.sigma, (count, len(self.m)))
        x: Array = z * self.A if self.diagonal else z.dot(self.A.T)
        x += self.m
        return x

    def sample_inside(self, rng: Generator, count: int, mirrored: bool) -> Array:
        """Samples reflected into [0, 1] in the metric of C, so that they stay in its valleys."""
        x = self.sample(rng, count)
        if mirrored:
            x[count // 2 : count // 2 * 2] = 2 * self.m - x[: count // 2]
        for _ in range(6):
            if x.item(x.argmin()) >= 0 and x.item(x.argmax()) <= 1:
                return x
            excess, variances = x - x.clip(0, 1), self._variances()
            worst = (excess * excess / variances).argmax(axis=1)
            x -= self.C[worst] * (2 * excess[np.arange(count), worst] / variances[worst])[:, None]
        return x.clip(0, 1)

    def imitate(self, points: Array) -> None:
        """Take on the spread of these points about the mean."""
        steps = points - self.m
        spread = steps.T.dot(steps) / len(steps)
        if (widest := spread.diagonal().max()) > 0:
            self.sigma, self.C = math.sqrt(widest), spread / widest
            self.C += np.diag(1e-3 * self.C.diagonal() + 1e-6)
            self.factor()

    def update(self, ranked: Array) -> None:
        """Learn from points, best first. Raises `LinAlgError` if C has degenerated."""
        lam, n = ranked.shape
        mu = lam // 2
        w, w_sum, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = rates(n, lam, self.diagonal)
        y = ranked - self.m
        y /= self.sigma
        z = y * self.A_inv if self.diagonal else y.dot(self.A_inv.T)
        squares = np.vecdot(z, z)
        # The worse half is scaled to the length √n (46), and the better half at most to `clip`.
        clip = (math.sqrt(n) + 2 * n / (n + 2)) ** 2
        squares[mu:] *= clip / n
        np.maximum(squares, _floors(lam, clip), out=squares)
        y *= np.sqrt(clip / squares)[:, None]

        y_w = w[:mu].dot(y[:mu])  # (41)
        self.m += self.sigma * y_w  # (42)
        self.updates += 1

        z_w = y_w * self.A_inv if self.diagonal else self.A_inv.dot(y_w)
        gain = math.sqrt(c_sigma * (2 - c_sigma) * mu_eff)
        self.p_sigma = (1 - c_sigma) * self.p_sigma + gain * z_w  # (43)
        expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        length = math.sqrt(self.p_sigma.dot(self.p_sigma)) / expected
        self.sigma *= math.exp(min(c_sigma / d_sigma * (length - 1), 0.5))  # (44)

        h_sigma = length / math.sqrt(1 - (1 - c_sigma) ** (2 * self.updates)) < 1.4 + 2 / (n + 1)
        gain = h_sigma * math.sqrt(c_c * (2 - c_c) * mu_eff)
        self.p_c = (1 - c_c) * self.p_c + gain * y_w  # (45)

        # The rank-one term rides in the same product as the rank-μ term, as one more row.
        y = np.concatenate((y, self.p_c[None]))
        weighted = y.T * _shares(n, lam, self.diagonal)
        self.C *= 1 + c_1 * (not h_sigma) * c_c * (2 - c_c) - c_1 - c_mu * w_sum  # (47)
        self.C += np.vecdot(weighted, y.T) if self.diagonal else weighted.dot(y)
        self.drift += c_1 + c_mu
        if self.diagonal or self.drift * max(n, 10) > 1:
            self.factor()

    def factor(self) -> None:
        self.drift = 0.0
        if self.diagonal:
            self.C = np.maximum(self.C, 1e-200)
            self.A = np.sqrt(self.C)
            self.A_inv = 1 / self.A
        else:
            with one_thread(len(self.m)):
                self.A = np.linalg.cholesky(self.C)
                self.A_inv = invert_lower(self.A)
        self._measure()

    def _variances(self) -> Array:
        return self.C if self.diagonal else self.C.diagonal()

    def deviations(self) -> Array:
        return self.sigma * np.sqrt(self._variances())

    def _measure(self) -> None:
        variances = self._variances().tolist()
        if not min(variances) > 0:
            raise np.linalg.LinAlgError("the covariance is no longer positive")
        self.widest, self.narrowest = math.sqrt(max(variances)), math.sqrt(min(variances))

    def hold(self, least: Array | float, most: float) -> None:
        """Stretch the axes whose standard deviations are outside these limits."""
        if (
            isinstance(least, float)
            and least <= self.sigma * self.narrowest <= self.sigma * self.widest <= most
        ):
            return
        self._measure()
        deviations = self.deviations()
        stretch = np.minimum(np.maximum(deviations, least), most) / deviations
        # σ takes the widest deviation, so that σ and C cannot drift apart without end.
        sigma = float((deviations * stretch).max())
        stretch *= self.sigma / sigma
        self.sigma = sigma
        rows = stretch if self.diagonal else stretch[:, None]
        self.C, self.p_c = self.C * rows * stretch, self.p_c * stretch
        self.A, self.A_inv = self.A * rows, self.A_inv / stretch
        self._measure()
