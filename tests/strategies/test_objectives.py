"""What the methods for several objectives are known for."""

import numpy as np
import pytest

import evostream as evo
from evostream.strategies import Lexicographic, Weighted
from tests.rig import XY
from tools.functions import rastrigin
from tools.problems import dtlz2, zdt1

# The whole front's hypervolume, up to 1.1 in each objective.
PROBLEMS = {zdt1: (2, 1.21 - 1 / 3), dtlz2: (3, 1.331 - np.pi / 6)}


def share(strategy, problem, budget, size=6):
    count, whole = PROBLEMS[problem]
    keywords = {"direction": ["minimize"] * count, "reference": [1.1] * count, "seed": 0}
    space = {"x": evo.Vector(size, 0, 1)}
    study = evo.minimize(problem, space, strategy=strategy, budget=budget, **keywords)
    return study.status()["hypervolume"] / whole


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(
    ("strategy", "least"),
    [(name, 0.9) for name in ("nsga2", "spea2", "pesa")]
    + [(name, 0.8) for name in ("paes", "mopso", "elsa")]
    + [("npga", 0.6)],
)
def test_most_of_the_hypervolume_is_found(strategy, least, problem):
    assert share(strategy, problem, 2500, 8) > least > share("random", problem, 2500, 8)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_auto_finds_more_than_nsga2_does_with_twice_the_trials(problem):
    assert share("auto", problem, 200) > share("nsga2", problem, 400)


def test_vega_gathers_at_the_ends_of_a_concave_front():
    def middle(strategy):
        space, keywords = {"x": evo.Vector(3, 0, 1)}, {"direction": ["minimize"] * 2, "seed": 0}
        study = evo.minimize(
            lambda x: dtlz2(x, 2), space, strategy=strategy, budget=1000, **keywords
        )
        return np.mean([0.2 < t.params["x"][0] < 0.8 for t in study.trials()][500:])

    assert middle("vega") < 0.15 and middle("nsga2") > 0.4


def two_wells(x, y):
    return [x * x + y * y, -((x - 4) ** 2) - y * y]


def best(strategy, key):
    keywords = {"direction": ["minimize", "maximize"], "budget": 1200, "seed": 0}
    return min(evo.minimize(two_wells, XY, strategy=strategy, **keywords).pareto_front, key=key)


@pytest.mark.parametrize("inner", ["cma", "pso"])
def test_weights_let_any_strategy_take_several_objectives(inner):
    found = best(Weighted(inner, [1, 3]), lambda t: t.value[0] - 3 * t.value[1])
    assert found.params == pytest.approx({"x": 3, "y": 0}, abs=1e-3)


def test_a_lexicographic_order_uses_the_second_objective_to_break_ties():
    found = best(Lexicographic(resolutions=[1]), lambda t: (t.value[0] // 1, -t.value[1]))
    assert found.params == pytest.approx({"x": 1, "y": 0}, abs=0.05)


def test_weights_must_match_the_objectives():
    with pytest.raises(evo.Invalid, match="weights needs 2 numbers here, got 3"):
        evo.Study(XY, strategy=Weighted(weights=[1, 2, 3]), direction=["minimize"] * 2)


def test_auto_gets_further_than_nsga2_where_the_way_to_the_front_is_rugged():
    def rugged(x):
        g = 1 + rastrigin(10 * x[1:] - 5)
        return [g * x[0], g * (1 - x[0])]

    def gap(strategy, seed):
        keywords = {"direction": ["minimize"] * 2, "budget": 600, "seed": seed}
        study = evo.minimize(rugged, {"x": evo.Vector(7, 0, 1)}, strategy=strategy, **keywords)
        return min(sum(trial.value) for trial in study.pareto_front)

    auto, nsga2 = (np.median([gap(name, seed) for seed in range(3)]) for name in ("auto", "nsga2"))
    assert auto < 0.75 * nsga2
