import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evostream as evo
from evostream.space import Space


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: evo.Float(2, 1), "low must not be above high"),
        (lambda: evo.Float(0, 1, log=True), "log=True needs low > 0, got 0"),
        (lambda: evo.Float(0, math.inf), "high must be finite"),
        (lambda: evo.Float(math.nan, 1), "low must be finite"),
        (lambda: evo.Float(-1e308, 1e308), "too wide"),
        (lambda: evo.Float("0", 1), "low must be a number"),
        (lambda: evo.Float(0, 1, step=0), "step must be above 0"),
        (lambda: evo.Float(0, 1, step=2), "wider than the range"),
        (lambda: evo.Float(0, 1, step=1e-30), "finer than floats"),
        (lambda: evo.Int(0.5, 3), "whole number"),
        (lambda: evo.Int(0, 2**60), "at most"),
        (lambda: evo.Categorical([]), "at least 1"),
        (lambda: evo.Categorical("abc"), "must be a list"),
        (lambda: evo.Categorical({"a", "b"}), "must be a list"),
        (lambda: evo.Categorical([1, 1.0]), "listed twice"),
        (lambda: evo.Categorical([[1], [2]]), "a choice is text"),
        (lambda: evo.Categorical([math.nan]), "a choice is text"),
        (lambda: evo.Vector(0, 0, 1), "size must be at least 1"),
        (lambda: evo.Vector(3, [0, 0], 1), "one number or 3"),
        (lambda: evo.Vector(10**9, 0, 1), "at most 100000"),
        (lambda: evo.Bits((2, 2, 2)), "one or two axes"),
        (lambda: evo.Permutation(3, [[0, 1], [1, 0]]), "3 by 3"),
        (lambda: evo.Permutation(2, [[0, -1], [1, 0]]), "not negative"),
        (lambda: evo.Study({}), "one or more parameters"),
        (lambda: evo.Study({"x": (0, 1)}), "x: expected a parameter"),
        (lambda: evo.Study({1: evo.Float(0, 1)}), "name must be printable text"),
    ],
)
def test_a_bad_parameter_is_refused_with_its_cause(make, message):
    with pytest.raises(evo.Invalid, match=message):
        make()


MIXED = {
    "order": evo.Permutation(4),
    "f": evo.Float(0.01, 100, log=True),
    "bits": evo.Bits((2, 3)),
    "c": evo.Categorical(["a", 0, False, None, 2.5]),
    "i": evo.Int(-4, 8, step=3),
    "v": evo.Vector(3, [0, 5, -1], [1, 5, 1]),
    "fixed": evo.Float(7, 7),
}


def test_values_have_their_documented_types_in_the_order_given():
    for trial in evo.Study(MIXED, seed=1).ask_many(30):
        for params in (trial.params, Space(MIXED).params(Space(MIXED).point(trial.params))):
            assert list(params) == list(MIXED)
            assert (type(params["f"]), type(params["i"])) == (float, int)
            assert params["i"] in (-4, -1, 2, 5, 8)
            assert any(params["c"] is c or params["c"] == c for c in MIXED["c"].choices)
            assert (params["bits"].shape, params["bits"].dtype) == ((2, 3), bool)
            assert (params["order"].dtype, sorted(params["order"])) == (np.int64, [0, 1, 2, 3])
            assert (params["v"].dtype, params["v"][1], params["fixed"]) == (float, 5, 7)


def test_zero_and_false_are_different_choices():
    space = Space({"c": evo.Categorical([0, False])})
    assert space.params(space.point({"c": False}))["c"] is False
    assert type(space.params(space.point({"c": 0.0}))["c"]) is int


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (evo.Float(0, 1, step=0.1), [i / 10 for i in range(11)]),
        (evo.Float(-0.3, 0.3, step=0.15), [-0.3, -0.15, 0, 0.15, 0.3]),
        (evo.Float(0, 1, step=0.3), [0, 0.3, 0.6, 0.9]),
        (evo.Float(1e-9, 3e-9, step=1e-9), [1e-9, 2e-9, 3e-9]),
        (evo.Int(1, 9, log=True, step=2), [1, 3, 5, 7, 9]),
        (evo.Int(3, 3), [3]),
    ],
)
def test_steps_land_on_round_values(parameter, values):
    study = evo.minimize(lambda x: x, {"x": parameter}, seed=0)
    assert sorted(trial.params["x"] for trial in study.trials()) == values


numbers = st.floats(-1e12, 1e12)
positives = st.floats(1e-300, 1e300)
ints = st.integers(-(2**52), 2**52)
ranges = st.one_of(
    st.tuples(numbers, numbers).map(lambda ends: evo.Float(*sorted(ends))),
    st.tuples(positives, positives).map(lambda ends: evo.Float(*sorted(ends), log=True)),
    st.tuples(ints, ints).map(lambda ends: evo.Int(*sorted(ends))),
    st.tuples(ints, ints).map(lambda e: evo.Int(*sorted(abs(x) or 1 for x in e), log=True)),
)


@given(ranges, st.floats(0, 1))
def test_no_gene_decodes_outside_its_range(parameter, gene):
    space = Space({"x": parameter})
    for point in space.points(np.array([[0.0], [gene], [1.0]])):
        assert parameter.low <= space.params(point)["x"] <= parameter.high
        assert space.point(space.params(point)) == point


@given(st.integers(0, 1000))
def test_discrete_points_survive_encoding(seed):
    space = Space({name: p for name, p in MIXED.items() if name not in "fv"})
    points = space.points(np.random.default_rng(seed).random((5, space.genome.size)))
    assert space.points(space.genes(points)) == points


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"f": 200}, "f: 200.0 is outside the range"),
        ({"f": math.nan}, "f: the value must be finite"),
        ({"i": 0}, "i: 0 is not a whole number of steps"),
        ({"c": "b"}, "c: 'b' is not one of"),
        ({"v": [0, 5]}, "v: needs shape"),
        ({"v": ["0", "5", "0"]}, "numbers only"),
        ({"order": [0, 1, 1, 2]}, "each of 0..3 once"),
        ({"bits": [[2, 0, 0], [0, 0, 0]]}, "bits are true, false"),
        ({"oder": 1}, "did you mean 'order'"),
    ],
)
def test_params_from_users_are_checked_and_never_clipped(change, message):
    study = evo.Study(MIXED)
    params = study.ask().params | change
    for call in (study.enqueue, lambda params: study.add(params, 1.0)):
        with pytest.raises(evo.Invalid, match=message):
            call(params)
    assert (study.status()["complete"], study.status()["queued"]) == (0, 0)


def test_only_constants_may_be_left_out():
    study = evo.Study({"x": evo.Float(0, 1), "k": evo.Int(3, 3)}, start={"x": 0.25})
    assert study.ask().params == {"x": 0.25, "k": 3}
    with pytest.raises(evo.Invalid, match="x: a value is missing"):
        study.enqueue({"k": 3})
