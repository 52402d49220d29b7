"""A tree as tidy text, in the syntax of SymPy, and back from such text. Nothing in it is run."""

from __future__ import annotations

import ast
import math
from collections.abc import Mapping, Sequence

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.programs import algebra
from evostream.programs.functions import FUNCTIONS
from evostream.programs.trees import MAX_DEPTH, MAX_SIZE, Tree, depth, size

_SIGNS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}


def _upright(factor: tuple[Tree, float]) -> tuple[Tree, float]:
    """1/exp(x) reads better as exp(-x), and 1/sqrt(a/b) as sqrt(b/a)."""
    match factor:
        case (("exp", inner), power):
            return ("exp", ("mul", power, inner)), 1.0
        case (("div", above, below), power) if power < 0:
            return ("div", below, above), -power
    return factor


def text(tree: Tree, defined: Mapping[str, str]) -> str:
    """`defined` has the text of each function that the program defines."""

    def number(value: float) -> str:
        return f"{value:.10g}" if math.isfinite(value) else "nan"

    def factor(base: Tree, power: float) -> str:
        if type(base) is tuple and base[0] in defined:
            words = f"{defined[base[0]]}({', '.join(text(b, defined) for b in base[1:])})"
        elif type(base) is tuple and (form := FUNCTIONS[base[0]].text):
            words = form.format(*(text(branch, defined) for branch in base[1:]))
        else:
            words = text(base, defined) if type(base) is tuple else base
            words = words if type(base) is str or power == 0.5 else f"({words})"
        return (
            words if power == 1 else f"sqrt({words})" if power == 0.5 else f"{words}**{power:.17g}"
        )

    def term(product: algebra.Product, amount: float) -> str:
        product = tuple(map(_upright, product))
        above = [factor(base, power) for base, power in product if power > 0]
        below = [factor(base, -power) for base, power in product if power < 0]
        top = "*".join([number(amount)] * (amount != 1 or not above) + above)
        if not below:
            return top
        return f"{top}/{below[0]}" if len(below) == 1 else f"{top}/({'*'.join(below)})"

    with np.errstate(all="ignore"):
        terms = algebra.in_order(algebra.collect(tree))
    words = "".join(f" {'-' if k < 0 else '+'} {term(product, abs(k))}" for product, k in terms)
    return ("-" * words.startswith(" -") + words[3:]) or "0"


def parse(formula: str, inputs: Sequence[str]) -> Tree:
    def read(node: ast.expr) -> Tree:
        match node:
            case ast.Constant(value):
                return checks.finite(value, "a constant")
            case ast.Name(name):
                return (
                    math.pi
                    if name == "pi" and name not in inputs
                    else checks.one_of(name, inputs, "input")
                )
            case ast.UnaryOp(ast.USub(), operand):
                return -inner if type(inner := read(operand)) is float else ("mul", -1.0, inner)
            case ast.BinOp(left, ast.Pow(), right):
                return power(read(left), read(right))
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return (_SIGNS[type(sign)], read(left), read(right))
            case ast.Call(ast.Name(name), arguments, []):
                name = checks.one_of(name.lower(), FUNCTIONS, "function")
                if len(arguments) == FUNCTIONS[name].arity:
                    return (name, *map(read, arguments))
        raise Invalid(f"{checks.show(ast.unparse(node))} cannot be part of a formula")

    def power(base: Tree, exponent: Tree) -> Tree:
        if type(exponent) is not float or not 0 < abs(exponent) <= 32 or exponent * 8 % 1:
            raise Invalid("a power must be a number up to 32, in steps of 1/8, such as 2 or -1.5")
        checks.whole(size(base) * int(abs(exponent)), "a program's size", high=MAX_SIZE)
        whole = algebra.raised(base, abs(exponent))
        return whole if exponent > 0 else ("div", 1.0, whole)

    try:
        tree = read(
            ast.parse(formula[: 100 * MAX_SIZE].replace("^", "**").strip(), mode="eval").body
        )
        checks.whole(depth(tree), "a program's depth", high=MAX_DEPTH)
        return tree
    except (SyntaxError, RecursionError, MemoryError):
        raise Invalid(f"{checks.show(formula)} is not a formula such as '2*x + sin(y)'") from None
