"""Taking in a table of results, whole or not at all, and never twice.

A row belongs to the trial that has its id and its params. Any other is a result from elsewhere.
"""

from __future__ import annotations

import math
from collections import Counter
from decimal import Decimal
from typing import Any, NamedTuple

from evostream.basics import checks
from evostream.core import outcomes
from evostream.core.engine import Engine
from evostream.core.outcomes import Objectives, fault
from evostream.core.record import NOBODY, Record, Value
from evostream.errors import Conflict, Invalid
from evostream.space import Space

KEYS = ("row", "id", "params", "value", "constraints", "applied", "metrics", "reason")
OPEN = ("pending", "lost")


class Result(NamedTuple):
    row: int
    id: int | None
    point: bytes
    """As it was written, which may be outside the space."""
    params: Any
    value: Value | None
    """None for a failure."""
    constraints: list[float] | None
    applied: Any
    metrics: dict[str, Any] | None
    reason: str


Step = tuple[int | bytes, Result]
"""The id of a trial to tell or the point of one to add, and its result."""


def result(given: Any, place: int, space: Space, objectives: Objectives) -> Result:
    row = checks.whole(checks.table(given, KEYS, "key").get("row", place), "row")
    with checks.about(f"row {row}"):
        id, params, value, limits, applied, metrics, reason = (given.get(key) for key in KEYS[1:])
        point = space.point(params, space.corner)
        if missing := [name for name in space.free if name not in params]:
            raise Invalid(f"{missing[0]}: a value is missing")
        if applied is not None:
            space.point(applied, point)
        value = None if value is None else objectives.check(value)
        limits = outcomes.constraints(limits)
        if value is not None and (why := fault(value, limits)):
            value, reason = None, why
        id = None if id is None else checks.whole(id, "id", 0)
        extras = applied, outcomes.metrics(metrics), outcomes.wording(reason or "")
        return Result(row, id, point, params, value, None if value is None else limits, *extras)


def _rounds_to(exact: float, written: float, most: float) -> bool:
    """A spreadsheet saves only the digits that it shows."""
    if exact == written or not abs(exact - written) <= most:
        return exact == written
    unit = 10.0 ** min(int(Decimal(repr(written)).normalize().as_tuple().exponent), 0)
    return abs(exact - written) <= 0.500001 * unit or math.isclose(exact, written, rel_tol=1e-14)


def _is_for(found: Result, record: Record, space: Space) -> bool:
    if record.point == found.point:
        return True
    exact, written = space.values([record.point, found.point]).tolist()
    slack = (0.02 * (axis.high - axis.low) for _, axis in space.axes)
    return all(map(_rounds_to, exact, written, slack))


def _check_repeat(found: Result, record: Record) -> None:
    old, new = (
        [] if v is None else v if isinstance(v, list) else [v] for v in (record.value, found.value)
    )
    if len(old) != len(new) or not all(_rounds_to(a, b, math.inf) for a, b in zip(old, new)):
        raise Conflict(
            f"row {found.row}: trial {record.id} already has another outcome "
            f"({record.reason or record.value}); empty its id to add the row as a new result"
        )


def _records(engine: Engine) -> list[Record]:
    space, records = engine.space, engine.history.records()
    if not space.structures:
        return list(records)
    # Many points stand for the same structure, and a table has the plainest.
    return [
        r._replace(point=space.point(space.listed(space.params(r.point)), r.point)) for r in records
    ]


def _owners(results: list[Result], records: list[Record], space: Space) -> list[int | None]:
    """For each row, the id of the trial that it belongs to, if any."""
    stored = {(record.point, repr(record.value)) for record in records}

    def owner(found: Result) -> int | None:
        if found.id is None or found.id >= len(records):
            return None
        record = records[found.id]
        # A point that was measured again may have come to lie under another id.
        moved = record.state == "complete" and record.value != found.value
        moved = moved and (found.point, repr(found.value)) in stored
        return found.id if not moved and _is_for(found, record, space) else None

    return list(map(owner, results))


def _valid_point(engine: Engine, found: Result, inside: bool) -> bytes:
    point, space = found.point, engine.space
    if not inside or len(found.params) < len(space.parameters):
        point = space.point(found.params)  # which says why not, or else mends rounding
    if engine.linear:
        engine.linear.check(point)
    return point


def _plan(engine: Engine, results: list[Result], report: dict[str, Any]) -> list[Step]:
    """What there is to record. The other rows are counted in the report."""
    records = _records(engine)
    owners = _owners(results, records, engine.space)
    claimed, steps = {id for id in owners if id is not None}, list[Step]()
    batch = any(records[id].state == "pending" for id in claimed)
    unclaimed = (r for r in records if r.id not in claimed and r.state not in OPEN)
    known = Counter((record.point, repr(record.value)) for record in unclaimed)
    for found, id, inside in zip(results, owners, engine.space.hold([r.point for r in results])):
        if id is not None and records[id].state in OPEN:
            steps.append((id, found))
            state: Any = "failed" if found.value is None else "complete"
            records[id] = records[id]._replace(state=state, value=found.value, reason=found.reason)
        elif id is not None:
            _check_repeat(found, records[id])
            report["duplicate"] += 1
        elif batch and found.id in engine.pending:
            raise Invalid(
                f"row {found.row}: trial {found.id} went out with other params; put them back, or "
                "empty its id to add the row as a new result"
            )
        else:
            try:
                point = _valid_point(engine, found, inside)
            except Invalid as error:
                report["skipped"].append({"row": found.row, "reason": str(error)})
                continue
            if known[key := (point, repr(found.value))]:
                known[key] -= 1
                report["duplicate"] += 1
            else:
                steps.append((point, found))
    return steps


def merge(engine: Engine, now: float, results: list[Result]) -> dict[str, Any]:
    report: dict[str, Any] = {"told": 0, "added": 0, "duplicate": 0, "skipped": []}
    steps = _plan(engine, results, report)
    counts = {}  # the first row with each number of constraints
    for _, found in reversed(steps):
        if found.value is not None:
            counts[len(found.constraints or ())] = found.row
    for count, row in counts.items():
        with checks.about(f"row {row}"):
            engine.check_count(count, engine.constraints or max(counts))

    for where, found in steps:
        id = where if isinstance(where, int) else engine.history.count
        if isinstance(where, bytes):
            engine.added(now, id, where, NOBODY)
        if found.value is None:
            engine.failed(now, id, found.reason, found.metrics)
        else:
            engine.tell(now, id, found.value, found.constraints, found.applied, found.metrics)
        report["told" if isinstance(where, int) else "added"] += 1
    return report
