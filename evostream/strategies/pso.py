"""Asynchronous particle swarm optimization with constriction.

Clerc and Kennedy, The particle swarm: explosion, stability, and convergence in a multidimensional
complex space (2002). Particles move in turn, on the bests known so far. One whose last result is
still out moves all the same, so there may be more workers than particles.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import discrete, reals
from evostream.operators.scores import FAILED
from evostream.space import Array
from evostream.strategies.base import Problem, Proposal, Results, Search, Strategy, setting
from evostream.strategies.parts.pool import centre

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True)
class PSO(Strategy):
    """A swarm whose particles follow the best of all (`global`) or of their two neighbours."""

    particles: int = setting(24, 2, 10_000, whole=True)
    neighbourhood: str = setting("global", among=("global", "ring"))
    phi: float = setting(4.1, 4, 10)

    name = "pso"

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Swarm(self, problem, rng)


class Swarm(Search):
    memo_size = 1  # the particle's number, from 1

    def __init__(self, pso: PSO, problem: Problem, rng: Generator) -> None:
        self.pso, self.problem = pso, problem
        self.chi = 2 / (pso.phi - 2 + (pso.phi**2 - 4 * pso.phi) ** 0.5)
        self.x = problem.scatter(rng, pso.particles)
        self.v = (problem.scatter(rng, pso.particles) - self.x) / 2
        self.bests = self.x.copy()
        self.scores = np.full(pso.particles, FAILED)
        self.turn = 0
        self.launched = False

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        pso, first = self.pso, self.turn
        last = min(first + max(wanted, pso.particles // 3), pso.particles)
        rows, numbers = slice(first, last), np.arange(first, last)
        self.turn = last % pso.particles
        if self.launched:
            self._fly(rng, rows, numbers)
        self.launched |= last == pso.particles
        return self.x[rows], numbers[:, None] + 1.0

    def _fly(self, rng: Generator, rows: slice, numbers: Array) -> None:
        x, pso = self.x[rows], self.pso
        leader = self.scores.argmin()
        if self.scores[leader] == FAILED:  # nothing has worked yet, or come back at all
            self.x[rows] = self.problem.scatter(rng, len(x))
            return
        if pso.neighbourhood == "ring":
            ring = (numbers + np.array([[0], [-1], [1]])) % pso.particles
            leader = ring[self.scores[ring].argmin(axis=0), np.arange(len(x))]
        own, social = rng.random((2, *x.shape))
        own *= self.scores[rows, None] < FAILED
        pull = own * (self.bests[rows] - x) + social * (self.bests[leader] - x)
        v = self.chi * (self.v[rows] + pso.phi / 2 * pull)
        x = x + v
        inside = reals.reflect(x)
        self.v[rows] = np.where(inside == x, v, -0.5 * v)
        self.x[rows] = discrete.stir(rng, self.problem.genome, inside)

    def learn(self, rng: Generator, results: Results) -> None:
        owners = results.memos[:, 0].tolist()
        for row, (owner, score) in enumerate(zip(owners, results.scores.tolist())):
            # A point from elsewhere goes to the particle that is doing worst.
            particle = int(owner) - 1 if owner else self.scores.argmax()
            if score < self.scores[particle]:
                self.scores[particle], self.bests[particle] = score, results.genes[row]
                if not owner:
                    self.x[particle], self.v[particle] = results.genes[row], 0.1 * self.v[particle]
        self.launched |= not all(owners) and bool(self.scores.max() < FAILED)

    def recommend(self) -> Array | None:
        known = self.bests[self.scores < FAILED]
        return centre(self.problem.genome, known) if len(known) else None
