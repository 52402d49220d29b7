"""An engine, its clock and its file, kept in step.

Every call is stored before it returns. If one is cut short, by a full disk or by Ctrl-C, the
engine may be half-changed, so it is thrown away and built again from the log.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic, time
from typing import TYPE_CHECKING, Any, TypeVar

from evostream.core import checkpoint, codec
from evostream.core.engine import Engine
from evostream.core.record import HOLDER, ID, Entry
from evostream.core.settings import Settings
from evostream.errors import (
    Conflict,
    Damaged,
    Error,
    Finished,
    Invalid,
    StorageError,
    UnknownTrial,
    Wait,
)
from evostream.space import Space
from evostream.strategies.base import Strategy

if TYPE_CHECKING:
    from evostream.storage.file import StudyFile

T = TypeVar("T")

TAIL = 512  # entries between checkpoints, and so the most that opening a small study replays
_REFUSALS = (Wait, Finished, Invalid, Conflict, UnknownTrial)


def load(file: StudyFile, origin: Settings, space: Space, strategy: Strategy | None) -> Engine:
    engine = Engine(origin, space, strategy, file.trials)
    with file.reading(), file.decoding():
        checkpoint.load(engine, file.checkpoint())
        for entry in file.entries(engine.base + 1, file.last_seq() + 1):
            engine.replay(entry)
    return engine


class Journal:
    def __init__(self, engine: Engine, file: StudyFile | None = None) -> None:
        """An engine without a strategy makes a read-only journal."""
        self.engine, self.file = engine, file
        self.lock = threading.RLock()
        self.readonly, self.closed = engine.driver is None, False
        # Leases must not feel the wall clock jump, but events should carry its time.
        self._epoch = time() - monotonic()
        self._stored = len(engine.log)
        self._tail = TAIL
        self._eager = file is not None
        self._sound: list[Entry] | None = None
        """If the engine is to be rebuilt: the entries that are good, but not in the file."""
        self._usable = not self.readonly
        self._renew()

    def _renew(self) -> None:
        now = monotonic() + self._epoch
        for id in self.engine.pending:
            self.engine.heartbeat(now, id)

    def apply(self, call: Callable[..., T], *args: Any) -> T:
        """Run one of `Engine`'s calls at the present time, and store what it did."""
        with self.lock:
            if not self._usable:
                if self.closed or self.readonly:
                    raise Invalid(f"the study is {'closed' if self.closed else 'read-only'}")
                self._current()
            engine = self.engine
            logged = len(engine.log)
            try:
                result = call(engine, monotonic() + self._epoch, *args)
            except _REFUSALS:
                if self._eager:  # leases may have ended on the way
                    self.commit()
                raise
            except BaseException:
                self._discard(engine.log[self._stored if self.file else 0 : logged])
                raise
            if self._eager:
                self.commit()
            return result

    @contextmanager
    def group(self) -> Iterator[None]:
        """Calls made inside share one commit, and count only if the block ends without error."""
        with self.lock:
            eager, self._eager = self._eager, False
            try:
                yield
            finally:
                self._eager = eager
                if eager and not self.closed and not self.readonly:
                    self.commit()

    def checkpoint_soon(self) -> None:
        self._tail = 0

    def commit(self, whole: bool = False) -> None:
        """Store the new entries. With `whole`, or once the log is long, add a checkpoint."""
        engine = self.engine if self._usable else self._current()
        log = engine.log
        if not self.file or (len(log) == self._stored and not whole):
            return
        first, entries = engine.base + self._stored + 1, log[self._stored :]
        try:
            if whole or len(log) >= self._tail:
                state = checkpoint.take(engine)
                touched = sorted({entry[ID] for entry in log} - {None})
                self.file.write(first, entries, state, [engine.history.row(id) for id in touched])
                checkpoint.forget(engine)
                # A large state is stored less often, so that it costs each trial the same.
                self._tail = max(TAIL, (len(state.books) + len(state.search)) // 500)
            else:
                self.file.write(first, entries)
            self._stored = len(engine.log)
        except BaseException:
            self._discard([])
            raise

    def _discard(self, sound: list[Entry]) -> None:
        self._sound, self._usable = sound, False

    @contextmanager
    def look(self) -> Iterator[Engine]:
        """The engine for a question, with any leases that are over ended first."""
        with self.lock:
            if self._usable and monotonic() + self._epoch >= self.engine.leases.next_check:
                with suppress(StorageError):  # a full disk must not stop a study being read
                    self.apply(Engine.expire)
            engine = self._current()
            try:
                yield engine
            except Error:
                raise
            except codec.DAMAGE as error:  # history is decoded only as it is read
                raise Damaged(f"the study is damaged: {error!r}") from error

    def _current(self) -> Engine:
        """The engine, rebuilt or caught up with the file's writer if need be."""
        old, file = self.engine, self.file
        if self._sound is not None:
            if file:
                engine = load(file, old.origin, *old.first)
            else:
                engine = Engine(old.origin, *old.first, None)
            self._stored = len(engine.log)
            for entry in self._sound:
                engine.replay(entry)
            self.engine = engine
            self._renew()
            self._sound, self._usable = None, not self.closed
        elif file and self.readonly and not self.closed and file.last_seq() != old.seq:
            self.engine = load(file, old.origin, *old.first)
        return self.engine

    def entries(self, first: int, count: int) -> list[Entry]:
        """Up to `count` log entries, from seq `first` on. Call it inside `look`."""
        engine, stop, logged = self.engine, first + count, self.engine.base + 1
        old = self.file.entries(first, min(stop, logged)) if self.file and first < logged else []
        return old + engine.log[max(first - logged, 0) : max(stop - logged, 0)]

    def close(self, clean: bool) -> None:
        """Unless `clean`, the trials that this process holds will go out again."""
        with self.lock:
            if self.closed:
                return
            try:
                if self.file and not self.readonly:
                    with suppress(StorageError):  # the events hold every result already
                        engine = self._current()
                        held = any(asked[HOLDER][0] for asked in engine.out())
                        if clean:
                            engine.detach()
                        if engine.log or (held and clean):
                            self.commit(whole=True)
            finally:
                self.closed, self._usable = True, False
                if self.file:
                    self.file.close()
