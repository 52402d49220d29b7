"""Text for people and JSON for programs."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any

import click

from evostream.basics import checks
from evostream.core.outcomes import is_feasible
from evostream.core.views import Trial

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, as on the wire.")


def harmless(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def spell(value: Any, brief: bool = False) -> str:
    """A value in full, or to six digits and a cell's width."""
    if hasattr(value, "as_plain"):
        words = harmless(str(value))
        return f"{words[:37]}..." if brief and len(words) > 40 else words
    value = checks.plain(value)
    if isinstance(value, str) and brief and "\n" in value:
        value = value.partition("\n")[0] + "..."
    if isinstance(value, dict):
        return " ".join(f"{harmless(key)}={spell(item, brief)}" for key, item in value.items())
    if isinstance(value, list):
        shown = [spell(item, brief) for item in (value[:4] if brief else value)]
        return f"[{', '.join(shown + ['...'] * (len(shown) < len(value)))}]"
    if isinstance(value, float) and brief:
        return f"{value:.6g}"
    return harmless(value) if isinstance(value, str) else json.dumps(value)


def print_pairs(pairs: Iterable[tuple[str, str]]) -> None:
    rows = [(harmless(label), text) for label, text in pairs]
    width = max(len(label) for label, _ in rows)
    for label, text in rows:
        print(f"{label:{width}}  {text}")


def print_best(trial: Trial) -> None:
    print(f"best value {spell(trial.value)} (trial {trial.id})")
    print_params(trial.applied or trial.params)


def print_params(params: dict[str, Any]) -> None:
    print_pairs((f"  {name}", spell(value)) for name, value in params.items())


def print_table(trials: Iterable[Trial], info: dict[str, Any]) -> None:
    """Printed a page at a time, so that a long study needs no more memory than a short one."""
    names = list(info["space"])
    rows = (
        [
            str(trial.id),
            trial.state,
            "" if trial.value is None else spell(trial.value, brief=True),
            *(spell((trial.applied or trial.params)[name], brief=True) for name in names),
            harmless(trial.reason or "")
            or "infeasible" * (not is_feasible(trial.constraints, info["equalities"])),
        ]
        for trial in trials
    )
    page = [["id", "state", "value", *names, "note"], *islice(rows, 1000)]
    widths = [0] * len(page[0])
    while page:
        widths = [max(width, *map(len, column)) for width, column in zip(widths, zip(*page))]
        print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in page))
        page = list(islice(rows, 1000))
