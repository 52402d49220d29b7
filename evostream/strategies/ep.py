"""Evolutionary programming: mutation alone, and survival by stochastic tournament.

Yao, Liu and Lin, Evolutionary programming made faster (1999), which has the Gaussian, Cauchy and
both-then-pick forms. There is no generation barrier: parents take turns to mutate, and the
tournament runs once a generation's worth of results is in. Step sizes are adapted before use
and not after, and are kept from falling far below the population's spread, where they would
stall the search. Cauchy steps are divided by √n, which gives them a Gaussian step's usual length.
State machines mutate as in Fogel, Owens and Walsh (1966).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import discrete, reals, selection, steps
from evostream.operators.variation import reshape
from evostream.space import Array
from evostream.strategies.base import NUMERIC, Problem, Proposal, Results, Search, Strategy, setting
from evostream.strategies.parts.pool import Pool

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(frozen=True)
class EP(Strategy):
    """Evolutionary programming. `both` tries each mutation on a parent and keeps the better."""

    population: int = setting(12, 2, 10_000, whole=True)
    mutation: str = setting("both", among=("gaussian", "cauchy", "both"))
    opponents: int = setting(10, 1, 1000, whole=True)
    sigma: float = setting(0.1, 1e-12, steps.LARGEST)

    name, kinds = "ep", NUMERIC | {"program"}

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Programming(self, problem)


class Programming(Search):
    def __init__(self, ep: EP, problem: Problem) -> None:
        self.ep, self.problem = ep, problem
        size = problem.genome.size
        self.memo_size = 1 + size  # the number of the litter, then the step sizes
        self.litter = 2 if ep.mutation == "both" else 1
        self.litters = 0
        self.parents, self.offspring = Pool(size, 1 + size), Pool(size, 1 + size)

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        genome, parents = self.problem.genome, self.parents
        count = max(wanted, self._awaited())
        if not len(parents):
            genes = self.problem.scatter(rng, count)
            return genes, np.column_stack((np.zeros(count), np.full_like(genes, self.ep.sigma)))
        litters = self.litters + 1 + np.arange(-(-count // self.litter)).repeat(self.litter)
        self.litters = int(litters[-1])
        picks = litters % len(parents)
        floor = 0.25 * parents.genes.std(axis=0)
        sigmas = np.maximum(steps.self_adapt(rng, parents.traits[picks, 1:]), floor)
        moves = rng.standard_normal(sigmas.shape)
        if self.ep.mutation != "gaussian":
            cauchy = slice(self.litter - 1, None, self.litter)
            moves[cauchy] = rng.standard_cauchy(moves[cauchy].shape) / genome.size**0.5
        genes = reals.reflect(parents.genes[picks] + sigmas * moves)
        genes = discrete.stir(rng, genome, genes)
        reshape(rng, genome, genes, parents.genes[picks])
        return genes, np.column_stack((litters, sigmas))

    def learn(self, rng: Generator, results: Results) -> None:
        parents, offspring = self.parents, self.offspring
        offspring.add(results.genes, results.scores, results.memos)
        if self._awaited() > 0:
            return
        if self.litter > 1:
            ranked = offspring.best(len(offspring))
            litters = offspring.traits[ranked, 0]
            chosen = litters == 0
            chosen[np.unique(litters, return_index=True)[1]] = True
            offspring.keep(ranked[chosen])
        parents.absorb(offspring)
        ep = self.ep
        parents.keep(
            selection.stochastic_tournament(rng, parents.scores, ep.population, ep.opponents)
        )
        if not parents.traits[:, 1].all():
            parents.traits[:, 1:] = steps.adopt(parents.genes, parents.traits[:, 1:], ep.sigma)

    def recommend(self) -> Array | None:
        return self.parents.centre(self.problem.genome)

    def _awaited(self) -> int:
        return self.ep.population * (self.litter if len(self.parents) else 1) - len(self.offspring)
