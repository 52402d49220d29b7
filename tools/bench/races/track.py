"""Running one race, and keeping the peers' results so that they are run only once."""

import heapq
import itertools
import json
import math
import time
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.bench.races.problems import SUITES
from tools.bench.races.runners import RUNNERS

TARGETS = (1e1, 1e0, 1e-1, 1e-2, 1e-4, 1e-6)
SIGMA = 0.75  # of the log of a trial's run time
KEPT = Path("build/races")


class Race(NamedTuple):
    suite: str
    function: int
    d: int
    instance: int
    workers: int
    trials: int
    """How many trials workers that never idle would finish."""

    @property
    def horizon(self):
        return self.trials / self.workers * math.exp(SIGMA**2 / 2)


class Over(BaseException):
    """Not an `Exception`, which a peer might catch."""


def run(name, race):
    """Each improvement as (time, trials, gap), the number of trials, and the CPU seconds."""
    problem = SUITES[race.suite](race.function, race.d, race.instance)
    seed = race.function * 10_000 + race.d * 100 + race.instance
    durations = iter(np.random.default_rng(seed).lognormal(0, SIGMA, 3 * race.trials + 99).tolist())
    trace, count, now = [], 0, 0.0

    def finish(when, x):
        nonlocal count, now
        if when > race.horizon and (race.workers > 1 or count >= race.trials):
            raise Over
        count, now, x = count + 1, when, np.clip(x, -5, 5)
        gap = problem.gap(x)
        if gap < (trace[-1][2] if trace else math.inf):
            trace.append((when, count, gap))
        if gap <= TARGETS[-1]:
            raise Over
        return problem.measure(x, gap)

    runner = RUNNERS[name](problem, race.workers, race.trials, seed)
    began, running, order = time.process_time(), [], itertools.count()
    try:
        if hasattr(runner, "minimize"):
            runner.minimize(lambda x: finish(now + next(durations), x))
        while True:
            while len(running) < race.workers and (asked := runner.ask()):
                heapq.heappush(running, (now + next(durations), next(order), *asked))
            when, _, handle, x = heapq.heappop(running)
            runner.tell(handle, finish(when, x))
    except Over:
        pass
    return {"trace": trace, "trials": count, "cpu": time.process_time() - began}


def _file(name, race):
    return KEPT / name / ("-".join(map(str, race)) + ".json")


def _keep(name, race):
    (file := _file(name, race)).parent.mkdir(parents=True, exist_ok=True)
    (draft := file.with_suffix(".draft")).write_text(json.dumps(run(name, race)))
    draft.replace(file)


def results(name, races):
    """Delete the folder `KEPT`, or a runner's part of it, to run its races again."""
    if missing := [(name, race) for race in races if not _file(name, race).exists()]:
        with Pool() as pool:
            pool.starmap(_keep, missing[::-1], 1)
    return [json.loads(_file(name, race).read_text()) for race in races]


def times(result, race):
    """When each target was reached; NaN if not by the horizon."""
    return np.array(
        [
            next((t for t, _, gap in result["trace"] if gap <= goal and t <= race.horizon), np.nan)
            for goal in TARGETS
        ]
    )


def log_ratios(theirs, ours, race):
    """For each target that either reached. Not reaching one counts as twice the horizon."""
    both = np.array([times(theirs, race), times(ours, race)])
    late, soon = np.nan_to_num(both[:, ~np.isnan(both).all(axis=0)], nan=2 * race.horizon)
    return np.log(late / soon)
