"""The optimizers in the races. All start from the centre of the box.

One has `ask()`, which gives a handle and a point or None to wait, and `tell(handle, value)`; or,
if it owns the loop, `minimize(function)`.
"""

import math
import warnings
from functools import partial

import numpy as np

warnings.filterwarnings("ignore")


def usual_population(d):
    return 4 + int(3 * math.log(d))


def finite(value):
    """For optimizers with no notion of a failure, a crash is the worst of results."""
    return 1e12 if math.isnan(value) else value


class Evostream:
    def __init__(self, problem, workers, budget, seed, strategy="auto"):
        import evostream as evo

        kinds = {
            "float": evo.Float(-5, 5),
            "int": evo.Int(-5, 5),
            "choice": evo.Categorical(range(5)),
        }
        space = {f"x{k:03d}": kinds[kind] for k, kind in enumerate(problem.kinds)}
        self.study = evo.Study(space, strategy=strategy, seed=seed)
        self.tell = self.study.tell

    def ask(self):
        trial = self.study.ask()
        return trial, np.fromiter(trial.params.values(), float)


def _pycma(x0, population, rng):
    import cma

    options = {"bounds": [-5, 5], "popsize": population, "tolfun": 1e-9, "tolfunhist": 1e-10}
    return cma.CMAEvolutionStrategy(
        x0, 2, options | {"seed": rng.integers(1, 2**31), "verbose": -9}
    )


class LqCma:
    """pycma's lq-CMA-ES, with restarts that double the population."""

    def __init__(self, problem, workers, budget, seed):
        self.d, self.rng = len(problem.kinds), np.random.default_rng(seed)

    def minimize(self, function):
        from cma.fitness_models import SurrogatePopulation

        x0, population = np.zeros(self.d), usual_population(self.d)
        while True:
            es, surrogate = _pycma(x0, population, self.rng), SurrogatePopulation(function)
            while not es.stop():
                points = es.ask()
                es.tell(points, surrogate(points))
                es.inject([surrogate.model.xopt])
            x0, population = self.rng.uniform(-4, 4, self.d), 2 * population


class Cobyqa(LqCma):
    def minimize(self, function):
        from scipy.optimize import minimize

        x0, options = (
            np.zeros(self.d),
            {"initial_tr_radius": 2, "final_tr_radius": 1e-8, "maxfev": 10**6},
        )
        while True:
            minimize(function, x0, method="COBYQA", bounds=[(-5, 5)] * self.d, options=options)
            x0 = self.rng.uniform(-4, 4, self.d)


class Rounds:
    """Drives a generator that yields lists of points, and is sent their values: a barrier."""

    def __init__(self, problem, workers, budget, seed, rounds):
        self.rounds = rounds(len(problem.kinds), workers, np.random.default_rng(seed))
        self._next(None)

    def _next(self, values):
        self.todo = list(enumerate(self.rounds.send(values)))[::-1]
        self.values = [None] * len(self.todo)

    def ask(self):
        return self.todo.pop() if self.todo else None

    def tell(self, place, value):
        self.values[place] = value
        if None not in self.values:
            self._next(self.values)


def pycma_rounds(d, workers, rng):
    """pycma with restarts, and a population that is a multiple of the workers."""
    x0, population = np.zeros(d), math.ceil(usual_population(d) / workers) * workers
    while True:
        es = _pycma(x0, population, rng)
        while not es.stop():
            points = es.ask()
            es.tell(points, (yield points))
        x0, population = rng.uniform(-4, 4, d), 2 * population


def lq_rounds(d, workers, rng):
    """lq-CMA-ES from pycma's parts: the model's favourites run in batches until it ranks well."""
    from cma.fitness_models import LQModel

    x0, population = np.zeros(d), 2 * math.ceil(usual_population(d) / workers) * workers
    while True:
        es, model = _pycma(x0, population, rng), LQModel()
        while not es.stop():
            points, known = es.ask(), {}
            while left := [k for k in range(population) if k not in known]:
                if (
                    known
                    and model.kendall(max(15, int(min(1.2 * len(known), 0.75 * population))))
                    >= 0.85
                ):
                    break
                if model.size > 2:
                    left.sort(key=lambda k, model=model, points=points: model.eval(points[k]))
                values = dict(zip(left, (yield [points[k] for k in left[:workers]])))
                for k in sorted(values, key=values.get, reverse=True):
                    model.add_data_row(points[k], values[k])
                known |= values
            if left:
                guesses = np.array([model.eval(point) for point in points])
                es.tell(points, list(guesses - guesses.min() + min(known.values())))
            else:
                es.tell(points, [known[k] for k in range(population)])
            es.inject([model.xopt])
        x0, population = rng.uniform(-4, 4, d), 2 * population


