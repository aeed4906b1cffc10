"""Gaps, scaling and several variables, on rows that are read a block at a time."""

import dask.array
import numpy as np
import pytest
import zarr
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.data import variables
from eigencurve.dense import revision
from eigencurve.numerics import blocks
from eigencurve.numerics.masks import Mask
from eigencurve.numerics.moments import deviations

T = np.linspace(0, 1, 120)
WHOLE = ec.simulation.simulate(3000, T, 5, seed=0, mean=np.exp, noise=0.2)
STARTS = np.random.default_rng(0).random((3000, 1))
GAPPY = np.where((T - STARTS) % 1 < 0.15, np.nan, WHOLE)
STORES = {
    "memory": lambda values: values,
    "zarr": lambda values: zarr.array(values, chunks=(700, values.shape[1])),
    "dask": lambda values: dask.array.from_array(values, (700, -1)),
}


def covered(model):
    band, gaps = model.trajectories(GAPPY[:300]), np.isnan(GAPPY[:300])
    return ((band.lower < WHOLE[:300]) & (WHOLE[:300] < band.upper))[gaps].mean()


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(revision, "_PILOT_CELLS", 1)
    monkeypatch.setattr(revision, "_PILOT_CURVES", 150)
    monkeypatch.setattr(blocks, "_MAX_FILLED_CELLS", 0)
    monkeypatch.setattr(variables, "_MAX_COPIED_CELLS", 0)


@pytest.fixture(scope="module")
def held_whole():
    return ec.fit(GAPPY, T, 5)


@pytest.mark.parametrize("store", STORES.values(), ids=STORES)
def test_a_pilot_and_passes_give_the_fit_of_the_whole_table(held_whole, as_if_large, store):
    model = ec.fit(store(GAPPY), T, 5)
    assert_allclose(model.eigenvalues, held_whole.eigenvalues, rtol=2e-3)
    assert_allclose(model.eigenvalues, ec.fit(WHOLE, T, 5).eigenvalues, rtol=0.01)
    assert_allclose(model.scores, ec.fit(GAPPY, T, 5).scores, atol=1e-7)
    assert_allclose(model.total_variance, ec.fit(WHOLE, T, 5).total_variance, rtol=0.01)
    assert abs(covered(model) - covered(held_whole)) < 0.02


def test_a_point_that_the_pilot_lacks_is_learnt_from_the_others(as_if_large):
    values = GAPPY + 1e8
    values[np.arange(3000) % 20 != 7, 60] = np.nan
    rebuilt = ec.fit(values, T, 5).reconstruct(values)
    assert np.sqrt(np.mean(np.square(rebuilt[:, 60] - 1e8 - WHOLE[:, 60]))) < 0.23


def test_a_smooth_fit_finds_the_noise_of_stored_gaps(as_if_large):
    model = ec.fit(STORES["dask"](GAPPY), T, smooth=True)
    assert_allclose(model.noise_variance, 0.04, rtol=0.03)


@pytest.mark.parametrize("store", STORES.values(), ids=STORES)
def test_variables_are_scaled_and_matched_where_they_lie(as_if_large, store):
    other, ids = 1e3 * np.cumsum(WHOLE[:, :40], axis=1) + 1e8, np.arange(3000)
    given = {
        "a": ec.Curves(store(WHOLE), T, ids),
        "b": ec.Curves(store(other[::-1]), None, ids[::-1]),
    }
    model = ec.fit_multivariate(given, 4)
    columns = []
    for name, values in {"a": WHOLE, "b": other}.items():
        weighted = (values - values.mean(axis=0)) * np.sqrt(model[name].weights)
        columns.append(weighted / np.linalg.norm(weighted))
    assert_allclose(model.eigenvalues, np.linalg.svdvals(np.hstack(columns))[:4] ** 2, rtol=1e-9)


def test_deviations_keep_their_digits_whatever_the_column():
    values = GAPPY[:, :5] * [1, 1e-150, 1e150, 1, 0] + [1e8, 0, 0, 0, 7.1]
    values[:2900:2, 3] = np.nan
    expected = np.nanstd(values - [1e8, 0, 0, 0, 7.1], axis=0, ddof=1)
    assert_allclose(deviations(blocks.Rows(values)), expected, rtol=1e-9)


def test_sums_over_runs_are_the_products():
    gaps, rng = np.isnan(GAPPY).repeat(2, axis=1), np.random.default_rng(0)
    by_point, by_curve = rng.normal(size=(240, 3)), rng.normal(size=(3000, 3))
    for cells in (gaps, ~gaps):
        assert Mask(cells)._edges is not None
        assert_allclose(Mask(cells).along_rows(by_point), cells @ by_point, atol=1e-11)
        assert_allclose(Mask(cells).along_columns(by_curve), cells.T @ by_curve, atol=1e-11)
