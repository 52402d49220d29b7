"""A neural network: numbered units, first the inputs and then each layer's, the outputs last.

A layer is worked out at once from the values that all units then have. So a link from its own or a
later layer carries the value of the step before, and makes the network recurrent.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models import csource
from evostream.models.arithmetic import Array
from evostream.models.plain import Model, listed, parts
from evostream.models.rows import examples, rows_of
from evostream.neural import activations
from evostream.neural.activations import ACTIVATIONS, NAMES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_UNITS, MAX_LAYERS = 2000, 100


class Pass:
    """One step through the layers. Leading axes of the arrays are those of a batch of networks."""

    def __init__(self, sizes: Sequence[int], weights: Array, biases: Array, codes: Array) -> None:
        self.inputs, self.outputs, self.units, self.layers = sizes[0], sizes[-1], sum(sizes), []
        self.recurrent = False
        linked: Any = weights.reshape(-1, *weights.shape[-2:]).any(axis=0)
        for first, end in pairwise(accumulate(sizes)):
            rows, own = slice(first - self.inputs, end - self.inputs), slice(first, end)
            sources = linked[rows].any(axis=0).nonzero()[0].tolist() or [0]
            span, kinds = slice(sources[0], sources[-1] + 1), activations.used(codes[..., rows])
            self.layers.append(
                (own, span, weights[..., rows, span], biases[..., rows, None], kinds)
            )
            self.recurrent |= span.stop > first

    def __call__(self, values: Array, inputs: Array) -> Array:
        """`values` has a row for each unit, and is updated. Each column is one case."""
        values[..., : self.inputs, :] = inputs
        for own, span, weights, biases, kinds in self.layers:
            values[..., own, :] = activations.apply(kinds, weights @ values[..., span, :] + biases)
        return values[..., -self.outputs :, :].copy()

    def over(self, rows: Any, lead: tuple[int, ...] = ()) -> Array:
        rows = rows_of(rows, self.inputs, 3)
        steps = rows if self.recurrent else rows[None]
        cases = steps.reshape(len(steps), int(np.prod(steps.shape[1:-1])), self.inputs)
        values = np.zeros((*lead, self.units, cases.shape[1]))
        found = np.empty((*lead, *cases.shape[:2], self.outputs))
        with np.errstate(all="ignore"):
            for k, step in enumerate(cases):
                found[..., k, :, :] = self(values, step.T).swapaxes(-1, -2)
        return found.reshape(*lead, *rows.shape[:-1], self.outputs)


class Net(Model):
    """Call it with a number for each input, or with one array whose last axis is the inputs."""

    def __init__(
        self, sizes: Sequence[int], weights: Array, biases: Array, codes: Array, traits: Any = None
    ) -> None:
        """From sound parts. There is a row for each unit but the inputs, and a column for each."""
        self.sizes, self.weights, self.biases, self.codes = tuple(sizes), weights, biases, codes
        self.traits: dict[str, Any] = traits or {}
        """What else it has inherited: how it learns, and the grammar that wired it."""
        self._values: Array | None = None

    @classmethod
    def from_plain(cls, plain: Any) -> Net:
        inputs, layers, traits = parts(plain, "network", ("inputs", "layers"), ("traits",))
        keys = "activations", "biases", "first", "weights"
        layers = [parts(each, "layer", keys) for each in listed(layers, "layers", MAX_LAYERS)]
        sizes = [checks.whole(inputs, "inputs", 1, MAX_UNITS)]
        sizes += [len(listed(names, "activations", MAX_UNITS)) for names, *_ in layers]
        units = checks.whole(sum(sizes), "the number of units", high=MAX_UNITS)
        weights, biases = np.zeros((units - sizes[0], units)), np.zeros(units - sizes[0])
        for (_, bias, first, block), (start, end) in zip(
            layers, pairwise(accumulate([0, *sizes[1:]]))
        ):
            block, bias = checks.numbers(block, "weights"), checks.numbers(bias, "biases")
            first = checks.whole(first, "first", 0, units)
            if block.ndim != 2 or (len(block),) != bias.shape or len(block) != end - start:
                raise Invalid("a layer needs a bias and a row of weights for each activation")
            checks.whole(first + block.shape[1], "the end of a layer's weights", high=units)
            weights[start:end, first : first + block.shape[1]], biases[start:end] = block, bias
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise Invalid("weights and biases must be finite")
        codes = [
            NAMES.index(checks.one_of(n, NAMES, "activation")) for each in layers for n in each[0]
        ]
        traits = checks.table(traits or {}, ("rule", "rate", "momentum", "grammar"), "trait")
        return cls(sizes, weights, biases, np.array(codes), checks.plain(traits))

    def as_plain(self) -> dict[str, Any]:
        inputs = self.sizes[0]
        layers = [
            {
                "activations": [
                    NAMES[k] for k in self.codes[own.start - inputs : own.stop - inputs]
                ],
                "biases": biases[:, 0].tolist(),
                "first": span.start,
                "weights": weights.tolist(),
            }
            for own, span, weights, biases, _ in self._pass.layers
        ]
        plain = {"type": "network", "inputs": inputs, "layers": layers}
        return plain | {"traits": dict(self.traits)} if self.traits else plain

    @cached_property
    def _pass(self) -> Pass:
        return Pass(self.sizes, self.weights, self.biases, self.codes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pass"}

    @property
    def recurrent(self) -> bool:
        return self._pass.recurrent

    def __call__(self, *inputs: Any) -> Any:
        """From numbers, a float or a tuple; from an array, an array. It is one step in time."""
        whole = len(inputs) == 1 and np.ndim(inputs[0]) > 0
        array = checks.numbers(inputs[0] if whole else inputs, "the inputs", "biuf")
        if array.shape[-1] != self.sizes[0]:
            raise Invalid(f"the network takes {self.sizes[0]} inputs, but got {array.shape[-1]}")
        cases, values = array.reshape(-1, self.sizes[0]).T, self._values
        if values is None:
            values = np.zeros((self._pass.units, cases.shape[1]))
            self._values = values if self.recurrent else None
        elif values.shape[1] != cases.shape[1]:
            raise Invalid("the number of rows has changed since the last step; call reset first")
        with np.errstate(all="ignore"):
            found = self._pass(values, cases).T
        if whole:
            return found.reshape(*array.shape[:-1], self.sizes[-1])
        return found.item() if found.size == 1 else tuple(found[0].tolist())

    def reset(self) -> None:
        """Forget earlier steps."""
        self._values = None

    def evaluate(self, rows: Any) -> Array:
        """(n, inputs) to (n, outputs). A recurrent network takes the rows as steps from rest, and
        (n, sequences, inputs) as several sequences at once."""
        return self._pass.over(rows)

    def trained(
        self,
        x: Any,
        y: Any,
        epochs: int = 200,
        *,
        rule: str | None = None,
        rate: float | None = None,
        momentum: float | None = None,
        tolerance: float = 0.0,
    ) -> Net:
        """The best network that backpropagation passes through, with the same links."""
        from evostream.neural.training import train

        given = {"rule": rule, "rate": rate, "momentum": momentum}
        habits = self.traits | {key: value for key, value in given.items() if value is not None}
        epochs = checks.whole(epochs, "epochs", 0)
        tolerance = checks.finite(tolerance, "tolerance", 0)
        return train(self, *examples(x, y), epochs, habits, tolerance)

    @cached_property
    def _needed(self) -> Array:
        """Which units can affect an output."""
        inputs, needed = self.sizes[0], np.arange(sum(self.sizes)) >= sum(self.sizes[:-1])
        while ((more := needed | self.weights[needed[inputs:]].any(axis=0)) != needed).any():
            needed = more
        return needed

    @property
    def size(self) -> int:
        """How many links can affect an output."""
        return int(np.count_nonzero(self.weights[self._needed[self.sizes[0] :]]))

    @property
    def used(self) -> list[int]:
        """The inputs that can affect an output."""
        return list(self._needed[: self.sizes[0]].nonzero()[0].tolist())

    def pruned(self) -> Net:
        """The same function, without the hidden units that affect no output."""
        inputs = self.sizes[0]
        kept, rows = np.append(np.ones(inputs, bool), self._needed[inputs:]), self._needed[inputs:]
        sizes = [int(kept[a:b].sum()) for a, b in pairwise(accumulate([0, *self.sizes]))]
        weights = self.weights[np.ix_(rows, kept)]
        return Net(
            [*filter(None, sizes)], weights, self.biases[rows], self.codes[rows], self.traits
        )

    def as_c(self, name: str = "network") -> str:
        """C99 source of `void name(const double in[], double out[])`, which needs <math.h>.

        A recurrent network's also takes `double state[]`, which begins as zeros.
        """
        net, script, inputs = self.pruned(), csource.Script(), self.sizes[0]
        names = [f"in[{k}]" for k in range(inputs)] + [
            f"state[{k}]" for k in range(len(net.biases))
        ]
        values = [csource.Symbol(script, each) for each in names]

        def unit(row: int) -> csource.Symbol:
            links = net.weights[row].nonzero()[0]
            form = "".join(
                f" + {csource.spell(net.weights[row, j])} * {{{k}}}" for k, j in enumerate(links)
            )
            total = script.let(csource.spell(net.biases[row]) + form, *(values[j] for j in links))
            return script.let(ACTIVATIONS[NAMES[net.codes[row]]].c, total)

        for first, end in pairwise(accumulate(net.sizes)):
            values[first:end] = [unit(row) for row in range(first - inputs, end - inputs)]
        outputs, memory = values[-net.sizes[-1] :], values[inputs:] if self.recurrent else []
        body = script.lines(*outputs, *memory)
        for array, symbols in (("out", outputs), ("state", memory)):
            body += [f"{array}[{k}] = {symbol.name};" for k, symbol in enumerate(symbols)]
        sizes = [inputs, len(outputs), len(memory)][: 2 + self.recurrent]
        return csource.with_maths(name, f"A network of {net.size} links.", sizes, body)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """The units and their links, as a matplotlib figure; saved if given a path."""
        from evostream.neural.plot import draw

        return draw(self.pruned(), path)

    def __repr__(self) -> str:
        shape = "-".join(map(str, self.pruned().sizes))
        return f"<{'Recurrent net' if self.recurrent else 'Net'} {shape}, {self.size} links>"


def evaluate(nets: Sequence[Net], rows: Any) -> Array:
    """`evaluate` of each network in a batch, at once: an array (networks, n, outputs)."""
    nets = list(nets)
    if not all(isinstance(net, Net) for net in nets) or len({net.sizes for net in nets}) != 1:
        raise Invalid("expected one or more networks with the same sizes of layer")
    stacked = (
        np.array([getattr(net, part) for net in nets]) for part in ("weights", "biases", "codes")
    )
    return Pass(nets[0].sizes, *stacked).over(rows, (len(nets),))
