"""A network as a fixed number of columns: the weight of each link that it may have, the biases,
and then whatever else evolves. A link counts if every switch that it hangs on is on.

The grammar is Kitano's (1990): each symbol rewrites to a square of four, again and again, until
there is one for each pair of units. The odd ones are links.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models.arithmetic import Array
from evostream.neural.activations import NAMES
from evostream.neural.net import Net
from evostream.neural.training import RULES

SYMBOLS = 8
RATES = 1e-4, 1.0


class Layout:
    def __init__(
        self,
        sizes: Sequence[int],
        codes: Sequence[int],
        bias: bool,
        recurrent: bool,
        shortcuts: bool,
        limit: float,
        evolve: Collection[str],
    ) -> None:
        self.sizes, self.codes, self.limit = sizes, np.array(codes), limit
        self.inputs, self.hidden, last = sizes[0], sum(sizes[1:-1]), len(sizes) - 1
        layers = np.arange(len(sizes)).repeat(sizes)
        rise = layers[self.inputs :, None] - layers
        allowed = rise > 0 if shortcuts else rise == 1
        if recurrent:  # within each hidden layer, or the outputs if there is none
            allowed |= (rise == 0) & ((layers < last) | (last == 1))
        self.rows: Array = allowed.nonzero()[0]
        self.sources: Array = allowed.nonzero()[1]
        pairs = layers[self.inputs + self.rows] * len(sizes) + layers[self.sources]
        self._module = np.unique(pairs, return_inverse=True)[1]

        weight, switch = (-limit, limit, 0.0, False), (0, 1, 1, False)
        optional: dict[str, Any] = {
            "links": [switch] * len(self.rows),
            "units": [switch] * self.hidden,
            "inputs": [switch] * self.inputs,
            "modules": [switch] * (int(self._module.max()) + 1),
            "activations": [(0, len(NAMES) - 1, 1, False)] * self.hidden,
            "grammar": [(0, SYMBOLS - 1, 1, False)] * 4 * SYMBOLS,
            "learning": [
                (0, len(RULES) - 1, 1, False),
                (*RATES, 0.0, True),
                (0.0, 0.99, 0.0, False),
            ],
        }
        self.ranges: list[tuple[float, float, float, bool]] = []
        self.parts: dict[str, slice] = {}
        chosen = {name: each for name, each in optional.items() if name in evolve and each}
        every = {"weights": [weight] * len(self.rows), "biases": [weight] * len(codes) * bias}
        for name, ranges in (every | chosen).items():
            self.parts[name] = slice(len(self.ranges), len(self.ranges) + len(ranges))
            self.ranges += ranges

    @cached_property
    def _hangers(self) -> dict[str, list[Array]]:
        """For each sort of switch, which of them each link hangs on; -1 for none."""
        targets, sources = self.rows, self.sources - self.inputs
        return {
            "links": [np.arange(len(self.rows))],
            "units": [np.where((u >= 0) & (u < self.hidden), u, -1) for u in (targets, sources)],
            "inputs": [np.where(sources < 0, self.sources, -1)],
            "modules": [self._module],
        }

    def links_of(self, part: str, switch: int) -> Array:
        return np.flatnonzero(np.any([on == switch for on in self._hangers[part]], axis=0))

    def live(self, columns: Array) -> Array:
        """Which links are switched on."""
        live = np.ones(len(self.rows), bool)
        for part, hangers in self._hangers.items() if len(self.parts) > 2 else ():
            for on in hangers if part in self.parts else ():
                live &= np.append(columns[self.parts[part]] > 0.5, True)[on]
        if "grammar" in self.parts:
            rules, symbols = columns[self.parts["grammar"]].astype(int), np.zeros(len(live), int)
            for level in reversed(range(math.ceil(math.log2(sum(self.sizes))))):
                quarter = 2 * (self.inputs + self.rows >> level & 1) + (self.sources >> level & 1)
                symbols = rules[4 * symbols + quarter]
            live &= symbols % 2 == 1
        return live

    def build(self, given: Sequence[float] | Array) -> Net:
        columns, parts, codes, traits = np.array(given), self.parts, self.codes, {}
        weights, biases = np.zeros((len(codes), sum(self.sizes))), np.zeros(len(codes))
        weights[self.rows, self.sources] = np.where(
            self.live(columns), columns[parts["weights"]], 0
        )
        biases[: len(columns[parts["biases"]])] = columns[parts["biases"]]
        if "activations" in parts:
            codes = np.append(columns[parts["activations"]].astype(int), codes[self.hidden :])
        if "grammar" in parts:
            traits["grammar"] = columns[parts["grammar"]].astype(int).tolist()
        if "learning" in parts:
            rule, rate, momentum = columns[parts["learning"]].tolist()
            traits |= {"rule": list(RULES)[int(rule)], "rate": rate, "momentum": momentum}
        return Net(self.sizes, weights, biases, codes, traits)

    def numbers(self, net: Net) -> list[float]:
        """A switch is on if any link that hangs on it has a weight."""
        if net.sizes != tuple(self.sizes):
            raise Invalid(f"its layers must have {list(self.sizes)} units, not {list(net.sizes)}")
        columns, parts = np.zeros(len(self.ranges)), self.parts
        weights = columns[parts["weights"]] = net.weights[self.rows, self.sources]
        columns[parts["biases"]] = net.biases[: len(columns[parts["biases"]])]
        for part, hangers in self._hangers.items():
            for on in hangers if part in parts else ():
                columns[parts[part].start + on[(on >= 0) & (weights != 0)]] = 1
        if "activations" in parts:
            columns[parts["activations"]] = net.codes[: self.hidden]
        if "grammar" in parts:
            rules = checks.numbers(net.traits.get("grammar", [1] * 4 * SYMBOLS), "the grammar")
            if rules.shape != (4 * SYMBOLS,) or not np.isin(rules, range(SYMBOLS)).all():
                raise Invalid(f"the grammar must be {4 * SYMBOLS} whole numbers below {SYMBOLS}")
            columns[parts["grammar"]] = rules
        if "learning" in parts:
            columns[parts["learning"]] = (
                list(RULES).index(checks.one_of(net.traits.get("rule", "adam"), RULES, "rule")),
                checks.finite(net.traits.get("rate", 0.03), "rate", *RATES),
                checks.finite(net.traits.get("momentum", 0.9), "momentum", 0, 0.99),
            )
        again = self.build(columns)
        for name in ("weights", "biases", "codes"):
            if not np.array_equal(getattr(again, name), getattr(net, name)):
                what = {"weights": "links", "codes": "activations"}.get(name, name)
                raise Invalid(f"it has {what} that this parameter does not allow")
        return list(columns.tolist())
