"""An engine's state as bytes: the part that a study file keeps, and the whole as a snapshot."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from evostream.core import codec
from evostream.core.engine import Engine
from evostream.core.record import ID, Entry, Row, read
from evostream.core.settings import Settings

_PLAIN = (
    "spent",
    "constraints",
    "counts",
    "again",
    "retries",
    "halted",
    "on_hold",
    "method",
    "finished",
    "superseded",
)


class Checkpoint(NamedTuple):
    """The books can be read without the search, and so without the strategy's code."""

    seq: int
    books: bytes
    search: bytes


def _best_rows(engine: Engine) -> dict[int, Row]:
    return {id: engine.history.row(id) for id in engine.front.members}


def take(engine: Engine) -> Checkpoint:
    assert engine.driver
    books = {name: getattr(engine, name) for name in _PLAIN} | {
        "next_id": engine.history.count,
        "pending": engine.pending,
        "keys": engine.keys.ids,
        "best": _best_rows(engine),
        "queue": list(engine.queue),
        "front": {"first": engine.front.first},
        "longest": engine.leases.longest,
        "changes": engine.changes,
        "guard": engine.guard and engine.guard.state(),
    }
    return Checkpoint(engine.seq, codec.pack(books), engine.driver.state())


def load(engine: Engine, checkpoint: Checkpoint) -> None:
    """Bring a new engine to the checkpoint. Its leases still have to be renewed."""
    books = codec.unpack(checkpoint.books)
    engine.adopt(books["changes"])
    for name in _PLAIN:
        setattr(engine, name, books[name])
    engine.base = checkpoint.seq
    engine.history.ended, engine.queue = books["best"], deque(books["queue"])
    engine.history.count, engine.keys.ids = books["next_id"], books["keys"]
    engine.pending.update(books["pending"])
    engine.front.restore({id: engine.rating(read(row))[1] for id, row in books["best"].items()})
    engine.front.first = books["front"]["first"]
    engine.leases.configure(engine.settings.lease, books["longest"])
    if engine.guard:
        vars(engine.guard).update(books["guard"])
    if engine.driver:
        engine.driver.restore(checkpoint.search)


def forget(engine: Engine) -> None:
    """Drop what a stored checkpoint has made safe to drop."""
    engine.base += len(engine.log)
    engine.log = []
    engine.history.ended = _best_rows(engine)


def snapshot(engine: Engine, entries: list[Entry]) -> bytes:
    return codec.seal(
        "study",
        {
            "settings": vars(engine.origin),
            "checkpoint": take(engine),
            "trials": [row for row in engine.history.rows() if row[1]],
            "events": entries,
        },
    )


def restore(data: Any, new_engine: Callable[[Settings], Engine]) -> Engine:
    body = codec.unseal("study", data)
    engine = new_engine(Settings(**body["settings"]))
    load(engine, Checkpoint(*body["checkpoint"]))
    engine.history.ended = {row[0][ID]: row for row in body["trials"]}
    engine.base, engine.log = 0, list(map(tuple, body["events"]))
    engine.detach()
    return engine
