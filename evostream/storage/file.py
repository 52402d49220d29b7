"""The SQLite study file. `docs/storage.md` describes its tables."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgpack

from evostream.core import codec
from evostream.core.checkpoint import Checkpoint
from evostream.core.record import ID, Entry, Row, read
from evostream.core.settings import Settings
from evostream.errors import StorageError

if TYPE_CHECKING:
    from evostream.storage.lock import WriterLock

APPLICATION_ID = int.from_bytes(b"EVOS")
SCHEMA = (
    "CREATE TABLE study (settings BLOB NOT NULL)",
    "CREATE TABLE checkpoint (seq INTEGER NOT NULL, books BLOB NOT NULL, search BLOB NOT NULL)",
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, type TEXT NOT NULL, time REAL NOT NULL,"
    " trial INTEGER, details BLOB NOT NULL)",
    "CREATE TABLE trials (id INTEGER PRIMARY KEY, state TEXT NOT NULL, entries BLOB NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {codec.FORMAT}",
)
BUSY = 10.0  # seconds
_NETWORK = ("nfs", "cifs", "smb", "afp", "afs", "lustre", "gpfs", "beegfs", "ceph", "9p", "fuse.")


def on_network(path: Path) -> bool:
    """Whether other hosts may share the file, and so cannot share a write-ahead log's memory."""
    import psutil

    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    return str(path).startswith("\\\\") or bool(mount and mount.fstype.startswith(_NETWORK))


class StudyFile:
    """Any instance can read. One that has called `lock` and `begin` can write."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self._lock: WriterLock | None = None
        self._db: sqlite3.Connection | None = None
        self._pack = msgpack.Packer().pack

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode={mode}"
        return sqlite3.connect(
            uri, timeout=BUSY, isolation_level=None, check_same_thread=False, uri=True
        )

    def _failure(self, error: Exception, doing: str) -> StorageError:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            return StorageError(f"{self.path} is not an evostream study")
        if isinstance(error, sqlite3.OperationalError | OSError):
            return StorageError(f"cannot {doing} {self.path}: {getattr(error, 'strerror', error)}")
        return StorageError(f"{self.path} is damaged: {error}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A reader connects only for this long, so it holds up no writer."""
        try:
            if self._db:
                yield self._db
                return
            if not self.path.is_file():
                raise StorageError(f"there is no study file at {self.path}")
            # Readers stay strictly read-only, as some SQLite releases have a race between two
            # writers to a write-ahead log. But a crash's rollback journal has to be played back.
            writable = self._lock or os.path.exists(f"{self.path}-journal")
            with closing(self._connect("rw" if writable else "ro")) as self._db:
                try:
                    self._db.execute("BEGIN")
                    yield self._db
                finally:
                    self._db = None
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error, "read") from error

    def settings(self) -> Settings | None:
        """What the study began with; None if the file is empty."""
        with self.reading() as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                if not self.path.stat().st_size:
                    return None
                raise StorageError(f"{self.path} is not an evostream study")
            codec.check_format(db.execute("PRAGMA user_version").fetchone()[0], str(self.path))
            with self.decoding():
                return Settings(**codec.unpack(db.execute("SELECT * FROM study").fetchone()[0]))

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError) as error:
            raise self._failure(error, "read") from error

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
            raise StorageError(f"{self.path} is damaged: events from {first} on are missing")
        return rows

    def lock(self) -> None:
        from evostream.storage.lock import WriterLock

        if not self.path.parent.is_dir():
            raise StorageError(f"cannot write {self.path}: its folder does not exist")
        if self.path.is_dir():
            raise StorageError(f"{self.path} is a folder; give the path of a study file")
        try:
            self._lock = WriterLock(self.path)
        except OSError as error:
            raise self._failure(error, "lock") from error

    def announce(self, address: str | None) -> None:
        if self._lock:
            try:
                self._lock.announce(address)
            except OSError as error:
                raise self._failure(error, "leave the server's address beside") from error

    def begin(self, durability: str, new: tuple[Settings, Checkpoint] | None = None) -> None:
        """Start writing. Until now the file has not been touched."""
        try:
            db = self._db = self._connect("rwc")
            if new:
                db.execute("PRAGMA page_size = 1024")  # each commit writes at least one page
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    for statement in SCHEMA:
                        db.execute(statement)
                    db.execute("INSERT INTO study VALUES (?)", (codec.pack(vars(new[0])),))
                    db.execute("INSERT INTO checkpoint VALUES (?, ?, ?)", new[1])
            # With a rollback journal, it takes EXTRA for a commit to outlast a power cut.
            wal = self._set_journal("DELETE" if on_network(self.path) else "WAL", BUSY) == "wal"
            sync = "NORMAL" if durability == "process" else "FULL" if wal else "EXTRA"
            db.execute(f"PRAGMA synchronous = {sync}")
            db.execute("PRAGMA fullfsync = ON")
        except sqlite3.Error as error:
            raise self._failure(error, "write") from error

    def _set_journal(self, mode: str, patience: float) -> str:
        """A reader can be in the way, and SQLite does not always wait for one here."""
        assert self._db
        deadline = time.monotonic() + patience
        while True:
            try:
                return str(self._db.execute(f"PRAGMA journal_mode = {mode}").fetchone()[0])
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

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

    def close(self) -> None:
        """Fold the log into the file, so that a closed study is one file that anyone can read."""
        try:
            if self._db:
                with closing(self._db), suppress(sqlite3.Error):
                    self._db.execute("PRAGMA busy_timeout = 1000")
                    self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    self._set_journal("DELETE", 0.5)
        finally:
            self._db = None
            if self._lock:
                self._lock.release()
                self._lock = None
