"""The keys of recent calls, by which one that is repeated gets the same trials again."""

from __future__ import annotations

from collections.abc import Collection

SEAT = "\0"
"""Starts a key that a worker uses for every ask. It stands for whatever that worker holds."""
RECENT = 1024  # how many calls back a key is still known, besides those of pending trials


class Keys:
    def __init__(self, pending: Collection[int]) -> None:
        self._pending = pending
        self.ids: dict[str, list[int]] = {}

    def remember(self, key: str, *ids: int) -> None:
        if key.startswith(SEAT):
            return
        self.ids.setdefault(key, []).extend(ids)
        if len(self.ids) > 2 * (RECENT + len(self._pending)):
            items = list(self.ids.items())
            live = [item for item in items[:-RECENT] if any(id in self._pending for id in item[1])]
            self.ids = dict(live + items[-RECENT:])
