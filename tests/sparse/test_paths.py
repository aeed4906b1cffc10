"""One subject's slope, next measurement, and predictions at its own times."""

import numpy as np
import pytest
from judges import visits as judge
from numpy.testing import assert_allclose

import eigencurve as ec


def covered(band, truth):
    return np.mean((band.lower <= truth) & (truth <= band.upper))


@pytest.fixture(scope="module")
def pbc():
    visits = ec.datasets.load_pbc()
    return ec.fit(visits), visits


def test_bands_hold_the_slope_and_the_next_measurement():
    sample = judge.draw("fourier4", 50)
    visits = ec.SparseCurves(sample.ids, sample.times, sample.values)
    model = ec.fit(visits, judge.GRID)
    slopes = np.gradient(sample.curves, judge.GRID, axis=1, edge_order=2)
    assert 0.92 < covered(model.trajectories(visits, derivative=1), slopes) < 0.99
    measured = sample.curves + 0.5 * np.random.default_rng(0).normal(size=slopes.shape)
    assert 0.93 < covered(model.trajectories(visits, noise=True), measured) < 0.97
    whole = model.trajectories(visits[:40], derivative=1, simultaneous=True)
    assert ((whole.lower < slopes[:40]) & (slopes[:40] < whole.upper)).all(axis=1).mean() > 0.8


def test_a_slope_has_no_kink_and_adds_up_to_the_change(pbc):
    model, visits = pbc
    grid, some = np.linspace(1, 10, 451), visits[visits.counts > 8]
    path, slope = (model.trajectories(some, grid, None, derivative=k).fitted for k in (0, 1))
    jumps = [np.abs(np.diff(each)).max() for each in (slope, np.gradient(path, grid, axis=1))]
    assert jumps[0] < jumps[1] / 10
    change = path[:, -1] - path[:, 0]
    assert np.std(np.trapezoid(slope, grid) - change) < 0.15 * np.std(change)


@pytest.mark.parametrize("order", [1, 2])
def test_noisy_curves_on_a_grid_and_their_covariates_give_the_true_derivative(order):
    rng, t = np.random.default_rng(0), np.linspace(0, 2, 60)
    size, group = rng.normal(2, 1, (300, 1)), np.arange(300) % 2
    values = size * np.sin(2 * t) + np.outer(group, t**2) + 0.1 * rng.normal(size=(300, 60))
    curves = ec.Curves(values, t, meta={"group": group})
    found = ec.fit(curves, covariates=["group"]).trajectories(curves, t[5:-5], derivative=order)
    truth = 2**order * size * np.sin(2 * t + order * np.pi / 2) + np.outer(
        group, 2 * t ** (2 - order)
    )
    assert np.std(found.fitted - truth[:, 5:-5]) < 0.05 * truth.std()


def test_own_times_give_what_a_grid_would(pbc):
    model, visits = pbc
    found = model.predict(visits[:40], noise=True)
    assert_allclose(found["time"], visits[:40].times)
    for row in found.iloc[::60].itertuples():
        path = model.trajectories(visits[visits.ids == row.id], [row.time], noise=True)
        assert_allclose(row[3:], np.ravel([path.fitted, path.lower, path.upper]))
    assert model.predict(visits, ["7", 2, 7], [3, 1, 0.5])["id"].tolist() == [7, 2, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derivative": 1, "noise": True}, "never measured"),
        ({"derivative": 3}, "past the second"),
        ({"ids": [9999], "times": [1]}, "9999"),
        ({"times": [1]}, "both ids and times"),
        ({"ids": [1, 2], "times": [1, 2, 3]}, "2 ids for 3 times"),
    ],
)
def test_bad_requests_are_named(pbc, options, message):
    with pytest.raises(ValueError, match=message):
        pbc[0].predict(pbc[1], **options)
