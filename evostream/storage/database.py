"""What study and controller files share: SQLite, with one writer and any number of readers."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from evostream.basics import checks
from evostream.core import codec
from evostream.errors import Damaged, Invalid, StorageError

if TYPE_CHECKING:
    from evostream.storage.lock import WriterLock

BUSY = 10.0  # seconds
_NETWORK = ("nfs", "cifs", "smb", "afp", "afs", "lustre", "gpfs", "beegfs", "ceph", "9p", "fuse.")


def on_network(path: Path) -> bool:
    """Whether other hosts may share the file, and so cannot share a write-ahead log's memory."""
    import psutil

    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    return str(path).startswith("\\\\") or bool(mount and mount.fstype.startswith(_NETWORK))


class Database:
    """Any instance can read. One that has called `lock` and `begin` can write."""

    kind: ClassVar[str]
    application_id: ClassVar[int]
    schema: ClassVar[tuple[str, ...]]

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise Invalid(f"path must be text or a Path, got {checks.show(path)}")
        self.path = Path(path).expanduser().resolve()
        self._lock: WriterLock | None = None
        self._db: sqlite3.Connection | None = None

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode={mode}"
        db = sqlite3.connect(
            uri, timeout=BUSY, isolation_level=None, check_same_thread=False, uri=True
        )
        db.execute("PRAGMA trusted_schema = OFF")  # the file may be a stranger's
        return db

    def _failure(self, error: Exception, doing: str) -> StorageError:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            return StorageError(f"{self.path} is not an evostream {self.kind}")
        if isinstance(error, sqlite3.OperationalError | OSError):
            return StorageError(f"cannot {doing} {self.path}: {getattr(error, 'strerror', error)}")
        return Damaged(f"{self.path} is damaged: {error}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A reader connects only for this long, so it holds up no writer."""
        try:
            if self._db:
                yield self._db
                return
            if not self.path.is_file():
                raise StorageError(f"there is no {self.kind} file at {self.path}")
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

    def _is_ours(self, db: sqlite3.Connection) -> bool:
        """False if the file is empty. Raises if it is anything else that cannot be read."""
        if db.execute("PRAGMA application_id").fetchone()[0] != self.application_id:
            if not self.path.stat().st_size:
                return False
            raise StorageError(f"{self.path} is not an evostream {self.kind}")
        codec.check_format(db.execute("PRAGMA user_version").fetchone()[0], str(self.path))
        found = [sql for (sql,) in db.execute("SELECT sql FROM sqlite_master") if sql]
        if any(not sql.upper().startswith(("CREATE TABLE", "CREATE INDEX")) for sql in found):
            raise StorageError(f"{self.path} has a view or a trigger, which evostream will not run")
        return True

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except codec.DAMAGE as error:
            raise self._failure(error, "read") from error

    def lock(self) -> None:
        from evostream.storage.lock import WriterLock

        if not self.path.parent.is_dir():
            raise StorageError(f"cannot write {self.path}: its folder does not exist")
        if self.path.is_dir():
            raise StorageError(f"{self.path} is a folder; give the path of a {self.kind} file")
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

    def _begin(self, durability: str, new: Mapping[str, Sequence[Any]] | None) -> None:
        """Start writing; until now the file is untouched. `new` has a new one's first rows."""
        try:
            db = self._db = self._connect("rwc")
            if new:
                db.execute("PRAGMA page_size = 1024")  # each commit writes at least one page
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    for statement in self.schema:
                        db.execute(statement)
                    db.execute(f"PRAGMA application_id = {self.application_id}")
                    db.execute(f"PRAGMA user_version = {codec.FORMAT}")
                    for table, row in new.items():
                        db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
            # With a rollback journal, it takes EXTRA for a commit to outlast a power cut.
            wal = self._set_journal("DELETE" if on_network(self.path) else "WAL", BUSY) == "wal"
            if wal and not self._can_share_memory():
                wal, db = False, self._db
            sync = "NORMAL" if durability == "process" else "FULL" if wal else "EXTRA"
            db.execute(f"PRAGMA synchronous = {sync}")
            db.execute("PRAGMA fullfsync = ON")
        except sqlite3.Error as error:
            raise self._failure(error, "write") from error

    def _can_share_memory(self) -> bool:
        """Some file systems take the switch to a write-ahead log, and then cannot map its index."""
        assert self._db
        try:
            self._db.execute("PRAGMA user_version")
            return True
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_IOERR_SHM", "SQLITE_CANTOPEN")):
                raise
        self._db.close()
        self._db = self._connect("rw")
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")  # in which it needs no index
        self._set_journal("DELETE", BUSY)
        self._db.execute("PRAGMA locking_mode = NORMAL")
        self._db.execute("PRAGMA user_version")
        return False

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

    def close(self) -> None:
        """Fold the log into the file, so that a closed one is one file that anyone can read."""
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
