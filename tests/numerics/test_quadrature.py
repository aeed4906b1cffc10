import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from eigencurve.numerics import quadrature


@given(st.lists(st.floats(1e-6, 100), min_size=1, max_size=30))
def test_weights_are_positive_and_integrate_lines(steps):
    points = np.r_[0, np.cumsum(steps)]
    weights = quadrature.simpson(points)
    assert (weights > 0).all()
    assert_allclose([weights.sum(), weights @ points], [points[-1], points[-1] ** 2 / 2])


def test_an_even_grid_integrates_cubics():
    points = np.linspace(0, 2, 9)
    assert_allclose(quadrature.simpson(points) @ points**3, 4)


def test_a_periodic_grid_has_equal_weights():
    assert_allclose(quadrature.trapezoid(np.arange(24.0), 24), 1)
