"""What strategies share that work through another strategy."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.errors import Invalid
from evostream.space import Array
from evostream.strategies import registry
from evostream.strategies.base import EVERY_KIND, Problem, Proposal, Results, Search, Strategy

if TYPE_CHECKING:
    from numpy.random import Generator


def spec_of(given: Any, name: str = "strategy") -> dict[str, Any]:
    """Another strategy, in the form in which it is stored. So it has to be a registered one."""
    spec = registry.build(registry.build(given).spec()).spec()
    if spec["name"] == "live":
        raise Invalid(f"{name} cannot be live, whose guarantees hold only when it runs alone")
    return spec


def inner(default: Any) -> Any:
    return field(default_factory=lambda: default, metadata={"check": spec_of})


@dataclass(frozen=True)
class Wrapper(Strategy):
    strategy: Any = inner("auto")

    kinds = EVERY_KIND

    def posed(self, problem: Problem) -> Problem:
        """The problem as the inner strategy sees it."""
        return replace(problem, objectives=1)

    def check(self, problem: Problem) -> None:
        super().check(problem)
        registry.build(self.strategy).check(self.posed(problem))

    def start_inner(self, problem: Problem, rng: Generator) -> Search:
        return registry.build(self.strategy).start(self.posed(problem), rng)


class Relay(Search):
    """Passes everything on, with `tags` floats of its own at the end of each memo."""

    tags = 0

    def __init__(self, settings: Any, problem: Problem, rng: Generator) -> None:
        self.settings, self.problem = settings, problem
        self.inner: Search = settings.start_inner(problem, rng)
        self.memo_size, self.elitist = self.inner.memo_size + self.tags, self.inner.elitist
        self.begin()

    def begin(self) -> None:
        """Set any further state."""

    def rescore(self, results: Results) -> Array:
        return results.scores

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        return padded(self.inner.propose(rng, wanted, out), self.memo_size)

    def learn(self, rng: Generator, results: Results) -> None:
        self.teach(rng, results.genes, results.memos, self.rescore(results))

    def teach(self, rng: Generator, genes: Array, memos: Array, scores: Array) -> None:
        if len(scores):
            memos = memos[:, : self.inner.memo_size]
            self.inner.learn(rng, Results(genes, memos, scores, list(scores), [None] * len(scores)))

    def recommend(self) -> Array | None:
        return self.inner.recommend()

    def restarts(self) -> list[str]:
        return self.inner.restarts()


def padded(proposal: Proposal, size: int) -> tuple[Array, Array]:
    genes, given = proposal
    memos = np.zeros((len(genes), size))
    if given is not None:
        memos[:, : given.shape[1]] = given
    return genes, memos
