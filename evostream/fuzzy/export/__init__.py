"""A system as one C99 function that needs no library and no heap."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any

from evostream.fuzzy.export import snippets
from evostream.fuzzy.firing import dense
from evostream.fuzzy.norms import ANDS, ORS
from evostream.fuzzy.outline import Outline
from evostream.fuzzy.parts import LARGEST, Variable
from evostream.models.arithmetic import Arithmetic, Binary
from evostream.models.csource import Script, Symbol, check_name, function, remark, spell

if TYPE_CHECKING:
    from evostream.fuzzy.system import System

_TAKEN = (
    "walk|admit|arrive|enter|begin|advance|defuzzify|join|imply|exponential|logarithm|cosine|power"
    r"|GAP|GROUPS|(degree|places)\d+"
)


def _listed(role: str, variables: Iterable[Variable]) -> list[str]:
    return [
        f" *   {role}[{k}]  {remark(v.name)}, {v.low:g} to {v.high:g}"
        for k, v in enumerate(variables)
    ]


def _norm(name: str, norm: Callable[[Arithmetic], Binary]) -> str:
    script = Script()
    value = norm(script.arithmetic)(Symbol(script, "a"), Symbol(script, "b"))
    lines = [*script.lines(value), f"return {spell(value)};"]
    return function(f"static double {name}(double a, double b)", lines)


def _tables(index: int, outline: Outline) -> str:
    lines = [f"const double y = {spell(outline.low)} + {spell(outline.span)} * place;"]
    for row, clause in enumerate(outline.clauses):
        script = Script()
        degree = clause.degree(outline.system.outputs, script.arithmetic)(Symbol(script, "y"))
        body = [*script.lines(degree), f"return {spell(degree)} < 1e-14 ? 0 : {spell(degree)};"]
        lines += [f"if (term == {row}) {{", *(f"    {line}" for line in body), "}"]
    places = textwrap.indent(textwrap.fill(", ".join(map(spell, outline.places)), 96), "    ")
    signature = f"static double degree{index}(int term, double place)"
    table = f"\nstatic const double places{index}[] = {{\n{places}\n}};\n"
    return table + function(signature, [*lines, "return 0;"])


def _walking(system: System, groups: int) -> str:
    """A corner is where one conclusion's line meets another's level, or with `prod` its line."""
    clipped = system.implication == "min"
    gap = "ends[i] - w->level[j]" if clipped else "ends[i] * w->level[i] - ends[j] * w->level[j]"
    norms = _norm("imply", ANDS[system.implication]), _norm("join", ORS[system.aggregation])
    head = f"\n#define GROUPS {groups}\n#define GAP(ends) ({gap})"
    return "\n".join([head, *norms, snippets.WALK + snippets.DEFUZZIFY[system.defuzzifier]])


def c_source(system: System, name: str) -> str:
    check_name(name, _TAKEN)
    script, numbers = Script(), range(len(system._rules))
    xs = [Symbol(script, f"in[{k}]") for k in range(len(system.inputs))]
    strengths, parts, results, steps = dense(system, script.arithmetic)(xs), [], [], []
    most_groups = 0
    for index, output in enumerate(system._inference.outputs):
        if not (outline := output.outline):
            results.append(value := output.concluding(numbers, script.arithmetic)(xs, strengths))
            steps.append(f"out[{index}] = {spell(value)};")
            continue
        groups = output.groups(output.said(numbers))
        most_groups = max(most_groups, len(groups))
        parts.append(_tables(index, outline))
        steps += [
            f"w.places = places{index}, w.count = {len(outline.places)}, w.degree = degree{index};",
            f"w.exact = {int(outline.exact)}, w.active = 0;",
        ]
        for row, rules in groups:
            level: Any = reduce(script.arithmetic.most, [strengths[k] for k in rules])
            results.append(level)
            steps.append(f"admit(&w, {row}, {spell(level)});")
        steps += [
            f"out[{index}] = defuzzify(&w, {spell(-outline.low / outline.span)}, &place)",
            f"    ? {spell(outline.low)} + {spell(outline.span)} * place"
            f" : {spell(system.outputs[index].default)};",
        ]
    body = [
        f"for (int k = 0; k < {len(xs)}; k++)",
        f"    if (!(in[k] >= -{LARGEST} && in[k] <= {LARGEST})) {{",
        *(f"        out[{k}] = {spell(v.default)};" for k, v in enumerate(system.outputs)),
        "        return;",
        "    }",
        *script.lines(*results),
        *(["walk w;", "double place = 0;"] if most_groups else []),
        *steps,
    ]
    signature = f"void {name}(const double in[{len(xs)}], double out[{len(system.outputs)}])"
    walking = [_walking(system, most_groups)] if most_groups else []
    code = "\n".join([*walking, *parts, function(signature, body)])
    for needed, snippet in reversed(snippets.MATHS.items()):
        if f"{needed}(" in code:
            code = f"{snippet}\n{code}"
    head = [f"/* The fuzzy system {remark(system.name)}, exported by evostream. It is reentrant."]
    head += [*_listed("in", system.inputs), *_listed("out", system.outputs), " */", f"{signature};"]
    return "\n".join([*head, code, ""])
