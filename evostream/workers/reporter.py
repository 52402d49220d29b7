"""Passing on what became of each trial, and noticing a set-up in which nothing can succeed."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, Protocol

from evostream.basics import checks
from evostream.basics.logs import log
from evostream.core.outcomes import Objectives, constraints, fault, wording
from evostream.core.views import Trial
from evostream.errors import Conflict, Error, Invalid

MAX_WORKERS = 100_000
HOPELESS = 8  # failures before a first success; half a box that crashes does that once in 256


class Source(Protocol):
    """A `Study` or a `Client`."""

    def tell(
        self,
        trial: Trial | int,
        value: Any,
        *,
        constraints: Any = None,
        applied: Any = None,
        metrics: Any = None,
    ) -> object: ...
    def fail(self, trial: Trial | int, reason: str = "", *, retry: bool = False) -> object: ...
    def info(self) -> dict[str, Any]: ...
    def status(self) -> dict[str, Any]: ...
    @property
    def pending(self) -> list[Trial]: ...


class TrialFailed(Exception):
    """A trial has no result, for a reason that is already in users' words."""

    def __init__(self, reason: str, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


def check_signature(cost: Callable[..., Any], space: Any) -> None:
    """Refuse a function that cannot take the params, before it has failed any trial."""
    if not callable(cost):
        raise Invalid(f"cost must be a function, got {checks.show(cost)}")
    try:
        signature = inspect.signature(cost, follow_wrapped=False)
    except ValueError:  # some compiled functions have none
        return
    try:
        if isinstance(space, Mapping):
            signature.bind(**space)
    except TypeError as error:
        raise Invalid(f"cost must take {checks.listing(space)} as keywords: {error}") from None


def check_workers(workers: Any, strategy: Mapping[str, Any]) -> int:
    count = checks.whole(workers, "workers", 1, MAX_WORKERS)
    if count > 1 and strategy["name"] == "live":
        raise Invalid(f"live runs one trial at a time on one plant, so not {count} workers")
    return count


class Reporter:
    def __init__(self, source: Source, limit: int = HOPELESS, nan_counts: bool = False) -> None:
        """A function may return NaN on purpose, so by default that is no sign of a bad set-up."""
        self._limit, self._nan_counts = limit, nan_counts
        self.source, self._objectives = source, Objectives(source.info()["direction"])
        self._succeeded = False
        self._failures = 0
        self._last: tuple[str, BaseException | None] | None = None

    @property
    def hopeless(self) -> bool:
        """No more trials should start, unless one that is still running succeeds."""
        return self._failures >= self._limit and not self._succeeded

    def result(self, trial: Trial, result: Any) -> str | None:
        """Tell a value, or a mapping that has `tell`'s arguments. Returns why it failed, if so."""
        try:
            value, extras = self._unpack(result) if hasattr(result, "keys") else (result, {})
            self.source.tell(trial, value, **extras)
        except Invalid as error:
            return self.failure(trial, TrialFailed(f"the result was refused: {error}"))
        except Conflict as error:
            log.warning("%s", error)
            return None
        reason = fault(self._objectives.check(value), constraints(extras.get("constraints")))
        if reason and self._nan_counts:
            self._note(reason, None)
        else:
            self._succeeded = True
        return reason

    def _unpack(self, result: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        rest, names = dict(result), self._objectives.names
        if names and all(name in rest for name in names):
            value = {name: rest.pop(name) for name in names}
        elif "value" in rest:
            value = rest.pop("value")
        else:
            wanted = " and ".join(names or ["value"])
            raise Invalid(f"it needs {wanted}, but has {checks.listing(rest) or 'nothing'}")
        extras = {key: rest.pop(key, None) for key in ("constraints", "applied", "metrics")}
        # Anything else would be dropped, or worse, be a misspelt constraint taken as met.
        checks.table(rest, ("value", *extras), "key")
        return value, extras

    def failure(self, trial: Trial, error: BaseException) -> str:
        reason = str(error) if isinstance(error, TrialFailed) else wording(error)
        retry = isinstance(error, TrialFailed) and error.retry
        self._note(reason, error)
        try:
            self.source.fail(trial, reason, retry=retry)
        except Conflict as conflict:
            log.warning("%s", conflict)
        return reason

    def _note(self, reason: str, error: BaseException | None) -> None:
        log.info("a trial failed: %s", reason)
        self._failures += 1
        self._last = reason, error

    def awaits(self, running: Collection[int]) -> bool:
        """Whether a running trial is still worth waiting for: its lease has not ended."""
        return bool(running) and any(trial.id in running for trial in self.source.pending)

    def conclude(self) -> None:
        """Raise if every trial failed, unless that was the tail of a study that has results."""
        if (
            self._last
            and not self._succeeded
            and (self.hopeless or not self.source.status()["complete"])
        ):
            reason, error = self._last
            what = "the only trial" if self._failures == 1 else f"all {self._failures} trials"
            raise Error(f"{what} of this run failed: {reason}") from error
