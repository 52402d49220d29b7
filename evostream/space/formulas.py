"""Reading linear constraints such as "a + 2 * b <= 100". Nothing in one is ever run."""

from __future__ import annotations

import ast

import numpy as np

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.space.genome import Array
from evostream.space.space import Space

MAX_LENGTH = 10_000
_NUMERIC = ("float", "int", "vector", "bits")


def parse(text: str, space: Space) -> list[tuple[Array, bool]]:
    """Rows of a factor for each column and then a constant, each with whether it is an equality.

    A row's sum is to be at most 0, or else equal to it.
    """
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise Invalid(f"it must be text of up to {MAX_LENGTH} characters, such as 'a + b <= 100'")
    try:
        tree = ast.parse(text.replace("≤", "<=").replace("≥", ">=").strip(), mode="eval").body
        if not isinstance(tree, ast.Compare):
            raise SyntaxError
        with np.errstate(all="raise"):
            sides = [_form(side, space) for side in (tree.left, *tree.comparators)]
    except (SyntaxError, RecursionError, MemoryError, ArithmeticError):
        raise Invalid("write a sum, then <=, >= or ==, then a sum: 'a + 2 * b <= 100'") from None
    rows = []
    for sign, left, right in zip(tree.ops, sides, sides[1:]):
        if not isinstance(sign, ast.LtE | ast.GtE | ast.Eq):
            raise Invalid("compare with <=, >= or ==")
        if not (row := right - left if isinstance(sign, ast.GtE) else left - right)[:-1].any():
            raise Invalid("it depends on no parameter")
        rows.append((row, isinstance(sign, ast.Eq)))
    return rows


def _form(node: ast.expr, space: Space) -> Array:
    row = np.zeros(len(space.axes) + 1)
    match node:
        case ast.Constant(value):
            row[-1] = checks.finite(value, "a constant", -1e100, 1e100)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            row = _form(operand, space) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as sign, right):
            a, b = _form(left, space), _form(right, space)
            if isinstance(sign, ast.Add | ast.Sub):
                return a + b if isinstance(sign, ast.Add) else a - b
            if b[:-1].any() and (a[:-1].any() or isinstance(sign, ast.Div)):
                raise _not_linear(node)
            row = (
                a / b[-1] if isinstance(sign, ast.Div) else a[-1] * b if b[:-1].any() else b[-1] * a
            )
        case ast.Call(
            ast.Name("sum"), [ast.Name() | ast.Attribute() | ast.Subscript() as whole], []
        ):
            row[_columns(whole, space).ravel()] = 1
        case ast.Name() | ast.Attribute() | ast.Subscript():
            if (columns := _columns(node, space)).size != 1:
                name = ast.unparse(node)
                raise Invalid(f"{name} has {columns.size} values; write {name}[0], or sum({name})")
            row[columns] = 1
        case _:
            raise _not_linear(node)
    return row


def _not_linear(node: ast.expr) -> Invalid:
    return Invalid(f"{ast.unparse(node)} is not linear; tell such a constraint with each result")


def _columns(node: ast.expr, space: Space) -> Array:
    match node:
        case ast.Subscript(whole, ast.Constant(int(index))) if (
            ast.unparse(node) not in space.parameters
        ):
            columns = _columns(whole, space)
            if not columns.ndim or index >= len(columns):
                raise Invalid(f"{ast.unparse(node)} is past the end of {ast.unparse(whole)}")
            return np.asarray(columns[index])
    name = checks.one_of(ast.unparse(node), space.parameters, "parameter")
    if (parameter := space.parameters[name]).kind not in _NUMERIC:
        raise Invalid(f"{name} is {parameter.kind}, and so has no value to add up")
    places = np.flatnonzero([owner == name for owner, _ in space.axes])
    return places.reshape(parameter.dims)
