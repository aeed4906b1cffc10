"""Densities, against location and scale families whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import eigencurve as ec

X = np.linspace(-12, 22, 341)
CENTRES, LOG_SPREADS = np.random.default_rng(0).normal([[5], [0]], [[2], [0.3]], (2, 60))
SPREADS = np.exp(LOG_SPREADS)


def heights(centres=CENTRES, spreads=SPREADS, law=stats.norm):
    return law.pdf(X, np.reshape(centres, (-1, 1)), np.reshape(spreads, (-1, 1)))


def samples(size=400):
    generator = np.random.default_rng(1)
    return {f"s{k}": generator.normal(CENTRES[k], SPREADS[k], size + k) for k in range(60)}


def distances(found, expected, grid=X):
    """Total variation."""
    return np.trapezoid(np.abs(found - expected), grid) / 2


@pytest.mark.parametrize("law", [stats.norm, stats.logistic, stats.gumbel_r])
def test_a_shift_takes_one_mode_and_a_spread_one_more(law):
    shifted = ec.fit(heights(CENTRES, 0.7, law), X, 2, family="density")
    assert shifted.explained_variance_ratio[0] > 0.999
    assert abs(np.corrcoef(shifted.scores[:, 0], CENTRES)[0, 1]) > 0.9999
    table = heights(CENTRES, 0.7 * SPREADS, law)
    both = ec.fit(table, X, 2, family="density")
    assert both.explained_variance_ratio.sum() > 0.999
    assert distances(both.reconstruct(table), table).max() < 0.02


def test_the_mean_of_normal_densities_is_normal_and_distances_are_wassersteins():
    model = ec.fit(heights(), X, 2, family="density")
    assert distances(model.mean, heights(CENTRES.mean(), np.exp(LOG_SPREADS.mean()))) < 0.005
    parts = np.cov([CENTRES / np.exp(np.median(LOG_SPREADS)), LOG_SPREADS])
    assert_allclose(model.eigenvalues, np.linalg.eigvalsh(parts)[::-1], rtol=0.02)


def test_modes_are_densities_and_bands_are_not_negative():
    model = ec.fit(samples(), family="density")
    modes = model.modes(np.linspace(-4, 4, 5))
    assert modes.min() >= 0
    assert_allclose(np.trapezoid(modes, model.grid), 1)
    assert ec.bootstrap(model, samples(), draws=20).modes([-2, 2]).lower.min() >= 0


def test_raw_samples_and_histograms_give_the_densities_behind_them():
    edges = np.arange(-8, 18.1, 0.5)
    centres = edges[1:] - 0.25
    counts = np.array([np.histogram(own, edges)[0] for own in samples().values()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    for data, grid in [(samples(), X), (counts, centres), (shares, centres)]:
        truth = stats.norm.pdf(grid, CENTRES[:, None], SPREADS[:, None])
        model = ec.fit(data, grid, 2, family="density")
        assert distances(model.reconstruct(data), truth, grid).mean() < 0.05


def test_two_peaks_are_kept():
    share = np.linspace(0.3, 0.7, 30)[:, None]
    table = share * heights(2, 1) + (1 - share) * heights(7, 1)
    rebuilt = ec.fit(table, X, family="density").reconstruct(table)
    left, valley, right = rebuilt[:, np.searchsorted(X, [2, 4.5, 7])].T
    assert (valley < np.minimum(left, right) / 2).all()
    assert_allclose(np.trapezoid(rebuilt * (X < 4.5), X), share[:, 0], atol=0.03)


def test_every_form_of_raw_samples_gives_one_model():
    raw = samples(50)
    model = ec.fit(raw, family="density")
    long = pd.Series(raw, name="glucose").explode().astype(float)
    for form in (list(raw.values()), pd.Series(raw), long.groupby(level=0, sort=False)):
        assert_allclose(ec.fit(form, family="density").scores, model.scores, atol=1e-9)
        assert_allclose(
            ec.FPCA(family="density").fit(form).transform(form), model.scores, atol=1e-9
        )
    assert ec.fit(long.groupby(level=0), family="density").domain.axes[0].label == "glucose"
    assert list(model.ids) == list(raw)


def test_a_sample_of_another_shape_is_an_outlier():
    model, generator = ec.fit(samples(), family="density"), np.random.default_rng(2)
    new = {"usual": generator.normal(5, 1, 400), "split": generator.normal([4, 6] * 200, 0.2)}
    assert list(ec.outliers(model, new).flagged) == [False, True]


def test_a_covariate_takes_the_shift_that_it_explains():
    group = np.arange(60) % 2
    curves = ec.Curves(heights(CENTRES / 4 + 4 * group), X, meta={"group": group})
    model = ec.fit(curves, n_components=2, family="density", covariates=["group"])
    assert model.effects["group"].p_value < 0.001
    assert model.total_variance < ec.fit(curves, family="density").total_variance / 5
    assert distances(model.reconstruct(curves), curves.values).max() < 0.02


READINGS = np.random.default_rng(0).integers(80, 140, (20, 48))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (READINGS, {}, "histograms or raw samples.*give their grid"),
        (READINGS, {"grid": np.arange(48)}, "histograms or raw samples.*sum to one"),
        (heights() - 0.01, {"grid": X}, "needs heights or counts"),
        (np.where(X[9] == X, np.nan, heights()), {"grid": X}, "a gap hides"),
        (heights() * (np.arange(60) != 3)[:, None], {"grid": X}, "Curve 3 is all zero"),
        ({"a": [1, 2, 3], "b": [2, 2]}, {}, "sample of b has one distinct value"),
        ({"a": [1, 2, 3], "b": []}, {}, "one is empty"),
        (samples(), {"grid": np.linspace(4, 6)}, "outside the grid"),
        (samples(), {"periodic": True}, "a circle has no quantiles"),
        (samples(), {"smooth": True}, "smooth does not apply"),
    ],
)
def test_what_is_no_density_is_refused_with_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        ec.fit(data, family="density", **options)


def test_days_cut_from_a_series_are_raw_samples():
    readings = np.random.default_rng(2).normal(CENTRES[:, None], SPREADS[:, None], (60, 96))
    stamps = pd.date_range("2024", periods=readings.size, freq="15min")
    days = ec.read(pd.DataFrame({"time": stamps, "mg": readings.ravel()}), cut="day", quiet=True)
    model = ec.fit(days, family="density")
    assert_allclose(model.scores, ec.fit(dict(enumerate(readings)), family="density").scores)
    assert_allclose(model.transform(days), model.scores, atol=1e-9)
