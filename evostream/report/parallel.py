"""Parallel coordinates: a line for each trial, across an axis for each column."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evostream.report.columns import Column, text
from evostream.report.drawing import GREY, ORANGE, Chart, chart, line
from evostream.report.ledger import Run


def _label(column: Column, value: float) -> str:
    if column.choices:
        return text(column.choices[int(value)])
    return f"{10**value if column.log else value:.3g}"


def parallel(columns: Sequence[Column], usual: list[Run], top: list[Run], name: str) -> Chart:
    """The `top` runs stand out, under this name."""
    runs, places = usual + top, list(range(len(columns)))
    values = np.array(
        [np.log10(np.maximum(c.of(runs), 1e-300)) if c.log else c.of(runs) for c in columns]
    ).T
    low, high = values.min(axis=0), values.max(axis=0)
    shares = ((values - low + (high == low) / 2) / (high - low + (high == low))).round(4).tolist()
    data = [
        line(
            label,
            [*places, None] * len(rows),
            [y for row in rows for y in (*row, None)],
            colour,
            width=1,
        )
        for label, rows, colour in (
            ("trials", shares[: len(usual)], "rgba(43,108,176,0.2)"),
            (name, shares[len(usual) :], ORANGE),
        )
    ]
    style = {"showarrow": False, "bgcolor": "white", "font": {"size": 10}}
    notes = [
        style | {"x": place, "y": y, "text": _label(column, ends[place])}
        for place, column in enumerate(columns)
        for y, ends in ((-0.05, low), (1.05, high))
    ]
    ticks = {"tickvals": places, "ticktext": [column.label for column in columns]}
    x = ticks | {"gridcolor": GREY, "range": [-0.3, len(columns) - 0.7]}
    return chart("Parallel coordinates", data, x, {"visible": False}, annotations=notes, height=380)
