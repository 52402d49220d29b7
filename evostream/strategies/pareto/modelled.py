"""`rbf-emoa`, which is what `auto` uses for several objectives over numbers.

A model of the objectives and constraints is evolved against for some generations, and what goes
out is what promises to add most to the front, by the additive ε indicator (Zitzler and Künzli,
2004). Offspring that owe nothing to the model go out too, and take over as far as they do better.
Among them are changes to one gene of one good point, which make headway on rugged costs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evostream.operators import dominance, reals, selection
from evostream.operators.algebra import failure_allowed, one_thread
from evostream.operators.scores import FAILED, LARGEST
from evostream.space import Array
from evostream.space.genome import to_choice
from evostream.strategies.base import Proposal, Results
from evostream.strategies.pareto.elitist import Ranked
from evostream.strategies.parts.pool import Pool
from evostream.strategies.parts.population import Recipe
from evostream.strategies.parts.samples import Samples
from evostream.surrogate.radial import Radial

if TYPE_CHECKING:
    from numpy.random import Generator

MOST = 40  # members, if all are non-dominated
FITTED, FIRST = 200, 40  # results in the model; the first of all stay, as they are spread widely
GENERATIONS, OFFSPRING, SURVIVORS = 10, 60, 40
LAST_MODELLED = 5000  # results, after which trials are taken to be cheap
PLAIN, MODELLED, REGULAR, CLIMBING = 1, 2, 3, 4  # memos
FAVOUR = np.array([1, 4, 1, 1])  # the model's picks are the more evenly spread, for the same gain


class Screening(Ranked):
    memo_size = 1

    def begin(self) -> None:
        self.samples = Samples(self.problem)
        self.gains = np.array([0.1, 0.3, 0.1, 0.1])
        """For each of the four, how much a trial has lately done for the front."""
        self.promised = np.empty((0, self.problem.objectives))
        self.out = 0
        size, traits = self.problem.genome.size, self.members.traits.shape[1]
        self.climber = Pool(size, traits)
        """A result that gives way only to one that dominates it, so that gains add up in it."""
        self.climber.add(np.full((1, size), 0.5), np.array([FAILED]), np.full((1, traits), LARGEST))

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        self.out = out
        return super().propose(rng, wanted, out)

    def learn(self, rng: Generator, results: Results) -> None:
        if self.told < LAST_MODELLED:
            self.samples.take_in(results)
            rows = np.arange(len(self.samples))
            self.samples.keep(rows[(rows < FIRST) | (rows >= len(rows) - FITTED + FIRST)])
        super().learn(rng, results)

    def admit(self, rng: Generator, newcomers: Pool) -> None:
        members, sources = self.members, newcomers.traits[:, -1].astype(int).tolist()
        old = len(members)
        self._promote(newcomers)
        members.absorb(newcomers)
        beats = dominance.dominates(self.costs, members.scores)
        beaten = beats.sum(axis=0)
        keys = dominance.standing(self.costs, members.scores, self.size)
        kept = keys.argsort(kind="stable")[: self.size]
        if len(front := np.flatnonzero(beaten == 0)) > self.size:
            shares = dominance.scaled(self.costs, beaten == 0)[front]
            gaps = dominance.shortfalls(shares, shares)
            kept = front[dominance.thin(gaps, max(self.size, MOST))]
        # Moving the front on is worth more than filling it in.
        joined = np.isin(np.arange(old, len(members)), kept) & (beaten[old:] == 0)
        ousted = (beats[old:, :old] & ~beats[:old, :old].any(axis=0)).sum(axis=1)
        for source, gain in zip(sources, (joined * (1 + 3 * np.minimum(ousted, 5))).tolist()):
            if source:
                self.gains[source - 1] += 0.025 * (gain - self.gains[source - 1])
        self.retain(kept, keys)

    def _promote(self, newcomers: Pool) -> None:
        rivals, leader = self.climber, 0
        rivals.add(newcomers.genes, newcomers.scores, newcomers.traits)
        for row, beats in enumerate(dominance.dominates(rivals.traits[:, :-1], rivals.scores)):
            leader = row if beats[leader] else leader
        self.climber = rivals.only(leader)

    def breed(self, rng: Generator, count: int) -> Proposal:
        count = max(count if self.out > count else 0, 3 + min(self.told // 100, 20), self.out // 4)
        odds = FAVOUR * (self.gains + 0.01) ** 2
        memos = 1 + selection.spin(rng, odds / odds.sum() + 0.03, count)
        genes = super().breed(rng, count)[0]
        genes[memos == CLIMBING] = self._climb(rng, int(np.count_nonzero(memos == CLIMBING)))
        with failure_allowed(), one_thread(FITTED):
            if len(self.members) >= 10:
                genes[memos == REGULAR] = self._regular(rng, genes[memos == REGULAR])
            rows, size = np.flatnonzero(memos == MODELLED), self.problem.genome.size
            if len(rows) and size + 1 < len(self.samples) and self.told < LAST_MODELLED:
                picks = self._pick(*self._evolve(rng), len(rows))
                genes[rows[: len(picks)]] = picks
        return genes, memos[:, None].astype(float)

    def _climb(self, rng: Generator, count: int) -> Array:
        """The climber with one gene moved: by two members' difference, to one's, or at random."""
        genes, rows = self.climber.genes[[0] * count], np.arange(count)
        places = selection.indices(rng, genes.shape[1], count)
        a, b = self.members.genes[selection.indices(rng, len(self.members), (2, count)), places]
        roll, own = rng.random(count), genes[rows, places]
        steps = np.where(roll < 0.45, a - b, a - own) * (roll < 0.65)
        blind = 10 ** rng.uniform(-2.1, -0.5, count) * rng.standard_normal(count)
        genes[rows, places] = reals.reflect(own + np.where(steps != 0, steps, blind))
        return genes

    def _regular(self, rng: Generator, genes: Array) -> Array:
        """Offspring drawn towards the sheet, of one dimension less than there are objectives, that
        the members near them form (Zhang, Zhou and Jin, 2008). That averages out their errors."""
        numbers = self.problem.genome.numbers
        genes, known = genes.copy(), self.members.genes[:, numbers]
        for child in genes[:, numbers]:
            nearest = dominance.distances(child[None], known)[0].argsort(kind="stable")
            near = known[nearest[: rng.integers(8, len(known) + 1)]]
            mean = near.mean(axis=0)
            axes = np.linalg.svd(near - mean, full_matrices=False)[2]
            sheet = axes[: self.problem.objectives - 1]
            a, b = near[selection.indices(rng, len(near), 2)]
            along = (child - mean + 0.3 * (a - b)) @ sheet.T @ sheet
            child[:] = (mean + along + 0.4 * (a - b - (a - b) @ sheet.T @ sheet)).clip(0, 1)
        return genes

    def _features(self, genes: Array) -> Array:
        """What would really be run, with a column for each choice of a category."""
        genome = self.problem.genome
        if not genome.levels.any():
            return genes
        levels, genes = genome.levels[genome.choices], genome.encode(genome.decode(genes))
        picks = to_choice(genes[:, genome.choices], levels).T
        marks = [pick[:, None] == np.arange(1, count) for pick, count in zip(picks, levels)]
        return np.hstack([genes[:, genome.numbers], *marks])

    def _evolve(self, rng: Generator) -> tuple[Array, Array]:
        """Candidates that the model takes to be feasible if any are, and their costs by it."""
        samples, objectives, genome = self.samples, self.problem.objectives, self.problem.genome
        rows = np.unique(self._features(samples.genes), axis=0, return_index=True)[1]
        model = Radial(
            self._features(samples.genes[rows]), samples.traits[rows], samples.origins(rows)
        )
        genes = self.members.genes[self.keys.argsort(kind="stable")[:SURVIVORS]]
        guesses, keys = np.empty((0, samples.traits.shape[1])), np.arange(len(genes))
        for generation in range(GENERATIONS):
            a, b, c = genes[selection.tournament(rng, keys, 3 * OFFSPRING).reshape(3, -1)]
            children = reals.narrow_sbx(rng, a, b)
            children[::2] = (a + rng.uniform(0.2, 0.8, (OFFSPRING, 1)) * (b - c))[::2]
            mutated = rng.random(a.shape) < 1.5 / genome.size
            children[mutated] = reals.polynomial(rng, children[mutated], 0, eta=8)
            if (part := genome.choices).stop > part.start:
                children[:, part] = np.where(mutated, rng.random(a.shape), a)[:, part]
            children = children.clip(0, 1)
            genes = np.vstack((genes, children)) if generation else children
            guesses = np.vstack((guesses, model.predict(self._features(children))))
            faults = np.maximum(guesses[:, objectives:], 0).sum(axis=1)
            scores = np.where(faults > 0, LARGEST * (2 + np.log1p(faults)), 0.0)
            keys = dominance.standing(guesses[:, :objectives], scores, SURVIVORS)
            kept = keys.argsort(kind="stable")[:SURVIVORS]
            genes, guesses, keys, scores = genes[kept], guesses[kept], keys[kept], scores[kept]
        sound = scores <= max(scores.min(), LARGEST)
        return genes[sound], model.unwarp(guesses[sound])[:, :objectives]

    def _pick(self, genes: Array, costs: Array, count: int) -> Array:
        """Greedily, those least covered by the front, earlier picks and trials that are out."""
        feasible = (self.members.scores <= LARGEST) & (self.keys < 1)
        promised = self.promised[len(self.promised) - min(self.out, len(self.promised)) :]
        every = np.vstack((costs, self.costs[feasible], promised))
        shares = dominance.scaled(every, np.ones(len(every), bool))
        gaps = dominance.shortfalls(shares, shares[: len(costs)])
        gains, picks = gaps[len(costs) :].min(axis=0, initial=1.0), []
        for _ in range(min(count, len(costs))):
            picks.append(best := int(gains.argmax()))
            gains = np.minimum(gains, gaps[best])
            gains[best] = -np.inf
        self.promised = np.vstack((self.promised[-FITTED:], costs[picks]))
        return genes[picks]


@dataclass(frozen=True)
class Modelled(Recipe):
    name, several_objectives, search = "rbf-emoa", True, Screening
