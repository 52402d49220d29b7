"""A picture of a network. A link's width is its weight; blue is positive, and red negative."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.basics import extras
from evostream.neural.activations import NAMES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evostream.neural.net import Net

MOST = 600  # links, the strongest


def draw(net: Net, path: str | os.PathLike[str] | None) -> Figure:
    extras.need("matplotlib", "plot")
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle, FancyArrowPatch

    inputs, tallest = net.sizes[0], max(net.sizes)
    places = [(2.5 * k, (n - 1) / 2 - j) for k, n in enumerate(net.sizes) for j in range(n)]
    figure = Figure(
        (min(1.9 * len(net.sizes), 40), min(0.7 * tallest + 1.1, 40)), layout="constrained"
    )
    axes, strengths = figure.subplots(), np.abs(net.weights)
    for link in np.argsort(strengths, axis=None)[-min(MOST, max(net.size, 1)) :]:
        row, source = divmod(int(link), strengths.shape[1])
        (x, y), end, weight = places[source], places[inputs + row], net.weights[row, source]
        width = 0.3 + 3 * abs(weight) / strengths.max() if weight else 0
        style: Any = {"color": "C0" if weight > 0 else "C3", "linewidth": width, "alpha": 0.7}
        if (x, y) == end:
            axes.add_patch(Circle((x - 0.3, y + 0.3), 0.17, fill=False, **style))
        else:  # any but a link to the next layer bends, to keep clear of the units between
            bend = f"arc3,rad={0 if end[0] - x == 2.5 else 0.25 if end[0] > x else 0.6}"
            arrow: Any = {
                "arrowstyle": "-" if end[0] > x else "-|>",
                "mutation_scale": 12,
                "shrinkB": 15,
            }
            axes.add_patch(FancyArrowPatch((x, y), end, connectionstyle=bend, **arrow, **style))
    labels = [f"in {k}" for k in range(inputs)] + [NAMES[code] for code in net.codes]
    for unit, (place, label) in enumerate(zip(places, labels)):
        colour = "#dbe9f6" if unit >= inputs else "#fde3c8" if unit in net.used else "white"
        axes.add_patch(Circle(place, 0.36, facecolor=colour, edgecolor="0.5", zorder=2))
        axes.text(*place, label, ha="center", va="center", fontsize=7)
    edge = tallest / 2 + 0.3
    axes.set(xlim=(-0.6, places[-1][0] + 0.6), ylim=(-edge, edge), aspect="equal")
    axes.set_title(f"{net.size} links: blue is positive, red negative", fontsize=10)
    axes.axis("off")
    if path is not None:
        figure.savefig(path, dpi=100)
    return figure
