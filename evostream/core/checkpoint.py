"""An engine's state as bytes: the part that a study file keeps, and the whole as a snapshot."""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from evostream.core import codec
from evostream.core.engine import Engine
from evostream.core.record import Entry, Record, from_row, to_row
from evostream.core.settings import Settings
from evostream.errors import StorageError

_PLAIN = ("next_id", "spent", "constraints", "counts", "keys", "stopped", "finished")


class Checkpoint(NamedTuple):
    """The books can be read without the search, and so without the strategy's code."""

    seq: int
    books: bytes
    search: bytes


def _at_hand(engine: Engine) -> dict[int, Record]:
    return engine.pending | {id: engine.record(id) for id in engine.front.ids}


def take(engine: Engine) -> Checkpoint:
    assert engine.driver
    books = {name: getattr(engine, name) for name in _PLAIN} | {
        "trials": [to_row(record) for record in _at_hand(engine).values()],
        "again": list(engine.again),
        "enqueued": list(engine.enqueued),
        "front": vars(engine.front),
        "longest": engine.leases.longest,
        "changes": engine.changes,
    }
    return Checkpoint(engine.seq, codec.pack(books), engine.driver.state())


def load(engine: Engine, checkpoint: Checkpoint) -> None:
    """Bring a new engine to the checkpoint. Its leases still have to be renewed."""
    books = codec.unpack(checkpoint.books)
    for name in _PLAIN:
        setattr(engine, name, books[name])
    engine.base = checkpoint.seq
    engine.trials = {record.id: record for record in map(from_row, books["trials"])}
    engine.pending = {id: r for id, r in engine.trials.items() if r.state == "pending"}
    engine.again, engine.enqueued = dict.fromkeys(books["again"]), deque(books["enqueued"])
    vars(engine.front).update(books["front"])
    engine.leases.longest = books["longest"]
    engine.adopt(books["changes"])
    for id in engine.pending:
        if id not in engine.again:
            engine.leases.renew(id, 0.0, None)
    if engine.driver:
        engine.driver.restore(checkpoint.search)


def forget(engine: Engine) -> None:
    """Drop what a stored checkpoint has made safe to drop."""
    engine.base += len(engine.log)
    engine.log = []
    engine.trials = _at_hand(engine)


def snapshot(engine: Engine, entries: list[Entry]) -> bytes:
    body = codec.pack(
        {
            "settings": vars(engine.origin),
            "checkpoint": take(engine),
            "trials": [to_row(record) for record in engine.history()],
            "events": entries,
        }
    )
    return codec.pack({"evostream": codec.FORMAT, "crc32": zlib.crc32(body), "study": body})


def restore(data: Any, new_engine: Callable[[Settings], Engine]) -> Engine:
    try:
        envelope = codec.unpack(data)
        codec.check_format(envelope["evostream"], "the snapshot")
        intact = zlib.crc32(envelope["study"]) == envelope["crc32"]
    except (ValueError, TypeError, LookupError):
        intact = False
    if not intact:
        raise StorageError("the data is not a study's snapshot, or it is cut short or damaged")
    body = codec.unpack(envelope["study"])
    engine = new_engine(Settings(**body["settings"]))
    load(engine, Checkpoint(*body["checkpoint"]))
    engine.trials = {record.id: record for record in map(from_row, body["trials"])} | engine.trials
    engine.base, engine.log = 0, list(map(tuple, body["events"]))
    engine.detach()
    return engine
