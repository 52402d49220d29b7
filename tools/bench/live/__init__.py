"""Live tuning: the summed true excess cost on drifting plants. Peers get their best knobs."""

from functools import cache
from multiprocessing import Pool

import numpy as np

from tools.bench import table
from tools.bench.live import plants, tuners


@cache
def _plant(name, seed):
    return plants.PLANTS[name](np.random.default_rng([seed, 0]))


def play(name, seed, tuner, knobs):
    """The regret, and the count of violations."""
    run = plants.Run(_plant(name, seed), np.random.default_rng([seed, 1]))
    moves = tuner(run, np.random.default_rng([seed, 2]), **knobs)
    wanted = next(moves)
    for _ in range(plants.TRIALS):
        wanted = moves.send(run.read(wanted))
    return sum(run.costs), sum(cost > plants.VIOLATION for cost in run.costs)


def _scores(name, seeds, entrant):
    return np.array([play(name, seed, *entrant) for seed in seeds])


def _tuned(name, entrants, seeds):
    """The scores of the best of a grid, on the very seeds that count, after a heat on ten."""
    finalists = sorted(entrants, key=lambda e: _scores(name, seeds[:10], e)[:, 0].mean())[:20]
    return min((_scores(name, seeds, e) for e in finalists), key=lambda s: s[:, 0].mean())


def _row(name, seeds):
    def cell(scores):
        error = scores[:, 0].std() / len(scores) ** 0.5
        return f"{scores[:, 0].mean():.0f} ± {error:.0f} ({scores[:, 1].mean():.2f})"

    ours = _scores(name, seeds, (tuners.live, {}))
    limited = _scores(name, seeds, (tuners.live, {"limit": plants.BASE + plants.VIOLATION}))
    peers = [_tuned(name, entrants, seeds) for entrants in tuners.PEERS.values()]
    best = min(peers, key=lambda scores: scores[:, 0].mean())
    regrets = np.column_stack((ours[:, 0], best[:, 0]))
    ratio, shown = table.interval(lambda rows: np.divide(*rows.mean(axis=0)), regrets)
    met = ratio <= 0.7 and ours[:, 1].mean() < 0.5
    return name, *map(cell, (ours, limited, *peers)), shown, table.outcome(met)


def main(quick):
    columns = "Plant", "`live`", "with `limit`", *tuners.PEERS, "Over the best peer", "Goal"
    table.header("Live tuning", *columns)
    names, seeds = (list(plants.PLANTS)[:4:2], range(2)) if quick else (plants.PLANTS, range(40))
    with Pool() as pool:  # nothing here is timed
        for row in pool.starmap(_row, [(name, seeds) for name in names], 1):
            table.row(*row)
