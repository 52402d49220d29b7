"""Ant colony optimization.

Ant system: Dorigo, Maniezzo and Colorni (1996). Colony system: Dorigo and Gambardella (1997).
MAX-MIN: Stützle and Hoos (2000). The archive form for numbers: Socha and Dorigo (2008).

Trails are updated whenever a colony's worth of results is in, whichever ants they came from.
The papers deposit 1/length, which needs positive costs; here pheromone is kept in (0, 1] and
deposits depend on how an ant did against the others, as in Blum and Dorigo's hyper-cube framework
(2004). The colony system's local evaporation is applied to a block of ants at once.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.errors import Invalid
from evostream.operators import discrete, reals, selection
from evostream.space import Array
from evostream.strategies.base import (
    EVERY_KIND,
    Problem,
    Proposal,
    Results,
    Search,
    Strategy,
    setting,
)
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.trails import Assignment, Choices, Tour, Trail

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_ITEMS = 2000  # a trail is a square table


@dataclass(frozen=True)
class ACO(Strategy):
    """Ants that follow trails for permutations, categories and bits, and an archive for numbers."""

    system: str = setting("max-min", among=("ant", "colony", "max-min"))
    ants: int = setting(16, 1, 10_000, whole=True)
    evaporation: float = setting(0.1, 1e-6, 1)
    beta: float = setting(3.0, 0, 20)
    greed: float = setting(0.9, 0, 1)
    archive: int = setting(30, 2, 1000, whole=True)
    locality: float = setting(0.1, 1e-6, 10)
    spread: float = setting(0.85, 1e-6, 10)

    name = "aco"
    kinds = EVERY_KIND

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if any(order.size > MAX_ITEMS for order in problem.genome.orders):
            raise Invalid(f"aco cannot search a permutation of more than {MAX_ITEMS} items")

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Colony(self, problem)


class Colony(Search):
    def __init__(self, aco: ACO, problem: Problem) -> None:
        self.aco, self.problem = aco, problem
        genome = problem.genome
        self.trails: list[Trail] = [
            Choices(genome, part)
            for part in (genome.choices, genome.bits)
            if part.stop > part.start
        ]
        self.trails += [
            Assignment(order) if order.distances is None else Tour(order, order.distances, aco.beta)
            for order in genome.orders
        ]
        self.archive, self.arrived = Pool(genome.size), Pool(genome.size)
        self.reasons: list[str] = []
        self._reset()

    def _reset(self) -> None:
        self.archive.clear()
        self.updates = self.improved_at = 0
        for trail in self.trails:
            trail.tau.fill(self._tau0(trail) if self.aco.system == "colony" else 1.0)

    def _tau0(self, trail: Trail) -> float:
        return 1 / max(len(trail.tau), 4)

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        aco, genome = self.aco, self.problem.genome
        count = max(wanted, aco.ants - len(self.arrived))
        genes = self.problem.scatter(rng, count)
        if self.problem.start is not None and not self.updates:
            return genes, None
        if genome.numbers.stop and len(self.archive) == aco.archive:
            genes[:, genome.numbers] = self._sample_numbers(rng, count)
            genes = discrete.stir(rng, genome, genes)
        for trail in self.trails:
            genes[:, trail.genes] = trail.draw(rng, count, aco.greed * (aco.system == "colony"))
            if aco.system == "colony":
                kept = 0.9 ** trail.marks(genes, np.ones(count))
                trail.tau = kept * trail.tau + (1 - kept) * self._tau0(trail)
        return genes, None

    def _sample_numbers(self, rng: Generator, count: int) -> Array:
        """Socha and Dorigo, equations 7 to 9: a Gaussian around a solution picked by rank."""
        aco, known = self.aco, self.archive.genes[:, self.problem.genome.numbers]
        weights = np.exp(-0.5 * (np.arange(aco.archive) / (aco.locality * aco.archive)) ** 2)
        guides = known[selection.spin(rng, weights, count)]
        distance = np.zeros_like(guides)
        rows = max(1, 100_000 // guides.size)  # bounds the memory of the differences
        for first in range(0, len(known), rows):
            distance += np.abs(known[first : first + rows, None] - guides).sum(axis=0)
        sigmas = np.maximum(aco.spread / (aco.archive - 1) * distance, 1e-15)
        return reals.reflect(guides + sigmas * rng.standard_normal(guides.shape))

    def learn(self, rng: Generator, results: Results) -> None:
        ants, archive = self.arrived, self.archive
        ants.add(results.genes, results.scores, results.memos)
        if len(ants) < self.aco.ants:
            return
        self.updates += 1
        if not len(archive) or ants.scores.min() < archive.scores[0]:
            self.improved_at = self.updates
        archive.add(ants.genes, ants.scores, ants.traits)
        archive.keep(archive.best(self.aco.archive))
        for trail in self.trails:
            self._deposit(trail)
        ants.clear()
        if self.updates - self.improved_at > 10 / self.aco.evaporation + self.problem.genome.size:
            self.reasons.append("stagnation")
            self._reset()

    def _deposit(self, trail: Trail) -> None:
        ants, rho, one = self.arrived, self.aco.evaporation, np.ones(1)
        best = self.archive.genes[:1]
        if self.aco.system == "ant":
            fitness = selection.scaled_fitness(ants.scores)
            trail.tau += rho * (trail.marks(ants.genes, fitness / fitness.sum()) - trail.tau)
            np.maximum(trail.tau, trail.floor(0.9), out=trail.tau)
        elif self.aco.system == "colony":
            trail.tau += rho * trail.marks(best, one) * (1 - trail.tau)
        else:
            leader = best if self.updates % 2 else ants.genes[ants.best(1)]
            trail.tau += rho * (trail.marks(leader, one) - trail.tau)
            np.maximum(trail.tau, trail.floor(0.05 ** min(len(trail.tau) / 10, 1)), out=trail.tau)

    def recommend(self) -> Array | None:
        return self.archive.centre(self.problem.genome)

    def restarts(self) -> list[str]:
        reasons, self.reasons = self.reasons, []
        return reasons
