"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
from datetime import timedelta
from time import monotonic
from typing import Any, Self

from evostream.cli.output import say

LINE_EVERY = 10.0  # seconds


def _bar(budget: int | None) -> Any:
    from rich import console, progress  # late, as that takes longer than many a whole run

    columns = progress.BarColumn(24), progress.TextColumn("{task.description}", markup=False)
    screen = console.Console(stderr=True)
    bar = progress.Progress(*columns, console=screen, redirect_stdout=False, refresh_per_second=4)
    bar.add_task("", total=budget)
    return bar


class Progress:
    def __init__(self, status: dict[str, Any]) -> None:
        self._began, self._spent = monotonic(), status["spent"]
        self._next_line, self._said = self._began + LINE_EVERY, ""
        self._bar = _bar(status["budget"]) if sys.stderr.isatty() else None
        self._text = ""
        self.show(status)

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        elif self._text != self._said:
            say(self._text)

    def show(self, status: dict[str, Any]) -> None:
        spent, budget, now = status["spent"], status["budget"], monotonic()
        parts = [f"{spent}/{budget} trials" if budget else f"{spent} trials"]
        if status["failed"]:
            parts.append(f"{status['failed']} failed")
        if status["best_value"] is not None:
            parts.append(f"best {status['best_value']:.6g}")
        if status["hypervolume"] is not None:
            parts.append(f"front of {status['front']}, hypervolume {status['hypervolume']:.6g}")
        if status["finished"]:
            parts.append(f"finished ({status['reason']})")
        elif spent == self._spent and not status["pending"]:
            self._began = now  # a server's wait for its first worker says nothing of the rate
        elif budget and spent > self._spent:
            left = (now - self._began) / (spent - self._spent) * (budget - spent)
            parts.append(f"{timedelta(seconds=round(min(left, 1e9)))} left")
        self._text = ", ".join(parts)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=spent, description=self._text)
        elif now >= self._next_line and parts[0] != self._said.partition(",")[0]:
            self._next_line, self._said = now + LINE_EVERY, self._text
            say(self._text)
