"""Checking a study file, backing it up, and getting the results out of a damaged one.

Each trial is stored twice, in `events` and in `trials`. So either can check or replace the other.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgpack

from evostream.basics import checks
from evostream.core import checkpoint, codec
from evostream.core.engine import Engine
from evostream.core.outcomes import Objectives
from evostream.core.record import DETAILS, ID, NOBODY, Entry, Record, read
from evostream.core.settings import Settings
from evostream.errors import Error, Invalid, StorageError
from evostream.space import Space
from evostream.storage import opening
from evostream.storage.file import StudyFile
from evostream.storage.journal import load
from evostream.strategies import registry

PAGE = 10_000


def _note(rows: dict[int, list[Any]], entry: Entry) -> None:
    kind, id = entry[0], entry[ID]
    if kind in ("asked", "added"):
        rows[id] = [entry, None, False]
    elif kind in ("told", "failed", "lost"):
        rows.setdefault(id, [None, None, False])[1] = entry
    elif kind == "retracted":
        rows.setdefault(id, [None, None, False])[2] = True


def _essence(record: Record) -> bytes:
    return codec.pack([record.point, record.state, *record[Record._fields.index("value") :]])


def verify(path: Path) -> dict[str, int]:
    """How many events and trials it has. Raises `StorageError` at the first fault."""
    file = StudyFile(path)
    with file.reading() as db, file.decoding():
        if (origin := file.settings()) is None:
            raise StorageError(f"{path} is empty")
        if (finding := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise ValueError(" ".join(finding.split()))
        known = origin.strategy["name"] in registry.names()
        engine = load(
            file, origin, Space(origin.space), opening.stored_strategy(origin) if known else None
        )
        rows: dict[int, list[Any]] = {}
        for first in range(1, engine.seq + 1, PAGE):
            for entry in file.entries(first, min(first + PAGE, engine.seq + 1)):
                _note(rows, entry)
                checks.one_of(entry[0], DETAILS, "event")
        for record in engine.history.records():
            engine.space.params(record.point)
            if _essence(record) != _essence(read(tuple(rows.pop(record.id)))):
                raise ValueError(f"its two copies of trial {record.id} differ")
        if rows or file.last_seq() != engine.seq:
            raise ValueError("its events and its checkpoint do not agree")
    return {"events": engine.seq, "trials": engine.history.count}


def back_up(file: StudyFile, path: str | os.PathLike[str]) -> None:
    """It replaces only an earlier state of the same study."""
    target = StudyFile(path)
    with ExitStack() as stack:
        stack.callback(target.close)
        target.lock()
        ours, seq = file.settings(), file.last_seq()
        if target.path.exists() and (theirs := target.settings()):
            same = ours and theirs.id == ours.id and target.path != file.path
            last = target.last_seq()
            if (
                not same
                or last > seq
                or (last and target.entries(last, last + 1) != file.entries(last, last + 1))
            ):
                raise Invalid(
                    f"{path} is not an earlier backup of this study, so it was left alone"
                )
        draft = target.path.with_name(f".{target.path.name}.draft")
        stack.callback(draft.unlink, missing_ok=True)
        draft.unlink(missing_ok=True)
        with file.reading() as db:
            try:
                with closing(sqlite3.connect(draft)) as copy:
                    db.backup(copy)
                    copy.execute("PRAGMA journal_mode = DELETE")
                for side in ("-wal", "-shm"):  # which would be taken for the new file's
                    Path(f"{target.path}{side}").unlink(missing_ok=True)
                draft.replace(target.path)
            except (sqlite3.Error, OSError) as error:
                raise StorageError(f"cannot write {path}: {error}") from error


def _readable(db: sqlite3.Connection, table: str, columns: str, most: int) -> Iterator[Any]:
    """Every row that can be reached. Past a bad page, it tries each later key in turn."""
    first = 0
    while first <= most:
        try:
            query = f"SELECT rowid, {columns} FROM {table} WHERE rowid >= ? ORDER BY rowid"
            for key, *row in db.execute(query, (first,)):
                first = max(key, first) + 1 if key <= most else first + 1
                yield row
            return
        except (sqlite3.Error, MemoryError):
            with suppress(sqlite3.Error, MemoryError):  # reading ahead hides the last good row
                for _, *row in db.execute(f"{query} LIMIT 1", (first,)).fetchall():
                    yield row
            first += 1


def _remains(path: Path) -> tuple[Settings | None, list[Entry], dict[int, list[Record]]]:
    """The settings, their later changes, and what is left of each trial's two copies."""
    origin, changes = None, {}
    rows: dict[int, list[Any]] = {}
    stored: list[Any] = []
    with tempfile.TemporaryDirectory() as folder:
        for side in ("", "-wal", "-journal"):  # the file itself is never touched
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{side}", f"{folder}/copy{side}")
        most = sum(file.stat().st_size for file in Path(folder).iterdir()) // 20
        with closing(sqlite3.connect(f"{folder}/copy")) as db:
            db.execute("PRAGMA writable_schema = ON")  # without which a file cut short is refused
            for (blob,) in _readable(db, "study", "settings", 1):
                with suppress(*codec.DAMAGE):
                    origin = Settings(**codec.unpack(blob))
            for seq, *head, details in _readable(
                db, "events", "seq, type, time, trial, details", most
            ):
                with suppress(*codec.DAMAGE):
                    _note(rows, entry := (*head, *msgpack.unpackb(details)))
                    if entry[0] in ("configured", "edited"):
                        changes[seq] = entry
            for seq, books in _readable(db, "checkpoint", "seq, books", 1):  # which sums them up
                with suppress(*codec.DAMAGE):
                    if so_far := dict(codec.unpack(books)["changes"]):
                        changes[seq + 0.5] = ("edited", time.time(), None, so_far)
            for (blob,) in _readable(db, "trials", "entries", most):
                with suppress(*codec.DAMAGE):
                    stored.append(msgpack.unpackb(blob))
    copies: dict[int, list[Record]] = {}
    for row in stored:  # a trial's ask may be left in one table, and its result in the other
        with suppress(*codec.DAMAGE):
            if (late := rows.get(row[0][ID])) and not late[0]:
                late[:2] = row[0], late[1] or row[1]
    for row in (*rows.values(), *stored):
        with suppress(*codec.DAMAGE):
            copies.setdefault(int(row[0][ID]), []).append(read(tuple(row)))
    return origin, [changes[seq] for seq in sorted(changes)], copies


