"""A hole far longer than the steps beside it lies outside the domain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

NM = np.arange(400.0, 1000)
BAND = (NM > 600) & (NM < 800)
SPECTRA = ec.simulation.simulate(50, NM, 5, seed=0, noise=0.001)


def fits():
    return ec.fit(np.where(BAND, np.nan, SPECTRA), NM, 3), ec.fit(SPECTRA[:, ~BAND], NM[~BAND], 3)


def test_an_excluded_band_has_no_weight_blank_or_dropped():
    sides = {"low": NM <= 600, "high": NM >= 800}
    parts = {name: ec.Curves(SPECTRA[:, side], NM[side]) for name, side in sides.items()}
    expected = ec.fit_multivariate(parts, 3, scale=False).eigenvalues
    for model in fits():
        assert_allclose(model.eigenvalues, expected)
        assert "from 600 to 800 lies outside the domain" in repr(model)


def test_it_stays_blank_in_plots_and_on_a_new_grid():
    for model in fits():
        x, y = ec.plot.components(model).lines[-1].get_data()
        assert np.nanmax(np.diff(np.where(np.isnan(y), np.nan, x))) == 1
        assert (
            np.isnan(
                model.trajectories(model.visits(ec.Curves(SPECTRA[:2, ~BAND], NM[~BAND])), NM).upper
            )
            == BAND
        ).all()
        moved = model.at(np.arange(400.0, 1000, 2))
        assert (np.isnan(moved.mean) == BAND[::2]).all()
        assert_allclose(moved.transform(SPECTRA[:, ::2]), model.scores, atol=0.02)


def test_a_cycle_can_have_its_hole_at_the_seam():
    hours = np.arange(8, 18.1, 0.25)
    assert_allclose(ec.fit(SPECTRA[:, : len(hours)], hours, periodic=24).weights.sum(), 10)


@pytest.mark.parametrize(
    "grid",
    [
        np.delete(np.arange(60.0), [30, 31]),
        np.array([0, 0.25, 0.5, 1, 2, 4, 8, 12, 24, 48, 72, 168]),
        np.array([0, 1, 2, 3, 4, 5, 6, 7, 28, 90, 365.0]),
        np.array([day for day in range(70) if day % 7 < 5], float),
        np.sort(np.random.default_rng(0).random(500)),
    ],
)
def test_missing_columns_schedules_and_weekends_are_bridged(grid):
    assert_allclose(ec.fit(SPECTRA[:, : len(grid)], grid).weights.sum(), np.ptp(grid))
