import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evostream as evo
from evostream.operators.algebra import invert_lower
from evostream.operators.scores import FAILED
from evostream.space import Space
from evostream.strategies.guided.modeller import Modeller
from evostream.surrogate import kernel, warp
from evostream.surrogate.model import Neighbourhood

seeds = st.integers(0, 2**32).map(np.random.default_rng)
GENOME = Space({"x": evo.Vector(3, 0, 1), "c": evo.Categorical([0, 1, 2])}).genome


def neighbourhood(rng, cost, count=60):
    genes, whiten = rng.random((count, 4)), 4 * np.eye(3) + rng.uniform(-1, 1, (3, 3))
    return Neighbourhood(GENOME, np.full(3, 0.5), whiten, genes, cost(genes), count)


@given(seeds)
def test_the_kernels_derivatives_and_diagonal_agree_with_the_kernel(rng):
    near = neighbourhood(rng, lambda genes: genes[:, 0], 9)
    frame, alpha, weights, at = (
        near.frame,
        rng.normal(size=9),
        np.append(rng.random(5), 1),
        rng.random(4),
    )
    unwhiten = np.linalg.inv(frame.whiten)

    def value(z):
        points = kernel.locate(frame, (at + np.append(z @ unwhiten, 0))[None])
        return weights @ kernel.terms(points, near.points, 1.3)[0][:, 0] @ alpha

    steps, here = 1e-3 * np.eye(3), kernel.locate(frame, at[None])
    gradient, hessian = kernel.derivatives(frame, unwhiten, here, near.points, alpha, weights, 1.3)
    slopes = [(value(a) - value(-a)) / 2e-3 for a in steps]
    bends = [
        [(value(a + b) - value(a - b) - value(b - a) + value(-a - b)) / 4e-6 for a in steps]
        for b in steps
    ]
    assert gradient == pytest.approx(slopes, abs=1e-3 * np.abs(gradient).max())
    assert hessian == pytest.approx(np.array(bends), abs=1e-3 * np.abs(hessian).max())
    assert kernel.diagonal(here)[:, 0] == pytest.approx(kernel.terms(here, here, 1.3)[0][:, 0, 0])


@pytest.mark.parametrize(("centre", "lowest"), [(0.6, [0.6, 0.6, 0.4]), (1.2, [1, 1, 0.4])])
def test_the_optimum_of_a_quadratic_is_found_inside_the_box_and_on_its_edge(centre, lowest):
    def cost(genes):
        x, y, z, c = genes.T
        return (x - centre) ** 2 + 30 * (x - y) ** 2 + (z - 0.4) ** 2 + (c < 2 / 3)

    near, modeller = neighbourhood(np.random.default_rng(0), cost), Modeller()
    for _ in range(5):
        model = modeller.fit(GENOME, near, poor=False)
    model.descend(np.full(4, 0.5))
    assert model.optimum[:3] == pytest.approx(lowest, abs=1e-3) and model.optimum[3] > 2 / 3


@pytest.mark.parametrize(
    ("scores", "sound"),
    [
        ([1, 2, 3, 5, 1e9, 1e9, 1e9, 1e9, 1e9 + 7], 4),
        ([1, 2, 3, 5, 8, 9, 1e7, 1e12], 6),
        ([1, 2, 3, FAILED], 3),
        ([1, 10, 100, 1e3, 1e4, 1e5, 1e6], 7),
        ([1e-12, 2e-12, 3e-12, 0.1, 0.4, 0.9, 2, 5], 8),
    ],
)
def test_penalties_and_failures_are_told_from_costs(scores, sound):
    assert warp.sound(np.array(scores)).tolist() == [k < sound for k in range(len(scores))]


@given(seeds, st.integers(1, 150))
def test_a_lower_triangle_is_inverted(rng, size):
    matrix = np.tril(rng.random((size, size))) + size * np.eye(size)
    assert invert_lower(matrix) @ matrix == pytest.approx(np.eye(size))
