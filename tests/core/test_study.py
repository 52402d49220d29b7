import dataclasses
import logging
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import evostream as evo
from evostream.core.leases import Leases
from tests.rig import XY, bowl, history, python, solve, until


def states(study):
    return [trial.state for trial in study.trials()]


def test_a_result_counts_exactly_once():
    study = evo.Study(XY)
    trial = study.ask()
    assert (trial.id, trial.state, trial.value, study.best_trial) == (0, "pending", None, None)
    assert [study.tell(trial, 2), study.tell(0.0, np.float32(2))] == ["recorded", "duplicate"]
    for other in (lambda: study.tell(0, 3), lambda: study.fail(0), lambda: study.tell(0, math.nan)):
        with pytest.raises(evo.Conflict, match=r"already has the value 2\.0"):
            other()
    with pytest.raises(evo.Conflict, match="other constraints"):
        study.tell(0, 2, constraints=[1])
    for id in (1, -1, 10**30):
        with pytest.raises(evo.UnknownTrial):
            study.tell(id, 1)
    assert (study.best_value, study.status()["complete"]) == (2, 1)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"value": "1.5"}, "must be a number"),
        ({"value": None}, "must be a number"),
        ({"value": True}, "must be a number"),
        ({"value": 1j}, "must be a number"),
        ({"value": [1, 2]}, "one objective, but the result has 2"),
        ({"value": 1, "constraints": ["a"]}, "constraint must be a number"),
        ({"value": 1, "constraints": [True]}, "constraint must be a number"),
        ({"value": 1, "constraints": [1, 2]}, "earlier results had 1 constraints"),
        ({"value": 1, "applied": {"z": 1}}, "unknown parameter 'z'"),
        ({"value": 1, "metrics": {"a": object()}}, "metrics: .* is not a number"),
        ({"value": 1, "metrics": {"a": "x" * 2**21}}, "size in bytes"),
    ],
)
def test_a_bad_result_is_refused_and_the_trial_stays_pending(result, message):
    study = evo.Study(XY)
    study.tell(study.ask(), 1, constraints=0)
    with pytest.raises(evo.Invalid, match=message):
        study.tell(study.ask(), **result)
    assert states(study) == ["complete", "pending"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"budget": 0}, "budget must be at least 1"),
        ({"budget": 2.5}, "whole number"),
        ({"direction": "min"}, "unknown direction"),
        ({"direction": []}, "number of directions"),
        ({"direction": ["minimize"] * 2, "target": 1}, "target needs a single objective"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"lease": 0}, "positive number of seconds"),
        ({"durability": "none"}, "unknown durability"),
        ({"start": {"x": 9, "y": 0}}, "start: x: 9.0 is outside"),
    ],
)
def test_a_bad_keyword_is_refused_and_makes_no_file(keywords, message, tmp_path):
    with pytest.raises(evo.Invalid, match=message):
        evo.Study(XY, path="s.evo", **keywords)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_nan_and_infinity_fail_the_trial(value):
    study = evo.Study(XY)
    assert [study.tell(study.ask(), value), study.tell(0, value)] == ["recorded", "duplicate"]
    study.tell(study.ask(), 1.0, constraints=[value])
    assert (states(study), study.best_value) == (["failed", "failed"], None)
    assert next(study.trials()).reason == f"the value was {value}"


def test_the_budget_waits_for_what_is_out_and_counts_only_asked_results():
    study = evo.Study(XY, budget=2)
    study.add({"x": 0, "y": 0}, 5)
    one, two = study.ask_many(9)
    with pytest.raises(evo.Wait):
        study.ask()
    with pytest.raises(evo.Wait, match="tell or fail 1, 2"):
        list(study)
    study.tell(one, 1), study.fail(two, ValueError("boom"))
    with pytest.raises(evo.Finished) as finished:
        study.ask()
    assert finished.value.reason == "budget"
    assert list(study.trials())[2].reason == "ValueError: boom"
    assert [study.retract(one), study.retract(one)] == ["recorded", "duplicate"]
    assert (study.best_value, study.ask().id) == (5, 3)
    with pytest.raises(evo.Invalid, match="no result to retract"):
        study.retract(3)


def test_a_target_counts_only_if_feasible_and_a_retraction_undoes_it():
    study = evo.Study(XY, direction="maximize", target=10)
    study.tell(study.ask(), 99, constraints=[0.1])
    study.tell(study.ask(), 9, constraints=[0])
    assert (study.best_value, study.status()["finished"]) == (9, False)
    study.tell(study.ask(), 10, constraints=[-1])
    assert study.status()["reason"] == "target"
    study.retract(2)
    assert (study.best_value, study.ask().id) == (9, 3)


