"""Pictures of a study. `source` is a `Study` or a `Client`. They need the `report` extra."""

from __future__ import annotations

import os
from typing import Any

from evostream.basics import extras, files
from evostream.report import page
from evostream.report.charts import charts
from evostream.report.ledger import Ledger

__all__ = ["figures", "write"]


def figures(source: Any) -> dict[str, Any]:
    """The report's charts as plotly figures, by name. A notebook shows each as it is."""
    plotly = extras.need("plotly.graph_objects", "report")
    return {name: plotly.Figure(chart) for name, chart in charts(Ledger.of(source)).items()}


def write(source: Any, path: str | os.PathLike[str], *, title: str = "evostream") -> None:
    """Write the report as one HTML file, which needs no network."""
    files.write(path, page.html(page.contents(Ledger.of(source), title)))
