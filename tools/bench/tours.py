"""Tours and assignments: the gap to the known optimum after 20,000 trials."""

from multiprocessing import Pool

import numpy as np

import evostream as evo
from tools import instances
from tools.bench import table

OPTIMA = instances.TOURS | instances.ASSIGNMENTS
NAMES = (
    "bayg29",
    "ftv33",
    "att48",
    "ry48p",
    "berlin52",
    "gr96",
    "kroA100",
    "gr120",
    "a280",
    "pcb442",
)
NAMES += ("nug12", "chr15a", "tai20a")


def pymoo_ga(name, seed):
    """With order crossover and inversion, as in its own tour example, and duplicates removed."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ox import OrderCrossover
    from pymoo.operators.mutation.inversion import InversionMutation
    from pymoo.operators.sampling.rnd import PermutationRandomSampling
    from pymoo.optimize import minimize

    parameter, cost = instances.problem(name)

    class Posed(Problem):
        def _evaluate(self, x, out):
            out["F"] = np.array([cost(order) for order in x])

    operators = {"crossover": OrderCrossover(), "mutation": InversionMutation()}
    ga = GA(40, sampling=PermutationRandomSampling(), **operators)
    posed = Posed(parameter.size, xl=0, xu=parameter.size - 1, vtype=int)
    return minimize(posed, ga, ("n_eval", 20_000), seed=seed).F[0]


def permuted(name, strategy, seed):
    if strategy == "pymoo":
        return pymoo_ga(name, seed)
    (parameter, cost), optimum = instances.problem(name), OPTIMA[name]
    keywords = {"strategy": strategy, "budget": 20_000, "target": optimum, "seed": seed}
    return evo.minimize(cost, {"order": parameter}, **keywords).best_value


def main(quick):
    if not instances.folder():
        print("\nSet EVOSTREAM_DATA to a folder with tsplib/ and qaplib/ for the permutations.")
        return
    table.header("Tours and assignments", "Instance", "`auto`, %", "pymoo's GA, %", "Goal")
    seeds = range(2 if quick else 10)
    with Pool() as pool:
        for name in ("berlin52", "nug12") if quick else NAMES:
            runs = [(name, strategy, seed) for strategy in ("auto", "pymoo") for seed in seeds]
            gaps = 100 * (np.reshape(pool.starmap(permuted, runs, 1), (2, -1)) / OPTIMA[name] - 1)
            cells = [f"{table.spread(row, '{:.1f}'.format)}, {np.sum(row == 0)}" for row in gaps]
            ours, theirs = np.median(gaps, axis=1)
            met = ours <= theirs / 2 and (ours <= 2 or name in instances.ASSIGNMENTS)
            table.row(name, *cells, table.outcome(met))
