"""A network from data: `g-prop` chooses the units, the inputs, the activations and the way of
learning, and backpropagation trains each child on from its parent's weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evostream.neural import Net
from evostream.space import Array, Network
from evostream.study import Study

SEARCHED, POLISHED = 1000, 20_000  # rows
EPOCHS = 60


def fit(
    x: Array,
    y: Array,
    names: Sequence[str] | None,
    seed: int | None,
    *,
    budget: int = 400,
    hidden: int | Sequence[int] = 12,
    evolve: Sequence[str] = ("units", "inputs", "activations", "learning"),
) -> Net:
    network = Network(x.shape[1], y.shape[1], hidden, limit=20, evolve=evolve)
    (x_mean, x_unit), (y_mean, y_unit) = (
        (a.mean(0), np.where(np.ptp(a, 0), a.std(0), 1)) for a in (x, y)
    )
    rows = np.random.default_rng(seed).permutation(len(x))
    x, y = (x[rows] - x_mean) / x_unit, (y[rows] - y_mean) / y_unit
    few = x[:SEARCHED], y[:SEARCHED]

    def length(net: Net) -> float:
        """Schwarz's criterion, with the correction that few rows need."""
        count, free = few[1].size, net.size + len(net.pruned().biases)
        error = np.mean((net.evaluate(few[0]) - few[1]) ** 2)
        price = math.log(count) * free / max(1 - free / count, 0.05)
        return float(count * np.log(error + 1e-12) + price)

    study = Study({"net": network}, strategy="g-prop", budget=budget, seed=seed)
    for trial in study:
        net = trial.params["net"].trained(*few, EPOCHS)
        study.tell(trial, length(net), applied={"net": net})
    params: Any = study.best_params
    best: Net = params["net"].pruned().trained(*few, 5 * EPOCHS, rule="rprop", rate=1e-3)
    for source in best.used if "inputs" in network.evolve else ():  # it may have overlooked some
        weights = best.weights * (np.arange(sum(best.sizes)) != source)
        without = Net(best.sizes, weights, best.biases, best.codes, best.traits)
        best = min(without.trained(*few, EPOCHS, rule="rprop", rate=1e-3), best, key=length)
    best = best.pruned().trained(x[:POLISHED], y[:POLISHED], 1000, rule="rprop", rate=1e-3)

    # The scales of the data go into the first and the last weights.
    weights, biases = best.weights.copy(), best.biases.copy()
    inputs, outputs = len(x_mean), len(y_mean)
    weights[:, :inputs] /= x_unit
    biases -= weights[:, :inputs] @ x_mean
    weights[-outputs:] *= y_unit[:, None]
    biases[-outputs:] = biases[-outputs:] * y_unit + y_mean
    return Net(best.sizes, weights, biases, best.codes, best.traits)
