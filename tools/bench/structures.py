"""What defined functions, bloat control and hybrid training are each meant to do."""

from multiprocessing import Pool

import numpy as np

import evostream as evo
from evostream.strategies import GP
from examples import xor_network
from tools.bench import table
from tools.problems import parity, ripples

TRAININGS = {  # the strategy, its trials, and the epochs for each. Founders are fresh networks.
    "Evolution alone": ("gnarl", 60_000, 0),
    "Backpropagation alone": ("g-prop", 1, 30_000),
    "Backpropagation, best of 12 starts": ("g-prop", 12, 2500),
    "Both, after Baldwin": ("g-prop", 150, 200),
    "Both, after Lamarck": ("g-prop", 150, 200),
}


def even_parity(defined, seed):
    x, y = parity(4)
    functions, size = ["and", "or", "nand", "nor"], 150 // (1 + defined)
    space = {"f": evo.Program(4, functions, constants=False, size=size, defined=defined)}
    study = evo.minimize(lambda f: (f(*x.T) == y).sum(), space, budget=15_000, target=0, seed=seed)
    return study.best_value == 0


def sizes(trials, seed):
    """On a noisy curve, where growth always pays a little, and with no restarts."""
    x, y = ripples(60, seed)
    space = {"f": evo.Program(2, size=400, depth=30)}
    strategy, seen = GP(patience=10**9), []
    study = evo.Study(space, strategy=strategy, budget=trials, seed=seed)
    for trial in study:
        seen.append(trial.params["f"].size)
        study.tell(trial, np.abs(trial.params["f"](*x.T) - y).mean())
    return np.reshape(seen, (5, -1)).mean(axis=1)


def training(method, seed):
    """The parity of seven bits, on four hidden units. Each method gets 60,000 passes through the
    data, and an epoch counts as two."""
    (x, y), (strategy, budget, epochs) = parity(7), TRAININGS[method]
    space = {"net": evo.Network(7, 1, 4, limit=20)}
    study = evo.Study(space, strategy=strategy, budget=budget, seed=seed)
    for trial in study:
        net = (
            trial.params["net"].trained(2 * x - 1, y, epochs, rate=0.1)
            if epochs
            else trial.params["net"]
        )
        error = np.sqrt(np.mean((net.evaluate(2 * x - 1)[:, 0] - y) ** 2))
        study.tell(trial, error, applied={"net": net} if "Lamarck" in method else None)
    return study.best_value


def xor(seeds):
    table.header("XOR", "Method", "Succeeded", "Mean ms", "Over backpropagation")
    times = xor_network.race(seeds)
    for name, each in times.items():
        ratio = table.ratio(np.mean(each) / np.mean(times["backpropagation"]))
        table.row(name, f"{len(each)} of {seeds}", table.figure(np.mean(each)), ratio)


def main(quick):
    seeds = range(1 if quick else 10)
    with Pool() as pool:
        table.header("Defined functions", "Defined functions", "Solved")
        for defined in (0, 2):
            solved = pool.starmap(even_parity, [(defined, seed) for seed in seeds], 1)
            table.row(defined, f"{sum(solved)} of {len(seeds)}")
        table.header("Program size", "1st fifth", "2nd", "3rd", "4th", "5th")
        trials = 2000 if quick else 50_000
        means = np.mean(pool.starmap(sizes, [(trials, s) for s in seeds[:4]], 1), axis=0)
        table.row(*(f"{mean:.0f}" for mean in means))
        table.header("Training a network", "Method", "Error")
        for method in list(TRAININGS)[-1 if quick else 0 :]:
            errors = pool.starmap(training, [(method, seed) for seed in seeds], 1)
            table.row(method, table.spread(errors, "{:.3f}".format))
    xor(2 if quick else 40)