def test_a_trial_is_retried_three_times_at_most():
    study = evo.Study(XY, budget=1)
    seen = []
    for trial in study:
        seen.append(trial)
        assert study.fail(trial, "licence", retry=True) == "recorded"
        assert study.fail(trial, "licence", retry=True) == "duplicate"
    assert seen == [seen[0]] * 4 and states(study) == ["failed"]


def test_releasing_costs_no_retry():
    study = evo.Study(XY, budget=1)
    for _ in range(9):
        study.release(study.ask())
    assert states(study) == ["pending"]


def test_leases_need_no_setting(clock):
    study = evo.Study(XY)
    first, second = study.ask_many(2)
    assert study.heartbeat(first) == 24 * 3600
    clock.advance(1)
    study.tell(second, 1)
    clock.advance(598)
    assert states(study)[0] == "pending"
    clock.advance(2)
    assert (states(study)[0], study.heartbeat(first)) == ("lost", 0)
    study.tell(first, 2)
    assert study.heartbeat(study.ask()) == 6010


def test_heartbeats_keep_a_trial_and_its_own_lease_goes_first(clock):
    study = evo.Study(XY, lease=10)
    beating, _, _, _ = study.ask(), study.ask(), study.ask(lease=math.inf), study.ask(lease=1)
    clock.advance(2)
    assert states(study) == ["pending", "pending", "pending", "lost"]
    for _ in range(5):
        assert study.heartbeat(beating) == 10
        clock.advance(7)
    assert states(study) == ["pending", "lost", "pending", "lost"]


def test_a_lost_point_of_a_finite_space_goes_out_again_unless_its_result_comes(clock):
    study = evo.Study({"n": evo.Int(1, 3)}, lease=1)
    one, two, three = study.ask_many(9)
    with pytest.raises(evo.Wait, match="rest of the space"):
        study.ask()
    study.tell(one, 1)
    clock.advance(2)
    assert states(study) == ["complete", "lost", "lost"]
    study.tell(two, 2)
    again = study.ask()
    assert (again.id, again.params) == (3, three.params)
    study.tell(again, 3)
    assert study.status()["reason"] == "exhausted"
    study.retract(one)
    assert study.ask().params == one.params


def test_a_space_of_100000_points_repeats_none():
    study = evo.Study({name: evo.Int(0, 9) for name in "abcde"}, strategy="pso", seed=0)
    seen = set()
    while not study.status()["finished"]:
        batch = study.ask_many(5000)
        seen |= set(zip(*(column.tolist() for column in batch.params.values())))
        study.tell_many(batch, np.full(len(batch), math.nan))
    assert len(seen) == study.status()["spent"] == 100_000


def test_enqueued_params_go_next_exactly_as_given():
    study = solve(evo.Study(XY), count=3)
    study.enqueue({"y": 0.1, "x": 1 / 3})
    assert study.ask().params == {"x": 1 / 3, "y": 0.1}


def test_applied_params_are_kept_beside_those_asked_and_make_the_best():
    study = evo.Study(XY)
    study.tell(trial := study.ask(), 1, applied={"x": 5.5}, metrics={"rise": np.arange(2)})
    assert (study.best_trial.params, study.best_trial.metrics) == (trial.params, {"rise": [0, 1]})
    assert study.best_params == study.recommend() == {"x": 5.5, "y": trial.params["y"]}


def test_changing_what_was_handed_out_changes_nothing():
    study = evo.Study({"v": evo.Vector(2, 1, 2)})
    trial, metrics = study.ask(), {"log": [1]}
    trial.params["v"] *= 0
    study.tell(trial, 1, metrics=metrics)
    metrics["log"].clear(), study.best_trial.metrics["log"].clear(), study.best_params["v"].fill(0)
    assert study.best_params["v"].min() >= 1 and study.best_trial.metrics == {"log": [1]}


def test_a_batch_has_a_leading_axis_and_is_told_whole_or_not_at_all():
    space = {"v": evo.Vector(3, 0, 1), "c": evo.Categorical(["a", None]), "b": evo.Bits((2, 2))}
    study = evo.Study(space)
    batch = study.ask_many(4)
    assert [column.shape for column in batch.params.values()] == [(4, 3), (4,), (4, 2, 2)]
    assert list(batch) == study.pending
    study.tell(3, 7)
    for values, error in (
        ([1, 2, 3, 4], evo.Conflict),
        ([1, 2], evo.Invalid),
        ([1, "x", 3, 7], evo.Invalid),
    ):
        with pytest.raises(error):
            study.tell_many(batch, values)
    with pytest.raises(evo.Invalid, match="twice"):
        study.tell_many([0, 0], [1, 2])
    assert len(study.pending) == 3
    study.tell_many(batch, np.array([1, math.nan, 3, 7]))
    assert states(study) == ["complete", "failed", "complete", "complete"]


