"""What a fuzzy system is made of: terms, variables, and rules that point at them by number."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.fuzzy import shapes
from evostream.fuzzy.shapes import SHAPES, SUGENO
from evostream.models.arithmetic import ARRAYS, Arithmetic, Number, Unary

MAX_TERMS = 10_000
MAX_PARAMS = 2000
LARGEST = 1e150  # so that differences and products stay finite
SHOULDER = 1000  # how many ranges the outermost of evenly spread terms reach past their range


def checked_name(name: Any, what: str) -> str:
    if not isinstance(name, str) or not name.replace("\xa0", " ").isprintable() or len(name) > 1000:
        raise Invalid(f"{what} must be one line of text, got {checks.show(name)}")
    return name


@dataclass(frozen=True, init=False)
class Term:
    """A membership function such as `Term("trimf", 0, 1, 2)`, or a Sugeno consequent."""

    shape: str
    params: tuple[float, ...]

    def __init__(self, shape: str, *params: Any) -> None:
        shape = checks.one_of(str(shape).lower(), (*SHAPES, *SUGENO), "shape")
        if len(params) == 1 and hasattr(params[0], "__len__"):
            params = tuple(params[0])
        checks.whole(len(params), "the count of a term's numbers", 1, MAX_PARAMS)
        params = tuple(checks.finite(p, f"a number of {shape}", -LARGEST, LARGEST) for p in params)
        if shape in SHAPES:
            shapes.check(shape, params)
        elif shape == "constant" and len(params) != 1:
            raise Invalid(f"constant takes one number, got {len(params)}")
        vars(self).update(shape=shape, params=params)

    def __call__(self, x: Any) -> Any:
        """The degree of membership of a number, or of each in an array."""
        if self.shape in SUGENO:
            raise Invalid(f"a {self.shape} term has no degrees of membership")
        x = checks.numbers(x, "x")
        return SHAPES[self.shape].degree(ARRAYS, x, *self.params) + 0 * x

    def __repr__(self) -> str:
        return f"Term({self.shape!r}, {', '.join(map(repr, self.params))})"


@dataclass(frozen=True, init=False)
class Variable:
    """An input or an output.

    `terms` maps names to `Term`s, or for a Sugeno output to numbers. A list of names makes evenly
    spread triangles, of which the outermost carry on beyond the range. `default` is an output's
    value when no rule fires: the middle of its range, unless given.
    """

    name: str
    low: float
    high: float
    terms: tuple[tuple[str, Term], ...]
    """Pairs of a name and a term, since files may use a name twice."""
    default: float

    def __init__(
        self,
        name: str,
        low: float,
        high: float,
        terms: Mapping[str, Term | float] | Sequence[str] | Sequence[tuple[str, Term]] = (),
        default: float | None = None,
    ) -> None:
        with checks.about(checked_name(name, "a variable's name")):
            low, high = (checks.finite(x, "the range", -LARGEST, LARGEST) for x in (low, high))
            if not low < high:
                raise Invalid(f"low must be below high, got {low:g} and {high:g}")
            if isinstance(terms, str) or not isinstance(terms, Mapping | Sequence):
                raise Invalid(f"terms are a dict or a list of names, got {checks.show(terms)}")
            checks.whole(len(terms), "the number of terms", high=MAX_TERMS)
            pairs: list[Any] = list(terms.items() if isinstance(terms, Mapping) else terms)
            if pairs and all(isinstance(item, str) for item in pairs):
                if len(set(pairs)) < len(pairs):
                    raise Invalid(f"a term is named twice in {checks.listing(pairs)}")
                pairs = list(zip(pairs, _spread(low, high, len(pairs))))
            middle = (low + high) / 2
            vars(self).update(
                name=name,
                low=low,
                high=high,
                terms=tuple(map(_named_term, pairs)),
                default=middle if default is None else checks.finite(default, "default"),
            )


def _named_term(pair: Any) -> tuple[str, Term]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise Invalid(f"each term needs a name, got {checks.show(pair)}")
    name, term = checked_name(pair[0], "a term's name"), pair[1]
    if not isinstance(term, Term):
        term = Term("constant", checks.finite(term, f"{name}, which is not a Term,"))
    return name, term


def _spread(low: float, high: float, count: int) -> list[Term]:
    if count < 2:
        raise Invalid("evenly spread terms need two names or more")
    peaks = [(low * (count - 1 - k) + high * k) / (count - 1) for k in range(count)]
    peaks[0], peaks[-1], span = low, high, high - low
    left, right = low - SHOULDER * span, high + SHOULDER * span
    return [
        Term("trapmf", left - span, left, low, peaks[1]),
        *(Term("trimf", *peaks[k : k + 3]) for k in range(count - 2)),
        Term("trapmf", peaks[-2], high, right, right + span),
    ]


class Clause(NamedTuple):
    """ "variable is not very term". A hedge raises the degree to a `power`, before any `not`."""

    variable: int
    term: int
    power: float = 1.0
    negated: bool = False

    def term_of(self, variables: Sequence[Variable]) -> Term:
        return variables[self.variable].terms[self.term][1]

    def degree(self, variables: Sequence[Variable], m: Arithmetic) -> Unary:
        term, power, negated = self.term_of(variables), self.power, self.negated
        shape, params = SHAPES[term.shape].degree, term.params

        def plain(x: Number) -> Number:
            return shape(m, x, *params)

        if power == 1 and not negated:
            return plain
        return (lambda x: 1 - plain(x) ** power) if negated else (lambda x: plain(x) ** power)


class Rule(NamedTuple):
    """Its clauses go in the order of their variables, with one at most for each."""

    conditions: tuple[Clause, ...]
    conclusions: tuple[Clause, ...]
    weight: float = 1.0
    any: bool = False
    """Whether the conditions are joined by `or`."""
