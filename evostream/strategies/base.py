"""What a strategy is: frozen settings (`Strategy`) that start a state machine (`Search`)."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.operators.reals import reflect
from evostream.operators.scores import LARGEST
from evostream.space import Array, Genome

if TYPE_CHECKING:  # importing numpy.random would slow `import evostream`
    from numpy.random import Generator

    from evostream.operators.linear import Linear

Proposal: TypeAlias = tuple[Array, Array | None]

NUMERIC = frozenset({"float", "vector", "fuzzy", "network", "int", "categorical", "machine"})
EVERY_KIND = NUMERIC | {"program", "bits", "permutation"}


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a strategy knows of its study."""

    genome: Genome
    objectives: int = 1
    budget: int | None = None
    """The budget with which the study began."""
    noisy: bool = False
    start: Array | None = None
    """The genes around which to begin."""
    reach: Array | None = None
    """On a live plant: about how far each gene may move from one trial to the next."""
    limit: float = math.inf
    """On a live plant: the cost that results should stay under."""
    linear: Linear | None = None
    """The constraints that are known beforehand. The engine mends proposals that break them."""

    def scatter(self, rng: Generator, count: int) -> Array:
        """First guesses: anywhere, or else around `start`."""
        genes = rng.random((count, self.genome.size))
        if self.start is not None:
            unordered = slice(self.genome.choices.start, self.genome.bits.stop)
            anywhere, genes = genes, reflect(self.start + 0.1 * rng.standard_normal(genes.shape))
            redrawn = rng.random(genes[:, unordered].shape) < 0.2
            genes[:, unordered] = np.where(redrawn, anywhere[:, unordered], self.start[unordered])
        if self.genome.shapes:
            from evostream.operators import structures  # late, to keep `import evostream` quick

            structures.plant(rng, self.genome, genes, self.start)
        return genes


class Results:
    """Outcomes in the order of their arrival, one row each."""

    def __init__(
        self,
        genes: Array,
        memos: Array,
        scores: Array,
        costs: Sequence[Any],
        constraints: Sequence[Sequence[float] | None],
    ) -> None:
        self.genes = genes
        """What was really run, which a rig may have rounded or clipped."""
        self.memos = memos
        """As proposed; all zeros for a point that this search did not propose."""
        self.scores = scores
        """Lower is better: feasible results by cost, others by violation, then failures."""
        self._costs, self._constraints = costs, constraints

    def select(self, rows: Array, memo_size: int) -> Results:
        """These rows, with only the first floats of their memos."""
        lists = ([column[row] for row in rows] for column in (self._costs, self._constraints))
        return Results(self.genes[rows], self.memos[rows, :memo_size], self.scores[rows], *lists)

    @cached_property
    def costs(self) -> Array:
        """A column for each objective, all to be minimized. A failure has the largest."""
        return np.array(self._costs).reshape(len(self.scores), -1).clip(-LARGEST, LARGEST)

    @cached_property
    def constraints(self) -> Array:
        """A column for each constraint, met at or below 0. Zeros where none were told."""
        width = max(len(row or ()) for row in self._constraints)
        return np.array([row or [0.0] * width for row in self._constraints])


class Stop(Exception):
    """Raised by `Search.propose` to end the study, with the reason."""


class State:
    """An object that checkpoints store, attribute by attribute.

    Attributes are arrays, plain values, other `State`s, or lists of those. The strategy and the
    problem may be kept too: they never change, so they are not stored.
    """


class Search(State):
    """A running strategy. It has no clock, and no randomness but the generator passed in."""

    memo_size = 0
    """How many floats go out with each proposal and come back with its outcome."""
    method = ""
    """For a search that changes its method as it goes: the name of the one in use."""
    elitist = True
    """Whether it keeps its best results for good, so that one lucky reading could mislead it."""

    def propose(self, rng: Generator, wanted: int, out: int) -> Proposal:
        """One or more rows of genes in [0, 1], and their memos. It must never wait for results.

        `wanted` trials are being asked for, and `out` others are pending. Rows beyond `wanted`
        serve the next asks, and `learn` is not called until they are all handed out.
        """
        raise NotImplementedError

    def learn(self, rng: Generator, results: Results) -> None:
        """Take in what has arrived since the last proposal: any trials, in any order."""
        raise NotImplementedError

    def lose(self, genes: Array, memos: Array) -> None:
        """These proposals were lost. A result that still comes arrives as a stranger's."""

    def confine(self, low: Array, high: Array) -> None:
        """On a live plant: the box into which the next proposal will be clipped."""

    def recommend(self) -> Array | None:
        """The genes that look best once noise is averaged out."""
        return None

    def restarts(self) -> list[str]:
        """The reason for each restart since the last call."""
        return []


def setting(
    default: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    whole: bool = False,
    among: Collection[str] = (),
) -> Any:
    """A field of a `Strategy` that is checked: a number in a range, a flag, or a word."""

    def check(value: Any, name: str) -> Any:
        if value is None and default is None:
            return None
        if among:
            return checks.one_of(value, among, name)
        if low == -math.inf and high == math.inf:
            return checks.flag(value, name)
        return (checks.whole if whole else checks.finite)(value, name, low, high)

    return field(default=default, metadata={"check": check})


@dataclass(frozen=True)
class Strategy:
    """A method of search. Its fields are its settings, which must be plain values."""

    name: ClassVar[str]
    kinds: ClassVar[frozenset[str]] = NUMERIC
    """The kinds of parameter that it can search."""
    several_objectives: ClassVar[bool] = False
    steered: ClassVar[bool] = True
    """Whether a model of the constraints may move its proposals to where they are met."""
    led: ClassVar[bool] = False
    """Whether that model's own optimum goes out too, between its proposals."""

    def __post_init__(self) -> None:
        with checks.about(self.name):
            for f in fields(self):
                if check := f.metadata.get("check"):
                    object.__setattr__(self, f.name, check(getattr(self, f.name), f.name))

    def start(self, problem: Problem, rng: Generator) -> Search:
        raise NotImplementedError

    def method(self, problem: Problem) -> str:
        """The name of the method that does the work on this problem."""
        return self.name

    def check(self, problem: Problem) -> None:
        """Raise `Invalid` if this strategy cannot take the problem."""
        if kinds := sorted(problem.genome.kinds - self.kinds):
            raise Invalid(f"{self.name} cannot search {' or '.join(kinds)} parameters")
        if problem.objectives > 1 and not self.several_objectives:
            raise Invalid(f"{self.name} cannot search for {problem.objectives} objectives")

    def spec(self) -> dict[str, Any]:
        settings = {f.name: getattr(self, f.name) for f in fields(self)}
        return {"name": self.name} | dict(checks.plain(settings))
