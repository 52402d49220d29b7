"""The front of two objectives. In order of the first, the second only falls, like stairs."""

from __future__ import annotations

from bisect import bisect

from evostream.core.front.base import Front

LONGEST = 512  # steps in a flight, so that putting one in never moves many

Step = tuple[float, float, int]


class Stairs(Front):
    def __init__(self) -> None:
        super().__init__()
        self.flights: list[list[Step]] = [[]]
        self.heads: list[Step] = []
        """The first step of each flight but the first."""

    def _admit(self, id: int, cost: list[float]) -> bool:
        (x, y), flights, heads = cost, self.flights, self.heads
        flight = flights[number := bisect(heads, step := (x, y, id))]
        place = bisect(flight, step)
        if place and flight[place - 1][1] <= y and flight[place - 1][:2] != (x, y):
            return False
        flight.insert(place, step)
        self.members[id], place = cost, place + 1
        while place < len(flight) or number < len(heads):  # those that it beats come next
            if place == len(flight):
                flight += flights.pop(number + 1)
                del heads[number]
            if flight[place][1] < y or flight[place][:2] == (x, y):
                break
            del self.members[flight.pop(place)[2]]
        if (half := len(flight) // 2) > LONGEST // 2:
            flights[number : number + 1] = flight[:half], flight[half:]
            heads.insert(number, flight[half])
        return True
