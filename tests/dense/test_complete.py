import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris

import eigencurve as ec


def four_curves(size):
    t = np.linspace(0, 1, size)
    shapes = np.sqrt(2) * np.array([np.sin(2 * np.pi * t), np.cos(2 * np.pi * t)])
    return t, 10 + t + np.array([[3, 1], [3, -1], [-3, 1], [-3, -1]]) @ shapes


def test_growth_matches_the_published_figures(growth):
    age, heights, _ = growth
    model = ec.fit(heights, age, 5)
    assert_allclose(model.eigenvalues[:3], [562.76457771, 94.05519485, 20.78689979], rtol=1e-9)
    assert model.explained_variance_ratio.cumsum()[:2].round(3).tolist() == [0.81, 0.945]
    errors = [np.mean((model.truncate(k).reconstruct(heights) - heights) ** 2) for k in range(1, 6)]
    assert np.round(errors, 3).tolist() == [8.572, 2.448, 1.269, 0.703, 0.416]
    assert ec.fit(heights, age, "elbow").n_components == 2
    assert ec.fit(heights, age).n_components == 3


def test_growth_under_the_trapezoid_rule(growth):
    model = ec.fit(growth[1], growth[0], 3, quadrature="trapezoid")
    assert_allclose(model.eigenvalues, [562.75450583, 94.30665953, 20.91913296], rtol=1e-9)


def test_canadian_temperatures():
    days, temperature, _ = ec.datasets.load_canadian_weather()
    eigenvalues = ec.fit(temperature, days, 3).eigenvalues
    assert eigenvalues.round(4).tolist() == [15554.2318, 1494.6796, 366.9155]


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (False, [4.22824171, 0.24267075, 0.07820950, 0.02383509]),
        (True, [2.91849782, 0.91403047, 0.14675688, 0.02071484]),
    ],
)
def test_iris_matches_prcomp(scale, expected):
    iris = load_iris(as_frame=True).data.assign(species="iris")
    model = ec.pca(iris, 4, scale=scale)
    assert_allclose(model.eigenvalues, expected, atol=1e-8)
    assert list(model.grid) == list(iris.columns[:4])
    assert_allclose(model.reconstruct(iris[iris.columns[::-1]]), iris.iloc[:, :4])


@pytest.mark.parametrize("size", [101, 1001, 100_001])
def test_eigenvalues_have_their_closed_form_on_any_fine_grid(size):
    t, values = four_curves(size)
    assert_allclose(ec.fit(values, t, 3).eigenvalues, [12, 4 / 3])
    assert_allclose(ec.fit(values, 24 * t, 3).eigenvalues, [288, 32])


def test_a_cycle_is_the_same_with_or_without_its_repeated_end():
    t, values = four_curves(25)
    values -= t
    assert_allclose(ec.fit(values, t, 2, periodic=True).eigenvalues, [12, 4 / 3])
    model = ec.fit(values[:, :-1], t[:-1], 2, periodic=True)
    assert_allclose(model.eigenvalues, [12, 4 / 3])
    assert_allclose(model.at([0.25, 0.5]).components, model.at([1.25, 1.5]).components, atol=1e-12)


def test_the_dict_interface_gives_the_rank_for_too_many_components(growth):
    age, heights, _ = growth
    result = ec.regression.fpca(heights, age, n_comp=92)
    assert result["rotation"].shape == (31, 31)
    assert_allclose(result["scores"] @ result["rotation"].T, result["centered"], atol=1e-9)
    assert_allclose(result["singular_values"][0] ** 2 / 92, 562.76457771)


def test_a_constant_variable_cannot_be_scaled():
    with pytest.raises(ValueError, match="'b' is constant"):
        ec.pca(pd.DataFrame({"a": [1, 2, 4], "b": [0.1] * 3}), scale=True)


@pytest.mark.parametrize("rank", [2, 6, 13])
def test_cross_validation_finds_the_true_rank(rank):
    t = np.linspace(0, 1, 80)
    values = ec.simulation.simulate(150, t, rank, seed=rank, noise=0.3)
    assert ec.fit(values, t, "cv").n_components == rank
