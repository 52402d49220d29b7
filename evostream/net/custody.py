"""The trials that a client holds: their leases are renewed, and they are given back on the way out.

Both clients use a thread for this, so that a simulation which blocks an event loop keeps its lease.
"""

from __future__ import annotations

import os
import signal
import threading
import weakref
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from evostream.core.outcomes import wording
from evostream.errors import Disconnected, Error
from evostream.net.caller import BlockingLink, Caller, finish

_open: weakref.WeakSet[Custody] = weakref.WeakSet()


class Hold(NamedTuple):
    key: str
    owner: Hashable


def _on_sigterm(number: int, frame: Any) -> None:
    """Give the trials back, and then die as the process would have without us."""
    for custody in list(_open):
        custody.give_back()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _swap_handler(old: Any, new: Any) -> None:
    """A handler of the program's own is left alone."""
    with suppress(ValueError):  # only the main thread may set one
        if signal.getsignal(signal.SIGTERM) == old:
            signal.signal(signal.SIGTERM, new)


class Custody:
    def __init__(self, caller: Caller) -> None:
        self.held: dict[int, Hold] = {}
        self.asking: dict[Hashable, Hold] = {}
        """For each owner, an unanswered ask, which may have been given trials all the same."""
        self._like, self._pid = caller, os.getpid()
        self._stop = threading.Event()
        self._renewing = threading.Lock()
        _open.add(self)
        _swap_handler(signal.SIG_DFL, _on_sigterm)

    def take(self, id: int, hold: Hold, lease: float) -> None:
        self.held[id] = hold
        if lease < float("inf") and self._renewing.acquire(blocking=False):
            threading.Thread(
                target=self._renew, args=(lease / 4,), name="evostream", daemon=True
            ).start()

    def drop(self, id: int, hold: Hold | None) -> None:
        """Forget a trial, unless another thread of this client has been given it again since."""
        if self.held.get(id) is hold:
            self.held.pop(id, None)

    def _caller(self, silence: float) -> Caller:
        like = self._like
        return Caller(BlockingLink(), like.address, like.token, 0, silence, like.info)

    def _renew(self, period: float) -> None:
        caller = self._caller(10)
        while not self._stop.wait(period):
            with suppress(Error):  # the next round tries again
                for id in list(self.held):
                    finish(caller.call("heartbeat", id))
        finish(caller.close())

    def give_back(self, crash: BaseException | None = None) -> None:
        """A crash uses up one of the trial's retries, as the params may have caused it."""
        if self._pid != os.getpid():  # a forked child holds nothing
            return
        caller = self._caller(2)
        for hold in list(self.asking.values()):
            with suppress(Error):  # the same key gives the same trials
                for trial in (
                    finish(caller.call("ask_many", 1, {"key": hold.key, "timeout": 0})) or ()
                ):
                    self.held[trial["id"]] = hold
        self.asking.clear()
        for id, hold in list(self.held.items()):
            try:
                if isinstance(crash, Exception) and not isinstance(crash, Error):
                    options = {"retry": True, "key": hold.key}
                    finish(caller.call("fail", id, wording(crash), options))
                else:
                    finish(caller.call("release", id, {"key": hold.key}))
            except Disconnected:  # the leases will run out
                break
            except Error:  # the trial has had its result from elsewhere
                continue
        self.held.clear()
        finish(caller.close())

    def close(self) -> None:
        self._stop.set()
        self.held.clear()
        _open.discard(self)
        if not _open:
            _swap_handler(_on_sigterm, signal.SIG_DFL)

    def abandon(self) -> None:
        """The client was dropped, or the program is ending, with no call to `close`."""
        self.give_back()
        self.close()
