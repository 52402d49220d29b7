"""XOR on a 2-4-1 sigmoid network, three ways: python examples/xor_network.py [SEEDS]

This repeats section 4 of Vonk, Jain, Veelenturf and Hibbs, "Integrating evolutionary computation
with neural networks" (1995). There a GA took 12 s and always succeeded, and backpropagation took
14 s when it did not get stuck. A run succeeds when all four outputs are within 0.2.

The paper's chromosome has 192 bits. With biases the network has 17 weights, which do not divide
that; without, it has 12, and only backpropagation is said to have biases. So the GA has 12 weights
of 16 bits. The paper leaves the rest open. Here the GA is generational, with roulette selection on
the squared error, one elite and one-point crossover, and like any `ga` it sorts hidden units before
crossing. Backpropagation starts from weights within ±0.5, and sums its error over the four rows.
"""

import sys
import time

import numpy as np

import evostream as evo

X, Y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]])
TOLERANCE, MOST = 0.2, 10_000  # trials or epochs
SHAPE = {"inputs": 2, "outputs": 1, "hidden": 4, "activation": "sigmoid", "output": "sigmoid"}
GA = evo.strategies.GA(
    population=80,
    selection="roulette",
    replacement="generational",
    coding="binary",
    code_bits=16,
    bit_crossover="one-point",
    crossover_rate=0.7,
    mutation_rate=0.02,
)


def evolve(strategy, batch_size, seed):
    space = {"net": evo.Network(**SHAPE, bias=False, limit=20)}
    study = evo.Study(space, strategy=strategy, seed=seed)
    for _ in range(MOST // batch_size):
        batch = study.ask_many(batch_size)
        errors = evo.neural.evaluate(batch.params["net"], X) - Y  # the whole batch at once
        if np.abs(errors).max(axis=(1, 2)).min() <= TOLERANCE:
            return True
        study.tell_many(batch, (errors**2).sum(axis=(1, 2)))
    return False


def backpropagate(seed):
    study = evo.Study({"net": evo.Network(**SHAPE, limit=0.5)}, strategy="random", seed=seed)
    rule = {"rule": "momentum", "rate": 0.1 * len(X), "momentum": 0.9}  # `trained` takes the mean
    net = study.ask().params["net"].trained(X, Y, MOST, **rule, tolerance=TOLERANCE)
    return np.abs(net.evaluate(X) - Y).max() <= TOLERANCE


METHODS = {
    "backpropagation": backpropagate,
    "the paper's GA": lambda seed: evolve(GA, 80, seed),
    "auto": lambda seed: evolve("auto", 8, seed),
}


def race(seeds):
    """For each method, the milliseconds of each run that succeeded."""
    times = {name: [] for name in METHODS}
    for seed in range(seeds + 1):
        for name, method in METHODS.items():
            began = time.perf_counter()
            if method(seed) and seed:  # the first round only warms up
                times[name].append(1000 * (time.perf_counter() - began))
    return times


if __name__ == "__main__":
    times = race(seeds := int(sys.argv[1]) if sys.argv[1:] else 40)
    print(f"{'':16}{'succeeded':>12}{'mean ms':>10}{'median':>8}   mean over backpropagation's")
    for name, each in times.items():
        ratio = np.mean(each) / np.mean(times["backpropagation"])
        row = f"{len(each):6} of {seeds}{np.mean(each):10.1f}{np.median(each):8.1f}{ratio:7.2f}"
        print(f"{name:16}{row}")
    print("The paper's ratio is 12 s over 14 s, or 0.86.")
