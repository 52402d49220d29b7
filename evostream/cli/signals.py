"""Stopping cleanly when asked to."""

from __future__ import annotations

import signal
from collections.abc import Callable
from typing import Any


def on_stop(action: Callable[[int], object]) -> None:
    """Call `action` with the signal's number on Ctrl-C, SIGTERM, or the terminal's closing."""

    def handle(number: int, frame: Any) -> None:
        action(number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        nohup = number and name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if number and not nohup:
            signal.signal(number, handle)
