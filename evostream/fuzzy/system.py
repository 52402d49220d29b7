"""`System`: variables, rules and operators, checked once and then evaluated."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.fuzzy import language, writer
from evostream.fuzzy.inference import Inference
from evostream.fuzzy.norms import ANDS, ORS, SYNONYMS
from evostream.fuzzy.outline import DEFUZZIFIERS, Array
from evostream.fuzzy.parts import Rule, Variable, checked_name
from evostream.fuzzy.shapes import SUGENO
from evostream.models.rows import rows_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_VARIABLES = 1000
MAX_RULES = 100_000
MAX_MAMDANI_TERMS = 1000
WEIGHINGS = ("wtaver", "wtsum")
_METHODS = ("and_method", "or_method", "implication", "aggregation", "defuzzifier")
_FIELDS = ("name", "inputs", "outputs", "_rules", *_METHODS)


def method(given: Any, known: Collection[str], what: str) -> str:
    word = str(given).strip().lower()
    return checks.one_of(SYNONYMS.get(word, word), known, what)


class System:
    """A Mamdani system, or a Sugeno one if its outputs' terms are numbers or linear.

    It never changes, and is thread-safe. The methods default to MATLAB's for its kind.
    """

    name: str
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    and_method: str
    or_method: str
    implication: str
    aggregation: str
    defuzzifier: str
    _rules: tuple[Rule, ...]

    def __init__(
        self,
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        rules: Iterable[str] | str,
        *,
        and_method: str | None = None,
        or_method: str | None = None,
        implication: str = "min",
        aggregation: str = "max",
        defuzzifier: str | None = None,
        name: str = "system",
    ) -> None:
        inputs, outputs = _variables(inputs, "inputs"), _variables(outputs, "outputs")
        kinds = {term.shape in SUGENO for output in outputs for _, term in output.terms}
        sugeno = True in kinds if kinds else defuzzifier in WEIGHINGS
        for variable in inputs:
            check_terms(variable, False, len(inputs))
        for variable in outputs:
            check_terms(variable, sugeno, len(inputs), output=True)
        ands, ors, usual = ("prod", "probor", "wtaver") if sugeno else ("min", "max", "centroid")
        implication = method(implication, ANDS, "implication")
        aggregation = method(aggregation, ORS, "aggregation")
        vars(self).update(
            name=checked_name(name, "the name"),
            inputs=inputs,
            outputs=outputs,
            and_method=method(and_method or ands, ANDS, "and_method"),
            or_method=method(or_method or ors, ORS, "or_method"),
            implication="prod" if sugeno else implication,  # MATLAB allows Sugeno no others
            aggregation="sum" if sugeno else aggregation,
            defuzzifier=method(
                defuzzifier or usual, WEIGHINGS if sugeno else DEFUZZIFIERS, "defuzzifier"
            ),
        )
        if isinstance(rules, str):
            rules = [line for line in rules.splitlines() if line.strip()]
        listed: list[Any] = list(rules)
        checks.whole(len(listed), "the number of rules", high=MAX_RULES)
        vars(self)["_rules"] = tuple(map(self._rule, listed))
        self._prepare()

    def _rule(self, given: Any) -> Rule:
        if isinstance(given, Rule):
            return given
        with checks.about(f"in the rule {checks.show(given)}"):
            rule = language.parse(checks.text(given, "a rule", 10**6), self.inputs, self.outputs)
            check_rule(rule, self.sugeno)
        return rule

    def _prepare(self) -> None:
        """Do now what would slow the first call of a control loop."""
        self(*((variable.low + variable.high) / 2 for variable in self.inputs))

    def _with(self, **changes: Any) -> System:
        """A copy with parts that are known to be sound. It is prepared by its first call."""
        copy = object.__new__(System)
        vars(copy).update(self.__getstate__() | changes)
        return copy

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self)

    @property
    def sugeno(self) -> bool:
        return self.defuzzifier in WEIGHINGS

    @property
    def rules(self) -> list[str]:
        """The rules as sentences."""
        return [language.spell(rule, self.inputs, self.outputs) for rule in self._rules]

    def __call__(self, *inputs: float | None) -> Any:
        """The output, or a tuple of several. An input that is None or not finite fires no rule."""
        xs: Any = inputs
        for x in inputs:
            if type(x) is not float:
                xs = [math.nan if x is None else checks.number(x, "an input") for x in inputs]
                break
        if len(xs) != len(self.inputs):
            raise Invalid(f"{self._takes()}, but got {len(xs)}")
        results = self._inference.one(xs)
        return results[0] if len(results) == 1 else tuple(results)

    def evaluate(self, rows: Any) -> Array:
        """An array (n, inputs) to an array (n, outputs). With one input, (n,) will do."""
        with checks.about(self._takes()):
            array = rows_of(rows, len(self.inputs))
        return self._inference.many(array)

    def _takes(self) -> str:
        names = checks.listing(variable.name for variable in self.inputs)
        return f"{self.name} takes {len(self.inputs)} input{'s' * (len(self.inputs) > 1)} ({names})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.fis` file, whole or not at all."""
        writer.save(self, path)

    def as_plain(self) -> str:
        """The text of the `.fis` file, which is how a system travels in JSON and on the wire."""
        return writer.text(self)

    def as_c(self, name: str = "fuzzy") -> str:
        """C99 source of `void name(const double in[], double out[])`, which needs no library."""
        from evostream.fuzzy.export import c_source

        return c_source(self, name)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """The terms and the control surfaces, as a matplotlib figure; saved if given a path."""
        from evostream.fuzzy.plot import draw

        return draw(self, path)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in _FIELDS}

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a fuzzy system never changes; build another")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, System) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(tuple(self.__getstate__().values()))

    def __repr__(self) -> str:
        inputs, outputs = (checks.listing(v.name for v in vs) for vs in (self.inputs, self.outputs))
        kind = "Sugeno" if self.sugeno else "Mamdani"
        return f"<{kind} system {self.name}: {inputs} -> {outputs}, {len(self._rules)} rules>"


def _variables(given: Any, role: str) -> tuple[Variable, ...]:
    variables = (given,) if isinstance(given, Variable) else given
    if not isinstance(variables, Sequence) or not all(isinstance(v, Variable) for v in variables):
        raise Invalid(f"{role} must be a list of Variables, got {checks.show(given)}")
    checks.whole(len(variables), f"the number of {role}", 1, MAX_VARIABLES)
    return tuple(variables)


def check_terms(variable: Variable, sugeno: bool, inputs: int, output: bool = False) -> None:
    if output and not sugeno:
        checks.whole(len(variable.terms), f"the terms of {variable.name}", high=MAX_MAMDANI_TERMS)
    for name, term in variable.terms:
        with checks.about(f"{variable.name} is {name}"):
            if sugeno and term.shape not in SUGENO:
                raise Invalid(f"a Sugeno output's terms are constant or linear, not {term.shape}")
            if not sugeno and term.shape in SUGENO:
                raise Invalid(f"only a Sugeno output can have a {term.shape} term")
            if term.shape == "linear" and len(term.params) != inputs + 1:
                raise Invalid(
                    f"linear takes a factor for each input and then a constant, so {inputs + 1} "
                    f"numbers; got {len(term.params)}"
                )


def check_rule(rule: Rule, sugeno: bool) -> None:
    if sugeno and any(clause.negated for clause in rule.conclusions):
        raise Invalid("a Sugeno rule cannot conclude with 'not'")
