"""Random search, as a baseline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evostream.strategies.base import EVERY_KIND, Problem, Proposal, Results, Search, Strategy

if TYPE_CHECKING:
    from numpy.random import Generator


class Sampling(Search):
    elitist = False

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        return rng.random((max(wanted, 16), self.problem.genome.size)), None

    def learn(self, rng: Generator, results: Results) -> None:
        pass


@dataclass(frozen=True)
class Random(Strategy):
    """Uniform over each parameter's own scale."""

    name, kinds, several_objectives, steered = "random", EVERY_KIND, True, False

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Sampling(problem)
