"""The SQLite study file. `docs/storage.md` describes its tables."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable
from typing import Any

import msgpack

from evostream.core import codec
from evostream.core.checkpoint import Checkpoint
from evostream.core.record import ID, Entry, Row, read
from evostream.core.settings import Settings
from evostream.errors import Damaged
from evostream.storage.database import Database

SCHEMA = (
    "CREATE TABLE study (settings BLOB NOT NULL)",
    "CREATE TABLE checkpoint (seq INTEGER NOT NULL, books BLOB NOT NULL, search BLOB NOT NULL)",
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, type TEXT NOT NULL, time REAL NOT NULL,"
    " trial INTEGER, details BLOB NOT NULL)",
    "CREATE TABLE trials (id INTEGER PRIMARY KEY, state TEXT NOT NULL, entries BLOB NOT NULL)",
)


class StudyFile(Database):
    kind, application_id, schema = "study", int.from_bytes(b"EVOS"), SCHEMA

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._pack = msgpack.Packer().pack

    def settings(self) -> Settings | None:
        """What the study began with; None if the file is empty."""
        with self.reading() as db:
            if not self._is_ours(db):
                return None
            with self.decoding():
                return Settings(**codec.unpack(db.execute("SELECT * FROM study").fetchone()[0]))

    def checkpoint(self) -> Checkpoint:
        with self.reading() as db:
            return Checkpoint(*db.execute("SELECT seq, books, search FROM checkpoint").fetchone())

    def last_seq(self) -> int:
        with self.reading() as db:
            return db.execute("SELECT max(seq) FROM events").fetchone()[0] or 0

    def entries(self, first: int, stop: int) -> list[Entry]:
        query = "SELECT type, time, trial, details FROM events WHERE seq >= ? AND seq < ?"
        rows = self._range(query + " ORDER BY seq", first, stop)
        with self.decoding():
            return [(*row[:3], *msgpack.unpackb(row[3])) for row in rows]

    def trials(self, first: int, stop: int) -> list[Row]:
        """Those that the table has; the newest may so far be in the events alone."""
        with self.reading() as db, self.decoding():
            query = "SELECT entries FROM trials WHERE id >= ? AND id < ? ORDER BY id"
            rows = [msgpack.unpackb(blob) for (blob,) in db.execute(query, (first, stop))]
            if rows and rows[-1][0][ID] != first + len(rows) - 1:
                raise ValueError(f"trials from {first} to {rows[-1][0][ID]} are missing")
            return rows

    def _range(self, query: str, first: int, stop: int) -> list[Any]:
        with self.reading() as db:
            rows = db.execute(query, (first, stop)).fetchall()
        if len(rows) != stop - first:
            raise Damaged(f"{self.path} is damaged: events from {first} on are missing")
        return rows

    def begin(self, durability: str, new: tuple[Settings, Checkpoint] | None = None) -> None:
        rows = {"study": (codec.pack(vars(new[0])),), "checkpoint": new[1]} if new else None
        self._begin(durability, rows)

    def write(
        self,
        first: int,
        entries: list[Entry],
        checkpoint: Checkpoint | None = None,
        trials: Iterable[Row] = (),
    ) -> None:
        """One transaction. `first` is the seq of the first entry."""
        db, pack = self._db, self._pack
        assert db
        rows = [(seq, *entry[:3], pack(entry[3:])) for seq, entry in enumerate(entries, first)]
        try:
            with db:
                if checkpoint or len(rows) > 1:
                    db.execute("BEGIN IMMEDIATE")
                db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
                if checkpoint:
                    db.execute("UPDATE checkpoint SET seq = ?, books = ?, search = ?", checkpoint)
                    db.executemany(
                        "REPLACE INTO trials VALUES (?, ?, ?)",
                        ((row[0][ID], read(row).state, pack(row)) for row in trials),
                    )
        except sqlite3.Error as error:
            raise self._failure(error, "write") from error
