"""Each contender as a function that runs about `n` trials of the sphere and returns how many.

Set-up happens in the outer function, and is not timed.
"""

import random
import warnings

import numpy as np

warnings.filterwarnings("ignore")


def sphere(x):
    x = x - 1.3
    return float(x.dot(x))


def spheres(rows):
    rows = rows - 1.3
    return np.einsum("ij,ij->i", rows, rows)


def pair(x):
    """Two objectives that cost about what the sphere does."""
    return [float(x[0]), sphere(x)]


def pairs(rows):
    return np.column_stack((rows[:, 0], spheres(rows)))


def objective_alone(d, size, seed):
    """What the sphere itself costs. It is subtracted from every contender."""
    rows = np.random.default_rng(seed).random((size or 1, d))

    def run(n):
        x = rows[0]
        for _ in range(n // len(rows)):
            spheres(rows) if size else sphere(x)
        return n // len(rows) * len(rows)

    return run


def study_for(name, d, size, seed):
    import evostream as evo

    setting = {"es": "offspring", "pso": "particles"}.get(name, "population")
    strategy = {"name": name} | ({setting: size} if size else {})
    direction = ["minimize"] * (1 + (name == "nsga2"))
    return evo.Study({"x": evo.Vector(d, -5, 5)}, strategy=strategy, direction=direction, seed=seed)


def evostream(name):
    def make(d, size, seed):
        study = study_for(name, d, size, seed)
        cost, costs = {"nsga2": (pair, pairs), "auto": (valley, None)}.get(name, (sphere, spheres))

        def singly(n):
            for _ in range(n):
                trial = study.ask()
                study.tell(trial, cost(trial.params["x"]))
            return n

        def in_batches(n):
            for _ in range(n // size):
                batch = study.ask_many(size)
                study.tell_many(batch, costs(batch.params["x"]))
            return n // size * size

        return in_batches if size else singly

    return make


def _generations(step, size):
    def run(n):
        for _ in range(n // size):
            step()
        return n // size * size

    return run


def cmaes(d, size, seed):
    from cmaes import CMA

    es = CMA(np.zeros(d), 2.0, seed=seed)

    def step():
        points = [es.ask() for _ in range(es.population_size)]
        es.tell([(x, sphere(x)) for x in points])

    return _generations(step, es.population_size)


def modcma(d, size, seed):
    from modcma import AskTellCMAES

    np.random.seed(seed)
    es = AskTellCMAES(d, budget=10**9, compute_termination_criteria=False)

    def step():
        x = es.ask()
        es.tell(x, sphere(x.ravel()))

    return _generations(step, 1)


def pycma(d, size, seed):
    import cma

    options = {"verbose": -9, "seed": seed + 1} | ({"popsize": size} if size else {})
    es = cma.CMAEvolutionStrategy(np.zeros(d), 2.0, options)

    def step():
        points = es.ask()
        es.tell(points, spheres(np.array(points)).tolist() if size else list(map(sphere, points)))

    return _generations(step, es.popsize)


def valley(x):
    """For those with a model, which would solve the sphere at once and then idle."""
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def lq_cma(d, size, seed):
    import cma

    def run(n):
        done = 0
        while done < n:
            es = cma.CMAEvolutionStrategy(
                np.zeros(d), 2.0, {"verbose": -9, "seed": seed + done + 1}
            )
            surrogate = cma.fitness_models.SurrogatePopulation(valley)
            while not es.stop() and done + surrogate.evaluations < n:
                points = es.ask()
                es.tell(points, surrogate(points))
                es.inject([surrogate.model.xopt])
            done += surrogate.evaluations
        return done

    return run


def fcmaes(compiled):
    def make(d, size, seed):
        from fcmaes import cmaes, cmaescpp
        from scipy.optimize import Bounds

        bounds, rng = Bounds([-5] * d, [5] * d), np.random.default_rng(seed)
        if compiled:
            es = cmaescpp.ACMA_C(d, bounds, popsize=size, max_evaluations=10**9, rg=rng)
        else:
            es = cmaes.Cmaes(bounds, popsize=size, max_evaluations=10**9, rg=rng)
        return _generations(lambda: es.tell(spheres(np.asarray(es.ask()))), size)

    return make


def _deap_types():
    from deap import base, creator

    if not hasattr(creator, "Listed"):
        creator.create("Cost", base.Fitness, weights=(-1.0,))
        creator.create("Listed", list, fitness=creator.Cost)
        creator.create("Arrayed", np.ndarray, fitness=creator.Cost)
    return creator


def _rate(individuals):
    for individual, cost in zip(individuals, spheres(np.array(individuals)).tolist()):
        individual.fitness.values = (cost,)


def deap_cma(d, size, seed):
    from deap import cma

    np.random.seed(seed)
    kind, es = _deap_types().Arrayed, cma.Strategy(np.zeros(d), 2.0, lambda_=size)

    def step():
        population = es.generate(kind)
        _rate(population)
        es.update(population)

    return _generations(step, size)


def deap_ga(d, size, seed):
    """Blend crossover and Gaussian mutation, DEAP's cheapest, and no deep copies."""
    from deap import tools

    random.seed(seed)
    kind = _deap_types().Listed
    members = [kind(random.uniform(-5, 5) for _ in range(d)) for _ in range(size or 64)]
    _rate(members)

    def breed(a, b):
        children = tools.cxBlend(kind(a), kind(b), 0.5)
        return [tools.mutGaussian(child, 0, 0.1, 1 / d)[0] for child in children]

    def steady():
        for child in breed(*tools.selTournament(members, 2, 2)):
            child.fitness.values = (sphere(np.array(child)),)
            one, other = random.randrange(len(members)), random.randrange(len(members))
            members[one if members[one].fitness < members[other].fitness else other] = child

    def generation():
        parents = tools.selTournament(members, size, 2)
        members[:] = [c for a, b in zip(parents[::2], parents[1::2]) for c in breed(a, b)]
        _rate(members)

    return _generations(generation, size) if size else _generations(steady, 2)


def deap_es(d, size, seed):
    from deap import tools

    random.seed(seed)
    kind = _deap_types().Listed

    def individual(genes, steps):
        made = kind(genes)
        made.strategy = list(steps)
        return made

    parents = [individual((random.uniform(-5, 5) for _ in range(d)), [1.0] * d) for _ in range(8)]

    def generation():
        picks = random.choices(parents, k=size)
        children = [tools.mutESLogNormal(individual(p, p.strategy), 1, 1)[0] for p in picks]
        _rate(children)
        parents[:] = tools.selBest(children, len(parents))

    return _generations(generation, size)


def nevergrad(name):
    def make(d, size, seed):
        import nevergrad as ng

        np.random.seed(seed)
        optimizer = ng.optimizers.registry[name](d, budget=10**6)

        def step():
            candidate = optimizer.ask()
            optimizer.tell(candidate, sphere(candidate.value))

        return _generations(step, 1)

    return make


def pymoo(name):
    def make(d, size, seed):
        from pymoo.algorithms.moo.nsga2 import NSGA2
        from pymoo.algorithms.soo.nonconvex import es, ga, pso
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        class Sphere(Problem):
            def _evaluate(self, x, out, *args, **kwargs):
                out["F"] = (pairs if name == "nsga2" else spheres)(x)

        algorithm = {
            "ga": lambda: ga.GA(pop_size=size, eliminate_duplicates=False),
            "es": lambda: es.ES(n_offsprings=size),
            "pso": lambda: pso.PSO(pop_size=size, adaptive=False, pertube_best=False),
            "nsga2": lambda: NSGA2(size or 50, n_offsprings=size or 1, eliminate_duplicates=False),
        }[name]()
        problem = Sphere(n_var=d, n_obj=1 + (name == "nsga2"), xl=-5, xu=5)
        algorithm.setup(problem, termination=NoTermination(), seed=seed)
        return _generations(algorithm.next, size or 1)

    return make


def optuna_nsga2(d, size, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.NSGAIISampler(seed=seed)
    study = optuna.create_study(directions=["minimize"] * 2, sampler=sampler)
    space = {f"x{k}": optuna.distributions.FloatDistribution(-5, 5) for k in range(d)}

    def step():
        trial = study.ask(space)
        study.tell(trial, pair(np.array(list(trial.params.values()))))

    return lambda n: _generations(step, 1)(n // 8)  # it only gets slower


def deap_nsga2(d, size, seed):
    from deap import base, tools

    random.seed(seed)
    fitness = type("Fitness", (base.Fitness,), {"weights": (-1, -1)})
    individual = type("Individual", (list,), {})

    def judged(rows):
        members = [individual(row) for row in rows]
        for member, costs in zip(members, pairs(np.array(rows)).tolist()):
            member.fitness = fitness(costs)
        return members

    members = tools.selNSGA2(judged(np.random.default_rng(seed).uniform(-5, 5, (size, d))), size)

    def step():
        rows = [list(member) for member in tools.selTournamentDCD(members, size)]
        for a, b in zip(rows[::2], rows[1::2]):
            tools.cxSimulatedBinaryBounded(a, b, 15, -5, 5)
        for row in rows:
            tools.mutPolynomialBounded(row, 20, -5, 5, 1 / d)
        members[:] = tools.selNSGA2(members + judged(rows), size, nd="log")

    return _generations(step, size)


def pyswarms(d, size, seed):
    """It owns the loop and calls back, so it is not ask/tell."""
    import logging

    from pyswarms.single import GlobalBestPSO

    logging.disable()
    np.random.seed(seed)
    swarm = GlobalBestPSO(size, d, {"c1": 1.5, "c2": 1.5, "w": 0.73})

    def run(n):
        swarm.optimize(spheres, n // size, verbose=False)
        return n // size * size

    return run
