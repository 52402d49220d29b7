"""Fuzzy model reference learning control, as a state machine with no clock and no I/O.

Layne and Passino, Fuzzy model reference learning control for cargo ship steering (1993). A
reference model says how the plant should have answered. The gap between the two is turned into the
change in the last output that would have closed it, and the rules that gave that output are moved.
The paper's fuzzy inverse model is a saturated sum, and is written as one here. Rules move by their
share in the output, and not all alike, which disturbs less of what was learnt nearby.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from operator import mul
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.fuzzy.outline import Outline
from evostream.fuzzy.parts import LARGEST, Clause, Term, Variable
from evostream.fuzzy.system import System

MOST = 0.05  # of the output's range: what one step may teach
SATURATED = 0.005  # of the output's range


@dataclass(frozen=True)
class Lessons:
    """How a controller learns. Times are in the unit of `dt`, the time between steps."""

    dt: float = 1.0
    response: float | None = None
    gain: float = 1.0
    tolerance: float = 0.0
    rate: str | None = None
    action: str | None = None

    def __post_init__(self) -> None:
        own = vars(self)
        own["dt"] = checks.finite(self.dt, "dt", 1e-12, 1e12)
        if self.response is not None:
            own["response"] = checks.finite(self.response, "response", self.dt)
        own["gain"] = checks.finite(self.gain, "gain", 0, 1e6)
        own["tolerance"] = checks.finite(self.tolerance, "tolerance", 0)
        if self.rate is not None:
            checks.one_of(self.rate, ("error", "measurement"), "rate")
        if self.action is not None:
            checks.one_of(self.action, ("raises", "lowers"), "action")


def one_term_per_rule(system: System) -> System:
    """As a Sugeno system. A Mamdani term becomes its centroid, and counts by its area."""
    if len(system.inputs) > 2 or len(system.outputs) != 1:
        raise Invalid(
            "a controller takes the error and perhaps its rate, and gives one output; "
            f"{system.name} has {len(system.inputs)} inputs and {len(system.outputs)} outputs"
        )
    rules = [rule for rule in system._rules if rule.conclusions]
    clauses = [rule.conclusions[0] for rule in rules]
    if not rules or (system.sugeno and any(clause.power != 1 for clause in clauses)):
        raise Invalid("a controller needs rules, and no hedges in its Sugeno conclusions")
    if system.sugeno:
        terms = [clause.term_of(system.outputs) for clause in clauses]
    else:
        outline = Outline(system, clauses)
        areas, moments = (outline.weights @ outline.degrees.T).tolist()
        centroids = [moment / area if area else 0.5 for area, moment in zip(areas, moments)]
        terms = [Term("constant", outline.low + outline.span * place) for place in centroids]
        largest = max(areas) or 1.0
        rules = [r._replace(weight=r.weight * area / largest) for r, area in zip(rules, areas)]
    return _concluding(system, terms)._with(
        _rules=tuple(rule._replace(conclusions=(Clause(0, k),)) for k, rule in enumerate(rules)),
        implication="prod",
        aggregation="sum",
        defuzzifier=system.defuzzifier if system.sugeno else "wtaver",
    )


def _concluding(system: System, terms: list[Term]) -> System:
    old, named = system.outputs[0], [(f"rule{k}", term) for k, term in enumerate(terms, 1)]
    return system._with(outputs=(Variable(old.name, old.low, old.high, named, old.default),))


class Learner:
    def __init__(self, system: System, lessons: Lessons) -> None:
        self._base = base = one_term_per_rule(system)
        self._lessons, self._plan = lessons, base._inference.plan
        error, (output,) = base.inputs[0], base.outputs
        self._ranges = [(variable.low, variable.high) for variable in base.inputs]
        self._low, self._high, self._default = output.low, output.high, output.default
        self._slopes = [term.params[:-1] for _, term in output.terms]
        self._linear, self._averaged = any(self._slopes), base.defuzzifier == "wtaver"

        # The rules show which way the output acts, and whose rate they were written for.
        trends = [self._trend(k) for k in range(len(base.inputs))]
        lowers = lessons.action == "lowers" if lessons.action else trends[0] < 0
        self.action = "lowers" if lowers else "raises"
        self.rate = lessons.rate or ("measurement" if trends[0] * trends[-1] < 0 else "error")
        self._steps = (lessons.response or 20 * lessons.dt) / lessons.dt
        self._lag = 1 - math.exp(-2 / self._steps)
        self._gain = lessons.gain * (output.high - output.low) / (error.high - error.low)
        self._gain *= -1 if lowers else 1

        self.state: dict[str, Any] = {
            "constants": [term.params[-1] for _, term in output.terms],
            "output": min(max(output.default, output.low), output.high),
            "model": None,  # its two lags
            "signal": 0.0,  # whose rate is the second input
            "age": 0,  # of the signal, in steps
            "gap": 0.0,
            "fired": None,  # for the last output: the rules, their shares, and the inputs
            "steps": 0,
            "learning": True,
        }

    def _trend(self, variable: int) -> float:
        middle = [(low + high) / 2 for low, high in self._ranges]
        low, high, total = *self._ranges[variable], 0.0
        for share in (0.05, 0.15, 0.3, 0.45):
            for side in (-1, 1):
                inputs = list(middle)
                inputs[variable] += side * share * (high - low)
                total += side * self._base(*inputs)
        return total if abs(total) > 1e-6 * (self._high - self._low) else 0.0

    def system(self) -> System:
        rows = zip(self._slopes, self.state["constants"])
        terms = [Term("linear" if slopes else "constant", *slopes, c) for slopes, c in rows]
        return _concluding(self._base, terms)

    def step(self, reference: float, measurement: float, applied: float) -> float:
        """`applied` is what the actuator made of the last output, or NaN if that is not known."""
        state = self.state
        state["steps"] += 1
        state["age"] += 1
        if not (abs(reference) <= LARGEST and abs(measurement) <= LARGEST):
            state["fired"] = None
            return float(state["output"])
        signal = reference - measurement if self.rate == "error" else measurement
        if state["model"] is None:
            state["model"], state["signal"] = [measurement, measurement], signal
        self._learn(state, measurement, applied)
        first, second = state["model"]
        first += self._lag * (reference - first)
        state["model"] = [first, second + self._lag * (first - second)]

        rate = (signal - state["signal"]) / (state["age"] * self._lessons.dt)
        state["signal"], state["age"] = signal, 0
        inputs = [
            min(max(x, low), high)
            for x, (low, high) in zip((reference - measurement, rate), self._ranges)
        ]
        numbers, fire, _ = self._plan(inputs)
        strengths = fire(inputs)
        output, state["fired"] = self._default, None
        if (total := sum(strengths)) > 1e-100:
            shares = [s / total for s in strengths] if self._averaged else strengths
            state["fired"] = [numbers, shares, inputs]
            output = sum(s * self._value(n, inputs) for n, s in zip(numbers, shares))
        state["output"] = output = min(max(output, self._low), self._high)
        return output

    def _value(self, rule: int, inputs: list[float]) -> float:
        constant: float = self.state["constants"][rule]
        return sum(map(mul, self._slopes[rule], inputs), constant) if self._linear else constant

    def _learn(self, state: dict[str, Any], measurement: float, applied: float) -> None:
        low, high, error = self._low, self._high, self._ranges[0]
        widest = error[1] - error[0]
        gap = state["model"][1] - measurement
        # The dead zone keeps noise from being learnt, and the cap a wild reading.
        gap = math.copysign(min(max(abs(gap) - self._lessons.tolerance, 0.0), widest), gap)
        before, state["gap"] = state["gap"], gap
        if not state["fired"] or not state["learning"]:
            return
        change = self._gain * (gap / self._steps + gap - before)
        change = min(max(change, -MOST * (high - low)), MOST * (high - low))
        output, near, way = state["output"], SATURATED * (high - low), math.copysign(1, change)
        if way * ((high if way > 0 else low) - output) < near or way * (output - applied) > near:
            # The plant can give no more. The model waits for it, so that no debt builds up.
            if gap * self._gain * way > 0 and abs(gap) < widest:
                state["model"], state["gap"] = [x - gap for x in state["model"]], 0.0
            return
        numbers, shares, inputs = state["fired"]
        change /= max(sum(map(mul, shares, shares)), 0.25)
        for rule, share in zip(numbers, shares):
            value = self._value(rule, inputs)
            moved = min(max(value + change * share, min(low, value)), max(high, value))
            state["constants"][rule] += moved - value
