"""Populations with a geography, through which a good individual spreads slowly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.operators import dominance, selection
from evostream.strategies import registry
from evostream.strategies.base import (
    EVERY_KIND,
    Problem,
    Proposal,
    Results,
    Search,
    Stop,
    Strategy,
    setting,
)
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe
from evostream.strategies.parts.wrapping import padded, spec_of

if TYPE_CHECKING:
    from numpy.random import Generator


class Grid(Population):
    memo_size = 1  # the cell's number, from 1

    def breed(self, rng: Generator, count: int) -> Proposal:
        size = len(self.members)
        cells, width = selection.indices(rng, size, count), math.isqrt(size)
        ways = np.array([1, -1, width, -width])[selection.indices(rng, 4, (2, count))]
        a, b = (cells + ways) % size
        mates = np.where(self.members.scores[a] <= self.members.scores[b], a, b)
        return self.cross(rng, cells, mates), cells[:, None] + 1.0

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        self.members.seat(newcomers, newcomers.traits[:, -1], self.size)


@dataclass(frozen=True)
class Cellular(Recipe):
    """Manderick and Spiessens (1989): each cell of a torus mates with a neighbour."""

    population: int = setting(64, 4, 10_000, whole=True)

    name, search = "cellular", Grid


class Archipelago(Search):
    """The last float of a memo is the island's number, from 1."""

    def __init__(self, islands: Islands, problem: Problem, rng: Generator) -> None:
        self.islands, self.problem = islands, problem
        self.demes = [registry.build(spec).start(problem, rng) for spec in islands.strategies]
        self.memo_size = 1 + max(deme.memo_size for deme in self.demes)
        self.elitist = any(deme.elitist for deme in self.demes)
        self.leaders = [Pool(problem.genome.size, problem.objectives) for _ in self.demes]
        self.proposed, self.told = np.zeros((2, len(self.demes)))

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        while True:
            turn, share = int(self.proposed.argmin()), -(-wanted // len(self.demes))
            try:
                proposal = self.demes[turn].propose(rng, share, out // len(self.demes))
            except Stop:
                if self.proposed[turn] == 1e18:  # they all have
                    raise
                self.proposed[turn] = 1e18
                continue
            genes, memos = padded(proposal, self.memo_size)
            memos[:, -1] = turn + 1
            self.proposed[turn] += len(genes)
            return genes, memos

    def learn(self, rng: Generator, results: Results) -> None:
        for number, (deme, leaders) in enumerate(zip(self.demes, self.leaders)):
            if not len(rows := np.flatnonzero(np.isin(results.memos[:, -1], (0, number + 1)))):
                continue
            deme.learn(rng, own := results.select(rows, deme.memo_size))
            leaders.add(own.genes[-200:], own.scores[-200:], own.costs[-200:])
            keys = dominance.standing(leaders.traits, leaders.scores, self.islands.migrants)
            leaders.keep(keys.argsort(kind="stable")[: self.islands.migrants])
            self.told[number] += len(rows)
            if self.told[number] >= self.islands.interval and len(self.demes) > 1:
                self.told[number], host = 0, self.demes[(number + 1) % len(self.demes)]
                memos, none = np.zeros((len(leaders), host.memo_size)), [None] * len(leaders)
                host.learn(
                    rng, Results(leaders.genes, memos, leaders.scores, list(leaders.traits), none)
                )

    def recommend(self) -> Any:
        bests = [leaders.scores.min(initial=np.inf) for leaders in self.leaders]
        return self.demes[int(np.argmin(bests))].recommend()

    def restarts(self) -> list[str]:
        return [reason for deme in self.demes for reason in deme.restarts()]


def _specs(given: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(given, list | tuple):
        raise Invalid(f"{name} must be a list with a strategy for each island")
    checks.whole(len(given), "the number of islands", 1, 100)
    return [spec_of(each) for each in given]


@dataclass(frozen=True)
class Islands(Strategy):
    """Strategies in a ring. After each `interval` results of one, its best go on to the next."""

    strategies: Sequence[Any] = field(
        default_factory=lambda: [{"name": "ga", "population": 16}] * 4, metadata={"check": _specs}
    )
    interval: int = setting(100, 1, 10**9, whole=True)
    migrants: int = setting(1, 1, 100, whole=True)

    name, kinds, several_objectives = "islands", EVERY_KIND, True

    def check(self, problem: Problem) -> None:
        for spec in self.strategies:
            registry.build(spec).check(problem)

    def start(self, problem: Problem, rng: Generator) -> Search:
        return Archipelago(self, problem, rng)
