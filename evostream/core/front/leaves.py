"""The front of three or more objectives, in leaves of near rows, each with its bounding box.

As in an ND-tree (Jaszkiewicz and Lust, 2018), a result is compared only with leaves that could
matter to it.
"""

from __future__ import annotations

import numpy as np

from evostream.core.front.base import Front
from evostream.space import Array

LEAF = 64

_all = np.logical_and.reduce  # over the first axis, and in half the time that `all` takes


class Leaves(Front):
    def __init__(self, objectives: int) -> None:
        super().__init__()
        self.leaves = 1
        self.rows: Array = np.full((objectives, 1, LEAF), np.nan)
        """By objective, leaf and slot. No comparison holds for an empty slot."""
        self.owners: Array = np.full((1, LEAF), -1)
        self.boxes: Array = np.full((2, objectives, 1), np.nan)

    def _admit(self, id: int, cost: list[float]) -> bool:
        point = np.array(cost)[:, None]
        low, high, deep = self.boxes[0], self.boxes[1], point[:, None]
        rows = self.rows.take(_all(low <= point).nonzero()[0], axis=1)
        places, slots = _all(rows <= deep).nonzero()
        if len(places):  # any that is no worse either beats it, or is its twin and beats no more
            if rows[:, places[0], slots[0]].tolist() != cost:
                return False
        else:
            leaves = _all(high >= point).nonzero()[0]
            places, slots = _all(self.rows.take(leaves, axis=1) >= deep).nonzero()
            for leaf, slot in zip(leaves[places].tolist(), slots.tolist()):
                del self.members[self.owners.item(leaf, slot)]
                self.rows[:, leaf, slot], self.owners[leaf, slot] = np.nan, -1
        self.members[id] = cost
        if self.leaves > 4 + len(self.members) // 12:  # most of what they held has been beaten
            self.restore(self.members)
        else:
            self._insert(id, point)
        return True

    def restore(self, members: dict[int, list[float]]) -> None:
        self.members = members
        self.rows[:], self.owners[:], self.boxes[:], self.leaves = np.nan, -1, np.nan, 1
        if members:
            self._place(self.costs.T, np.array(list(members)), 0)

    def _insert(self, id: int, point: Array) -> None:
        low, high, leaf = self.boxes[0, :, : self.leaves], self.boxes[1, :, : self.leaves], 0
        if self.leaves > 1:
            outside = np.minimum(np.maximum(np.maximum(low - point, point - high), 0), 1e150)
            spans = np.maximum.reduce(low, 1) - np.minimum.reduce(low, 1) + 1e-150
            leaf = int((1 / spans).dot(outside).argmin())
        owners, cost = self.owners[leaf], point[:, 0]
        slot = owners.argmin()
        self.rows[:, leaf, slot], owners[slot] = cost, id
        low[:, leaf], high[:, leaf] = np.fmin(low[:, leaf], cost), np.fmax(high[:, leaf], cost)
        if owners[owners.argmin()] >= 0:
            self._place(self.rows[:, leaf].copy(), owners.copy(), leaf)

    def _place(self, rows: Array, owners: Array, leaf: int) -> None:
        """Put these in the leaf, or if they would fill it, half of them in a new one."""
        if len(owners) < LEAF:
            self.rows[:, leaf], self.owners[leaf] = np.nan, -1
            self.rows[:, leaf, : len(owners)], self.owners[leaf, : len(owners)] = rows, owners
            self.boxes[:, :, leaf] = rows.min(axis=1), rows.max(axis=1)
            return
        if self.leaves == len(self.owners):
            self.rows = np.concatenate((self.rows, self.rows * np.nan), axis=1)
            self.boxes = np.concatenate((self.boxes, self.boxes * np.nan), axis=2)
            self.owners = np.concatenate((self.owners, np.full_like(self.owners, -1)))
        other, self.leaves = self.leaves, self.leaves + 1
        known = np.hstack((rows, *self.boxes[:, :, :other])).clip(-1e150, 1e150)
        spans = np.nanmax(known, axis=1) - np.nanmin(known, axis=1) + 1e-150
        widest = (np.ptp(known[:, : len(owners)], axis=1) / spans).argmax()
        halves = np.array_split(rows[widest].argsort(kind="stable"), 2)
        for half, home in zip(halves, (leaf, other)):
            self._place(rows[:, half], owners[half], home)
