"""A fuzzy system from data.

It is a first-order Sugeno system. Its premises and the choice of inputs are evolved, while
least squares gives the conclusions (Russo, GEFREX, 2000). As in FALCON-GA (Lin and Jou, 2000),
clustering seeds the premises and gradient descent polishes them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.fuzzy import System
from evostream.fuzzy.regression import WIDTHS, Data, Premises
from evostream.space import Array, Bits, Vector
from evostream.strategies import GA
from evostream.study import Study

MAX_COEFFICIENTS = 2000


def fit(
    x: Array,
    y: Array,
    names: Sequence[str] | None,
    seed: int | None,
    *,
    budget: int = 600,
    rules: int = 8,
) -> System:
    inputs = x.shape[1]
    rules = checks.whole(rules, "rules", 1, MAX_COEFFICIENTS // (inputs + 1))
    labels = [*(names or (f"x{k + 1}" for k in range(inputs))), "y"][: inputs + 1]
    if len(x) < 5 * rules:
        raise Invalid(f"{rules} rules need at least {5 * rules} rows, got {len(x)}")
    data = Data(x, y[:, 0], np.random.default_rng(seed))
    first = data.pruned(data.clustered(rules))
    space = {
        "centres": Vector(first.centres.size, -0.25, 1.25),
        "widths": Vector(first.widths.size, *WIDTHS),
        "used": Bits(inputs),
    }

    def premises(centres: Any, widths: Any, used: Any) -> Premises:
        return Premises(centres.reshape(rules, -1), widths.reshape(rules, -1), used)

    start = {name: part.ravel() for name, part in first._asdict().items()}
    study = Study(space, strategy=GA(population=20), start=start, budget=budget, seed=seed)
    for trial in study:
        study.tell(trial, data.score(premises(**trial.params)))
    best = data.pruned(data.polished(premises(**study.best_params or start)))
    return data.system(data.polished(best), labels)
