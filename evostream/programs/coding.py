"""A formula as a fixed number of columns, any values of which make a sound one.

Each tree is read in prefix order from slots that hold a symbol and a constant. Where a function
would pass the limit of size or depth, its symbol stands for a leaf.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.programs import trees
from evostream.programs.formula import ARITIES, Formula, argument_names
from evostream.programs.trees import Tree

CONSTANT = ""
"""The leaf that stands for the slot's constant."""
DECADES = 30  # either side of 1
_STRETCH = math.sinh(6) / DECADES


def constant_at(place: float) -> float:
    """Half of all places give a size from 0.03 to 30. Ten digits survive the way back exactly."""
    size = 10 ** (math.sinh(12 * abs(place) - 6) / _STRETCH) if abs(place) > 1e-9 else 0.0
    return float(f"{math.copysign(size, place):.10g}")


def place_of(constant: float) -> float:
    decades = math.log10(abs(constant)) if constant else -DECADES
    if not decades <= DECADES:
        raise Invalid(f"a constant must be under 1e{DECADES} in size, got {constant}")
    return math.copysign(min(max(math.asinh(decades * _STRETCH) / 12 + 0.5, 0.0), 1.0), constant)


class Grammar:
    """What one tree may be made of."""

    def __init__(
        self, leaves: Sequence[str], arities: Mapping[str, int], size: int, depth: int
    ) -> None:
        self.leaves, self.arities, self.size, self.depth = leaves, arities, size, depth
        self.symbols = [*leaves, *arities]
        self._numbers = {symbol: float(k) for k, symbol in enumerate(self.symbols)}
        self.ranges: list[tuple[float, float, float]] = [(0, len(self.symbols) - 1, 1)] * size
        self.ranges += [(-1.0, 1.0, 0.0)] * size * (CONSTANT in leaves)

    def read(self, columns: Sequence[float]) -> Tree:
        slot, owed = -1, 1

        def branch(depth: int) -> Tree:
            nonlocal slot, owed
            slot += 1
            number = min(max(int(columns[slot]), 0), len(self.symbols) - 1)
            arity = self.arities.get(self.symbols[number], 0)
            if arity and depth < self.depth and owed + arity <= self.size:
                owed += arity
                return (self.symbols[number], *[branch(depth + 1) for _ in range(arity)])
            return self.leaves[number % len(self.leaves)] or constant_at(columns[self.size + slot])

        return branch(1)

    def write(self, tree: Tree) -> list[float]:
        columns, waiting, slot = [0.0] * len(self.ranges), [(tree, 1)], 0
        while waiting:
            node, depth = waiting.pop()
            if slot == self.size or depth > self.depth:
                raise Invalid(
                    f"its size is {trees.size(tree)} and its depth {trees.depth(tree)}, where "
                    f"{self.size} and {self.depth} are the most"
                )
            if type(node) is tuple and node[0] == "square" and "square" not in self.arities:
                node = ("mul", node[1], node[1])
            symbol = node[0] if type(node) is tuple else node if type(node) is str else CONSTANT
            if symbol not in self._numbers:
                known = checks.listing(filter(None, self.symbols))
                raise Invalid(f"it has {symbol or 'a constant'}, but may only have {known}")
            columns[slot] = self._numbers[symbol]
            if type(node) is tuple:
                waiting += [(each, depth + 1) for each in node[:0:-1]]
            elif not symbol:
                columns[self.size + slot] = place_of(node)
            slot += 1
        return columns


class Coding:
    def __init__(
        self,
        inputs: tuple[str, ...],
        functions: Sequence[str],
        constants: bool,
        size: int,
        depth: int,
        defined: int,
        arguments: int,
    ) -> None:
        self.inputs, self.arguments = inputs, arguments if defined else 0
        arities, extra = {name: ARITIES[name] for name in functions}, [CONSTANT] * constants
        calls = {f"fn{k}": arguments for k in range(defined)}
        self.grammars = [Grammar([*inputs, *extra], arities | calls, size, depth)]
        self.grammars += [
            Grammar([*argument_names(arguments), *extra], arities, size, depth)
        ] * defined
        self.ranges = [each for grammar in self.grammars for each in grammar.ranges]

    def trees(self, columns: Sequence[float]) -> list[Tree]:
        width = len(self.grammars[0].ranges)
        return [g.read(columns[k * width : (k + 1) * width]) for k, g in enumerate(self.grammars)]

    def columns(self, forest: Sequence[Tree]) -> list[float]:
        return [x for grammar, tree in zip(self.grammars, forest) for x in grammar.write(tree)]

    def build(self, columns: Sequence[float]) -> Formula:
        tree, *defined = self.trees(columns)
        return Formula.of(self.inputs, tree, defined, self.arguments)

    def numbers(self, formula: Formula) -> list[float]:
        if formula.inputs != self.inputs:
            raise Invalid(f"its inputs must be {checks.listing(self.inputs)}, in that order")
        spare = len(self.grammars) - 1 - len(formula.defined)
        if spare < 0 or formula.arguments not in (0, self.arguments):
            raise Invalid("it defines more functions, or ones with other arguments, than it may")
        return self.columns([formula.tree, *formula.defined, *["arg0"] * spare])
