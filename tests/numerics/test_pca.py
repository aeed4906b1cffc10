import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import svd_pca, with_spectrum

import eigencurve as ec

SPECTRA = {
    "steep": lambda k: 10.0 ** (-1.3 * k.clip(0, 14)),
    "power": lambda k: 1 / (k + 1.0) ** 2,
    "flat": lambda k: 1 - 0.001 * k,
    "tied": lambda k: np.where(k < 4, 1.0, np.where(k < 12, 0.25, 0.01)),
}
# Between them these take every route: one step, tall and wide Gram, single precision, Krylov.
SHAPES = [(40, 25), (1000, 100), (8000, 90), (60, 12_000), (6000, 320), (2500, 1800)]


@pytest.mark.parametrize("offset", [0, 1e8])
@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize(("count", "size"), SHAPES)
def test_eigenpairs_match_lapack(count, size, spectrum, offset):
    grid = np.linspace(0, 1, size) ** 1.3
    weights = ec.Axis(grid).weights()
    rank = min(count - 1, size, 150)
    values = with_spectrum(count, weights, SPECTRA[spectrum](np.arange(rank))) + offset
    model = ec.fit(values, grid, 10)
    expected = svd_pca(values, weights)[0]
    assert_allclose(model.eigenvalues, expected[:10], rtol=1e-9)
    assert_allclose(model.total_variance, expected.sum(), rtol=1e-9)
    assert_allclose(model.components * weights @ model.components.T, np.eye(10), atol=1e-9)
    assert_allclose(model.scores.var(axis=0, ddof=1), expected[:10], rtol=1e-6)


@given(st.integers(2, 40), st.integers(2, 90), st.integers(1, 12), st.integers(0, 999))
def test_any_small_shape_matches_lapack(count, size, wanted, seed):
    generator = np.random.default_rng(seed)
    values, grid = generator.standard_normal((count, size)).cumsum(axis=1), generator.random(size)
    model = ec.fit(values, grid, wanted)
    assert model.n_components == min(wanted, count - 1, size)
    expected = svd_pca(values, model.weights)[0]
    assert_allclose(model.eigenvalues, expected[: model.n_components], rtol=1e-9)


@pytest.mark.parametrize("shape", [(200, 30), (1500, 1200)])
def test_a_share_keeps_the_fewest_components_that_reach_it(shape):
    values = np.random.default_rng(1).standard_normal(shape).cumsum(axis=1)
    model = ec.fit(values, n_components=0.99)
    expected = svd_pca(values, model.weights)[0]
    assert model.n_components == np.argmax(expected.cumsum() >= 0.99 * expected.sum()) + 1


def test_a_ninth_shape_with_a_ten_thousandth_of_the_variance_is_found():
    eigenvalues = np.r_[np.linspace(2, 0.5, 8), 1e-3]
    values = with_spectrum(50, ec.Axis(np.linspace(0, 1, 101)).weights(), eigenvalues)
    assert_allclose(ec.fit(values, n_components=20).eigenvalues, eigenvalues, rtol=1e-9)


@pytest.mark.parametrize("shape", [(100_000, 100), (100, 100_000), (3200, 3200)])
def test_large_fits_make_no_copy(shape):
    values = np.random.default_rng(0).standard_normal(shape).cumsum(axis=1)
    ec.fit(values[:500, :500], n_components=3)
    tracemalloc.start()
    model = ec.fit(values, n_components=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * values.nbytes + model.scores.nbytes + model.basis.nbytes
