"""The page. A report has its contents inside, and the dashboard fetches them."""

from __future__ import annotations

import json
from collections import Counter
from importlib.resources import files
from typing import Any

from evostream.basics import checks, extras
from evostream.core.views import best_map
from evostream.report import words
from evostream.report.charts import charts
from evostream.report.drawing import evenly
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


def _copy(value: Any) -> str | None:
    text = json.dumps(checks.plain(value), ensure_ascii=False)
    return text if len(text) <= MAX_COPIED else None


def _best(ledger: Ledger) -> dict[str, Any] | None:
    """The params to deploy."""
    best = next(iter(ledger.front), None)
    if not (params := ledger.recommended or (best and (best.applied or best.params))):
        return None
    title = f"Best params, from trial {best.id}" if best and not ledger.recommended else None
    return {
        "title": title or "Recommended params",
        "head": ["parameter", "value"],
        "rows": [[name, _cell(value)] for name, value in list(params.items())[:100]],
        "copy": _copy(params),
    }


def _front(ledger: Ledger) -> dict[str, Any] | None:
    if not (front := [best_map(trial) or {} for trial in ledger.front]):
        return None
    names, first = list(ledger.info["space"])[:CELLS], ledger.front[0].value
    keys = list(first) if isinstance(first, dict) else list(range(len(first)))
    ordered = sorted(ledger.front, key=lambda trial: [trial.value[key] for key in keys])
    rows = [
        [t.id, *(t.value[key] for key in keys), *((t.applied or t.params)[n] for n in names)]
        for t in evenly(ordered, ROWS)
    ]
    return {
        "title": "Pareto front" + f", {len(rows)} of {len(front):,}" * (len(rows) < len(front)),
        "head": ["trial", *(k if isinstance(k, str) else f"value {k}" for k in keys), *names],
        "rows": [list(map(_cell, row)) for row in rows],
        "copy": _copy(front),
    }


def _failures(ledger: Ledger) -> dict[str, Any] | None:
    def reason(run: Run) -> str:
        return run.reason[:1000] or (
            "its lease ended" if run.state == "lost" else "no reason given"
        )

    if not (failed := [run for run in ledger.runs.values() if run.state in ("failed", "lost")]):
        return None
    counts, latest = Counter(map(reason, failed)), {reason(run): run.id for run in failed}
    recent = sorted(latest, key=latest.__getitem__, reverse=True)[:ROWS]
    rows = [[f"{counts[why]:,}", str(latest[why]), why] for why in recent]
    return {"title": "Failures", "head": ["times", "latest", "reason"], "rows": rows}


def contents(ledger: Ledger, title: str) -> dict[str, Any]:
    note = "" if ledger.runs else "No trial has gone out yet."
    if ledger.status["failed"] and not ledger.status["complete"]:
        note = "Every trial so far has failed."
    best = _best(ledger) if len(ledger.signs) == 1 else _front(ledger)
    return {
        "title": title,
        "facts": words.facts(ledger),
        "note": note,
        "tables": [table for table in (best, _failures(ledger)) if table],
        "charts": charts(ledger),
    }


def html(inside: dict[str, Any] | None) -> str:
    """Without its contents, the page asks for them again and again."""
    plotly = extras.need("plotly.offline", "report").get_plotlyjs()
    before, rest = (files(__package__) / "page.html").read_text("utf-8").split("/*PLOTLY*/")
    data = json.dumps(inside, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f"{before}{plotly}{rest.replace('/*CONTENTS*/', data)}"
