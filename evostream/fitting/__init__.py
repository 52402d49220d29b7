"""`fit`: evolve a model of data."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from inspect import signature
from typing import Any

from threadpoolctl import threadpool_limits

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models.rows import examples

KINDS = {"formula": "formulas", "network": "networks", "fuzzy": "rules"}
MAX_INPUTS = 100


def fit(
    kind: str,
    x: Any,
    y: Any,
    *,
    names: Sequence[str] | None = None,
    budget: int | None = None,
    seed: int | None = None,
    **settings: Any,
) -> Any:
    """A `formula`, `network` or `fuzzy` system that gives `y`, (n,), from `x`, (n, inputs).

    `names` are those of the inputs, and perhaps then the output. `budget` counts the candidates.
    """
    kind = checks.one_of(kind, KINDS, "kind of model")
    method = import_module(f"evostream.fitting.{KINDS[kind]}").fit
    own = [p.name for p in signature(method).parameters.values() if p.kind == p.KEYWORD_ONLY]
    checks.table(settings, own, f"setting for a {kind}")
    x, y = examples(x, y)
    inputs = checks.whole(x.shape[1], "the number of inputs", 1, MAX_INPUTS)
    if y.shape[1] > 1 and kind != "network":
        raise Invalid(f"only a network can have several outputs, and y has {y.shape[1]} columns")
    labels = None if names is None else list(names)
    if labels is not None and len(labels) not in (inputs, inputs + 1):
        raise Invalid(f"names needs one for each of {inputs} inputs, got {len(labels)}")
    if budget is not None:
        settings["budget"] = checks.whole(budget, "budget", 1)
    seed = None if seed is None else checks.whole(seed, "seed", 0, 2**64 - 1)
    with threadpool_limits(1):  # the matrices are small
        return method(x, y, labels, seed, **settings)
