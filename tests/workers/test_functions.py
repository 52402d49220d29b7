import itertools
import math
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor

import anyio
import pytest

import evostream as evo
from tests.rig import XY, bowl, history


def test_maximize_finds_the_top():
    study = evo.maximize(lambda x, y: -bowl(x, y), XY, budget=300, seed=1)
    assert study.best_params == pytest.approx({"x": 1, "y": -2}, abs=0.01)


def test_workers_run_side_by_side_and_none_waits_for_the_slowest():
    together, all_done, calls = threading.Barrier(8), threading.Event(), itertools.count()

    def cost(x, y):
        call = next(calls)
        if call < 8:
            together.wait(30)
        if call == 0:
            assert all_done.wait(30)
        if call == 199:
            all_done.set()
        return bowl(x, y)

    assert evo.minimize(cost, XY, budget=200, workers=8).status()["complete"] == 200


def test_any_executor_will_do_and_one_that_breaks_blames_no_point(monkeypatch):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, context) as pool:
        assert evo.minimize(bowl, XY, budget=100, executor=pool).status()["complete"] == 100
    with (
        ProcessPoolExecutor(2, context, os._exit, (1,)) as pool,
        pytest.raises(evo.Error, match="executor broke"),
    ):
        evo.minimize(bowl, XY, budget=10, executor=pool, path="s.evo")
    assert evo.minimize(bowl, XY, path="s.evo").status()["complete"] == 10


@pytest.mark.parametrize("workers", [1, 3])
def test_an_exception_or_a_bad_result_fails_its_trial_only(workers):
    def cost(x, y):
        return {0: lambda: 1 / 0, 1: lambda: None}.get(next(calls) % 5, lambda: bowl(x, y))()

    calls = itertools.count()
    study = evo.minimize(cost, XY, budget=50, workers=workers)
    assert study.status()["failed"] == 20
    assert {trial.reason for trial in study.trials()} == {
        None,
        "ZeroDivisionError: division by zero",
        "the result was refused: the value must be a number, got None",
    }


@pytest.mark.parametrize("workers", [1, 3])
def test_a_function_that_always_fails_stops_the_run_with_its_own_error(workers):
    with pytest.raises(evo.Error, match="ZeroDivisionError") as error:
        evo.minimize(lambda x, y: 1 / 0, XY, budget=500, workers=workers, path="s.evo")
    assert isinstance(error.value.__cause__, ZeroDivisionError)
    assert evo.Study.open("s.evo").status()["failed"] <= 10
    assert evo.minimize(lambda x, y: math.nan, XY, budget=30).status()["failed"] == 30


def test_a_mapping_carries_constraints_and_a_misspelt_one_is_not_taken_as_met():
    study = evo.minimize(lambda x, y: {"value": x, "constraints": [1 - x]}, XY, budget=300, seed=1)
    assert 1 <= study.best_value < 1.1
    with pytest.raises(evo.Error, match="did you mean 'constraints'"):
        evo.minimize(lambda x, y: {"value": x, "constraint": [1 - x]}, XY, budget=300)


@pytest.mark.parametrize(
    ("cost", "keywords", "message"),
    [
        (lambda x: x, {"budget": 5}, "must take x, y as keywords"),
        (bowl, {}, "give a budget or a target"),
        (bowl, {"buget": 5}, "did you mean 'budget'"),
        (bowl, {"budget": 5, "workers": 0}, "workers must be at least 1"),
        (anyio.sleep, {"budget": 5}, "evo.run"),
    ],
)
def test_a_call_that_cannot_work_is_refused_before_any_trial(cost, keywords, message):
    with pytest.raises(evo.Invalid, match=message):
        evo.minimize(cost, XY, **keywords)


@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_keeps_every_result_and_the_next_run_finishes(workers):
    calls = itertools.count()

    def cost(x, y):
        if next(calls) == 20:
            raise KeyboardInterrupt
        return bowl(x, y)

    with pytest.raises(KeyboardInterrupt):
        evo.minimize(cost, XY, budget=50, workers=workers, path="s.evo")
    study = evo.minimize(cost, XY, workers=workers, path="s.evo")
    assert [row[2] for row in history(study)] == ["complete"] * 50


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_run_keeps_100_coroutines_going_and_gives_trials_back_when_cancelled(backend):
    study, running = evo.Study(XY, budget=1000, seed=1), [0]

    async def cost(x, y):
        running.append(running[-1] + 1)
        await anyio.sleep(0.002)
        running.append(running[-1] - 1)
        return bowl(x, y)

    async def main():
        with anyio.move_on_after(0.05):
            await evo.run(study, lambda x, y: anyio.sleep_forever(), workers=7)
        assert study.status()["queued"] == study.status()["pending"] > 0
        assert await evo.run(study, cost, workers=100) is study

    anyio.run(main, backend=backend)
    assert max(running) == 100 and [row[2] for row in history(study)] == ["complete"] * 1000


async def test_with_a_lease_a_call_that_hangs_is_given_up(clock):
    calls = itertools.count()

    async def cost(x, y):
        if next(calls) == 0:
            clock.advance(9)
            await anyio.sleep_forever()
        return 1

    study = evo.Study(XY, budget=9, lease=5)
    assert (await evo.run(study, cost, workers=2)).status()["complete"] >= 9
    assert next(study.trials()).state == "lost"
