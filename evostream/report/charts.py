"""Which charts a study gets, and those of its results. A long study is shown by a sample."""

from __future__ import annotations

import math
from typing import Any

from evostream.errors import Invalid
from evostream.report import columns
from evostream.report.columns import TRIAL, Column
from evostream.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    Chart,
    Trace,
    chart,
    dots,
    evenly,
    line,
)
from evostream.report.ledger import MAX_FRONT, Ledger, Run
from evostream.report.parallel import parallel
from evostream.report.timeline import timeline
from evostream.space import Space

SHOWN, LINES = 3000, 120
MARKS = {"edited": ("edit", GREEN), "reverted": ("fallback", RED), "recalled": ("rollback", PURPLE)}
OVERLAY = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}


class Charts:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, runs = ledger, list(ledger.runs.values())
        self.space = Space(ledger.info["space"], ledger.info["fixed"])
        self.every = self.shown = [run for run in runs if run.state == "complete"]
        self.best = [ledger.runs[t.id] for t in ledger.front if t.id in ledger.runs]
        if ledger.status["front"] > MAX_FRONT:
            self.best = [ledger.runs[id] for id in ledger.improved[-MAX_FRONT:]]
        self.values = columns.of_objectives(ledger, evenly(self.every, SHOWN) + self.best)
        self.best_name = "best" if len(self.values) == 1 else "front"
        sign, read = ledger.signs[0], self.values[0].read
        self.ranked = sorted(self.every, key=lambda run: sign * read(run))
        if len(self.every) > SHOWN:
            picks = self.ranked[:300] + self.every[-500:] + evenly(self.every, SHOWN - 800)
            self.shown = sorted({run.id: run for run in picks}.values(), key=TRIAL.read)
        self.broken = evenly([run for run in runs if run.state == "infeasible"], SHOWN // 4)
        self.failed = evenly([run for run in runs if run.state == "failed"], SHOWN // 4)
        self.parameters = columns.of_parameters(self.space)
        self.live = ledger.status["fallback"] is not None

    def _results(self, x: Column, y: Column) -> list[Trace]:
        best, size = [] if self.live else evenly(self.best, 600), 11 if len(self.best) == 1 else 7
        return [
            dots("infeasible", self.broken, x, y, GREY, symbol="x"),
            dots("trials", self.shown, x, y, BLUE),
            dots(self.best_name, best, x, y, ORANGE, size=size, opacity=1),
        ]

    def _over_trials(self, title: str, y: Column, data: list[Trace], **layout: Any) -> Chart:
        for kind, (name, colour) in MARKS.items():
            ids = [id for id, each in self.ledger.marks if each == kind][-100:]
            xs = [x for id in ids for x in (id, id, None)]
            across = line(name, xs, [0, 1, None] * len(ids), colour, width=1, dash="dot")
            data.append(across | {"yaxis": "y2", "hoverinfo": "name+x"})
        return chart(title, data, TRIAL.axis(), y.axis(), yaxis2=OVERLAY, **layout)

    def _counts(self, run: Run) -> bool:
        """Not if an edit has left it outside the space."""
        try:
            self.space.point(run.asked or run.params)
        except Invalid:
            return False
        return True

    def convergence(self, place: int) -> Chart:
        y, sign, record, steps = self.values[place], self.ledger.signs[place], math.inf, []
        for run in self.every:
            if (cost := sign * y.read(run)) < record and (
                not self.ledger.edited or self._counts(run)
            ):
                record = cost
                steps.append(run)
        steps, data = evenly(steps, 1000), self._results(TRIAL, y)
        last, limit = max(self.ledger.runs, default=0), self.ledger.info["strategy"].get("limit")
        if not self.live and steps:
            xs, ys = [*TRIAL.of(steps), last], y.of([*steps, steps[-1]])
            data.append(line("best so far", xs, ys, ORANGE, shape="hv"))
        if self.live and limit is not None:
            data.append(line("limit", [0, last], [limit] * 2, RED, dash="dash"))
        title = "Cost over time" if self.live else "Convergence"
        return self._over_trials(title + f" of {y.label}" * (len(self.values) > 1), y, data)

    def _failures(self, x: Column, height: float) -> Trace:
        """In a row, as they have no value."""
        row = Column("", lambda run: height)
        ticks = dots(
            "failed", self.failed, x, row, RED, symbol="line-ns-open", size=11, opacity=0.8
        )
        return ticks | {"yaxis": "y2", "hovertemplate": "trial %{customdata} failed<extra></extra>"}

    def parameter(self, x: Column) -> Chart:
        y, small = self.values[0], {"height": 260, "showlegend": False}
        if self.live:
            runs = sorted(self.shown + self.broken + self.failed, key=TRIAL.read)
            path = dots("setting", runs, TRIAL, x, BLUE)
            path |= {"mode": "lines", "line": {"color": BLUE, "width": 1}}
            return self._over_trials(f"{x.label} over time", x, [path], **small)
        if self.shown or self.broken:
            title = f"{y.label} against {x.label}" + " (red: failed)" * bool(self.failed)
            data = [*self._results(x, y), self._failures(x, 0.98)]
        else:
            title, data, small["height"] = (
                f"Failures along {x.label}",
                [self._failures(x, 0.5)],
                130,
            )
        return chart(title, data, x.axis(), y.axis(), yaxis2=OVERLAY, **small)

    def front(self, a: Column, b: Column) -> Chart:
        return chart("Pareto front", self._results(a, b), a.axis(), b.axis(), height=420)

    def parallel(self) -> Chart:
        leaders = self.ranked[: min(10, math.ceil(len(self.ranked) / 4))]
        top = evenly(self.best, 30) if len(self.values) > 1 else leaders
        shown = [*self.parameters[:10], *self.values[:5]]
        return parallel(shown, evenly(self.every, LINES), top, self.best_name)


def charts(ledger: Ledger) -> dict[str, Chart]:
    """By name. Those of single parameters begin with `parameter`."""
    made, found = Charts(ledger), {}
    values = made.values
    if made.shown or made.broken:
        for k in range(1, min(len(values), 4)):
            found["front" + f" {k}" * (k > 1)] = made.front(values[0], values[k])
        for k in range(min(len(values), 4)):
            found["convergence" + f" {k}" * (k > 0)] = made.convergence(k)
    if made.shown or made.broken or made.failed:
        found |= {f"parameter {k}": made.parameter(x) for k, x in enumerate(made.parameters)}
    if made.every and made.parameters and not made.live:
        found["parallel"] = made.parallel()
    if runs := [run for run in ledger.runs.values() if run.worker is not None]:
        found["timeline"] = timeline(runs)
    return found
