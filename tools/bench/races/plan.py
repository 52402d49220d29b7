"""Which races are run, and by whom. No constant of `auto` was chosen on these instances."""

from typing import NamedTuple

from tools.bench.races.track import Race

PER_DIMENSION = {1: 300, 8: 800, 32: 1600}
"""Trials for each dimension, by the number of workers."""
PEERS = {
    1: ("lq-CMA-ES", "pycma"),
    8: ("Optuna's CMA-ES", "lq-CMA-ES in batches", "pycma"),
    32: ("Optuna's CMA-ES", "lq-CMA-ES in batches", "pycma"),
}
MIXED_PEERS = ("CMA-ES with margin", "TPE", "NGOpt")


class Plan(NamedTuple):
    functions: tuple
    instances: dict
    """By the number of dimensions."""
    left_out: tuple = ()
    """Peers that take too long."""

    def main(self, workers, dimensions=(2, 5, 10, 20)):
        """In 20 dimensions a race is a third as long for each, to keep the whole within hours."""
        return [
            Race("bbob", f, d, instance, workers, PER_DIMENSION[workers] * d // (1 + 2 * (d > 10)))
            for d in dimensions
            for instance in self.instances.get(d, ())
            for f in self.functions
        ]

    def short(self, workers, trials, dimensions, suite="bbob"):
        chosen = [d for d in dimensions if d in self.instances] or dimensions
        return [Race(suite, f, d, 11, workers, trials) for d in chosen for f in self.functions]


FULL = Plan(tuple(range(1, 25)), {2: (11, 12, 13), 5: (11, 12), 10: (11,), 20: (11,)})
QUICK = Plan((2, 7, 11, 16, 22), {2: (11,)}, ("GPSampler", "NGOpt"))
