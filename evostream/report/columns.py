"""The numbers by which trials are shown: a column for each parameter and objective."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evostream.report.ledger import Ledger, Run
from evostream.space import Categorical, Parameter, Space

PANELS = 24


def text(words: Any) -> str:
    """Plotly takes labels for HTML, and some for templates."""
    words = str(words)
    short = words[:29] + "…" if len(words) > 30 else words
    return html.escape(short, quote=False).replace("%{", "%\u200b{")


class Column(NamedTuple):
    label: str
    read: Callable[[Run], Any]
    log: bool = False
    choices: Sequence[Any] = ()

    def axis(self) -> dict[str, Any]:
        axis = {"title": {"text": self.label}, "type": "log" if self.log else "linear"}
        if not self.choices:
            return axis
        places, names = list(range(len(self.choices))), list(map(text, self.choices))
        return axis | {"tickvals": places, "ticktext": names, "range": [-0.5, places[-1] + 0.5]}

    def of(self, runs: Sequence[Run]) -> list[float]:
        return [float(f"{min(max(self.read(run), -1e300), 1e300):.7g}") for run in runs]


TRIAL = Column("trial", lambda run: run.id)


def _columns(name: str, p: Parameter) -> list[Column]:
    """The numbers by which one parameter is shown."""
    label = text(name)
    if isinstance(p, Categorical):
        return [Column(label, lambda run: p.columns(run.params[name])[0], False, p.choices)]
    if p.kind in ("float", "int"):
        return [Column(label, lambda run: run.params[name], p.axes()[0].log)]
    if p.kind in ("program", "machine", "network"):
        return [Column(f"size of {label}", lambda run: run.params[name].size)]
    if p.kind == "bits":
        return [Column(f"ones in {label}", lambda run: run.params[name].sum())]

    def element(k: int) -> Column:
        return Column(f"{label}[{k}]", lambda run: run.params[name][k])

    return [element(k) for k in range(min(p.dims[0], PANELS))] if p.kind == "vector" else []


def of_parameters(space: Space) -> list[Column]:
    return [column for item in space.parameters.items() for column in _columns(*item)][:PANELS]


def of_objectives(ledger: Ledger, runs: Sequence[Run]) -> list[Column]:
    direction, found = ledger.info["direction"], []
    several = len(ledger.signs) > 1
    for key in direction if isinstance(direction, dict) else range(len(ledger.signs)):
        label = text(key) if isinstance(key, str) else f"value {key}" if several else "value"
        column = Column(label, (lambda r, k=key: r.value[k]) if several else lambda r: r.value)  # type: ignore[misc]
        values = column.of(runs) or [0]
        wide = max(values) > min(300 * min(values), 10 * float(np.median(values)))
        found.append(column._replace(log=min(values) > 0 and wide))
    return found
