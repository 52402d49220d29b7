"""The evolution strategy with self-adapted step sizes.

Beyer and Schwefel, Evolution strategies: a comprehensive introduction (2002). There is no
generation barrier: selection runs once λ results are in, whichever parents they came from.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.errors import Invalid
from evostream.operators import discrete, reals, selection, steps
from evostream.space import Array
from evostream.strategies.base import Problem, Proposal, Results, Search, Strategy, setting
from evostream.strategies.parts.pool import Pool

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True)
class ES(Strategy):
    """A (μ,λ) or (μ+λ) evolution strategy: μ is `parents`, and λ is `offspring`, 7μ by default."""

    parents: int = setting(8, 1, 10_000, whole=True)
    offspring: int | None = setting(None, 1, 100_000, whole=True)
    selection: str = setting("comma", among=("comma", "plus"))
    recombination: str = setting("intermediate", among=("intermediate", "discrete", "none"))
    sigma: float = setting(0.1, 1e-12, steps.LARGEST)

    name = "es"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.selection == "comma" and self.offspring and self.offspring <= self.parents:
            raise Invalid(f"es: comma selection needs offspring above parents={self.parents}")

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Evolution(self, problem)


class Evolution(Search):
    def __init__(self, es: ES, problem: Problem) -> None:
        self.es, self.problem, self.elitist = es, problem, es.selection == "plus"
        self.memo_size = size = problem.genome.size  # the step sizes
        self.lam = es.offspring or 7 * es.parents
        self.parents, self.offspring = Pool(size, size), Pool(size, size)

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        genome, count = self.problem.genome, max(wanted, self.lam - len(self.offspring))
        if not len(self.parents):
            genes = self.problem.scatter(rng, count)
            return genes, np.full_like(genes, self.es.sigma)
        genes, sigmas = self._recombine(rng, count)
        sigmas = steps.self_adapt(rng, sigmas)
        moves = sigmas * rng.standard_normal(sigmas.shape)
        moves[:, genome.choices] = 0
        return discrete.stir(rng, genome, reals.reflect(genes + moves)), sigmas

    def learn(self, rng: Generator, results: Results) -> None:
        self.offspring.add(results.genes, results.scores, results.memos)
        if len(self.offspring) < self.lam:
            return
        if self.es.selection == "comma":
            self.parents.clear()
        self.parents.absorb(self.offspring)
        self.parents.keep(self.parents.best(self.es.parents))
        if not self.parents.traits.all():
            self.parents.traits = steps.adopt(
                self.parents.genes, self.parents.traits, self.es.sigma
            )

    def recommend(self) -> Array | None:
        return self.parents.centre(self.problem.genome)

    def _recombine(self, rng: Generator, count: int) -> tuple[Array, Array]:
        parents, size = self.parents, self.problem.genome.size
        if self.es.recombination == "none":
            picks = selection.indices(rng, len(parents), count)
            return parents.genes[picks], parents.traits[picks]
        genes = np.tile(parents.genes.mean(axis=0), (count, 1))
        # Choices have no mean, so they always recombine discretely.
        first = 0 if self.es.recombination == "discrete" else self.problem.genome.choices.start
        if first < size:
            picks = selection.indices(rng, len(parents), (count, size - first))
            genes[:, first:] = parents.genes[picks, np.arange(first, size)]
        return genes, np.broadcast_to(parents.traits.mean(axis=0), genes.shape)
