"""Symbolic regression: seconds to recover a formula from 100 exact rows."""

import math
import operator
import random
import time
import warnings
from multiprocessing import Pool

import numpy as np

import evostream as evo
from evostream.programs import Formula
from tools.bench import table

LIMIT = 5.0  # seconds
TUNED_ON = {  # the number of inputs, and their range
    "x**4 + x**3 + x**2 + x": (1, -1, 1),
    "sin(x**2)*cos(x) - 1": (1, -1, 1),
    "log(x + 1) + log(x**2 + 1)": (1, 0, 2),
    "2*sin(x1)*cos(x2)": (2, -1, 1),
    "6.674*x1*x2/x3**2": (3, 1, 5),
    "0.3989*exp(-x**2/2)": (1, 0, 3),
    "(x1 + x2)/(1 + x1*x2)": (2, 0.1, 1),
}
HELD_OUT = {
    "x**6 + x**5 + x**4 + x**3 + x**2 + x": (1, -1, 1),
    "sin(x) + sin(x + x**2)": (1, -1, 1),
    "sin(x1) + sin(x2**2)": (2, -1, 1),
    "6.283*sqrt(x1/x2)": (2, 1, 5),
    "1/(1/x1 + x3/x2)": (3, 1, 5),
    "x1*(x2**2 + x3**2)/2": (3, 1, 5),
    "x1*(x2 + x3*sin(x4))": (4, 1, 5),
    "x1/sqrt(1 - x2**2)": (2, 0.1, 0.9),
}
LAWS = TUNED_ON | HELD_OUT


class Task:
    def __init__(self, law, seed):
        count, low, high = LAWS[law]
        rows = np.random.default_rng(seed).uniform(low, high, (1100, count))
        values = Formula(law, count).evaluate(rows)[:, 0]
        (self.x, self._x), (self.y, self._y) = np.split(rows, [100]), np.split(values, [100])
        self.began = time.perf_counter()

    @property
    def seconds(self):
        return time.perf_counter() - self.began

    def misfit(self, values, y=None):
        """After the best scale and offset, as a share of the variance. Peers are given those."""
        y = self.y if y is None else y
        values, y = values - np.mean(values), y - y.mean()
        errors = y - values * (np.sum(values * y) / (np.sum(values * values) + 1e-300))
        return error if (error := errors @ errors / (y @ y)) <= 1 else 1.0

    def recovered(self, predict):
        return self.misfit(predict(self._x), self._y) < 1e-14


def ours(task, seed):
    """It cannot be stopped by the clock, so one that is too late counts as a miss."""
    formula = evo.fit("formula", task.x, task.y, seed=seed)
    return task.recovered(lambda x: formula.evaluate(x)[:, 0])


def gplearn(task, seed, size):
    from gplearn.fitness import make_fitness
    from gplearn.genetic import SymbolicRegressor

    metric = make_fitness(
        function=lambda y, guess, w: math.log(task.misfit(guess, y) + 1e-30) if len(y) > 2 else 0.0,
        greater_is_better=False,
        wrap=False,
    )
    functions = "add", "sub", "mul", "div", "sqrt", "log", "sin", "cos", _exp()
    keywords = {"function_set": functions, "metric": metric, "init_depth": (2, 4)}
    keywords |= {"p_crossover": 0.7, "p_subtree_mutation": 0.15, "p_point_mutation": 0.1}
    keywords |= {"tournament_size": 7, "parsimony_coefficient": 0.1, "stopping_criteria": -1e9}
    model = SymbolicRegressor(population_size=size, random_state=seed, warm_start=True, **keywords)
    for generation in range(1, 10**6):
        model.set_params(generations=generation).fit(task.x, task.y)
        if task.recovered(model.predict) or task.seconds > LIMIT:
            return True


def _exp():
    from gplearn.functions import make_function

    return make_function(
        function=lambda x: np.exp(np.minimum(x, 50)), name="exp", arity=1, wrap=False
    )


def deap(task, seed, size):
    """Its own example's scheme, on arrays, with restarts."""
    from deap import algorithms, base, gp, tools

    random.seed(seed)
    parts, box = gp.PrimitiveSet("f", task.x.shape[1]), base.Toolbox()
    for function in (np.add, np.subtract, np.multiply, np.divide):
        parts.addPrimitive(function, 2, name=function.__name__)
    for function in (np.square, np.sqrt, np.exp, np.log, np.sin, np.cos):
        parts.addPrimitive(function, 1, name=function.__name__)
    parts.addTerminal(1.0)
    fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,)})

    class Individual(gp.PrimitiveTree):
        def __init__(self, nodes):
            super().__init__(nodes)
            self.fitness = fitness()

    def predictor(tree):
        return lambda x: gp.compile(tree, parts)(*x.T) + np.zeros(len(x))

    box.register("mate", gp.cxOnePoint)
    box.register(
        "mutate", gp.mutUniform, expr=lambda **k: gp.genGrow(min_=0, max_=2, **k), pset=parts
    )
    for name in ("mate", "mutate"):
        box.decorate(name, gp.staticLimit(len, 50))
    while task.seconds < LIMIT:
        members = [Individual(gp.genHalfAndHalf(parts, 1, 3)) for _ in range(size)]
        for _ in range(25):
            for tree in members:
                if not tree.fitness.valid:
                    error = task.misfit(predictor(tree)(task.x))
                    if (error < 1e-14 and task.recovered(predictor(tree))) or task.seconds > LIMIT:
                        return True
                    tree.fitness.values = (math.log(error + 1e-30) + 0.1 * len(tree),)
            members.sort(key=operator.attrgetter("fitness"))
            children = algorithms.varAnd(tools.selTournament(members, size - 1, 3), box, 0.6, 0.3)
            members = [members[-1], *children]


ENTRANTS = {"`fit`": (ours,), "gplearn": (gplearn, 1500), "DEAP": (deap, 70)}


def seconds(law, entrant, seed):
    """A miss counts as twice the limit."""
    import deap.gp  # noqa: F401
    import gplearn.genetic  # noqa: F401

    warnings.simplefilter("ignore")
    evo.fit("formula", [1, 2], [1, 2])  # so that no import is timed
    (run, *settings), task = ENTRANTS[entrant], Task(law, seed)
    return task.seconds if run(task, seed, *settings) and task.seconds < LIMIT else 2 * LIMIT


def main(quick):
    laws, seeds = (list(LAWS)[4::6], range(1)) if quick else (list(LAWS), range(4))
    table.header("Structures", "Formula", *ENTRANTS, "Goal")
    logs = {}
    with Pool() as pool:
        for law in laws:
            runs = [(law, entrant, seed) for entrant in ENTRANTS for seed in seeds]
            times = np.reshape(pool.starmap(seconds, runs, 1), (-1, len(seeds)))
            logs[law], found = np.log(times).mean(axis=1), (times < LIMIT).sum(axis=1)
            cells = [f"{table.figure(t)}, {n}" for t, n in zip(np.exp(logs[law]), found)]
            table.row(f"`{law}`", *cells, "")
    for label, chosen in (("all", LAWS), ("held out", HELD_OUT)):
        rows = np.array([row[1:] - row[0] for law, row in logs.items() if law in chosen])
        ratios, cells = zip(*(table.interval(lambda x: np.exp(x.mean()), each) for each in rows.T))
        table.row(f"Times sooner, {label}", "", *cells, table.verdict(min(ratios), 2))