class OptunaCma:
    """What Optuna's CmaEsSampler does, on the `cmaes` package that it uses, plus restarts.

    It always samples, and updates on a population's worth of the current generation's results.
    Through Optuna itself these races are far slower, as its cost per trial grows with the history.
    With discrete entries it is CMA-ES with margin, for which a choice is an integer.
    """

    def __init__(self, problem, workers, budget, seed, restarts=True):
        self.restarts = restarts
        self.rng, kinds = np.random.default_rng(seed), np.array(problem.kinds)
        self.bounds = np.where((kinds == "choice")[:, None], [0.0, 4.0], [-5.0, 5.0])
        self.steps = (kinds != "float").astype(float)
        self._begin(self.bounds.mean(axis=1), max(workers, usual_population(len(kinds))))

    def _begin(self, x0, population):
        import cmaes

        options = {"seed": self.rng.integers(2**31), "population_size": population}
        options |= {"bounds": self.bounds, "n_max_resampling": 10 * len(x0)}
        if self.steps.any():
            self.es = cmaes.CMAwM(x0, 10 / 6, steps=self.steps, **options)
        else:
            self.es = cmaes.CMA(x0, 10 / 6, **options)
        self.results = []

    def ask(self):
        shown, raw = self.es.ask() if self.steps.any() else [self.es.ask()] * 2
        return (self.results, raw), shown

    def tell(self, handle, value):
        results, raw = handle
        results.append((raw, finite(value)))
        if results is self.results and len(results) == self.es.population_size:
            self.es.tell(results)
            self.results = []
            if self.restarts and self.es.should_stop():
                self._begin(self.rng.uniform(*(0.8 * self.bounds.T)), 2 * self.es.population_size)


class Optuna:
    def __init__(self, problem, workers, budget, seed, sampler):
        import optuna
        from optuna import distributions, samplers

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        kinds = {
            "float": distributions.FloatDistribution(-5, 5),
            "int": distributions.IntDistribution(-5, 5),
            "choice": distributions.CategoricalDistribution(range(5)),
        }
        self.space = {f"x{k:03d}": kinds[kind] for k, kind in enumerate(problem.kinds)}
        population = max(workers, usual_population(len(self.space)))
        made = {
            "tpe": lambda: samplers.TPESampler(
                seed=seed, multivariate=True, constant_liar=workers > 1
            ),
            "gp": lambda: samplers.GPSampler(seed=seed, deterministic_objective=True),
            "cma": lambda: samplers.CmaEsSampler(seed=seed, popsize=population),
        }
        self.study = optuna.create_study(sampler=made[sampler]())

    def ask(self):
        trial = self.study.ask(self.space)
        return trial, np.array([trial.params[name] for name in self.space], float)

    def tell(self, trial, value):
        self.study.tell(trial, finite(value))


class Nevergrad:
    def __init__(self, problem, workers, budget, seed):
        import nevergrad as ng

        # It calls float() on arrays of one element, which numpy 2.4 no longer allows.
        ng.optimization.metamodel.float = lambda x: np.ravel(x)[0].item()
        np.random.seed(seed)
        kinds = {
            "float": lambda: ng.p.Scalar(lower=-5, upper=5),
            "int": lambda: ng.p.Scalar(lower=-5, upper=5).set_integer_casting(),
            "choice": lambda: ng.p.Choice(range(5)),
        }
        if set(problem.kinds) == {"float"}:
            space = ng.p.Array(shape=(len(problem.kinds),), lower=-5, upper=5)
        else:
            space = ng.p.Tuple(*(kinds[kind]() for kind in problem.kinds))
        space.random_state.seed(seed)
        self.optimizer = ng.optimizers.NGOpt(space, budget=budget, num_workers=workers)

    def ask(self):
        candidate = self.optimizer.ask()
        return candidate, np.array(candidate.value, float)

    def tell(self, candidate, value):
        self.optimizer.tell(candidate, finite(value))


RUNNERS = {
    "auto": Evostream,
    "our cma": partial(Evostream, strategy="cma"),
    "lq-CMA-ES": LqCma,
    "lq-CMA-ES in batches": partial(Rounds, rounds=lq_rounds),
    "pycma": partial(Rounds, rounds=pycma_rounds),
    "Optuna's CMA-ES": OptunaCma,
    "Optuna's CMA-ES, through Optuna": partial(Optuna, sampler="cma"),
    "Optuna's CMA-ES, no restarts": partial(OptunaCma, restarts=False),
    "CMA-ES with margin": OptunaCma,
    "TPE": partial(Optuna, sampler="tpe"),
    "GPSampler": partial(Optuna, sampler="gp"),
    "COBYQA": Cobyqa,
    "NGOpt": Nevergrad,
}
