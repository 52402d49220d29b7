"""Tuning on a running plant. The engine keeps the guarantees; the search here only steers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.strategies.base import NUMERIC, Problem, Search, Strategy, setting

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_VALUES = 200


@dataclass(frozen=True)
class Live(Strategy):
    """Small steps from `start`, one trial at a time, following an optimum that moves.

    `max_step` is a share of each range, or a dict in the parameters' own units. `limit` is the
    value that results should never be worse than. With `hold`, probing stops when it gains little.
    """

    max_step: float | Mapping[str, float] | None = None
    limit: float | None = None
    hold: bool = setting(True)

    name = "live"
    kinds = NUMERIC - {"categorical"}

    def __post_init__(self) -> None:
        super().__post_init__()
        with checks.about(self.name):
            if self.limit is not None:
                vars(self)["limit"] = checks.finite(self.limit, "limit")
            if isinstance(self.max_step, Mapping):
                steps = {k: _step(v, f"max_step of {k}") for k, v in self.max_step.items()}
                vars(self)["max_step"] = steps
            elif self.max_step is not None:
                vars(self)["max_step"] = share = _step(self.max_step, "max_step")
                if share > 1:
                    raise Invalid(
                        f"max_step is a share of each range, so at most 1; got {share:g}. For "
                        "the parameters' own units, give a dict by name"
                    )

    def method(self, problem: Problem) -> str:
        return "live"  # by which the engine knows to guard the plant

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if problem.genome.size > MAX_VALUES:
            raise Invalid(f"live tunes up to {MAX_VALUES} values, got {problem.genome.size}")

    def start(self, problem: Problem, rng: Generator) -> Search:
        from evostream.strategies.live.tuner import Tuner  # late, to keep `import evostream` quick

        return Tuner(self, problem)


def _step(given: object, name: str) -> float:
    if (step := checks.finite(given, name)) <= 0:
        raise Invalid(f"{name} must be above 0, got {step:g}")
    return step
