"""What users see of the engine: trials, batches and events. Each is a copy of their own.

A *map* is one of them as plain data, for the wire and for JSON.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.core.outcomes import Objectives
from evostream.core.record import DETAILS, Entry, Record, TrialState
from evostream.errors import Invalid
from evostream.space import Array, Params, Space

if TYPE_CHECKING:
    from evostream.events import Event


@dataclass(slots=True, eq=False)
class Trial:
    """One set of params, and what had become of it when this object was made."""

    id: int
    params: Params
    state: TrialState = "pending"
    value: Any = None
    """A float; for several objectives a list, or a dict if they have names."""
    constraints: list[float] | None = None
    applied: Params | None = None
    metrics: dict[str, Any] | None = None
    reason: str | None = None
    worker: str | None = None
    seconds: float | None = None
    """From the last ask to the outcome."""
    fallback: Params | None = None
    """On a live plant: the setting to go back to if this trial goes wrong or the link drops."""

    def _plain(self) -> list[Any]:
        return [checks.plain(getattr(self, name)) for name in ("id", "params", "state", "value")]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trial) and self._plain() == other._plain()

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        given = [(f.name, getattr(self, f.name)) for f in fields(self)]
        return f"Trial({', '.join(f'{k}={v!r}' for k, v in given if v is not None)})"


@dataclass(frozen=True, eq=False)
class Batch:
    """Trials side by side: `params[name][i]` belongs to `ids[i]`."""

    ids: list[int]
    params: dict[str, Array]
    fallback: Params | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Trial]:
        columns = {k: list(v) if v.ndim > 1 else v.tolist() for k, v in self.params.items()}
        for row, id in enumerate(self.ids):
            params = {name: column[row] for name, column in columns.items()}
            yield Trial(id, params, fallback=self.fallback)


def order(trial: Trial) -> dict[str, Any]:
    """What a program needs to run a trial, as plain data."""
    safe = {"fallback": trial.fallback} if trial.fallback else {}
    return dict(checks.plain({"id": trial.id, "params": trial.params} | safe))


def trial_map(trial: Trial) -> dict[str, Any]:
    return {name: checks.plain(getattr(trial, name), -1) for name in Trial.__match_args__}


def best_map(trial: Trial | None) -> dict[str, Any] | None:
    """The params are those that gave the value, so `applied` takes their place."""
    if trial is None:
        return None
    return {
        "id": trial.id,
        "params": checks.plain(trial.applied or trial.params),
        "value": trial.value,
    }


def event_map(event: Event) -> dict[str, Any]:
    return {"type": event.type} | dict(checks.plain(vars(event)))


def trial_id(trial: Any) -> int:
    return trial.id if isinstance(trial, Trial) else checks.whole(trial, "a trial's id")


def first_seq(given: Any, name: str) -> int:
    """Events count from 1, and 0 means the beginning too."""
    return max(checks.whole(given, name, 0), 1)


def batch_ids(batch: Any) -> list[int]:
    if isinstance(batch, Batch):
        return batch.ids
    if not hasattr(batch, "__iter__"):
        raise Invalid(f"expected a batch, or a list of trials or ids; got {checks.show(batch)}")
    return [trial_id(trial) for trial in batch]


def trial(record: Record, space: Space, objectives: Objectives) -> Trial:
    return Trial(
        record.id,
        space.params(record.point),
        record.state,
        objectives.show(record.value),
        record.constraints and list(record.constraints),
        space.params(record.applied) if record.applied else None,
        record.metrics and deepcopy(record.metrics),
        record.reason,
        record.holder[1],
        record.seconds,
        space.params(record.fallback) if record.fallback else None,
    )


@cache
def _maker(type: str) -> tuple[Callable[..., Event], Callable[[dict[str, Any]], Any]]:
    from evostream import events  # imported late: making its classes takes some milliseconds

    kind = getattr(events, type.capitalize())
    return kind, itemgetter(*kind.__match_args__)


def make_event(known: dict[str, Any]) -> Event:
    """The event of `known["type"]`, with those of the entries that it has fields for."""
    kind, pick = _maker(known["type"])
    return kind(*pick(known))


def event(seq: int, entry: Entry, space: Space, objectives: Objectives) -> Event:
    known: dict[str, Any] = dict(zip(("type", "time", "id", *DETAILS[entry[0]]), entry), seq=seq)
    if "point" in known:
        known["params"] = space.params(known["point"])
    if known.get("applied"):
        known["applied"] = space.params(known["applied"])
    if "holder" in known:
        known["worker"] = known["holder"][1]
    if known.get("constraints"):
        known["constraints"] = list(known["constraints"])
    if "value" in known:
        known["value"] = objectives.show(known["value"])
    if "changes" in known:
        known["changes"] = {
            name: space.listed(space.params(value)) if name == "start" else value
            for name, value in deepcopy(known["changes"]).items()
        }
    return make_event(known)