def test_several_objectives_keep_a_feasible_front():
    study = evo.Study(XY, direction={"cost": "minimize", "gain": "maximize", "mass": "minimize"})
    for value in ([2, 1, 1], {"gain": 5, "cost": 3, "mass": 1}, [1, 1, 1], [0, math.nan, 0]):
        study.tell(study.ask(), value)
    study.tell(study.ask(), [0, 9, 0], constraints=[1])
    assert [trial.id for trial in study.pareto_front] == [1, 2]
    assert study.pareto_front[0].value == {"cost": 3, "gain": 5, "mass": 1}
    assert states(study)[3] == "failed"
    study.retract(2)
    assert [trial.id for trial in study.pareto_front] == [0, 1]
    with pytest.raises(evo.Invalid, match="lacks the objective 'mass'"):
        study.tell(study.ask(), {"cost": 1, "gain": 1})
    with pytest.raises(evo.Invalid, match="use pareto_front"):
        _ = study.best_value


def test_events_are_frozen_typed_numbered_and_resumable(clock):
    study = evo.Study(XY, budget=2, lease=1)
    lost = study.ask(worker="rig 1")
    clock.advance(2)
    study.tell(study.ask(), 3), study.fail(study.ask(), "hot")
    events = list(study.events())
    assert [event.type for event in events] == [
        *("asked", "lost", "asked", "told", "improved", "asked", "failed", "finished")
    ]
    assert [event.seq for event in events] == list(range(1, 9))
    assert events[0] == evo.events.Asked(1, events[0].time, 0, lost.params, "rig 1")
    assert list(study.events(7)) == list(study.events(7, follow=True)) == events[6:]
    with pytest.raises(dataclasses.FrozenInstanceError):
        events[0].seq = 5


@pytest.mark.parametrize("path", [None, "s.evo"])
def test_threads_share_a_study(path):
    with (
        evo.Study(XY, budget=600, path=path, durability="process") as study,
        ThreadPoolExecutor(9) as pool,
    ):
        watcher = pool.submit(lambda: [event.seq for event in study.events(follow=True)])
        list(pool.map(solve, [study] * 8))
        assert watcher.result() == list(range(1, study.status()["seq"] + 1))
    assert all(trial.value == bowl(**trial.params) for trial in study.trials())
    assert len(states(study)) == 600


def test_the_loop_waits_for_others_and_logs_which(caplog):
    caplog.set_level(logging.INFO, "evostream")
    study = evo.Study(XY, budget=3)
    held = study.ask()
    loop = threading.Thread(target=solve, args=(study,))
    loop.start()
    until(lambda: "waiting for trials 0" in caplog.text)
    study.release(held)
    loop.join()
    assert states(study) == ["complete"] * 3


def test_key_order_and_questions_do_not_change_the_trials():
    one = solve(evo.Study(XY, seed=5, noisy=True), count=40)
    other = evo.Study(dict(reversed(XY.items())), seed=5, noisy=True)
    for _ in range(40):
        solve(other, count=1).recommend(), other.snapshot()
    assert history(one) == history(other) != history(solve(evo.Study(XY), count=40))


def test_importing_starts_no_thread_and_loads_nothing_heavy():
    script = """
import logging, signal, sys, threading, numpy
before = numpy.geterr(), signal.getsignal(signal.SIGTERM), list(logging.root.handlers)
import evostream
assert threading.active_count() == 1
assert not {"anyio", "click", "rich", "sqlite3", "filelock", "psutil"} & set(sys.modules)
assert all(hasattr(evostream, name) for name in evostream.__all__)
assert threading.active_count() == 1
assert before == (numpy.geterr(), signal.getsignal(signal.SIGTERM), logging.root.handlers)
"""
    python("-c", script)


def test_ever_longer_runs_do_not_make_each_ask_look_at_every_lease(clock, monkeypatch):
    study, scans, overdue = evo.Study(XY, strategy="random"), [], Leases.overdue
    monkeypatch.setattr(Leases, "overdue", lambda *a: scans.append(1) or overdue(*a))
    for trial in study.ask_many(100):
        clock.now += 1
        study.tell(trial, 0.0)
        study.ask()
    assert len(scans) <= 2
