"""What all the charts are made of, as the plain dicts that plotly draws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from evostream.report.columns import Column
from evostream.report.ledger import Run

BLUE, ORANGE, RED, GREY = "#2b6cb0", "#dd6b20", "#c53030", "#a0aec0"
GREEN, PURPLE = "#2f855a", "#6b46c1"

Chart = dict[str, Any]
Trace = dict[str, Any]


def evenly(items: Sequence[Any], most: int) -> list[Any]:
    """A sample, with the first and the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def chart(title: str, data: list[Trace], x: Any, y: Any, **layout: Any) -> Chart:
    frame = {"gridcolor": "#edf2f7", "zeroline": False, "automargin": True, "exponentformat": "e"}
    frame |= {"minorloglabels": "complete"}
    look = {"margin": {"l": 50, "r": 16, "t": 36, "b": 40}, "height": 340, "plot_bgcolor": "white"}
    legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    corner = {"x": 0, "xref": "paper", "y": 1, "yanchor": "top", "pad": {"t": 10}}
    heading = corner | {"text": title, "font": {"size": 15}}
    axes = {"xaxis": frame | x, "yaxis": frame | y, "uirevision": "kept"}
    traces = [trace for trace in data if len(trace["x"])]
    return {"data": traces, "layout": look | axes | {"title": heading, "legend": legend} | layout}


def dots(name: str, runs: Sequence[Run], x: Column, y: Column, colour: str, **marker: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": x.of(runs),
        "y": y.of(runs),
        "customdata": [run.id for run in runs],
        "hovertemplate": "trial %{customdata}: %{x}, %{y}<extra></extra>",
        "marker": {"color": colour, "size": 5, "opacity": 0.55} | marker,
    }


def line(name: str, x: list[Any], y: list[Any], colour: str, **style: Any) -> Trace:
    """A None in x and y lifts the pen."""
    trace = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "name": name}
    return trace | {"x": x, "y": y, "line": {"color": colour} | style}
