"""Trials to a feasible result within 0.1% of the known optimum."""

from multiprocessing import Pool

import numpy as np

import evostream as evo
from tools.bench import table
from tools.problems import CONSTRAINED, Constrained

MOST = 20_000
HELD_OUT = ("g7", "g9", "g10", "g18", "g24")  # as pymoo has them


class Reached(Exception):
    pass


def problem(name):
    if name in CONSTRAINED:
        return CONSTRAINED[name]
    from pymoo.problems import get_problem

    posed = get_problem(name)

    def evaluate(x):
        out = {}
        posed._evaluate(x[None], out)
        return float(np.ravel(out["F"])[0]), np.ravel(out["G"]).tolist()

    return Constrained(evaluate, list(posed.xl), list(posed.xu), float(posed.pareto_front().min()))


def ours(strategy):
    def run(posed, evaluate, seed):
        study = evo.Study(posed.space, strategy=strategy, seed=seed)
        for trial in study:
            cost, constraints = evaluate(trial.params["x"])
            study.tell(trial, cost, constraints=constraints)

    return run


def lagrangian(posed, evaluate, seed):
    """pycma's adaptive augmented Lagrangian, in the unit box, restarted when it stops."""
    import cma

    low, high, rng, last = (
        np.array(posed.low),
        np.array(posed.high),
        np.random.default_rng(seed),
        {},
    )

    def both(z):
        if z.tobytes() not in last:
            last[z.tobytes()] = evaluate(low + z * (high - low))
        return last[z.tobytes()]

    while True:
        options = {"verbose": -9, "bounds": [0, 1], "seed": int(rng.integers(1, 2**31))}
        es = cma.CMAEvolutionStrategy(rng.uniform(0.2, 0.8, len(low)), 0.25, options)
        cost = cma.ConstrainedFitnessAL(lambda z: both(z)[0], lambda z: both(z)[1], logging=0)
        while not es.stop():
            points = es.ask()
            es.tell(points, [cost(z) for z in points])
            cost.update(es)


def pymoo(posed, evaluate, seed, size=30):
    """Its differential evolution, with feasible results first."""
    from pymoo.algorithms.soo.nonconvex.de import DE
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Posed(Problem):
        def _evaluate(self, x, out):
            out["F"], out["G"] = map(np.array, zip(*map(evaluate, x)))

    count = len(posed.evaluate(np.array(posed.high, float))[1])
    task = Posed(
        len(posed.low), n_ieq_constr=count, xl=np.array(posed.low), xu=np.array(posed.high)
    )
    minimize(task, DE(size, variant="DE/best/1/bin", CR=0.9, F=0.7), ("n_eval", MOST), seed=seed)


ENTRANTS = {"`auto`": ours("auto"), "`cma`": ours("cma"), "pycma": lagrangian, "pymoo": pymoo}


def trials(name, entrant, seed, most=MOST):
    posed, count = problem(name), 0

    def evaluate(x):
        nonlocal count
        cost, constraints = posed.evaluate(x)
        count += 1
        if count == most or (cost <= posed.target and max(constraints) <= 0):
            raise Reached
        return cost, constraints

    try:
        ENTRANTS[entrant](posed, evaluate, seed)
    except Reached:
        return count
    return most


def _times_fewer(counts):
    """A row for each seed: the better peer's median over that of `auto`."""
    medians = np.median(counts, axis=0)
    return medians[2:].min() / medians[0]


def main(quick):
    names, seeds = (("g04", "g24"), range(2)) if quick else ((*CONSTRAINED, *HELD_OUT), range(10))
    table.header("Constraints", "Problem", *ENTRANTS, "Times fewer", "Goal")
    with Pool() as pool:
        for name in names:
            counts = [pool.starmap(trials, [(name, e, s) for s in seeds], 1) for e in ENTRANTS]
            ratio, shown = table.interval(_times_fewer, np.transpose(counts))
            table.row(name, *map(table.spread, counts), shown, table.verdict(ratio, 2))
