import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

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
