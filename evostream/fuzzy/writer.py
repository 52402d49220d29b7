"""Writing `.fis` files, laid out as MATLAB's."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from evostream.basics import files
from evostream.fuzzy.parts import Clause, Variable

if TYPE_CHECKING:
    from evostream.fuzzy.system import System


def _numbers(values: Iterable[float]) -> str:
    """In full, so that loading gives the very same floats."""
    return " ".join(repr(float(value)).removesuffix(".0") for value in values)


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"


def _section(title: str, variable: Variable) -> list[str]:
    lines = [
        f"[{title}]",
        f"Name={_quoted(variable.name)}",
        f"Range=[{_numbers((variable.low, variable.high))}]",
        f"NumMFs={len(variable.terms)}",
    ]
    for number, (name, term) in enumerate(variable.terms, 1):
        lines.append(f"MF{number}={_quoted(name)}:'{term.shape}',[{_numbers(term.params)}]")
    if variable.default != (variable.low + variable.high) / 2:
        # MATLAB has no such key, so to it this is a comment.
        lines.append(f"%evostream Default={_numbers([variable.default])}")
    return [*lines, ""]


def _indices(clauses: Sequence[Clause], count: int) -> str:
    words = ["0"] * count
    for c in clauses:
        hedge = "" if c.power == 1 else f".{round(10 * c.power):02d}"
        words[c.variable] = f"{'-' * c.negated}{c.term + 1}{hedge}"
    return " ".join(words)


def text(system: System) -> str:
    inputs, outputs = system.inputs, system.outputs
    lines = [
        "[System]",
        f"Name={_quoted(system.name)}",
        f"Type='{'sugeno' if system.sugeno else 'mamdani'}'",
        "Version=2.0",
        f"NumInputs={len(inputs)}",
        f"NumOutputs={len(outputs)}",
        f"NumRules={len(system._rules)}",
        f"AndMethod='{system.and_method}'",
        f"OrMethod='{system.or_method}'",
        f"ImpMethod='{system.implication}'",
        f"AggMethod='{system.aggregation}'",
        f"DefuzzMethod='{system.defuzzifier}'",
        "",
    ]
    for role, variables in (("Input", inputs), ("Output", outputs)):
        for number, variable in enumerate(variables, 1):
            lines += _section(f"{role}{number}", variable)
    lines.append("[Rules]")
    for rule in system._rules:
        ifs = _indices(rule.conditions, len(inputs))
        thens = _indices(rule.conclusions, len(outputs))
        lines.append(f"{ifs}, {thens} ({_numbers([rule.weight])}) : {1 + rule.any}")
    return "\n".join(lines) + "\n"


def save(system: System, path: str | os.PathLike[str]) -> None:
    files.write(path, text(system))
