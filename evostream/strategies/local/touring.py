"""`ils`, which `auto` uses for a tour: iterated local search (Martin, Otto and Felten, 1991).

Each trial is the current tour after a double-bridge kick, polished on the matrix of distances,
which costs no trials. Only real results decide what is kept. The distances may be a poor guide to
the real cost, so unpolished moves go out too, and take over as far as they do better.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from evostream.operators.scores import LARGEST
from evostream.operators.tours import Roads
from evostream.space.genome import to_keys, to_order
from evostream.strategies.base import Problem, Proposal, setting
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Population, Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

PLAIN, POLISHED = 1, 2  # memos
LONGEST = 40  # cities in a segment that a kick moves

_roads: WeakKeyDictionary[Problem, Roads] = WeakKeyDictionary()


class Touring(Population):
    memo_size = 1

    def begin(self) -> None:
        self.gains, self.stale, self.rough = np.array([0.0, 0.0, 0.3]), 0, True

    def breed(self, rng: Generator, count: int) -> Proposal:
        if (roads := _roads.get(self.problem)) is None:
            roads = _roads[self.problem] = Roads(
                np.asarray(self.problem.genome.orders[0].distances)
            )
        tour: list[int] = to_order(self.members.genes[0]).tolist()
        plain, polished = self.gains[PLAIN] + 0.001, self.gains[POLISHED] + 0.004
        sources = np.where(
            rng.random(count) < min(plain / (plain + polished), 0.9), PLAIN, POLISHED
        )
        tours = [
            self._kick(rng, roads, tour) if source == POLISHED else self._move(rng, roads, tour)
            for source in sources
        ]
        if self.rough:
            tours[0], sources[0], self.rough = roads.polish(tour, tour), POLISHED, False
        # Read from one city, the same round is the same point, and so is not tried twice.
        first = [each[each.index(tour[0]) :] + each[: each.index(tour[0])] for each in tours]
        return to_keys(np.array(first)), sources[:, None].astype(float)

    def _kick(self, rng: Generator, roads: Roads, tour: list[int]) -> list[int]:
        start, *shares = rng.random(4).tolist()
        place, longest = int(start * len(tour)), min(LONGEST, (len(tour) - 1) // 3)
        a, b, c = np.cumsum([1 + int(share * longest) for share in shares]).tolist()
        turned = tour[place:] + tour[:place]
        kicked = turned[b:c] + turned[a:b] + turned[:a] + turned[c:]
        return roads.polish(kicked, [turned[k] for end in (0, a, b, c) for k in (end - 1, end)])

    def _move(self, rng: Generator, roads: Roads, tour: list[int]) -> list[int]:
        """Bring a city, mostly a near one, to follow another: alone, or by reversing."""
        start, pick, far, alone = rng.random(4).tolist()
        turned = tour[int(start * len(tour)) :] + tour[: int(start * len(tour))]
        others = turned[2:] if far < 0.4 else [c for c in roads.near[turned[0]] if c != turned[1]]
        end = turned.index(others[int(pick * len(others))])
        between = turned[1:end] if alone < 0.5 else turned[end - 1 : 0 : -1]
        return [turned[0], turned[end], *between, *turned[end + 1 :]]

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members = self.members
        for row, (source, score) in enumerate(zip(newcomers.traits[:, -1], newcomers.scores)):
            gained = score < members.scores.min(initial=np.inf)
            self.gains[int(source)] += 0.03 * (gained - self.gains[int(source)])
            self.stale = 0 if gained else self.stale + 1
            self.rough |= bool(gained and not source)
            stuck = self.stale > 200 + 2 * self.problem.genome.size
            if stuck and source == POLISHED and members.scores[0] < score <= LARGEST:
                members.put(0, newcomers, row)
                self.stale = 0
            else:
                members.seat(newcomers.only(row), np.zeros(1), 1)

    def recommend(self) -> None:
        return None


@dataclass(frozen=True)
class ILS(Recipe):
    population: int = setting(1, 1, 1, whole=True)

    name, search = "ils", Touring
