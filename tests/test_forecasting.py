import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from suites.dependence import curves_of, series
from suites.uncertainty import EIGENVALUES, SHAPES, T

import eigencurve as ec
from eigencurve.forecasting.autoregression import ridge

DAYS = pd.date_range("2024-01-01", periods=140)


def weekly(seed=0):
    scores = series(np.random.default_rng(seed), 0.5, 140)[0]
    return curves_of(scores, {}).values + 8 * (DAYS.weekday >= 5)[:, None] * np.cos(2 * T)


@pytest.mark.parametrize("step", [1, 3])
def test_an_autoregression_is_forecast_nearly_as_by_the_true_model(step):
    ours, best, held = [], [], []
    for seed in range(40):
        scores = series(np.random.default_rng(seed), 0.8, 300 + step)[0]
        values = curves_of(scores, {}).values
        found, true = ec.forecast(values[:300], T, steps=step), values[-1]
        ideal = np.sin(3 * T) + 0.8**step * scores[299] * np.sqrt(EIGENVALUES) @ SHAPES
        ours.append(found.fitted[-1] - true)
        best.append(ideal - true)
        held.append((found.lower[-1] <= true) & (true <= found.upper[-1]))
    assert np.linalg.norm(ours) < 1.1 * np.linalg.norm(best)
    assert np.mean(held) > 0.9


def test_dates_give_the_season_the_order_and_the_missing_days():
    values = weekly()
    kept = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(140), [30, 31, 77, 136]))
    found = ec.forecast(ec.Curves(values, T, DAYS)[kept], steps=7)
    assert (found.season, found.ids[0], found.ids[-1]) == (7, "2024-05-20", "2024-05-26")
    weekend = found.fitted[:, 0] / 8  # nothing else varies at this point
    assert_array_equal(weekend.round(), [0, 0, 0, 0, 0, 1, 1])
    assert "4 periods are missing" in repr(found)
    assert found.backtest.error < 0.6 * found.backtest.last_curve_error


@pytest.mark.parametrize(
    ("dates", "season", "following"),
    [
        (pd.bdate_range("2024-01-01", periods=140), 5, "2024-07-15"),
        (pd.period_range("2000-01", periods=140, freq="M"), 12, "2011-09"),
        (pd.date_range("1880", periods=140, freq="YS"), 1, "2020-01"),
    ],
)
def test_other_calendars(dates, season, following):
    found = ec.forecast(ec.Curves(weekly(), T, dates))
    assert (found.season, found.ids[0]) == (season, following)


def test_the_seen_part_of_the_last_curve_updates_the_rest():
    errors = np.zeros(2)
    for seed in range(10):
        values = weekly(seed)
        partial = np.vstack([values[:-1], np.where(T < 0.5, values[-1], np.nan)])
        updated = ec.forecast(ec.Curves(partial, T, DAYS), steps=2)
        assert_array_equal(updated.fitted[0, T < 0.5], values[-1, T < 0.5])
        before = ec.forecast(ec.Curves(values, T, DAYS)[:-1])
        errors += [
            np.sum((each.fitted[0] - values[-1])[T >= 0.5] ** 2) for each in (updated, before)
        ]
    assert updated.ids[0] == before.ids[0]
    assert errors[0] < 0.5 * errors[1]


def test_the_backtest_of_the_last_curve_is_that_by_hand():
    values = weekly()
    found = ec.forecast(values, season=7).backtest
    assert_allclose(found.last_curve_error, np.sqrt(np.mean(np.diff(values, axis=0)[-30:] ** 2)))
    assert_allclose(
        found.last_season_error, np.sqrt(np.mean((values[7:] - values[:-7])[-30:] ** 2))
    )


def test_a_forecast_is_saved_and_drawn(tmp_path):
    curves = ec.Curves(weekly(), T, DAYS)
    found = ec.forecast(curves, steps=2)
    ec.save(found, tmp_path / "ahead")
    assert repr(ec.load(tmp_path / "ahead")) == repr(found)
    assert_array_equal(ec.plot.forecast(found, curves).lines[-1].get_ydata(), found.fitted[1])
    assert_array_equal(
        ec.plot.series(found.model)[1].lines[-1].get_ydata(), found.model.scores[:, 1]
    )


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="needs at least 13 curves, not 8"):
        ec.forecast(weekly()[:8])
    with pytest.raises(ValueError, match="needs one series"):
        ec.forecast(ec.Curves(weekly(), subjects=np.arange(140) % 2))


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%d-%b-%Y"])
def test_dated_rows_are_ordered_however_they_are_written(tmp_path, form):
    frame = pd.DataFrame(weekly(), DAYS.strftime(form), [f"p{at}" for at in range(len(T))])
    frame[::-1].to_csv(tmp_path / "days.csv", index_label="date")
    found = ec.forecast(ec.read(tmp_path / "days.csv", "rows"))
    assert_allclose(found.fitted, ec.forecast(ec.Curves(weekly(), ids=DAYS)).fitted, atol=1e-6)


def test_years_give_the_order_and_other_ids_say_that_they_do_not():
    values, years = weekly()[:60], np.arange(1950, 2010)
    found = ec.forecast(ec.Curves(np.delete(values, 9, 0)[::-1], T, np.delete(years, 9)[::-1]))
    assert found.ids.tolist() == ["2010"] and "1 period is missing" in repr(found)
    assert "with day59 last" in repr(
        ec.forecast(ec.Curves(values, T, [f"day{k}" for k in range(60)]))
    )


def test_held_out_windows_are_those_of_fitting_without_them():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(41, 3))
    targets = features[:-1] @ rng.normal(size=(3, 2)) + 0.01 * rng.normal(size=(40, 2))
    design, slow = np.c_[np.ones(40), features[:-1]], []
    for row in range(40):
        kept = np.abs(np.arange(40) - row) > 2
        slow.append(design[row] @ np.linalg.lstsq(design[kept], targets[kept])[0])
    assert_allclose(ridge(features, targets, 2)[:-1], slow, atol=2e-3)


def test_a_stray_reading_is_not_repeated_a_week_later():
    values = weekly()
    clean = ec.forecast(ec.Curves(values, T, DAYS))
    values[-7, 5] = 9999
    found = ec.forecast(ec.Curves(values, T, DAYS))
    assert np.abs(found.fitted - clean.fitted).max() < 0.05 * np.ptp(clean.fitted)
    assert "count as missing: 1, in 2024-05-13" in repr(found)


def test_counts_stop_at_zero_and_positive_values_are_forecast_as_logarithms():
    counts = np.random.default_rng(0).poisson(np.exp(weekly() / 4))
    assert ec.forecast(ec.Curves(counts, T, DAYS), steps=7).lower.min() == 0
    logs = ec.forecast(ec.Curves(weekly() / 4, T, DAYS))
    found = ec.forecast(ec.Curves(np.exp(weekly() / 4), T, DAYS), family="lognormal")
    assert_allclose([found.lower, found.upper], np.exp([logs.lower, logs.upper]), 1e-6)
    assert found.model.settings["family"] == "lognormal"


def test_a_day_of_the_week_that_errs_more_has_a_wider_band():
    days = pd.date_range("2024-01-01", periods=364)
    noise = np.random.default_rng(0).normal(size=(364, 24))
    found = ec.forecast(
        ec.Curves(noise * (1 + 2 * (days.weekday == 5))[:, None], ids=days), steps=7
    )
    widths = (found.upper - found.lower).mean(axis=1)
    assert widths[5] > 2 * np.delete(widths, 5).max()
