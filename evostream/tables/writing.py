"""Trials as CSV, as JSON Lines, and as a pandas frame."""

from __future__ import annotations

import csv
import io
import os
from itertools import count
from pathlib import Path
from typing import Any

from evostream.basics import extras, files
from evostream.core.views import trial_map
from evostream.errors import Invalid
from evostream.space import Categorical, Parameter, Space
from evostream.tables import columns
from evostream.tables.cells import defused, spelling, spellings


def _table(source: Any, more: tuple[str, ...]) -> dict[str, list[Any]]:
    """By column. Those after the value are there only if some trial has them."""
    info, trials = source.info(), list(source.trials())
    table = {name: [getattr(trial, name) for trial in trials] for name in ("id", "state")}
    for name, header in columns.of_params(info).items():
        table[header] = [trial.params[name] for trial in trials]
    headers, direction = columns.of_values(info), info["direction"]
    for header, key in zip(headers, direction if isinstance(direction, dict) else count()):
        table[header] = [t.value[key] if t.value and len(headers) > 1 else t.value for t in trials]
    for place in range(max((len(trial.constraints or ()) for trial in trials), default=0)):
        table[columns.constraint(place)] = [t.constraints and t.constraints[place] for t in trials]
    for name in ("applied", "metrics", "reason", *more):
        if any(column := [getattr(trial, name) for trial in trials]):
            table[name] = column
    return table


def frame(source: Any) -> Any:
    """A pandas frame with the columns of an export, and `worker` and `seconds`, indexed by id."""
    pandas = extras.need("pandas", "pandas")
    return pandas.DataFrame(_table(source, ("worker", "seconds"))).set_index("id")


def _cells(column: list[Any], parameter: Parameter | None) -> list[Any]:
    if isinstance(parameter, Categorical):
        words = spellings(parameter)
        return [words[int(parameter.columns(choice)[0])] for choice in column]
    return [x if x is None or type(x) in (float, int) else spelling(x) for x in column]


def _csv(source: Any) -> str:
    info, table, text = source.info(), _table(source, ()), io.StringIO()
    parameters = Space(info["space"]).parameters
    kinds = {header: parameters[name] for name, header in columns.of_params(info).items()}

    cells = [_cells(column, kinds.get(header)) for header, column in table.items()]
    writer = csv.writer(text)
    writer.writerow(map(defused, table))
    writer.writerows(zip(*cells))
    # Without the mark, Excel takes UTF-8 for the local code page.
    return text.getvalue() if text.getvalue().isascii() else "\ufeff" + text.getvalue()


def export(source: Any, path: str | os.PathLike[str]) -> None:
    """Write every trial to a `.csv` file, or to a `.jsonl` file with the wire's maps."""
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".jsonl"):
        raise Invalid(f"the name of an export ends in .csv or .jsonl, and {path} does not")
    if suffix == ".csv":
        return files.write(path, _csv(source))
    files.write(path, "".join(f"{files.to_json(trial_map(trial))}\n" for trial in source.trials()))
