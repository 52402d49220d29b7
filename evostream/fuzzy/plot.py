"""A picture of a system: each variable's terms, and each output's control surface."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from evostream.basics import extras
from evostream.fuzzy import shapes
from evostream.fuzzy.parts import Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evostream.fuzzy.system import System

COLUMNS = 3
MOST = 24  # panels of each sort
NAMED = 12  # terms in a legend


def draw(system: System, path: str | os.PathLike[str] | None) -> Figure:
    extras.need("matplotlib", "plot")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    variables = [v for v in (*system.inputs, *system.outputs) if v.terms][:MOST]
    surfaces = range(min(len(system.outputs), MOST))
    count = len(variables) + len(surfaces)
    columns = 2 if count == 4 else min(count, COLUMNS)
    rows = -(-count // columns)
    with rc_context({"text.parse_math": False, "font.size": 9}):  # names stay text
        figure = Figure((4.6 * columns, 3.1 * rows), layout="constrained")
        figure.suptitle(system.name)
        panels = (figure.add_subplot(rows, columns, place + 1) for place in range(count))
        for variable, axes in zip(variables, panels):
            _terms(axes, variable, system)
        for index, axes in zip(surfaces, panels):
            _surface(axes, system, index)
        if path is not None:
            figure.savefig(path, dpi=110)
    return figure


def _terms(axes: Any, variable: Variable, system: System) -> None:
    """A Sugeno term is drawn where it stands when every input is in the middle of its range."""
    middle = [*((v.low + v.high) / 2 for v in system.inputs), 1.0]
    lines = []
    for _, term in variable.terms:
        if term.shape in shapes.SUGENO:
            place = float(np.dot(term.params, middle[-len(term.params) :]))
            lines += axes.plot([place, place], [0, 1], marker="o", markevery=[1], markersize=4)
        else:
            knots = np.clip(shapes.knots(term.shape, term.params), variable.low, variable.high)
            x = np.union1d(np.linspace(variable.low, variable.high, 400), knots)
            lines += axes.plot(x, term(x))
    axes.set(xlabel=variable.name, ylabel="membership", ylim=(-0.03, 1.05))
    if len(lines) <= NAMED:
        names = [f" {name}" for name, _ in variable.terms]
        axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _surface(axes: Any, system: System, index: int) -> None:
    """Over the first two inputs that have terms, with any others in the middle of their ranges."""
    inputs, output = system.inputs, system.outputs[index]
    shown = sorted(sorted(range(len(inputs)), key=lambda k: not inputs[k].terms)[:2])
    lines = [
        np.linspace(inputs[k].low, inputs[k].high, 400 if len(shown) == 1 else 81) for k in shown
    ]
    grids = np.meshgrid(*lines)
    rows = np.tile([(v.low + v.high) / 2 for v in inputs], (grids[0].size, 1))
    rows[:, shown] = np.column_stack([grid.ravel() for grid in grids])
    values = system.evaluate(rows)[:, index].reshape(grids[0].shape)
    if len(shown) == 1:
        axes.plot(lines[0], values, color="black")
        axes.set(xlabel=inputs[0].name, ylabel=output.name)
        return
    filled = axes.contourf(*grids, values, levels=20, cmap="coolwarm")
    axes.figure.colorbar(filled, cax=axes.inset_axes((1.04, 0, 0.05, 1)), label=output.name)
    axes.set(xlabel=inputs[shown[0]].name, ylabel=inputs[shown[1]].name)
    if len(inputs) > 2:
        axes.set_title("other inputs at mid-range", fontsize=9)
