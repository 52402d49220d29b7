"""A trial as the engine keeps it, and the log entries that change it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Literal

TrialState = Literal["pending", "complete", "failed", "lost", "retracted"]
Value = float | list[float]

Holder = tuple[int, str | None, float | None, str | None]
"""Who has a trial: the thread if it is of this process or else 0, the worker's name, the lease
that it asked for, and the key that makes its ask repeatable."""
NOBODY: Holder = (0, None, None, None)

Entry = tuple[Any, ...]
"""One step in the log: (type, time, trial id or None, *details). `DETAILS` names the details."""

STEPS: dict[str, tuple[str, ...]] = {
    "asked": ("point", "wanted", "holder"),
    "told": ("value", "constraints", "applied", "metrics"),
    "failed": ("reason", "metrics"),
    "returned": ("reason", "counts"),
    "lost": (),
    "added": ("point", "key"),
    "enqueued": ("point", "key"),
    "retracted": (),
    "configured": ("changes",),
    "stopped": ("reason",),
}
# These follow from the steps, so a replay skips them.
DETAILS = STEPS | {
    "improved": ("point", "value"),
    "restarted": ("reason",),
    "finished": ("reason",),
}


@dataclass(slots=True)
class Record:
    id: int
    point: bytes
    asked: float
    holder: Holder = NOBODY
    ticket: bytes | None = None
    """The strategy's genes and memo, until it has had the outcome."""
    state: TrialState = "pending"
    value: Value | None = None
    ended: float | None = None
    constraints: list[float] | None = None
    applied: bytes | None = None
    metrics: dict[str, Any] | None = None
    reason: str | None = None
    retries: int = 0
    added: bool = False


FIELDS = tuple(f.name for f in fields(Record))
to_row = attrgetter(*FIELDS)


def from_row(row: Any) -> Record:
    record = Record(*row)
    record.holder = tuple(record.holder)  # type: ignore[assignment]
    return record
