import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import eigencurve as ec

T = np.linspace(0, 2, 90)
NOISY = np.sin(np.pi * T) + np.random.default_rng(0).normal(0, 0.1, (20, 90))


def test_psplines_match_a_direct_search():
    design = BSpline.design_matrix(T, np.arange(-3, 16) / 6, 3).toarray()
    differences = np.diff(np.eye(15), 2, axis=0)

    def fit(penalty):
        hat = design @ np.linalg.solve(
            design.T @ design + penalty * differences.T @ differences, design.T
        )
        return np.mean((NOISY - NOISY @ hat) ** 2) / (1 - np.trace(hat) / 90) ** 2, NOISY @ hat

    gcv, fitted = min(map(fit, np.logspace(-3, 2, 400)), key=lambda pair: pair[0])
    result = ec.basis.pspline_fit_gcv(NOISY, T, 15)
    assert_allclose(result["gcv"], gcv, rtol=1e-5)
    assert_allclose(result["fitted"], fitted, atol=2e-3)
    assert_allclose(result["coefficients"] @ design.T, result["fitted"], atol=1e-9)


@pytest.mark.parametrize("basis", ["bspline", "fourier"])
def test_periodic_fits_join_up(basis):
    fitted = ec.basis.pspline_fit_gcv(NOISY, T, 11, basis=basis, periodic=2.0)["fitted"]
    assert_allclose(fitted[:, 0], fitted[:, -1])
    assert np.std(fitted - np.sin(np.pi * T)) < 0.04


@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_have_their_closed_form(order):
    expected = np.pi**order * np.sin(np.pi * T + order * np.pi / 2)
    assert_allclose(ec.basis.derivative([np.sin(np.pi * T)], T, order)[0], expected, atol=5e-3)


def test_too_many_splines_are_refused():
    with pytest.raises(ValueError, match="more than the 90 points"):
        ec.basis.pspline_fit_gcv(NOISY, T, 91)


@pytest.mark.parametrize("order", [0, 2])
def test_a_curve_alone_is_smoothed_as_in_its_batch_given_the_penalty(order):
    t = np.linspace(0, 1, 400)
    values = ec.simulation.simulate(30, t, 25, seed=0, noise=0.05)
    batch = ec.basis.smooth(values, t, derivative=order)
    penalty = ec.basis.choose_penalty(values, t, derivative=order)
    smoother = ec.CurveSmoother(t, order).fit(values)
    assert smoother.penalty_ == penalty
    for alone in (
        ec.basis.smooth(values[3:4], t, derivative=order, penalty=penalty),
        smoother.transform(values[3:4]),
    ):
        assert_allclose(alone, batch[3:4], atol=1e-9 * np.abs(batch).max())


def test_the_smoother_is_a_step_in_a_pipeline():
    wavelengths, spectra, meat = ec.datasets.load_tecator()
    pipeline = make_pipeline(ec.CurveSmoother(wavelengths, 2), ec.FPCRegressor(grid=wavelengths))
    assert cross_val_score(pipeline, spectra, meat["fat"], cv=3, error_score="raise").min() > 0.9
