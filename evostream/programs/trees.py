"""A tree is a constant, an input's name, or a tuple of a function's name and its arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid

Tree = Any
Path = tuple[int, ...]

MAX_SIZE, MAX_DEPTH = 1000, 50


def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if type(tree) is tuple else 1


def depth(tree: Tree) -> int:
    return 1 + max(map(depth, tree[1:])) if type(tree) is tuple else 1


def places(tree: Tree) -> list[tuple[Path, Tree]]:
    """Every subtree, with the way to it."""
    found: list[tuple[Path, Tree]] = [((), tree)]
    for path, node in found:
        if type(node) is tuple:
            found += [((*path, k), node[k]) for k in range(1, len(node))]
    return found


def grafted(tree: Tree, path: Path, branch: Tree) -> Tree:
    if not path:
        return branch
    k = path[0]
    return (*tree[:k], grafted(tree[k], path[1:], branch), *tree[k + 1 :])


def postfix(tree: Tree) -> list[Any]:
    if type(tree) is not tuple:
        return [tree]
    return [word for branch in tree[1:] for word in postfix(branch)] + [tree[0]]


def from_postfix(code: Sequence[Any], leaves: Sequence[str], arities: Mapping[str, int]) -> Tree:
    stack: list[tuple[Tree, int]] = []
    for word in code:
        if not isinstance(word, str):
            stack.append((checks.finite(word, "a constant"), 1))
        elif word in leaves:
            stack.append((word, 1))
        else:
            count = arities.get(word) or arities[checks.one_of(word, [*leaves, *arities], "word")]
            if len(stack) < count:
                raise Invalid(f"{word} takes {count} values, and has only {len(stack)} before it")
            branches, depths = zip(*stack[-count:])
            deepest = checks.whole(1 + max(depths), "a program's depth", high=MAX_DEPTH)
            stack[-count:] = [((word, *branches), deepest)]
    if len(stack) != 1:
        raise Invalid(f"the code must leave one value, but leaves {len(stack)}")
    return stack[0][0]


def constants(tree: Tree) -> list[float]:
    return [word for word in postfix(tree) if type(word) is not str]


def with_constants(tree: Tree, values: Iterator[Any]) -> Tree:
    if type(tree) is tuple:
        return (tree[0], *[with_constants(branch, values) for branch in tree[1:]])
    return tree if type(tree) is str else next(values)


def run(tree: Tree, inputs: Mapping[str, Any], calls: Mapping[str, Callable[..., Any]]) -> Any:
    """On whatever `calls` work on: arrays, or symbols that write C."""
    if type(tree) is tuple:
        return calls[tree[0]](*[run(branch, inputs, calls) for branch in tree[1:]])
    return inputs[tree] if type(tree) is str else tree
