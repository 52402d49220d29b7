"""What the methods for niches, local search and the GA's variants are known for."""

import numpy as np
import pytest

import evostream as evo
from evostream.operators import selection
from evostream.strategies import GA, AdaptiveGA, Cellular, DeltaCoding, FuzzyGA, Islands, Memetic
from tests.rig import XY, bowl, cli_json, history, served
from tools import instances
from tools.functions import sphere
from tools.problems import MINIMA, himmelblau, traps

PLANE = {"x": evo.Vector(2, -6, 6)}


def ones(bits):
    return float((~bits).sum())


def needed(cost, space, strategy, target, budget, seeds=3):
    keywords = {"strategy": strategy, "target": target, "budget": budget}
    runs = [evo.minimize(cost, space, seed=seed, **keywords) for seed in range(seeds)]
    return np.median([study.status()["spent"] for study in runs])


def restarts(study):
    return {event.reason for event in study.events() if event.type == "restarted"}


@pytest.mark.parametrize(
    "strategy", ["crowding", "sharing", "sequential-niching", "forking", "clonal"]
)
def test_all_four_minima_of_himmelblaus_function_are_listed(strategy):
    def misses(seed):
        study = evo.minimize(himmelblau, PLANE, strategy=strategy, budget=4000, seed=seed)
        found = np.array([trial.params["x"] for trial in study.optima()[:4]])
        return np.linalg.norm(found[:, None] - MINIMA, axis=2).min(axis=0).max()

    assert np.median([misses(seed) for seed in range(3)]) < 0.1


def test_optima_are_listed_over_the_wire_and_at_the_command_line():
    keywords = {"strategy": "crowding", "budget": 1000, "seed": 0, "durability": "process"}
    ids = [trial.id for trial in evo.minimize(himmelblau, PLANE, path="s.evo", **keywords).optima()]
    assert [trial["id"] for trial in cli_json("optima", "s.evo")] == ids
    with evo.Study.open("s.evo") as study, served(study) as address, evo.Client(address) as client:
        assert [trial.id for trial in client.optima()] == ids
        assert len(client.optima(1)) == 1 < len(ids)


def test_a_good_individual_takes_over_islands_and_a_grid_more_slowly_than_one_population():
    def takeover(strategy, seed):
        """Trials until three in four are near the one that was planted."""
        study, near = evo.Study({"b": evo.Bits(60)}, strategy=strategy, seed=seed), []
        for trial in study:
            bits = np.ones(60, bool) if trial.id == 0 else trial.params["b"]
            near.append(bits.sum() > 52)
            study.tell(trial, -1.0 * bits.sum() * (bits.sum() > 42), applied={"b": bits})
            if np.sum(near[-40:]) >= 30 or trial.id == 3000:
                return trial.id

    one, islands, grid = (
        np.median([takeover(strategy, seed) for seed in range(3)])
        for strategy in (GA(64), Islands([GA(16)] * 4, interval=200), Cellular(64))
    )
    assert 1.3 * one < min(islands, grid) and max(islands, grid) < 3000


def test_messy_solves_scrambled_deceptive_traps_where_ga_fails():
    space, cost = {"bits": evo.Bits(30)}, traps(30)
    assert needed(cost, space, "messy", 0, 9000, 1) < 9000 == needed(cost, space, "ga", 0, 9000, 1)


def test_chc_restarts_when_it_has_converged():
    study = evo.minimize(ones, {"bits": evo.Bits(40)}, strategy="chc", budget=3000, seed=0)
    assert (study.best_value, restarts(study)) == (0, {"converged"})


@pytest.mark.parametrize("strategy", ["genitor", "gavaps", "bit-climber"])
def test_onemax_is_solved(strategy):
    assert needed(ones, {"bits": evo.Bits(60)}, strategy, 0, 5000, 1) < 5000


@pytest.mark.parametrize("kind", [AdaptiveGA, FuzzyGA])
def test_a_ruinous_mutation_rate_is_recovered_from(kind):
    def trials(kind):
        return needed(ones, {"bits": evo.Bits(80)}, kind(50, mutation_rate=0.3), 0, 4000, 1)

    assert trials(kind) < 4000 == trials(GA)


def test_delta_coding_is_far_more_precise_than_its_five_bits():
    assert needed(bowl, XY, DeltaCoding(code_bits=5), 1e-10, 6000, 1) < 6000


def test_fuzzy_coding_searches_reals():
    assert needed(bowl, XY, GA(coding="fuzzy"), 1e-3, 4000, 1) < 4000


@pytest.mark.parametrize("inherit", ["lamarck", "baldwin"])
def test_local_search_saves_trials(inherit):
    def trials(strategy):
        return needed(sphere, {"x": evo.Vector(4, -5, 5)}, strategy, 1e-5, 5000)

    assert trials(Memetic("ga", inherit)) < 0.6 * trials("ga")


def test_a_bit_climber_needs_fewer_trials_than_ga():
    space = {"bits": evo.Bits(100)}
    assert needed(ones, space, "bit-climber", 0, 5000) < 0.3 * needed(ones, space, "ga", 0, 5000)


@pytest.mark.parametrize("strategy", ["sa", "gesa"])
def test_annealing_finds_its_temperature_whatever_the_scale_of_costs(strategy):
    def run(scale):
        keywords = {"strategy": strategy, "budget": 1500, "seed": 0}
        return evo.minimize(lambda bits: scale * ones(bits), {"bits": evo.Bits(200)}, **keywords)

    small, large = run(2.0**-30), run(2.0**30)
    assert [row[1] for row in history(small)] == [row[1] for row in history(large)]
    values = [trial.value / 2**30 for trial in large.trials()]
    assert np.mean(values[-300:]) < 0.7 * np.mean(values[:300])


@pytest.mark.parametrize("name", ["berlin52", "ftv33", "kroA100"])
def test_auto_is_within_one_percent_of_the_shortest_tour(name, need):
    need(instances.folder(), "EVOSTREAM_DATA does not name a folder of public data")
    parameter, cost = instances.problem(name)
    assert needed(cost, {"order": parameter}, "auto", 1.01 * instances.TOURS[name], 2000, 1) < 2000


def test_distances_that_mislead_do_not_trap_auto():
    rng = np.random.default_rng(0)
    real, hint = (np.abs(z[:, None] - z) for z in np.exp(2j * np.pi * rng.random((2, 20))))

    def cost(order):
        return instances.tour_length(real, order)

    assert needed(cost, {"order": evo.Permutation(20, hint)}, "auto", 2 * np.pi, 6000, 1) < 6000


@pytest.mark.parametrize("name", ["chc", "gas-es"])
def test_thousands_of_parameters_need_neither_a_square_matrix_nor_endless_draws(name, monkeypatch):
    draws, indices = [], selection.indices
    monkeypatch.setattr(selection, "indices", lambda *a: draws.append(1) or indices(*a))
    study = evo.Study(
        {"x": evo.Vector(2000, -5, 5)}, strategy=name, seed=0, start={"x": [0] * 2000}
    )
    for _ in range(3):
        batch = study.ask_many(50)
        study.tell_many(batch, (batch.params["x"] ** 2).sum(axis=1))
    assert len(draws) < 100 and len(study._journal.engine.driver.state()) < 8 * 2000**2 / 4
