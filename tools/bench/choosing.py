"""Every strategy, with its default settings, on every kind of problem that it takes."""

from functools import cache
from multiprocessing import Pool
from typing import NamedTuple

import numpy as np

import evostream as evo
from tools import functions, instances, problems
from tools.bench import table

# Anywhere else, these do just what their inner strategy does.
OWN_GROUND = dict.fromkeys(("weighted", "lexicographic"), ("2 aims", "3 aims"))
OWN_GROUND |= dict.fromkeys(("penalty", "rejection"), ("Limits",))
ELSEWHERE = ("live", "gp", "gnarl", "epnet", "g-prop")


class Kind(NamedTuple):
    space: dict
    cost: object
    budget: int
    measure: object = lambda study: study.best_value
    keywords: tuple = ()


def _mixed(x, n, c):
    return functions.sphere(x) + abs(n - 13) / 4 + "dbeac".index(c)


def _missed_minima(study):
    found = np.array([trial.params["x"] for trial in study.optima()])
    return int((np.linalg.norm(found[:, None] - problems.MINIMA, axis=2).min(axis=0) > 0.1).sum())


def _gap(optimum):
    return lambda study: 100 * ((study.best_value or np.inf) / optimum - 1)


def _permuted(name, optimum):
    parameter, cost = instances.problem(name)
    return Kind({"order": parameter}, cost, 3000, _gap(optimum))


def _front(cost, count, whole):
    keywords = ("direction", ["minimize"] * count), ("reference", [1.1] * count)

    def missing(study):
        return 100 * (1 - study.status()["hypervolume"] / whole)

    return Kind({"x": evo.Vector(10, 0, 1)}, cost, 1000, missing, keywords)


@cache
def kinds():
    five, beam = {"x": evo.Vector(5, -5, 5)}, problems.CONSTRAINED["welded beam"]
    mixed = {"x": evo.Vector(3, -5, 5), "n": evo.Int(0, 20), "c": evo.Categorical(list("abcde"))}
    plane = {"x": evo.Vector(2, -6, 6)}
    return {
        "Smooth": Kind(five, functions.rosenbrock, 500),
        "Rugged": Kind(five, functions.rastrigin, 2000),
        "Mixed": Kind(mixed, _mixed, 200),
        "Limits": Kind(beam.space, beam, 500, _gap(beam.optimum)),
        "Optima": Kind(plane, problems.himmelblau, 2000, _missed_minima),
        "Bits": Kind({"bits": evo.Bits(64)}, problems.landscape(64), 3000),
        "Traps": Kind({"bits": evo.Bits(30)}, problems.traps(30), 8000),
        "Tour": _permuted("berlin52", instances.TOURS["berlin52"]),
        "Order": _permuted("had20", instances.ASSIGNMENTS["had20"]),
        "2 aims": _front(problems.zdt1, 2, 1.21 - 1 / 3),
        "3 aims": _front(problems.dtlz2, 3, 1.331 - np.pi / 6),
    }


def outcome(strategy, kind, seed):
    space, cost, budget, measure, keywords = kinds()[kind]
    keywords = {"strategy": strategy, "budget": budget, "seed": seed, **dict(keywords)}
    if kind not in OWN_GROUND.get(strategy, [kind]):
        return np.nan
    try:
        evo.Study(space, **keywords)
    except evo.Invalid:
        return np.nan
    return measure(evo.minimize(cost, space, **keywords))


def _show(value):
    if np.isnan(value):
        return ""
    return "none" if np.isinf(value) else "0" if value < 1e-6 else f"{float(f'{value:.2g}'):g}"


def main(quick):
    if not instances.folder():
        print("\nSet EVOSTREAM_DATA to a folder with tsplib/ and qaplib/ for choosing.")
        return
    names = [name for name in evo.strategies.names() if name not in ELSEWHERE]
    names, repeats = (names[:7], 1) if quick else (names, 10)
    runs = [(name, kind, seed) for name in names for kind in kinds() for seed in range(repeats)]
    with Pool() as pool:
        results = np.reshape(pool.starmap(outcome, runs, 1), (len(names), -1, repeats))
    cells = [list(map(_show, row)) for row in np.median(results, axis=2)]
    best = [_show(value) for value in np.nanmin(np.median(results, axis=2), axis=0)]
    table.header("Choosing", "Strategy", *kinds())
    for name, row in zip(names, cells):
        table.row(f"`{name}`", *(f"**{a}**" if a == b else a for a, b in zip(row, best)))
