"""Timing a study's calls one by one."""

import gc
from collections import deque
from time import perf_counter

import numpy as np

from tools.bench import table


def ripples(x):
    """A cost on which no search soon runs out of things to do."""
    x = np.asarray(x, float).ravel() - 0.3
    return float(x @ x + 3 * np.sin(3 * x) @ np.cos(np.arange(len(x))))


class Stopwatch:
    def __init__(self):
        self.calls = []
        gc.collect()  # or some call would pay for the last study's remains

    def time(self, call, *arguments):
        began = perf_counter()
        result = call(*arguments)
        self.calls.append(perf_counter() - began)
        return result

    def cell(self, trials):
        """The mean µs of a trial, and in brackets the ms of the slowest call."""
        mean, slowest = 1e6 * sum(self.calls) / trials, 1e3 * max(self.calls)
        return f"{table.figure(mean)} ({table.figure(slowest)})"


def turns(seconds, least, most):
    """Counts for so long, but to no less than `least` unless that takes ten times as long."""
    began = perf_counter()
    for turn in range(most):
        yield turn
        if perf_counter() - began > seconds * (1 if turn >= least else 10):
            return


def singly(source, cost, out, seconds):
    """`out` trials are kept out, and told oldest first."""
    watch = Stopwatch()
    held = deque(watch.time(source.ask) for _ in range(out - 1))
    for _ in turns(seconds, out + 150, 3000):
        held.append(watch.time(source.ask))
        trial = held.popleft()
        watch.time(source.tell, trial, cost(trial.params))
    return watch.cell(len(watch.calls) / 2)


def in_batches(source, cost, size, seconds):
    watch, trials = Stopwatch(), 0
    for _ in turns(seconds, 3, 100):
        batch = watch.time(source.ask_many, size)
        watch.time(source.tell_many, batch, [cost(trial.params) for trial in batch])
        trials += len(batch)
    return watch.cell(trials)
