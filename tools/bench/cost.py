"""The cost of a trial in memory, beside the quickest peers."""

import contextlib
import gc
import tempfile
import time

import numpy as np

from evostream.strategies import Results
from tools.bench import peers, table
from tools.bench.stopwatch import Stopwatch

NEVERGRAD = {f"Nevergrad {name}": peers.nevergrad(name) for name in ("PSO", "ES")}
CMA_BATCH = {"DEAP": peers.deap_cma, "fcmaes": peers.fcmaes(False), "pycma": peers.pycma}

# Strategies, the batch size (0 is one at a time), the goal, and the peers.
ROWS = [
    (["cma"], 0, 2, {"cmaes": peers.cmaes, "modcma": peers.modcma, "pycma": peers.pycma}),
    (["ga"], 0, 2, {"DEAP": peers.deap_ga}),
    (["pso", "es", "ep", "aco", "de"], 0, 10, NEVERGRAD),
    (["nsga2"], 0, 10, {"Optuna": peers.optuna_nsga2, "pymoo": peers.pymoo("nsga2")}),
    (["cma"], 100, 2, CMA_BATCH),
    (["ga"], 100, 2, {"DEAP": peers.deap_ga, "pymoo": peers.pymoo("ga")}),
    (["es"], 100, 2, {"DEAP": peers.deap_es, "pymoo": peers.pymoo("es")}),
    (["pso"], 100, 2, {"pymoo": peers.pymoo("pso")}),
    (["nsga2"], 100, 2, {"pymoo": peers.pymoo("nsga2"), "DEAP": peers.deap_nsga2}),
    (["cma"], 100, None, {"fcmaes, compiled": peers.fcmaes(True)}),
    (["pso"], 100, None, {"pyswarms, by callback": peers.pyswarms}),
]


def microseconds(make, d, size, seed, trials):
    run = make(d, size, seed)
    gc.collect()
    began = time.perf_counter()
    count = run(trials)
    return (time.perf_counter() - began) / count * 1e6


def strategy_alone(name, d, size, seed, trials):
    """The µs of a trial that go on the strategy's own arithmetic, with no study around it."""
    driver, watch, done = (
        peers.study_for(name, d, size, seed)._journal.engine.driver,
        Stopwatch(),
        0,
    )
    while done < trials:
        genes, memos = watch.time(driver.search.propose, driver.rng, size or 1, 0)
        x, count = 10 * genes - 5, len(genes)
        scores = np.array(list(map(peers.valley, x))) if name == "auto" else peers.spheres(x)
        costs, scores = (peers.pairs(x), 0 * scores) if name == "nsga2" else (scores, scores)
        memos = np.zeros((count, driver.search.memo_size)) if memos is None else memos
        results = Results(genes, memos, scores, costs.tolist(), [None] * count)
        watch.time(driver.search.learn, driver.rng, results)
        done += count
    return 1e6 * sum(watch.calls) / done


def compare(names, size, goal, rivals, d, repeats, trials):
    ours = {name: peers.evostream(name) for name in names}
    contenders = ours | {"alone": peers.objective_alone} | rivals
    times = {label: [] for label in contenders}
    for seed in range(repeats + 1):  # the first round only warms up
        for label, make in contenders.items():
            times[label].append(microseconds(make, d, size, seed, trials))
        gc.freeze()  # or the peers' many modules would slow everyone's collections
    net = {label: np.subtract(t, times["alone"])[1:] for label, t in times.items()}
    best = min(rivals, key=lambda label: np.median(net[label]))
    for name in names:
        table.row(
            f"`{name}`",
            f"batches of {size}" if size else "one at a time",
            d,
            table.median(net[name]),
            table.median([strategy_alone(name, d, size, seed, trials) for seed in range(repeats)]),
            best,
            table.median(net[best]),
            table.ratios(net[best], net[name]),
            table.verdict(np.median(net[best] / net[name]), goal),
        )


def main(quick):
    repeats, share = (1, 4) if quick else (11, 1)
    columns = "Strategy", "Calls", "d", "Ours, µs", "Its arithmetic", "Quickest peer", "Peer, µs"
    table.header("Cost per trial", *columns, "Times quicker", "Goal")
    # pyswarms leaves a log file in the working folder.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for row in ROWS:
            for d in (10, 100):
                compare(*row, d, repeats, 2000 // share)
        for d in (5, 10):
            compare(["auto"], 0, 1, {"lq-CMA-ES": peers.lq_cma}, d, repeats, 600 // share)