def salvage(path: Path, into: Path, spare: Settings | None) -> dict[str, Any]:
    """Put the results into a new study. `spare` serves if the file's own settings are gone."""
    if into.exists():
        raise Invalid(f"{into} already exists, and was left as it is")
    if not path.is_file():
        raise StorageError(f"there is no study file at {path}")
    origin, changes, copies = _remains(path)
    if not copies:
        raise StorageError(f"no trial in {path} can be read")
    if not (origin := origin or spare):
        raise StorageError(f"the settings in {path} cannot be read; give its spec as the target")
    origin = replace(origin, id=os.urandom(16).hex())  # so that no worker takes it for the old one
    engine = Engine(origin, Space(origin.space), opening.stored_strategy(origin), None)
    start, doubtful = checkpoint.take(engine), []
    for entry in changes:
        engine.replay(entry)
    now = time.time()
    for id, records in sorted(copies.items()):
        results = [r for r in records if r.state in ("complete", "failed")]
        if not results or any(r.state == "retracted" for r in records):
            continue
        try:
            if len({_essence(record) for record in results}) > 1:
                raise ValueError
            _enter(engine, results[0], now)
        except (*codec.DAMAGE, Error):
            doubtful.append(id)
    file = StudyFile(into)
    with closing(file):
        file.lock()
        file.begin(engine.settings.durability, (origin, start))
        file.write(1, engine.log, checkpoint.take(engine), engine.history.rows())
    return {"results": engine.history.count, "of": max(copies) + 1, "doubtful": doubtful}


def _enter(engine: Engine, record: Record, now: float) -> None:
    """As a trial of its own, so that it counts against the budget as it did."""
    id, extras = engine.history.count, (record.constraints, record.applied, record.metrics)
    for point in filter(None, (record.point, record.applied)):
        checks.plain(engine.space.params(point))
    if record.value is not None:
        Objectives(engine.origin.direction).check(record.value)
        engine.check_count(len(record.constraints or ()), 0)
    if record.added or engine.guard:
        engine.added(now, id, record.point, NOBODY)
    else:
        engine.queue.clear()
        engine.enqueued(now, None, record.point, None)
        engine.asked(now, id, None, (0, record.holder[1], None, None), 1)
    if record.value is None:
        engine.failed(now, id, str(record.reason), record.metrics)
    else:
        engine.told(now, id, record.value, *extras)
