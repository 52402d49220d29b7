"""What each worker was doing when: a bar for each of the latest trials."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from evostream.report.columns import text
from evostream.report.drawing import BLUE, GREY, ORANGE, PURPLE, RED, Chart, Trace, chart
from evostream.report.ledger import Run

BARS, WORKERS = 1000, 48
COLOURS = {"complete": BLUE, "infeasible": GREY, "failed": RED, "pending": ORANGE, "lost": PURPLE}


def timeline(runs: Sequence[Run]) -> Chart:
    runs = runs[-BARS:]
    now = max(max(run.began, run.ended if run.ended >= 0 else 0) for run in runs)
    workers = sorted([*dict.fromkeys(run.worker for run in reversed(runs))][:WORKERS], key=str)
    rows = {worker: row for row, worker in enumerate(workers)}
    edge = {"color": "white", "width": 0.5 * (len(runs) < 60 * len(rows))}

    def bars(state: str) -> Trace:
        own = [run for run in runs if run.state == state and run.worker in rows]
        ends = [now if state == "pending" else run.ended for run in own]
        return {
            "type": "bar",
            "orientation": "h",
            "width": 0.7,
            "name": state,
            "base": [datetime.fromtimestamp(r.began).isoformat(" ", "milliseconds") for r in own],
            "x": [round(max(1000 * (end - run.began), 1), 1) for run, end in zip(own, ends)],
            "y": [rows[run.worker] for run in own],
            "customdata": [run.id for run in own],
            "hovertemplate": "trial %{customdata}<extra></extra>",
            "marker": {"color": COLOURS[state], "line": edge},
        }

    ticks = {"tickvals": list(rows.values()), "ticktext": [text(w or "unnamed") for w in workers]}
    y = ticks | {"autorange": "reversed", "showgrid": False}
    title = "Workers" + f", in the last {BARS:,} trials" * (len(runs) == BARS)
    layout = {"barmode": "overlay", "height": 130 + 22 * len(rows), "showlegend": True}
    return chart(title, list(map(bars, COLOURS)), {"type": "date"}, y, **layout)
