import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

T = np.linspace(2, 5, 301)


@pytest.mark.parametrize("family", ["fourier", "poly", "poly_high", "wiener"])
def test_a_large_sample_has_the_stated_eigenvalues(family):
    values = ec.simulation.simulate(20_000, T, 3, family, seed=0, mean=np.sin)
    model = ec.fit(values, T, 5)
    assert_allclose(model.eigenvalues, [1, 1 / 2, 1 / 3], rtol=0.04)
    assert_allclose(model.mean, np.sin(T), atol=0.05)


def test_wiener_terms_add_up_to_brownian_motion():
    t = np.linspace(0, 1, 11)
    shapes = ec.simulation.eigenfunctions(t, 500, "wiener")
    covariance = shapes * ec.simulation.eigenvalues(500, "wiener") @ shapes.T
    assert_allclose(covariance, np.minimum.outer(t, t), atol=1e-3)


def test_a_seed_repeats_the_sample():
    assert_array_equal(*(ec.simulation.simulate(3, T, seed=5, noise=1) for _ in range(2)))
