"""Parameters whose whole shape is searched. What they stand for is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.space.parameters import MAX_COLUMNS, Axis
from evostream.space.structures import Structure

if TYPE_CHECKING:
    from evostream.neural import Net
    from evostream.neural.layout import Layout
    from evostream.programs import Automaton, Formula
    from evostream.programs.coding import Coding

PARTS = ("links", "units", "inputs", "modules", "grammar", "activations", "learning")


@dataclass(frozen=True)
class Program(Structure):
    """A formula of the `inputs`, of up to `size` nodes. It may define functions of its own."""

    inputs: int | Sequence[str] = 1
    functions: Sequence[str] = ("add", "sub", "mul", "div")
    constants: bool = True
    size: int = 60
    depth: int = 12
    defined: int = 0
    arguments: int = 2

    kind = "program"

    def __post_init__(self) -> None:
        from evostream.programs import formula, trees
        from evostream.programs.functions import ALIASES, FUNCTIONS

        words = checks.some_of(self.functions, [*FUNCTIONS, *ALIASES], "function")
        self._set(
            inputs=formula.input_names(self.inputs),
            functions=checks.some_of(
                [ALIASES.get(word, word) for word in words], [*FUNCTIONS], "function"
            ),
            constants=checks.flag(self.constants, "constants"),
            size=checks.whole(self.size, "size", 4, trees.MAX_SIZE),
            depth=checks.whole(self.depth, "depth", 2, trees.MAX_DEPTH),
            defined=checks.whole(self.defined, "defined", 0, formula.MAX_DEFINED),
            arguments=checks.whole(self.arguments, "arguments", 1, formula.MAX_ARGUMENTS),
        )
        if not self.functions:
            raise Invalid("a program needs at least one function")

    @cached_property
    def coding(self) -> Coding:
        from evostream.programs.coding import Coding

        given: Any = self
        limits = self.size, self.depth, self.defined, self.arguments
        return Coding(given.inputs, self.functions, self.constants, *limits)

    def axes(self) -> list[Axis]:
        return [Axis(*each) for each in self.coding.ranges]

    def columns(self, value: Any) -> list[float]:
        return self.coding.numbers(self.revive(value))

    def build(self, columns: list[float]) -> Formula:
        return self.coding.build(columns)

    def revive(self, plain: Any) -> Formula:
        from evostream.programs import Formula

        if isinstance(plain, str):
            return Formula(plain, self.inputs)
        return plain if isinstance(plain, Formula) else Formula.from_plain(plain)


@dataclass(frozen=True)
class Machine(Structure):
    """A machine of up to `states` states that answers each of the `symbols` with an output."""

    symbols: Any = 2
    outputs: Any = None
    states: int = 8

    kind = "machine"

    def __post_init__(self) -> None:
        from evostream.programs.automaton import MAX_STATES, alphabet

        self._set(
            symbols=alphabet(self.symbols, "symbols"),
            outputs=alphabet(self.symbols if self.outputs is None else self.outputs, "outputs"),
            states=checks.whole(self.states, "states", 2, MAX_STATES),
        )

    def axes(self) -> list[Axis]:
        cells = self.states * len(self.symbols)
        return [Axis(0, self.states - 1, 1)] * cells + [Axis(0, len(self.outputs) - 1, 1)] * cells

    def columns(self, value: Any) -> list[float]:
        machine = self.revive(value)
        if (machine.symbols, machine.outputs) != (self.symbols, self.outputs):
            raise Invalid("its symbols and outputs must be those of the parameter")
        spare = self.states - checks.whole(len(machine.moves), "its states", high=self.states)
        blank = [[0] * len(self.symbols)] * spare
        return [x for row in machine.moves + blank + machine.says + blank for x in row]

    def tables(self, columns: Sequence[float]) -> tuple[list[list[int]], list[list[int]]]:
        width = len(self.symbols)
        rows = [list(map(int, columns[k : k + width])) for k in range(0, len(columns), width)]
        return rows[: self.states], rows[self.states :]

    def build(self, columns: list[float]) -> Automaton:
        from evostream.programs import Automaton

        return Automaton(self.symbols, self.outputs, *self.tables(columns))

    def revive(self, plain: Any) -> Automaton:
        from evostream.programs import Automaton

        return plain if isinstance(plain, Automaton) else Automaton.from_plain(plain)


@dataclass(frozen=True)
class Network(Structure):
    """A neural network. Its weights always evolve, and so do the parts named in `evolve`."""

    inputs: int
    outputs: int = 1
    hidden: int | Sequence[int] = (8,)
    activation: str = "tanh"
    output: str = "linear"
    bias: bool = True
    recurrent: bool = False
    shortcuts: bool = False
    limit: float = 5.0
    evolve: Sequence[str] = ()

    kind = "network"

    def __post_init__(self) -> None:
        from evostream.neural.activations import NAMES
        from evostream.neural.net import MAX_LAYERS, MAX_UNITS

        layers = checks.numbers(self.hidden, "hidden").ravel().tolist()
        checks.whole(len(layers), "the number of hidden layers", high=MAX_LAYERS - 1)
        self._set(
            inputs=checks.whole(self.inputs, "inputs", 1),
            outputs=checks.whole(self.outputs, "outputs", 1),
            hidden=tuple(checks.whole(n, "a hidden layer's size", 0) for n in layers if n),
            limit=checks.finite(self.limit, "limit", 1e-6, 1e6),
            evolve=checks.some_of(self.evolve, PARTS, "part to evolve"),
        )
        for name in ("activation", "output"):
            self._set(**{name: checks.one_of(str(getattr(self, name)).lower(), NAMES, name)})
        for name in ("bias", "recurrent", "shortcuts"):
            self._set(**{name: checks.flag(getattr(self, name), name)})
        checks.whole(sum(self._sizes), "the number of units", high=MAX_UNITS)
        checks.whole(len(self.layout.rows), "the number of links", high=MAX_COLUMNS)

    @property
    def _sizes(self) -> tuple[int, ...]:
        hidden: Any = self.hidden
        return (self.inputs, *hidden, self.outputs)

    @cached_property
    def layout(self) -> Layout:
        from evostream.neural.activations import NAMES
        from evostream.neural.layout import Layout

        names = [self.activation] * sum(self._sizes[1:-1]) + [self.output] * self.outputs
        wiring = self.bias, self.recurrent, self.shortcuts, self.limit, self.evolve
        return Layout(self._sizes, list(map(NAMES.index, names)), *wiring)

    def axes(self) -> list[Axis]:
        return [Axis(*each) for each in self.layout.ranges]

    def columns(self, value: Any) -> list[float]:
        return self.layout.numbers(self.revive(value))

    def build(self, columns: list[float]) -> Net:
        return self.layout.build(columns)

    def revive(self, plain: Any) -> Net:
        from evostream.neural import Net

        return plain if isinstance(plain, Net) else Net.from_plain(plain)
