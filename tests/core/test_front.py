"""The Pareto front and its hypervolume, against brute force."""

import itertools
import json
import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evostream as evo
from evostream.core.front import new_front, stairs
from tests.rig import XY, cli, cli_json, served, write_spec
from tools.problems import dtlz2


def undominated(costs):
    no_worse = (costs[:, None] <= costs).all(axis=2)
    return np.flatnonzero(~(no_worse & ~no_worse.T).any(axis=0)).tolist()


def study_with(costs, **keywords):
    keywords = {"direction": ["minimize"] * len(costs[0])} | keywords
    study = evo.Study(XY, strategy="random", seed=0, **keywords)
    for row in costs:
        study.tell(study.ask(), row)
    return study


@settings(max_examples=40)
@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 2, 3, 5]),
    st.sampled_from([1, 2, 9]),
    st.floats(0, 1),
)
def test_the_front_is_what_brute_force_finds(seed, objectives, digits, progress):
    rng, front = np.random.default_rng(seed), new_front(objectives)
    costs = (
        rng.dirichlet(np.ones(objectives), 700) - progress * np.linspace(0, 1, 700)[:, None] ** 9
    )
    costs = costs.round(digits)  # which makes ties
    with mock.patch.object(stairs, "LONGEST", 8):
        for id in rng.permutation(350).tolist() + list(range(350, 700)):
            front.offer(id, costs[id].tolist())
            if id == 400:  # as on opening a file
                members, front = front.members, new_front(objectives)
                front.restore(members)
    assert sorted(front.members) == undominated(costs)
    assert sorted(front.costs.tolist()) == sorted(costs[list(front.members)].tolist())


@pytest.mark.parametrize(("objectives", "within"), [(2, 1e-12), (3, 0.01), (5, 0.03)])
def test_the_hypervolume_is_that_of_the_union_of_boxes(objectives, within):
    rng, units = np.random.default_rng(0), 100.0 ** np.arange(objectives)
    costs = units * [dtlz2(x, objectives) for x in rng.random((9, objectives - 1))]
    exact = sum(
        (-1) ** (count + 1) * np.prod(1.2 * units - np.max(rows, axis=0))
        for count in range(1, 10)
        for rows in itertools.combinations(costs, count)
    )
    study = study_with(costs, reference=1.2 * units)
    assert study.status()["hypervolume"] == pytest.approx(exact, rel=within)


def test_the_hypervolume_follows_directions_and_retractions_and_survives_a_restart():
    keywords = {"direction": {"cost": "minimize", "range": "maximize"}, "path": "s.evo"}
    with study_with([[1, 2], [2, 5], [9, 9], [3, 1]], reference=[4, 0], **keywords) as study:
        assert (study.status()["hypervolume"], study.status()["front"]) == (12, 3)
        study.retract(1)
    with evo.Study.open("s.evo") as study:
        assert study.status()["hypervolume"] == 6
    with evo.Study(XY, reference=[10, 0], **keywords) as study:
        assert study.status()["hypervolume"] == 25
    keywords["direction"] = {"range": "maximize", "cost": "minimize"}
    for reference in ([1, 11], {"range": 1, "cost": 11}):
        with evo.Study(XY, reference=reference, **keywords) as study:
            assert study.status()["reference"] == {"cost": 11, "range": 1}


def test_without_a_reference_the_first_results_set_one_and_the_volume_only_grows():
    study, seen = evo.Study(XY, direction=["minimize"] * 2, strategy="nsga2", seed=0), []
    for trial in itertools.islice(study, 200):
        x, y = trial.params.values()
        study.tell(trial, [x * x + y * y, (x - 2) ** 2 + y * y])
        seen.append(study.status())
    assert [status["hypervolume"] for status in seen[:19]] == [None] * 19
    assert len({tuple(status["reference"]) for status in seen[19:]}) == 1
    volumes = [status["hypervolume"] for status in seen[19:]]
    assert np.diff(volumes).min() > -1e-9 and volumes[-1] > volumes[0]


def test_a_nan_or_a_broken_constraint_keeps_a_result_off_the_front():
    study = evo.Study(XY, direction=["minimize"] * 3)
    for value, broken in (([0, 0, math.nan], -1), ([0, 0, 0], 1), ([5, 5, 5], 0)):
        study.tell(study.ask(), value, constraints=[broken])
    assert [trial.id for trial in study.pareto_front] == [2]
    assert next(study.trials()).state == "failed"


def test_the_front_shows_over_the_wire_and_at_the_command_line():
    spec = write_spec(direction=["minimize", "maximize"], reference=[4, 0])
    for value in ([1, 2], [2, 5], [3, 1]):
        cli("tell", spec, json.loads(cli("ask", spec).stdout)["id"], *value)
    assert [trial["value"] for trial in cli_json("best", spec)] == [[1, 2], [2, 5]]
    assert "12 up to" in cli("status", spec).stdout
    with evo.Study.open("s.evo") as study, served(study) as address, evo.Client(address) as client:
        assert [trial.id for trial in client.pareto_front] == [0, 1]
        assert client.status()["hypervolume"] == 12


@pytest.mark.parametrize("keywords", [{"reference": [1]}, {"direction": ["minimize"] * 3}])
def test_a_reference_needs_a_value_for_each_of_several_objectives(keywords):
    with pytest.raises(evo.Invalid, match="reference is for several objectives"):
        evo.Study(XY, **{"reference": [1, 2]} | keywords)
