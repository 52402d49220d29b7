"""What `watch` shows. It reads only the latest events, so it costs a busy server little."""

from __future__ import annotations

import time
from itertools import accumulate, islice
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from evostream.cli.output import harmless
from evostream.core.record import STATES
from evostream.report import words
from evostream.report.ledger import RESULTS, Ledger, Run

FIRST, LATER = 4000, 200  # events read on starting, and at each turn
KEPT, WORKERS, FAILURES = 2000, 24, 5
BLOCKS, WIDTH = "▁▂▃▄▅▆▇█", 20


def _table(head: list[str], rows: list[Any], style: str = "") -> Table:
    table = Table(*head, box=None, show_header=any(head), pad_edge=False, header_style="bold")
    for row in rows:
        table.add_row(
            *(Text(harmless(cell), style, no_wrap=True, overflow="ellipsis") for cell in row)
        )
    for column in table.columns[:-1]:
        column.no_wrap, column.max_width = True, 32
    return table


class Screen:
    def __init__(self, title: str) -> None:
        self.title, self.ledger, self.pending = title, Ledger(), list[Any]()
        self.trend: dict[int, float] = {}
        """The best value or the hypervolume, by the trials there had been."""
        self.seen: dict[str, Run] = {}
        self.failures: dict[int, Run] = {}

    def update(self, source: Any) -> None:
        ledger = self.ledger
        if not ledger.follow(source, LATER if ledger.seq else FIRST):
            return
        status, runs = ledger.status, ledger.runs
        self.pending = source.pending if 0 < status["pending"] <= 200 else []
        if len(ledger.signs) == 1:
            gains = [runs[id] for id in ledger.improved if id in runs]  # in any order of id
            places = accumulate((run.id for run in gains), max, initial=max(self.trend, default=0))
            self.trend |= zip([*places][1:], (run.value for run in gains))
        now = status["best_value"] if len(ledger.signs) == 1 else status["hypervolume"]
        if now is not None:
            self.trend[sum(status[state] for state in STATES)] = now
        for run in runs.values():
            if run.worker is not None and run.state in RESULTS:
                self.seen[run.worker] = run
            if run.state in ("failed", "lost") or (
                run.state == "returned" and run.reason != "given back"
            ):
                self.failures[run.id] = run
        ledger.improved.clear()
        ledger.runs = dict([*runs.items()][-KEPT:])
        self.failures = dict(sorted(self.failures.items())[-FAILURES:])
        self.seen = dict(sorted(self.seen.items(), key=lambda item: item[1].ended)[-KEPT:])
        if len(self.trend) > KEPT:
            self.trend = dict(sorted(self.trend.items())[::-2])

    def _trend(self) -> str:
        points = sorted(self.trend.items())
        (first, old), (last, new) = points[0], points[-1]
        values = [
            [v for at, v in points if at <= first + (last - first) * k / (WIDTH - 1)][-1]
            for k in range(WIDTH)
        ]
        levels = sorted(set(values))  # by rank, as early gains dwarf late ones
        line = "".join(
            BLOCKS[levels.index(v) * (len(BLOCKS) - 1) // max(len(levels) - 1, 1)] for v in values
        )
        gained = next(at for at, value in points if value == new)
        since = f"no gain for {last - gained:,} trials" if last - gained > 20 else "improving"
        return f"{line}  from {old:.3g}; {since}"

    def _workers(self, now: float) -> list[list[str]]:
        out: dict[str, str] = {}
        for trial in self.pending:
            if (run := self.ledger.runs.get(trial.id)) is None or run.state == "pending":
                took = f" for {words.duration(now - run.began)}" if run else ""
                out.setdefault(trial.worker or "", f"on trial {trial.id}{took}")
        idle = {
            w: f"idle for {words.duration(now - run.ended)}"
            for w, run in reversed(self.seen.items())
        }
        rows = []
        for worker in sorted(islice(out | idle, WORKERS)):
            run = self.seen.get(worker)
            last = (
                f"trial {run.id} {run.state} in {words.duration(run.ended - run.began)}"
                if run
                else ""
            )
            rows.append([worker or "unnamed", out.get(worker) or idle[worker], last])
        more = len(out | idle) - len(rows)
        return rows + [[f"and {more} more", "", ""]] * (more > 0)

    def render(self, trouble: str = "") -> Group:
        facts = words.facts(self.ledger) if self.ledger.status else []
        if len(self.trend) > 1:
            facts.insert(2, ("Trend", self._trend()))
        parts: list[Any] = [Text(harmless(self.title), "bold"), _table(["", ""], facts)]
        if workers := self._workers(time.time()):
            parts += ["", _table(["Worker", "Now", "Last"], workers)]
        if self.failures:
            rows = [
                [str(r.id), r.worker or "", r.reason or r.state]
                for r in reversed(self.failures.values())
            ]
            parts += ["", _table(["Failure", "Worker", "Reason"], rows, "red")]
        if trouble:
            parts += ["", Text(harmless(trouble), "yellow")]
        return Group(*parts)
