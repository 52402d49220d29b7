"""Making the most of a tree on given data, and saying how good the outcome is.

The tree is multiplied out, and least squares gives each term a factor, or drops it. That extends
Keijzer's linear scaling (2003). Constants inside the terms move by Levenberg-Marquardt, as in
Kommenda and others (2020). Fits are compared by the length of their description.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

import numpy as np

from evostream.models.arithmetic import Array
from evostream.programs import algebra, trees
from evostream.programs.algebra import Product, Sum
from evostream.programs.formula import CALLS
from evostream.programs.functions import FUNCTIONS
from evostream.programs.library import Library
from evostream.programs.trees import Tree

EXACT = 1e-18  # an error, as a share of the variance, that ten digits in each constant can leave
NODE = 2.0  # what describing one takes, in nats


def descend(run: Callable[[Any], Any], start: Array, y: Array, steps: int) -> tuple[Array, float]:
    """The best constants found, and their mean squared error.

    `run` takes a column for each constant, so that one call gives all the slopes.
    """
    best, least, damping = start, math.inf, 1e-4
    trial, nudges = start, np.eye(len(start), len(start) + 1, 1)
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        for _ in range(steps if len(start) else 0):
            widths = 1e-7 * np.where(trial == 0, 1.0, np.abs(trial))[:, None]
            values = run((trial[:, None] + widths * nudges)[:, :, None])
            values = np.broadcast_to(values, (len(start) + 1, len(y)))
            errors = y - values[0]
            if (error := float(errors @ errors) / len(y)) < least and np.isfinite(values).all():
                gain, best, least, damping = error / least, trial, error, damping / 10
                if gain > 1 - 0.5 / steps**2:
                    break
                slopes = (values[1:] - values[0]) / widths
                normal, pull = slopes @ slopes.T, slopes @ errors
            elif least == math.inf:
                break
            else:
                damping = max(30 * damping, 1e-3)
            ridge = np.diag(damping * normal.diagonal() + 1e-300)
            trial = best + np.linalg.solve(normal + ridge, pull)
    return best, least


class Fit(NamedTuple):
    length: float
    error: float
    """The mean square, as a share of the variance."""
    size: int
    tree: Tree


NONE = Fit(math.inf, math.inf, 1, 0.0)


def _loosened(base: Tree) -> Tree:
    """With a factor, if only of 1, before each term inside it."""

    def spelt(tree: Tree, first: bool) -> Tree:
        terms = algebra.in_order(algebra.collect(tree))
        return algebra.tree_of(
            {
                tuple((_loosened(b), p) for b, p in product): k * (1 + 1e-9 * (first or place > 0))
                for place, (product, k) in enumerate(terms)
            }
        )

    if type(base) is not tuple:
        return base
    if FUNCTIONS[base[0]].text:
        return (base[0], *(spelt(branch, base[0] != "log") for branch in base[1:]))
    return spelt(base, False)  # its first factor is that of the term which it is part of


class Data:
    def __init__(self, inputs: Sequence[str], x: Array, y: Array, most: int) -> None:
        """`most` is the largest size that a tree may have."""
        self.columns, self.y, self.most = dict(zip(inputs, x.T.copy())), y, most
        self.variance = float(y.var() or y[0] ** 2 or 1.0)
        self.confine(most)

    def confine(self, room: int) -> None:
        """`room` is the size that the terms may have together, without their factors."""
        self.room = room
        self._terms: dict[Product, Any] = {}
        self._known: dict[frozenset[Product], Fit] = {}

    def judged(self, tree: Tree) -> Fit:
        errors = self.y - trees.run(tree, self.columns, CALLS)
        error, words = float(errors @ errors) / len(errors) / self.variance, trees.postfix(tree)
        constants = [word for word in words if type(word) is not str]
        if (
            not error < math.inf
            or len(words) > self.most
            or max(map(abs, constants), default=0) > 1e29
        ):
            return NONE
        # A constant that was free to move takes up a row, so none wins by meeting them all.
        free, count = sum(bool(2 * constant % 1) for constant in constants), len(errors)
        length = (count - free) / 2 * math.log(error + EXACT) + NODE * len(words)
        if free > (count + 1) // 2:
            return NONE
        return Fit(length + free * math.log(count) / 2, error, len(words), tree)

    def _term(self, product: Product) -> Any:
        """Its values scaled to a length of 1, and that scale; None if they are not all finite."""
        if product not in self._terms:
            values = np.ones(len(self.y)) * trees.run(algebra.term_of(product), self.columns, CALLS)
            length = math.sqrt(values @ values)
            self._terms[product] = (values / length, length) if 0 < length < math.inf else None
        return self._terms[product]

    def _weighed(self, products: list[Product]) -> Sum:
        """By least squares, dropping each term in turn that does not pay for its size."""
        columns, lengths = map(np.array, zip(*map(self._term, products)))
        sizes = np.array([trees.size(algebra.term_of(p)) + 1 if p else 0 for p in products])
        gram, pull = columns @ columns.T + 1e-13 * np.eye(len(products)), columns @ self.y
        inverse, kept, count = np.linalg.inv(gram), np.ones(len(products), bool), len(self.y)
        while True:
            factors = inverse @ pull
            errors = self.y - factors @ columns
            factors += inverse @ (columns @ errors)  # the normal equations lose half the digits
            errors = self.y - factors @ columns
            left = errors @ errors + count * EXACT * self.variance
            gains = count / 2 * np.log1p(factors**2 / np.abs(inverse.diagonal()) / left)
            gains -= NODE * (sizes + 2)
            crowded = sizes[kept].sum() > self.room or 2 * kept.sum() > count + 1
            k = np.where(kept & ((sizes > 0) | (not crowded)), gains, np.inf).argmin()
            if not (gains[k] < 0 or crowded) or kept.sum() == 1:
                pairs = zip(products, (factors / lengths).tolist(), kept)
                return {product: float(f"{x:.10g}") for product, x, keep in pairs if keep and x}
            inverse, kept[k] = inverse - np.outer(inverse[k], inverse[k] / inverse[k, k]), False
            inverse[k] = inverse[:, k] = 0

    def _linear(self, terms: Sum) -> Fit:
        products = [product for product in dict.fromkeys([(), *terms]) if self._term(product)]
        try:
            return self.judged(algebra.tree_of(self._weighed(products)))
        except np.linalg.LinAlgError:
            return NONE

    def _tuned(self, tree: Tree, steps: int) -> Tree:
        def run(constants: Any) -> Any:
            return trees.run(trees.with_constants(tree, iter(constants)), self.columns, CALLS)

        constants, _ = descend(run, np.array(trees.constants(tree)), self.y, steps)
        return trees.with_constants(tree, (float(f"{x:.10g}") for x in constants))

    def improved(self, tree: Tree, effort: int) -> Fit:
        """`effort` is the steps that constants inside the terms may take."""
        terms = algebra.collect(tree, algebra.MOST_TERMS)
        if (fit := self._known.get(key := frozenset(terms))) is None:
            fit = self._known[key] = self._linear(terms)
        if effort and EXACT < fit.error < math.inf:
            terms = algebra.collect(fit.tree)
            if any(type(base) is tuple for product in terms for base, _ in product):
                loose = {tuple((_loosened(b), p) for b, p in each): k for each, k in terms.items()}
                loose[()] = loose.get((), 1e-3 * self.variance**0.5)
                tuned = self._linear(algebra.collect(self._tuned(algebra.tree_of(loose), effort)))
                fit = self._known[key] = min(fit, tuned, key=_length)
        return fit

    def completed(self, tree: Tree, library: Library, luck: Random) -> Tree:
        """With the small tree that it lacks most: as a new term, or as a factor of old ones."""
        terms = algebra.collect(tree, algebra.MOST_TERMS if luck.random() < 0.5 else 1)
        products, roll = [p for p in terms if p and self._term(p)], luck.random()
        luck.shuffle(products)
        beside: Tree = 1.0
        if products and roll < 0.25:
            beside, products = algebra.tree_of({p: terms[p] for p in products}), []
        elif products and roll < 0.8:
            beside = algebra.term_of(tuple(f for f in products.pop() if luck.random() < 0.6))
        others = [self._term(product)[0] for product in [(), *products]]
        values = np.ones(len(self.y)) * trees.run(beside, self.columns, CALLS)
        added = ("mul", beside, library.best(self.y, others, values))
        return ("add", added, algebra.tree_of({p: terms[p] for p in products}))

    def polished(self, tree: Tree) -> Fit:
        """Fully tuned, and then as plain as it can be made with no loss."""
        fit = min(self.judged(tree), self.improved(tree, 30), key=_length)
        for _ in range(self.most):
            options = map(self._refitted, self._plainer(fit.tree))
            if not (better := next((f for f in options if f.length < fit.length - 0.5), None)):
                break
            fit = better
        return fit

    def _refitted(self, tree: Tree) -> Fit:
        terms = algebra.collect(tree)
        fits = [self.judged(algebra.tree_of(terms)), self._linear(terms)]
        if fits[1].error > EXACT:
            fits.append(self.judged(self._tuned(fits[1].tree, 8)))
        return min(fits, key=_length)

    def _plainer(self, tree: Tree) -> Iterator[Tree]:
        """Multiplied out, or with a constant rounded, a function left out or a branch fixed."""
        yield tree
        yield algebra.tree_of(algebra.collect(tree, 40))
        for path, node in trees.places(tree):
            if type(node) is float and 2 * node % 1:
                yield trees.grafted(tree, path, round(2 * node) / 2)
            elif type(node) is tuple:
                yield from (trees.grafted(tree, path, branch) for branch in node[1:])
                yield trees.grafted(
                    tree, path, float(np.mean(trees.run(node, self.columns, CALLS)))
                )

    def rounded(self, fit: Fit) -> Tree:
        """With no more digits in each constant than make a difference."""
        tree, bar = fit.tree, (fit.error + EXACT) * (1 + 0.2 / len(self.y))
        for path, node in trees.places(tree):
            for digits in range(1, 10) if type(node) is float else ():
                shorter = trees.grafted(tree, path, float(f"{node:.{digits}g}"))
                if self.judged(shorter).error <= bar:
                    tree = shorter
                    break
        return algebra.tree_of(algebra.collect(tree))


def _length(fit: Fit) -> float:
    return fit.length
