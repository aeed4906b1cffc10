import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

T = np.linspace(0, 1, 200)


@pytest.mark.parametrize("cell", [(0, 0), (17, 20), (92, 30)])
def test_one_blank_cell_barely_matters(growth, cell):
    age, heights, _ = growth
    expected = ec.fit(heights, age, 4).eigenvalues
    heights[cell] = np.nan
    assert_allclose(ec.fit(heights, age, 4).eigenvalues, expected, rtol=0.005)


def test_detail_survives_many_gaps():
    values = ec.simulation.simulate(200, T, 41, seed=0, noise=0.05)
    expected = ec.fit(values, T, 30).eigenvalues
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    assert_allclose(ec.fit(values, T, 30).eigenvalues, expected, rtol=0.08)


def test_equal_curves_with_a_blank_have_their_mean():
    values = np.full((4, 5), 5.0)
    values[1, 2] = np.nan
    assert_allclose(ec.fit(values).mean, 5)


def test_a_point_that_no_curve_has_is_left_out(growth):
    age, heights, _ = growth
    without = ec.fit(np.delete(heights, 9, axis=1), np.delete(age, 9), 3)
    heights[:, 9] = np.nan
    model = ec.fit(heights, age, 3)
    assert_allclose(model.scores, without.scores)
    assert "missing in every curve" in repr(model)
    assert_allclose(model.at([5, 7.3]).mean, without.at([5, 7.3]).mean)
    assert np.isfinite(model.trajectories(heights[:2]).upper).all()


def test_curves_sampled_densely_on_their_own_grids():
    values = ec.simulation.simulate(60, T, 9, seed=0)
    model = ec.fit(ec.simulation.sparsify(values, T, (150, 250)), n_components=5)
    assert_allclose(model.eigenvalues, ec.fit(values, T, 5).eigenvalues, rtol=0.02)


@pytest.mark.parametrize("smooth", [False, True])
def test_a_dense_model_predicts_the_unseen_half_of_a_curve(smooth):
    clean = ec.simulation.simulate(700, T, 4, "wiener", seed=0)
    noisy = clean + np.random.default_rng(1).normal(0, 0.1, clean.shape)
    model, halves = ec.fit(noisy[:400], T, 4, smooth=smooth), noisy[400:].copy()
    halves[:, 100:] = np.nan
    found, truth = model.trajectories(halves), (clean if smooth else noisy)[400:]
    assert 0.92 < np.mean(((found.lower < truth) & (truth < found.upper))[:, 100:]) < 0.98
    projected = model.transform(found.fitted)
    assert np.std(model.transform(halves) - projected) < 0.1 * np.std(projected)
