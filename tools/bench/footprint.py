"""Import time, memory, the slowest calls, and whether a long history costs anything."""

import itertools
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil

import evostream as evo
from tools.bench import served, table
from tools.functions import rosenbrock, sphere

SPACE = {"x": evo.Vector(10, -5, 5)}


def import_seconds(module):
    script = (
        f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    )
    cached = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    return float(subprocess.check_output([sys.executable, "-c", script], env=cached))


def call_seconds(study, count, cost=sphere):
    """How long each ask and each tell took."""
    times = np.empty((count, 2))
    for k in range(count):
        began = time.perf_counter()
        trial = study.ask()
        asked = time.perf_counter()
        value = cost(trial.params["x"])
        ready = time.perf_counter()
        study.tell(trial, value)
        times[k] = asked - began, time.perf_counter() - ready
    return times


def late_over_early(folder, strategy, repeats, long):
    """Two studies take turns, 2,000 trials at a time: one from trial 1,000, one from `long`."""

    def study(name, length):
        path = folder and f"{folder}/{strategy}-{name}.evo"
        made = evo.Study(SPACE, strategy=strategy, seed=1, path=path, durability="process")
        call_seconds(made, length)
        return made

    # The young studies are kept, or the next would reuse their memory and skip its page faults.
    late, early, kept = [], [], []
    with study("old", long) as old:
        for turn in range(repeats):
            with study(turn, 1000) as young:
                kept.append(young)
                early.append(call_seconds(young, 2000).sum())
                late.append(call_seconds(old, 2000).sum())
    return np.divide(late, early)


def served_megabytes(folder, trials):
    with served.serving(folder, "process") as (address, pid):
        for _ in zip(range(trials), served.pipelined(address)):
            pass
        return psutil.Process(pid).memory_info().rss / 1e6


def main(quick):
    repeats, long = (2, 10_000) if quick else (11, 100_000)
    table.header("Footprint", "What", "Measured", "Goal")

    def row(what, values, most, show=table.ratio):
        table.row(what, table.spread(values, show), table.ceiling(values, most) if most else "")

    times = [list(map(import_seconds, ("evostream", "numpy"))) for _ in range(repeats + 1)][1:]
    row("`import evostream` over `import numpy`", np.divide(*np.transpose(times)), 1.5)
    for name in ("cma", "ga", "es", "ep", "pso", "aco", "de", "live", "auto"):
        start = {"x": np.zeros(10)} if name == "live" else None
        studies = (evo.Study(SPACE, strategy=name, start=start, seed=s) for s in range(repeats))
        slowest = [1000 * call_seconds(study, 500, rosenbrock).max() for study in studies]
        row(f"Slowest call in 1,000, `{name}`, d = 10, ms", slowest, name != "auto" and 1)
    with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
        for name, place in itertools.product(("cma", "ga"), (None, folder)):
            what = (
                f"Trial {long:,} over trial 1,000, `{name}`, {'on file' if place else 'in memory'}"
            )
            row(what, late_over_early(place, name, repeats, long), 1.1)
        sizes = [served_megabytes(folder, long) for _ in range(1 if quick else 3)]
        row(f"Memory of `evostream serve` after {long:,} trials, MB", sizes, 80, table.figure)
