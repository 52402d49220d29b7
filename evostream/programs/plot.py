"""A picture of a formula's trees."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from evostream.basics import extras
from evostream.programs import trees
from evostream.programs.trees import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evostream.programs.formula import Formula

SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷"}


def _branch(axes: Any, tree: Tree, depth: int, left: float) -> tuple[float, float]:
    """Draws it from `left` on. Returns where its root is, and where the next may begin."""
    if type(tree) is tuple:
        roots, label, colour = [], SIGNS.get(tree[0], tree[0]), "#dbe9f6"
        for branch in tree[1:]:
            root, left = _branch(axes, branch, depth + 1, left)
            roots.append(root)
        place = (roots[0] + roots[-1]) / 2
        for root in roots:
            axes.plot([place, root], [-depth, -depth - 1], color="0.5", linewidth=1)
    else:
        label, colour = (tree, "#fde3c8") if type(tree) is str else (f"{tree:.4g}", "0.93")
        place, left = left, left + 1
    box = {"boxstyle": "round,pad=0.35", "facecolor": colour, "edgecolor": "0.5"}
    axes.text(place, -depth, label, ha="center", va="center", bbox=box, parse_math=False)
    return place, left


def draw(formula: Formula, path: str | os.PathLike[str] | None) -> Figure:
    extras.need("matplotlib", "plot")
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes, left, forest = figure.subplots(), 0.0, (formula.tree, *formula.defined)
    for k, tree in enumerate(forest):
        root, left = _branch(axes, tree, 0, left)
        if k:
            axes.text(root, 0.5, f"fn{k - 1} is", ha="center", va="center")
    depth, title = max(map(trees.depth, forest)), str(formula)
    figure.set_size_inches(min(max(0.75 * left, 4), 80), 0.6 * depth + 0.8)
    axes.set(xlim=(-0.7, left - 0.3), ylim=(0.5 - depth, 0.7))
    axes.set_title(title * (len(title) < 9 * max(left, 5)), fontsize=10, parse_math=False)
    axes.axis("off")
    if path is not None:
        figure.savefig(path, dpi=100)
    return figure
