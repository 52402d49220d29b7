"""The problems of the races. A point is an array; `kinds` says which entries are discrete."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import ioh
import numpy as np

GROUPS = {
    "separable": range(1, 6),
    "moderate": range(6, 10),
    "ill-conditioned": range(10, 15),
    "rugged, with structure": range(15, 20),
    "rugged, with little": range(20, 25),
}
TUNED_ON = (1, 3, 6, 8, 10, 12, 13, 15, 17, 19, 21, 24)
"""The functions on whose instances 1 to 3 the constants of `auto` were chosen."""


@dataclass
class Problem:
    gap: Callable
    """How far a point's true cost is above the optimum."""
    measure: Callable
    """What the optimizer is told, given the point and its gap. NaN is a crash."""
    kinds: list
    """For each entry: "float" in [-5, 5], "int" in -5..5, or "choice" in 0..4."""


def bbob(function, d, instance):
    problem = ioh.get_problem(function, instance, d)
    lowest = problem.optimum.y
    return Problem(lambda x: problem(x) - lowest, lambda x, gap: gap + lowest, ["float"] * d)


def mixed(function, d, instance):
    """BBOB with a third of its variables whole, and a sixth picked from five shuffled values."""
    base, best = bbob(function, d, instance), ioh.get_problem(function, instance, d).optimum.x
    rng, whole, picked = np.random.default_rng([function, d, instance]), d // 3, d // 6
    values = [rng.permutation(np.append(rng.uniform(-4, 4, 4), x)) for x in best[:picked]]
    ints = slice(picked, picked + whole)

    def gap(x):
        x = x.copy()
        x[:picked] = [options[int(choice)] for options, choice in zip(values, x)]
        x[ints] += best[ints] - np.rint(best[ints])  # so that the optimum is on the grid
        return base.gap(x)

    return Problem(
        gap, base.measure, ["choice"] * picked + ["int"] * whole + ["float"] * (d - picked - whole)
    )


def flaky(function, d, instance):
    """A mixed problem with 5% noise, a region that crashes, and one that gives 1e9."""
    base = mixed(function, d, instance)
    best = ioh.get_problem(function, instance, d).optimum.x
    rng = np.random.default_rng([function, d, instance, 1])

    def beyond(x, axis):
        """Whether the entry is past 1.5, on the side of 0 away from the optimum."""
        return -x[axis] * np.sign(best[axis]) > 1.5

    def gap(x):
        return math.inf if beyond(x, -1) or beyond(x, -2) else base.gap(x)

    def measure(x, gap):
        if gap == math.inf:
            return math.nan if beyond(x, -1) else 1e9
        return gap * math.exp(0.05 * rng.standard_normal())

    return Problem(gap, measure, base.kinds)


SUITES = {"bbob": bbob, "mixed": mixed, "flaky": flaky}
