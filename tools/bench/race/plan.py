"""Which races are run, and by whom. No constant of `auto` was chosen on these instances."""

from tools.bench.race.track import Race

FUNCTIONS = range(1, 25)
INSTANCES = {2: (11, 12, 13), 5: (11, 12), 10: (11,), 20: (11,)}
PER_DIMENSION = {1: 300, 8: 800, 32: 1600}
"""Trials for each dimension, by the number of workers."""
PEERS = {
    1: ("lq-CMA-ES", "pycma"),
    8: ("Optuna's CMA-ES", "lq-CMA-ES in batches", "pycma"),
    32: ("Optuna's CMA-ES", "lq-CMA-ES in batches", "pycma"),
}
MIXED_PEERS = ("CMA-ES with margin", "TPE", "NGOpt")


def main_races(workers, dimensions=tuple(INSTANCES)):
    """In 20 dimensions a race is a third as long for each, to keep the whole within hours."""
    return [
        Race(
            "bbob",
            function,
            d,
            instance,
            workers,
            PER_DIMENSION[workers] * d // (3 if d > 10 else 1),
        )
        for d in dimensions
        for instance in INSTANCES[d]
        for function in FUNCTIONS
    ]


def short_races(workers, trials, dimensions):
    return [Race("bbob", f, d, 11, workers, trials) for d in dimensions for f in FUNCTIONS]


def mixed_races(suite):
    return [Race(suite, function, 6, 11, 1, 600) for function in FUNCTIONS]
