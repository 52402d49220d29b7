"""Trials as CSV, as JSON Lines, and as a pandas frame."""

from __future__ import annotations

import csv
import io
import os
from pathlib import Path
from typing import Any

from evostream.basics import extras, files
from evostream.core.views import trial_map
from evostream.errors import Invalid
from evostream.space import Space
from evostream.tables import columns
from evostream.tables.cells import defused, spelling


def _table(source: Any, more: tuple[str, ...]) -> dict[str, list[Any]]:
    """By column. Those after the value are there only if some trial has them."""
    info, trials = source.info(), list(source.trials())
    table = {name: [getattr(trial, name) for trial in trials] for name in ("id", "state")}
    for name, header in columns.of_params(info).items():
        table[header] = [trial.params[name] for trial in trials]
    values = [columns.values(trial.value, info) for trial in trials]
    for place, header in enumerate(columns.of_values(info)):
        table[header] = [value[place] for value in values]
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


def _csv(source: Any) -> str:
    info, table, text = source.info(), _table(source, ()), io.StringIO()
    parameters = Space(info["space"]).parameters
    kinds = {header: parameters[name] for name, header in columns.of_params(info).items()}

    def cell(value: Any, header: str) -> Any:
        if type(value) in (float, int) or (value is None and header not in kinds):
            return value
        return spelling(value, kinds.get(header))

    cells = ([cell(value, header) for value in column] for header, column in table.items())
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
