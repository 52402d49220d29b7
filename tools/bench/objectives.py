"""Several objectives: trials to reach a peer's hypervolume, and the cost of a growing front."""

import time
import warnings
from functools import cache
from itertools import product
from multiprocessing import Pool

import numpy as np

import evostream as evo
from tools.bench import table
from tools.problems import dtlz2

TRIALS, SHORT = 2000, 200
PROBLEMS = {  # the number of variables, and the reference point
    "zdt1": (30, [1.1, 2]),
    "zdt2": (30, [1.1, 2]),
    "zdt3": (30, [1.1, 2]),
    "zdt4": (10, [1.1, 30]),
    "zdt6": (10, [1.1, 6]),
    "dtlz1": (7, [50] * 3),
    "dtlz2": (12, [1.1] * 3),
    "dtlz7": (12, [1.1, 1.1, 10]),
    "welded_beam": (None, [40, 0.02]),
    "truss2d": (None, [0.06, 1.1e5]),
    "carside": (None, [42, 4.5, 13]),
    "kursawe": (None, [-14, 1]),
}


@cache
def problem(name):
    from pymoo.problems import get_problem

    return get_problem(name, **({"n_var": PROBLEMS[name][0]} if PROBLEMS[name][0] else {}))


def evaluate(name, x):
    out = {}
    with np.errstate(all="ignore"):
        problem(name)._evaluate(np.array(x)[None], out)
    return np.ravel(out["F"]), np.ravel(out.get("G", []))


def volume(name, results):
    """Of every feasible result that was seen, for all contenders alike."""
    from pymoo.indicators.hv import HV

    costs = np.array([f for f, g in results if (g <= 0).all() and np.isfinite(f).all()])
    reference = np.array(PROBLEMS[name][1], float)
    return HV(ref_point=reference)(costs) if len(costs) else 0.0


def pymoo(name, seed, kind, size):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.algorithms.moo.sms import SMSEMOA

    algorithm, results = {"NSGA-II": NSGA2, "SMS-EMOA": SMSEMOA}[kind](pop_size=size), []
    algorithm.setup(problem(name), seed=seed, termination=("n_eval", 10 * TRIALS))
    while len(results) < TRIALS:
        batch = algorithm.ask()
        algorithm.evaluator.eval(problem(name), batch)
        results += zip(batch.get("F"), batch.get("G"))
        algorithm.tell(batch)
    return volume(name, results[:TRIALS])


def tpe(name, seed):
    import optuna

    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    posed, results = problem(name), []
    limits = (
        {"constraints_func": lambda trial: results[trial.number][1]} if posed.n_ieq_constr else {}
    )
    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, **limits)
    study = optuna.create_study(directions=["minimize"] * posed.n_obj, sampler=sampler)
    ranges = map(optuna.distributions.FloatDistribution, posed.xl, posed.xu)
    space = {f"x{k}": each for k, each in enumerate(ranges)}
    for _ in range(SHORT):
        trial = study.ask(space)
        results.append(evaluate(name, list(trial.params.values())))
        study.tell(trial, results[-1][0].tolist())
    return volume(name, results)


def needed(name, seed, goals):
    """Our trials to reach each hypervolume, to within 3%; twice the peer's at most."""
    posed, results, counts = problem(name), [], [None] * len(goals)
    space = {"x": evo.Vector(posed.n_var, posed.xl, posed.xu)}
    study, due = evo.Study(space, direction=["minimize"] * posed.n_obj, seed=seed), 10
    while None in counts:
        trial = study.ask()
        results.append(evaluate(name, trial.params["x"]))
        study.tell(trial, results[-1][0], constraints=results[-1][1])
        if len(results) >= due:
            due, reached = 1.03 * due, volume(name, results)
            for k, (goal, theirs) in enumerate(goals):
                if not counts[k] and ((reached >= goal and reached) or len(results) >= 2 * theirs):
                    counts[k] = len(results)
    return counts


def compare(pool, name, seeds):
    entrants = [(kind, size) for kind in ("NSGA-II", "SMS-EMOA") for size in (20, 50)]
    medians = {
        e: np.median(pool.starmap(pymoo, [(name, s, *e) for s in seeds], 1)) for e in entrants
    }
    best, short = (
        max(medians, key=medians.get),
        np.median(pool.starmap(tpe, [(name, s) for s in seeds], 1)),
    )
    goals = [(medians[best], TRIALS), (short, SHORT)]
    ratios = [TRIALS, SHORT] / np.array(pool.starmap(needed, [(name, s, goals) for s in seeds], 1))
    cells = [table.spread(ratios[:, 0]), table.spread(ratios[:, 1]) if short else "it has none"]
    worst = np.median(ratios, axis=0)[: 1 + bool(short)].min()
    table.row(name, f"{best[0]}, {best[1]}", *cells, table.verdict(worst, 2))


def growth(ends):
    """Every result is on the front, which is the worst case."""
    table.header("A growing front", "Strategy", "Objectives", *(f"{end:,}" for end in ends))
    for strategy, count in product(("random", "auto"), (2, 5)):
        space = {"x": evo.Vector(count - 1, 0, 1)}
        study = evo.Study(space, direction=["minimize"] * count, strategy=strategy, seed=1)
        seconds = []
        for _ in range(ends[-1]):
            began = time.perf_counter()
            trial = study.ask()
            asked, costs = time.perf_counter(), dtlz2(trial.params["x"], count)
            ready = time.perf_counter()
            study.tell(trial, costs)
            seconds.append(time.perf_counter() - ready + asked - began)
        cells = [table.figure(1e6 * np.mean(seconds[end - 500 : end])) for end in ends]
        table.row(f"`{strategy}`", count, *cells)


def main(quick):
    columns = "Problem", "pymoo's best", "Times fewer than it", "than Optuna's TPE", "Goal"
    table.header("Several objectives", *columns)
    with Pool() as pool:
        for name in ("zdt1", "truss2d") if quick else PROBLEMS:
            compare(pool, name, range(2 if quick else 10))
    growth((1000,) if quick else (1000, 10_000, 30_000))
