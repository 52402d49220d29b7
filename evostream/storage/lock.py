"""One writer to a study file, and the note beside it that says where that writer serves."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

import filelock

from evostream.errors import Locked

PATIENCE = 2.0  # seconds: enough for a command such as `evostream tell` to finish


def _note(path: Path) -> Path:
    return path.with_name(path.name + ".address")


def serving_at(path: Path) -> str | None:
    """The address that the file's writer left. It is stale if that writer was killed."""
    try:
        return _note(path).read_text("utf-8").strip() or None
    except OSError:
        return None


class WriterLock:
    """Held through the operating system, so it ends with its process however that dies."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = filelock.FileLock(f"{path}.lock", thread_local=False, fallback_to_soft=False)
        deadline = time.monotonic() + PATIENCE
        while True:
            with suppress(filelock.Timeout):
                self._lock.acquire(blocking=False)
                break
            if address := serving_at(path):
                raise Locked(f"{path.name} is already being served at {address}", address)
            if time.monotonic() > deadline:
                raise Locked(
                    f"{path.name} is already open for writing, in this process or another; "
                    "close that study first, or open this one with readonly=True"
                )
            time.sleep(0.01)
        self.announce(None)

    def announce(self, address: str | None) -> None:
        if address is None:
            _note(self._path).unlink(missing_ok=True)
        else:
            draft = _note(self._path).with_suffix(".draft")
            draft.write_text(address + "\n", "utf-8")
            draft.replace(_note(self._path))

    def release(self) -> None:
        # Removing the lock file first is safe: filelock tries again if it has locked one that is
        # gone. Windows refuses, and there filelock removes the file itself.
        with suppress(OSError):
            self.announce(None)
            Path(self._lock.lock_file).unlink()
        self._lock.release()
