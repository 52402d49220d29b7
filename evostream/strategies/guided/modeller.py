"""What is carried from one fit of the model to the next."""

from __future__ import annotations

import numpy as np

from evostream.space import Genome
from evostream.strategies.base import State
from evostream.surrogate import process
from evostream.surrogate.model import Model, Neighbourhood
from evostream.surrogate.process import Process


class Modeller(State):
    """Two sets of hyperparameters: one for costs as they are, and one for their likeliest warp.

    Likelihood alone is drawn to warps that rank badly, so while the model is poor the two duel on
    how well they rank the results that are left out.
    """

    def __init__(self) -> None:
        self.hypers = [process.FIRST.copy(), process.FIRST.copy()]
        self.warped = True
        self.fits = 0

    def fit(self, genome: Genome, near: Neighbourhood, poor: bool) -> Model | None:
        """None if the results give nothing to model, or the algebra fails."""
        count, n = len(near.costs), genome.size
        if count < n + 2:
            return None
        self.fits += 1
        # Steps of the hyperparameters: none on too few points, several at first, then a few.
        rounds = 0 if count < n + 5 else 3 if self.fits < 6 else int(self.fits % 2 == 0)
        fitted = self._fit(near, self.warped, count >= 2 * n + 4, rounds)
        if fitted and poor and self.fits % 3 == 0 and count >= 2 * n + 4:
            rival = self._fit(near, not self.warped, True, 2)
            if rival and rival.skill() > fitted.skill():
                fitted, self.warped = rival, not self.warped
        return Model(genome, near, fitted) if fitted else None

    def _fit(self, near: Neighbourhood, warped: bool, enough: bool, rounds: int) -> Process | None:
        for _ in range(max(rounds, 1)):
            try:
                done = process.fit(
                    near.frame,
                    near.points,
                    near.costs,
                    self.hypers[warped],
                    warped and enough,
                    rounds > 0,
                )
            except (np.linalg.LinAlgError, FloatingPointError):
                self.hypers[warped] = process.SAFE.copy()
                return None
            if done is None:
                return None
            fitted, self.hypers[warped] = done
        return fitted
