"""A program: a tree of functions over named inputs, and perhaps functions of its own."""

from __future__ import annotations

import keyword
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models import csource
from evostream.models.arithmetic import Array
from evostream.models.plain import Model, listed, parts
from evostream.models.rows import examples, rows_of
from evostream.programs import printing, trees
from evostream.programs.functions import FUNCTIONS
from evostream.programs.trees import MAX_SIZE, Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_INPUTS, MAX_DEFINED, MAX_ARGUMENTS = 1000, 8, 4
ARITIES = {name: function.arity for name, function in FUNCTIONS.items()}
CALLS = {name: function.run for name, function in FUNCTIONS.items()}


def input_names(given: Any) -> tuple[str, ...]:
    """From a count, a name, or a list of names."""
    if isinstance(given, int | float):
        count = checks.whole(given, "inputs", 1, MAX_INPUTS)
        return ("x",) if count == 1 else tuple(f"x{k + 1}" for k in range(count))
    names = tuple(listed([given] if isinstance(given, str) else given, "inputs", MAX_INPUTS))
    for name in names:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise Invalid(f"an input's name is letters, digits and _, got {checks.show(name)}")
        if name in FUNCTIONS or re.fullmatch(r"fn\d", name):
            raise Invalid(f"{name} is the name of a function, so cannot be that of an input")
    if len(set(names)) < len(names):
        raise Invalid("two inputs have the same name")
    return names


def argument_names(count: int) -> tuple[str, ...]:
    return tuple(f"arg{k}" for k in range(count))


class Formula(Model):
    """Call it with a number or an array for each input. `str` gives it as SymPy would write it."""

    inputs: tuple[str, ...]
    tree: Tree
    defined: tuple[Tree, ...] = ()
    """The bodies of its functions fn0, fn1, ..., each of `arguments` values arg0, arg1, ..."""
    arguments = 0

    def __init__(self, text: str, inputs: Any = 1) -> None:
        """From text such as "2*x + sin(x)"."""
        self.inputs = input_names(inputs)
        code = trees.postfix(printing.parse(checks.text(text, "a formula", 10**6), self.inputs))
        self.tree = trees.from_postfix(listed(code, "the code", MAX_SIZE), self.inputs, ARITIES)

    @classmethod
    def of(
        cls, inputs: tuple[str, ...], tree: Tree, defined: Sequence[Tree] = (), arguments: int = 0
    ) -> Formula:
        """From parts that are known to be sound."""
        made = cls.__new__(cls)
        made.inputs, made.tree, made.defined, made.arguments = inputs, tree, (*defined,), arguments
        return made

    @classmethod
    def from_plain(cls, plain: Any) -> Formula:
        names, code, bodies, count = parts(
            plain, "program", ("inputs", "code"), ("defined", "arguments")
        )
        inputs, bodies = input_names(names), listed(bodies or [], "defined", MAX_DEFINED, 0)
        count = checks.whole(count, "arguments", 1, MAX_ARGUMENTS) if bodies else 0
        defined = [
            trees.from_postfix(listed(body, "the code", MAX_SIZE), argument_names(count), ARITIES)
            for body in bodies
        ]
        arities = ARITIES | {f"fn{k}": count for k in range(len(defined))}
        tree = trees.from_postfix(listed(code, "the code", MAX_SIZE), inputs, arities)
        return cls.of(inputs, tree, defined, count)

    def as_plain(self) -> dict[str, Any]:
        plain = {"type": "program", "inputs": list(self.inputs), "code": trees.postfix(self.tree)}
        own = {"defined": list(map(trees.postfix, self.defined)), "arguments": self.arguments}
        return plain | own if self.defined else plain

    @property
    def size(self) -> int:
        """How many functions, inputs and constants it has in all."""
        return sum(map(trees.size, (self.tree, *self.defined)))

    def _run(self, values: Sequence[Any], calls: Mapping[str, Callable[..., Any]] = CALLS) -> Any:
        def call(body: Tree, *arguments: Any) -> Any:
            return trees.run(body, dict(zip(argument_names(len(arguments)), arguments)), calls)

        if self.defined:
            calls = {**calls, **{f"fn{k}": partial(call, b) for k, b in enumerate(self.defined)}}
        with np.errstate(all="ignore"):
            return trees.run(self.tree, dict(zip(self.inputs, values)), calls)

    def __call__(self, *values: Any, **named: Any) -> Any:
        """A float, or an array. It is NaN or infinite where the arithmetic fails."""
        rest = self.inputs[len(values) :]
        if len(values) > len(self.inputs) or named.keys() != set(rest):
            raise Invalid(f"the formula takes {checks.listing(self.inputs)}, each once")
        given = [*values, *(named[name] for name in rest)]
        if all(isinstance(value, float) for value in given):
            return float(self._run(given))
        arrays = [checks.numbers(value, "an input", "biuf") for value in given]
        try:
            result = np.empty(np.broadcast_shapes(*(array.shape for array in arrays)))
        except ValueError:
            shapes = checks.listing(array.shape for array in arrays)
            raise Invalid(f"the inputs have shapes that do not match: {shapes}") from None
        result[...] = self._run(arrays)
        return result if result.ndim else float(result)

    def evaluate(self, rows: Any) -> Array:
        """An array (n, inputs) to an array (n, 1)."""
        return np.reshape(self(*rows_of(rows, len(self.inputs)).T), (-1, 1))

    def fitted(self, x: Any, y: Any) -> Formula:
        """With its constants moved to where the squared error on these rows is least."""
        from evostream.programs.regression import descend

        x, y = examples(x, y)
        if (x.shape[1], y.shape[1]) != (len(self.inputs), 1):
            raise Invalid(f"x needs {len(self.inputs)} columns, and y one")
        whole = ("", self.tree, *self.defined)

        def made(values: Any) -> Formula:
            _, tree, *defined = trees.with_constants(whole, iter(values))
            return self.of(self.inputs, tree, defined, self.arguments)

        start = np.array(trees.constants(whole))
        return made(descend(lambda c: made(c)._run(x.T), start, y[:, 0], 50)[0].tolist())

    def as_c(self, name: str = "formula") -> str:
        """C99 source of `void name(const double in[], double out[1])`, which needs <math.h>."""
        script = csource.Script()
        calls = {word: partial(script.let, function.c) for word, function in FUNCTIONS.items()}
        inputs = [csource.Symbol(script, f"in[{k}]") for k in range(len(self.inputs))]
        value = self._run(inputs, calls)
        about = f"A formula of {csource.remark(', '.join(self.inputs))}."
        body = [*script.lines(value), f"out[0] = {csource.spell(value)};"]
        return csource.with_maths(name, about, (len(inputs), 1), body)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """The tree, as a matplotlib figure; saved if given a path."""
        from evostream.programs.plot import draw

        return draw(self, path)

    def __str__(self) -> str:
        head = "".join(f"{name}, " for name in argument_names(self.arguments)).strip()
        bodies = [printing.text(body, {}) for body in self.defined]
        return printing.text(
            self.tree, {f"fn{k}": f"Lambda(({head}), {b})" for k, b in enumerate(bodies)}
        )

    def __repr__(self) -> str:
        return f"<Formula {self}>"
