"""That each core strategy does the job that it is known for."""

from multiprocessing import Pool

import numpy as np

import evostream as evo
from evostream.strategies import CMA, EP, PSO
from tools import functions
from tools.bench import table


def study_of(strategy, function, d, seed, **keywords):
    space = {"x": evo.Vector(d, -5, 5)}
    return evo.minimize(function, space, strategy=strategy, seed=seed, **keywords)


def outcome(strategy, function, d, seed, budget, target=None):
    return study_of(strategy, function, d, seed, budget=budget, target=target).status()


def cma_trials(function, x0, seed):
    study = study_of(
        CMA(sigma=0.2), function, len(x0), seed, start={"x": x0}, target=1e-8, budget=10**6
    )
    return study.status()["spent"]


def pycma_trials(function, x0, seed):
    """With the same bounds, start and step size, and restarts that double the population."""
    import cma

    values, rng = [], np.random.default_rng(seed)

    def counted(x):
        values.append(function(x))
        return values[-1]

    options = {"verbose": -9, "seed": seed + 1, "ftarget": 1e-8, "bounds": [-5, 5], "verb_log": 0}
    cma.fmin2(
        counted, lambda: rng.uniform(-4, 4, len(x0)) if values else x0, 2, options, restarts=9
    )
    return 1 + int(np.flatnonzero(np.array(values) <= 1e-8)[0])


def against_pycma(pool, seeds, sizes):
    table.header("Beside pycma", "Function", *(f"d = {d}" for d in sizes))
    for function in (functions.sphere, functions.ellipsoid, functions.cigar, functions.rosenbrock):
        cells = []
        for d in sizes:
            runs = [(function, np.random.default_rng(s).uniform(-4, 4, d), s) for s in seeds]
            logs = np.log(pool.starmap(cma_trials, runs)) - np.log(pool.starmap(pycma_trials, runs))
            cells.append(f"{np.exp(logs.mean()):.2f} ± {logs.std(ddof=1) / len(logs) ** 0.5:.2f}")
        table.row(function.__name__, *cells)


def variants(pool, seeds, most):
    table.header("Variants", "Problem", "Figure", "One", "The other")
    needed = {
        name: pool.starmap(outcome, [(name, functions.ellipsoid, 10, s, most, 1e-3) for s in seeds])
        for name in ("cma", "es")
    }
    cells = [
        f"`{name}`: {table.spread([r['spent'] for r in runs])}, "
        f"{sum(r['reason'] == 'target' for r in runs)} of {len(runs)} reach it"
        for name, runs in needed.items()
    ]
    table.row("rotated ellipsoid, d = 10", f"trials to 1e-3, {most:,} at most", *cells)
    mutations = {f"`ep` {name}": EP(mutation=name) for name in ("cauchy", "gaussian")}
    swarms = {f"`pso` {name}": PSO(neighbourhood=name) for name in ("ring", "global")}
    for pair, function, d, budget in (
        (mutations, functions.ackley, 30, 15_000),
        (swarms, functions.ackley, 30, 15_000),
        (swarms, functions.sphere, 10, 3000),
    ):
        cells = [
            f"{label}: "
            + table.spread(
                [study_of(strategy, function, d, s, budget=budget).best_value for s in seeds]
            )
            for label, strategy in pair.items()
        ]
        table.row(f"{function.__name__}, d = {d}", f"best after {budget:,}", *cells)


def reliability(pool, seeds):
    """`cma` has no restarts here, as it had none when the claim was made."""
    entrants = {"`som-es`": "som-es", "`gas-es`": "gas-es", "`cma`": CMA(restarts=0)}
    table.header("Self-organising evolution strategies", "Function", *entrants)
    for function in (functions.rosenbrock, functions.ackley, functions.rastrigin):
        for d in (2, 5):
            runs = [
                pool.starmap(outcome, [(e, function, d, s, 1000 * d, 1e-4) for s in seeds])
                for e in entrants.values()
            ]
            hits = [sum(run["reason"] == "target" for run in row) for row in runs]
            table.row(f"{function.__name__}, d = {d}", *(f"{n} of {len(seeds)}" for n in hits))


def main(quick):
    with Pool() as pool:
        against_pycma(pool, range(2 if quick else 30), (2, 5) if quick else (2, 5, 10, 20))
        variants(pool, range(2 if quick else 10), 20_000 if quick else 10**6)
        reliability(pool, range(2 if quick else 30))
