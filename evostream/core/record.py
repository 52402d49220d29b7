"""Log entries, and a trial as the two that matter: the one that opened it, and the latest end.

Entries are plain tuples of plain values. They cost next to nothing to make, are stored as they
are, and the garbage collector stops looking at them, so a long history slows nothing down.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, get_args

TrialState = Literal["pending", "complete", "failed", "lost", "retracted"]
STATES: tuple[TrialState, ...] = get_args(TrialState)
Value = float | list[float]

Holder = tuple[int, str | None, float | None, str | None]
"""Who has a trial: the thread if it is of this process or else 0, the worker's name, the lease
that it asked for, and the key that makes its ask repeatable."""
NOBODY: Holder = (0, None, None, None)

Entry = tuple[Any, ...]
"""(type, time, trial id or None, *details). `DETAILS` names the details of each type."""

STEPS: dict[str, tuple[str, ...]] = {
    "asked": ("point", "holder", "wanted", "fallback"),  # the last only on a live plant
    "added": ("point", "holder"),
    "told": ("value", "constraints", "applied", "metrics"),
    "failed": ("reason", "metrics"),
    "returned": ("reason", "counts"),
    "lost": (),
    "retracted": (),
    "enqueued": ("point", "key"),
    "configured": ("changes",),
    "edited": ("changes",),
    "stopped": ("reason",),
    "paused": (),
    "resumed": (),
    "recalled": ("point",),
}
# These follow from the steps, so a replay skips them.
DETAILS = STEPS | {
    "improved": ("point", "value"),
    "restarted": ("reason",),
    "switched": ("method",),
    "finished": ("reason",),
    "breached": ("reason",),
    "reverted": ("point", "reason"),
    "dropped": ("point", "reason"),
}
TIME, ID, POINT, HOLDER, FALLBACK = 1, 2, 3, 4, 6
"""Places in an entry that opens a trial."""

Row = tuple[Entry, Entry | None, bool]
"""A trial: its opening entry, its closing entry, and whether it has been retracted."""

_ENDINGS: dict[str, TrialState] = {"told": "complete", "failed": "failed", "lost": "lost"}


class Record(NamedTuple):
    """A row spelt out, for all but the busiest paths."""

    id: int
    point: bytes
    holder: Holder
    added: bool
    fallback: bytes | None = None
    state: TrialState = "pending"
    seconds: float | None = None
    value: Value | None = None
    constraints: list[float] | None = None
    applied: bytes | None = None
    metrics: dict[str, Any] | None = None
    reason: str | None = None


def fallback(opened: Entry) -> bytes | None:
    return opened[FALLBACK] if len(opened) > FALLBACK else None


def read(row: Row) -> Record:
    opened, closed, retracted = row
    known = (opened[ID], opened[POINT], opened[HOLDER], opened[0] == "added", fallback(opened))
    if closed is None:
        return Record(*known)
    kind = closed[0]
    state = "retracted" if retracted else _ENDINGS[kind]
    timed = opened[0] == "asked" and kind != "lost"
    seconds = max(closed[TIME] - opened[TIME], 0.0) if timed else None
    if kind == "told":  # whose details are the next fields, in order
        return Record(*known, state, seconds, *closed[3:])
    return Record(*known, state, seconds, **dict(zip(DETAILS[kind], closed[3:])))
