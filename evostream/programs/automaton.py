"""A finite-state machine, in Mealy's form: each symbol gives an output, and a next state."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models.plain import Model, listed, parts

MAX_STATES, MAX_SYMBOLS = 200, 200


def alphabet(given: Any, name: str) -> tuple[Any, ...]:
    """From a count, the letters of a word, or a list of texts and whole numbers."""
    if isinstance(given, int | float):
        given = [*range(checks.whole(given, name, 2, MAX_SYMBOLS))]
    symbols = listed([*given] if isinstance(given, str) else given, name, MAX_SYMBOLS, 2)
    symbols = tuple(
        x if isinstance(x, str) else checks.whole(x, "a symbol", -(2**53), 2**53) for x in symbols
    )
    if len(set(symbols)) < len(symbols):
        raise Invalid(f"{name} has the same symbol twice")
    return symbols


class Automaton(Model):
    """Call it with one symbol at a time. It begins in state 0."""

    def __init__(self, symbols: Any, outputs: Any, moves: Any, says: Any) -> None:
        """`moves[state][k]` is the next state after `symbols[k]`; `says` indexes `outputs`."""
        self.symbols, self.outputs = alphabet(symbols, "symbols"), alphabet(outputs, "outputs")
        self._places = {symbol: k for k, symbol in enumerate(self.symbols)}
        self.state, states = 0, len(listed(moves, "moves", MAX_STATES))

        def table(rows: Any, name: str, count: int) -> list[list[int]]:
            width = len(self.symbols)
            return [
                [
                    checks.whole(x, f"an entry of {name}", 0, count - 1)
                    for x in listed(row, f"a row of {name}", width, width)
                ]
                for row in listed(rows, name, states, states)
            ]

        self.moves = table(moves, "moves", states)
        self.says = table(says, "says", len(self.outputs))

    @classmethod
    def from_plain(cls, plain: Any) -> Automaton:
        return cls(*parts(plain, "machine", ("symbols", "outputs", "moves", "says")))

    def as_plain(self) -> dict[str, Any]:
        names = "symbols", "outputs", "moves", "says"
        return {"type": "machine"} | {name: checks.plain(getattr(self, name)) for name in names}

    def _step(self, state: int, symbol: Any) -> tuple[int, Any]:
        try:
            place = self._places[symbol]
        except (KeyError, TypeError):
            known = checks.listing(map(repr, self.symbols))
            raise Invalid(f"{checks.show(symbol)} is not one of the symbols {known}") from None
        return self.moves[state][place], self.outputs[self.says[state][place]]

    def __call__(self, symbol: Any) -> Any:
        self.state, output = self._step(self.state, symbol)
        return output

    def reset(self) -> None:
        self.state = 0

    def evaluate(self, symbols: Iterable[Any]) -> list[Any]:
        """The output for each symbol in turn, from state 0. It leaves `state` as it was."""
        state, outputs = 0, []
        for symbol in symbols:
            state, output = self._step(state, symbol)
            outputs.append(output)
        return outputs

    @property
    def size(self) -> int:
        """How many states can be reached."""
        return len(reachable(self.moves))

    def __repr__(self) -> str:
        return f"<Automaton with {self.size} states>"


def reachable(moves: list[list[int]]) -> list[int]:
    found = [0]
    for state in found:
        found += [other for other in dict.fromkeys(moves[state]) if other not in found]
    return found
