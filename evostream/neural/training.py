"""Backpropagation of the mean squared error, on all rows at once.

The update rules are momentum (Rumelhart, Hinton and Williams, 1986), iRprop- (Igel and Hüsken,
2000) and Adam (Kingma and Ba, 2015).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models.arithmetic import Array
from evostream.neural import activations
from evostream.neural.net import Net, Pass

Rule = Callable[[Array, Array, int, float, float], Array]
"""From the gradient, two rows of memory, the epoch, the rate and the momentum, to the step down."""


def _momentum(slope: Array, memory: Array, epoch: int, rate: float, momentum: float) -> Array:
    memory[0] = momentum * memory[0] + rate * slope
    return np.asarray(memory[0])


def _rprop(slope: Array, memory: Array, epoch: int, rate: float, momentum: float) -> Array:
    signs = np.sign(slope)
    agreement = signs * memory[0]
    growth = np.where(agreement < 0, 0.5, 1 + 0.2 * agreement)
    memory[1] = np.minimum(memory[1] * growth, 1.0) if epoch > 1 else rate
    memory[0] = signs * (agreement >= 0)
    return np.asarray(memory[0] * memory[1])


def _adam(slope: Array, memory: Array, epoch: int, rate: float, momentum: float) -> Array:
    memory[0] += (1 - momentum) * (slope - memory[0])
    memory[1] += 0.01 * (slope * slope - memory[1])
    pace = rate * (1 - 0.99**epoch) ** 0.5 / (1 - momentum**epoch)
    return np.asarray(pace * memory[0] / (np.sqrt(memory[1]) + 1e-12))


RULES: dict[str, Rule] = {"adam": _adam, "rprop": _rprop, "momentum": _momentum}


def train(
    net: Net, x: Array, y: Array, epochs: int, habits: Mapping[str, Any], tolerance: float
) -> Net:
    rule = RULES[checks.one_of(habits.get("rule", "adam"), RULES, "rule")]
    rate = checks.finite(habits.get("rate", 0.03), "rate", 0)
    momentum = checks.finite(habits.get("momentum", 0.9), "momentum", 0, 0.999)
    inputs, outputs = net.sizes[0], net.sizes[-1]
    if net.recurrent:
        raise Invalid("a recurrent network cannot be trained by backpropagation; evolve it")
    if (x.shape[1], y.shape[1]) != (inputs, outputs):
        raise Invalid(
            f"x needs {inputs} columns and y {outputs}, got {x.shape[1]} and {y.shape[1]}"
        )

    both = np.column_stack((net.weights, net.biases))  # which the pass has views of
    slopes, links, best, least = np.zeros_like(both), both != 0, both.copy(), np.inf
    layers = Pass(net.sizes, both[:, :-1], both[:, -1], net.codes).layers
    values, memory = np.zeros((sum(net.sizes), len(x))), np.zeros((2, links.sum()))
    values[:inputs], blame = x.T, np.zeros_like(values)
    with np.errstate(all="ignore"):
        for epoch in range(1, epochs + 2):
            sums = []
            for own, span, weights, biases, kinds in layers:
                sums.append(weights @ values[span] + biases)
                values[own] = activations.apply(kinds, sums[-1])
            errors = values[-outputs:] - y.T
            done = tolerance and np.abs(errors).max() <= tolerance
            if (error := float(np.vdot(errors, errors))) < least or done:
                best[:], least = both, error
            if done or epoch > epochs or not error < np.inf:
                break
            blame[inputs:], blame[-outputs:] = 0, errors / len(x)
            for (own, span, weights, _, kinds), total in zip(layers[::-1], sums[::-1]):
                deltas = blame[own] * activations.apply(kinds, total, values[own])
                rows = slice(own.start - inputs, own.stop - inputs)
                slopes[rows, span], slopes[rows, -1] = deltas @ values[span].T, deltas.sum(axis=1)
                if span.stop > inputs:
                    blame[span] += weights.T @ deltas
            both[links] -= rule(slopes[links], memory, epoch, rate, momentum)
    return Net(net.sizes, best[:, :-1], best[:, -1], net.codes, net.traits)
