"""The cost of a trial in memory, beside the quickest peers."""

import contextlib
import gc
import tempfile
import time

import numpy as np

from tools.bench import peers, table

NEVERGRAD = {f"Nevergrad {name}": peers.nevergrad(name) for name in ("PSO", "ES", "DE")}
CMA_BATCH = {"DEAP": peers.deap_cma, "fcmaes": peers.fcmaes(False), "pycma": peers.pycma}

# Strategy, batch size (0 is one at a time), the goal, and the peers.
ROWS = [
    ("cma", 0, 2, {"cmaes": peers.cmaes, "modcma": peers.modcma, "pycma": peers.pycma}),
    ("ga", 0, 2, {"DEAP": peers.deap_ga}),
    *((name, 0, 10, NEVERGRAD) for name in ("pso", "es", "ep", "aco")),
    ("cma", 100, 2, CMA_BATCH),
    ("ga", 100, 2, {"DEAP": peers.deap_ga, "pymoo": peers.pymoo("ga")}),
    ("es", 100, 2, {"DEAP": peers.deap_es, "pymoo": peers.pymoo("es")}),
    ("pso", 100, 2, {"pymoo": peers.pymoo("pso")}),
    ("cma", 100, None, {"fcmaes, compiled": peers.fcmaes(True)}),
    ("pso", 100, None, {"pyswarms, by callback": peers.pyswarms}),
]
TRIALS = 3000


def microseconds(make, d, size, seed):
    run = make(d, size, seed)
    gc.collect()
    began = time.perf_counter()
    count = run(TRIALS)
    return (time.perf_counter() - began) / count * 1e6


def main(repeats):
    columns = (
        "Strategy",
        "Calls",
        "d",
        "Ours, µs",
        "Quickest peer",
        "Peer, µs",
        "Times quicker",
        "Goal",
    )
    table.header("Cost per trial", *columns)
    # pyswarms leaves a log file in the working folder.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, size, goal, rivals in ROWS:
            for d in (10, 100):
                contenders = {
                    "ours": peers.evostream(name),
                    "alone": peers.objective_alone,
                } | rivals
                times = {label: [] for label in contenders}
                for seed in range(repeats + 1):
                    for label, make in contenders.items():
                        times[label].append(microseconds(make, d, size, seed))
                    gc.freeze()  # or the peers' many modules would slow everyone's collections
                net = {label: np.subtract(t, times["alone"])[1:] for label, t in times.items()}
                best = min(rivals, key=lambda label: np.median(net[label]))
                met = goal and np.median(net[best] / net["ours"]) >= goal
                table.row(
                    f"`{name}`",
                    f"batches of {size}" if size else "one at a time",
                    d,
                    table.median(net["ours"]),
                    best,
                    table.median(net[best]),
                    table.ratios(net[best], net["ours"]),
                    f"{goal}, {'met' if met else '**missed**'}" if goal else "none",
                )
