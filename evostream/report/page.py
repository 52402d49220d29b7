"""The page. A report has its contents inside, and the dashboard fetches them."""

from __future__ import annotations

import json
from collections import Counter
from importlib.resources import files
from typing import Any

from evostream.basics import checks, extras
from evostream.report import words
from evostream.report.charts import charts, evenly
from evostream.report.ledger import Ledger, Run

ROWS, CELLS = 10, 12
MAX_COPIED = 1_000_000  # characters


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    plain = checks.plain(value) if not hasattr(value, "as_plain") else str(value)
    if isinstance(plain, list | dict):
        items = list(plain.items() if isinstance(plain, dict) else enumerate(plain))
        shown = [f"{k} " * isinstance(plain, dict) + _cell(v) for k, v in items[:6]]
        return ", ".join(shown + ["…"] * (len(items) > 6))
    return plain[:200] if isinstance(plain, str) else json.dumps(plain)


def _best(ledger: Ledger) -> dict[str, Any] | None:
    """For one objective, the params to deploy; for several, some of the front."""
    names, front = list(ledger.info["space"])[:CELLS], ledger.front
    params = ledger.recommended or (front and (front[0].applied or front[0].params))
    if not params:
        return None
    if len(ledger.signs) > 1:
        copied: Any = [
            {"id": t.id, "params": t.applied or t.params, "value": t.value} for t in front
        ]
        values = {
            t.id: list(t.value.values() if isinstance(t.value, dict) else t.value) for t in front
        }
        rows = [
            list(
                map(
                    _cell, [t.id, *values[t.id], *((t.applied or t.params)[name] for name in names)]
                )
            )
            for t in evenly(sorted(front, key=lambda t: values[t.id]), ROWS)
        ]
        title = "Pareto front" + f", {len(rows)} of {len(front):,}" * (len(rows) < len(front))
        first = front[0].value
        head = [
            "trial",
            *(first if isinstance(first, dict) else (f"value {k}" for k in range(len(first)))),
            *names,
        ]
    else:
        copied, head = params, ["parameter", "value"]
        rows = [[name, _cell(value)] for name, value in list(params.items())[:100]]
        title = (
            "Recommended params" if ledger.recommended else f"Best params, from trial {front[0].id}"
        )
    copy = json.dumps(checks.plain(copied), ensure_ascii=False)
    return {
        "title": title,
        "head": head,
        "rows": rows,
        "copy": copy if len(copy) <= MAX_COPIED else None,
    }


def _failures(ledger: Ledger) -> dict[str, Any] | None:
    failed = [run for run in ledger.runs.values() if run.state in ("failed", "lost")]

    def reason(run: Run) -> str:
        return (run.reason or ("its lease ended" if run.state == "lost" else "no reason given"))[
            :1000
        ]

    counts, latest = Counter(map(reason, failed)), {reason(run): run for run in failed}
    rows = [
        [f"{counts[why]:,}", str(run.id), why]
        for why, run in sorted(latest.items(), key=lambda item: -item[1].id)[:ROWS]
    ]
    return (
        {"title": "Failures", "head": ["times", "latest", "reason"], "rows": rows} if rows else None
    )


def contents(ledger: Ledger, title: str = "evostream") -> dict[str, Any]:
    note = "" if ledger.runs else "No trial has gone out yet."
    if ledger.status["failed"] and not ledger.status["complete"]:
        note = "Every trial so far has failed."
    return {
        "title": title,
        "facts": words.facts(ledger),
        "note": note,
        "tables": [table for table in (_best(ledger), _failures(ledger)) if table],
        "charts": charts(ledger),
    }


def html(inside: dict[str, Any] | None) -> str:
    """Without its contents, the page asks for them again and again."""
    plotly = extras.need("plotly.offline", "report").get_plotlyjs()
    before, rest = (files(__package__) / "page.html").read_text("utf-8").split("/*PLOTLY*/")
    data = json.dumps(inside, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f"{before}{plotly}{rest.replace('/*CONTENTS*/', data)}"
