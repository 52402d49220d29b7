"""Every small tree, with its values on the data, so that one matrix product finds the one that a
formula lacks (after Wieloch and Krawiec, 2013)."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import product

import numpy as np

from evostream.models.arithmetic import Array
from evostream.programs.functions import FUNCTIONS
from evostream.programs.trees import Tree

ROWS, TREES = 48, 2500
CURVES = frozenset({"sqrt", "exp", "log", "sin", "cos", "tanh"})


def _level(size: int, names: Collection[str]) -> list[tuple[str, int, int]]:
    """How trees of this size are made: a function, and the sizes of its branches."""
    return [
        (name, left, size - 1 - left)
        for name in names
        for left in ([size - 1] if FUNCTIONS[name].arity == 1 else range(1, size - 1))
        if FUNCTIONS[name].arity < 3 and (name not in ("add", "mul") or 2 * left >= size - 1)
    ]


class Library:
    def __init__(
        self, columns: Mapping[str, Array], functions: Collection[str], rng: np.random.Generator
    ) -> None:
        leaves = {name: values[:ROWS] for name, values in columns.items()}
        self._rows = count = len(next(iter(leaves.values())))
        trees: list[Tree] = [1.0, *leaves]
        values, sizes = np.array([np.ones(count), *leaves.values()]), np.ones(len(trees), int)
        curved, probe = np.zeros(len(trees), bool), rng.random(count)
        for size in range(2, 8):
            if (room := TREES - len(trees)) <= 0:
                break
            recipes: list[tuple[str, list[int]]] = []
            blocks = []
            for name, *parts in _level(size, functions):
                # One curve inside another is left to evolution.
                pools = [
                    np.flatnonzero((sizes == k) & ~(curved & (name in CURVES))) for k in parts if k
                ]
                picks = np.array(np.meshgrid(*pools)).reshape(len(pools), -1)
                picks = picks[:, rng.permutation(picks.shape[1])[: 2 * TREES]]
                blocks.append(FUNCTIONS[name].run(*values[picks]))
                recipes += product([name], picks.T.tolist())
            if not recipes:
                continue
            made = np.vstack((values, *blocks))
            spans = np.abs(made).max(axis=1)
            marks = (made @ probe).astype(np.float32)
            firsts = np.unique(marks, return_index=True)[1]
            firsts = firsts[(firsts >= len(trees)) & (spans[firsts] < 1e50)]
            firsts = firsts[np.ptp(made[firsts], axis=1) > 1e-9 * spans[firsts]]
            chosen = [recipes[k - len(trees)] for k in firsts.tolist()]
            bends = np.array(
                [(name in CURVES) + curved[parts].sum() for name, parts in chosen], int
            )
            kept = np.lexsort((rng.random(len(bends)), bends))[:room]
            trees += [
                (chosen[k][0], *(trees[part] for part in chosen[k][1])) for k in kept.tolist()
            ]
            values = np.vstack((values, made[firsts[kept]]))
            curved = np.append(curved, bends[kept] > 0)
            sizes = np.append(sizes, np.full(len(kept), size))
        inverse = np.flatnonzero((np.abs(values).min(axis=1) > 1e-50) & ("div" in functions))[1:]
        self._trees = trees + [("div", 1.0, trees[k]) for k in inverse.tolist()]
        self._values = np.vstack((values, 1 / values[inverse]))
        self._squares, self._prices = self._values**2, 1.5 ** np.append(sizes, sizes[inverse] + 1)

    def best(self, y: Array, others: Sequence[Array], beside: Array) -> Tree:
        """What to multiply `beside` by, for it and the `others` to explain most of `y`."""
        rows = self._rows
        basis = np.linalg.qr(np.array(others)[:, :rows].T)[0]
        left, beside = y[:rows] - basis @ (y[:rows] @ basis), beside[:rows]
        overlaps = self._values @ (np.column_stack((left, basis)) * beside[:, None])
        lengths = self._squares @ beside**2
        novel = lengths * (1 + 1e-13) - np.vecdot(overlaps[:, 1:], overlaps[:, 1:])
        unexplained = np.abs(1 - overlaps[:, 0] ** 2 / novel / (left @ left)) + 1e-9
        return self._trees[int(np.fmin(unexplained * self._prices, 1e9).argmin())]
