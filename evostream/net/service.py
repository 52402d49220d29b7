"""What a server needs of the thing that it serves: a study, or a controller."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.errors import Error, Invalid
from evostream.net import verbs
from evostream.study import Study

if TYPE_CHECKING:
    from evostream.events import Event
    from evostream.storage.database import Database


@dataclass(frozen=True)
class Service:
    subject: Any
    verbs: verbs.Table
    file: Database | None
    group: Callable[[], AbstractContextManager[Any]]
    """The calls that are made inside may share one commit."""
    events: Callable[[int], list[Event] | None] = lambda since: None
    tick: Callable[[], None] = lambda: None


def of(subject: Any) -> Service:
    if isinstance(subject, Study):
        journal = subject._journal

        def end_leases() -> None:
            with suppress(Error), journal.look():
                pass

        return Service(
            subject, verbs.VERBS, journal.file, journal.group, subject._events, end_leases
        )
    from evostream.controller import Controller  # late: a study's server needs no fuzzy engine

    if not isinstance(subject, Controller):
        raise Invalid(f"serve takes a Study or a Controller, got {checks.show(subject)}")
    return Service(subject, verbs.CONTROL, subject._file, lambda: subject._lock)
