import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from suites.groups import DIFFERENCES, T, draw, size_and_coverage

import eigencurve as ec


def test_two_groups_have_welchs_errors_and_pairs_the_paired_ones():
    curves, groups = draw("complete", (12, 30), (3, 1), 0)
    first, second = curves.values[:12], curves.values[12:]
    found = ec.compare(curves, groups)
    assert_allclose(found.estimate, second.mean(axis=0) - first.mean(axis=0), atol=1e-12)
    welch = stats.ttest_ind(second, first, equal_var=False).statistic
    assert_allclose(found.estimate / found.standard_error, welch)
    curves, groups = draw("paired", (15, 15), (1, 1), 0)
    found, paired = (
        ec.compare(curves, groups),
        stats.ttest_rel(curves.values[15:], curves.values[:15]),
    )
    assert_allclose(found.estimate / found.standard_error, paired.statistic)


@pytest.mark.parametrize("kind", ["complete", "repeated"])
def test_the_test_and_the_band_hold_their_level(kind):
    size, coverage = size_and_coverage(kind, (12, 12), (1, 2), 300)
    assert 0.02 < size < 0.08 and 0.92 < coverage < 0.98


@pytest.mark.parametrize("kind", ["gaps", "sparse"])
def test_a_difference_is_not_shrunk(kind):
    found = ec.compare(*draw(kind, (700, 700), (1, 1), 0, DIFFERENCES["slope"]))
    assert_allclose(np.polyfit(found.grid, found.estimate, 1)[0], 2.4, rtol=0.1)
    assert found.p_value < 0.001 and len(found.stretches) == 2


def test_the_first_group_does_not_change_the_test():
    curves, groups = draw("complete", (20, 20, 20), (1, 2, 3), 1)
    labels = pd.Series(pd.Categorical(groups.astype(str), ["2", "0", "1"]), name="arm")
    plain, turned = ec.compare(curves, groups), ec.compare(curves, labels)
    assert turned.terms == ("arm=0", "arm=1")
    assert_allclose(turned.estimate[0], -plain.estimate[1], atol=1e-12)
    assert_allclose(turned.p_value, plain.p_value, atol=0.016)  # two simulation errors


@pytest.mark.parametrize("kind", ["complete", "sparse"])
def test_a_model_with_covariates_takes_them_out_and_puts_them_back(kind, tmp_path):
    data, groups = draw(kind, (100, 100), (1, 1), 0, 5 + 0 * T)
    data.meta = {"arm": np.array(["a", "b"])[groups]}
    ec.save(ec.fit(data, covariates=["arm"]), tmp_path / "model")
    model = ec.load(tmp_path / "model")
    assert model.total_variance < 2 and "Effect of arm=b, against a: p < 0.001" in repr(model)
    assert_allclose(model.transform(data[::-1]), model.scores[::-1], atol=1e-8)
    for fitted in model.reconstruct(data), model.trajectories(data, level=None).fitted:
        assert_allclose(fitted[100:].mean() - fitted[:100].mean(), 5, atol=0.4)
    assert ec.outliers(model, data).flagged.mean() < 0.04
    ec.write_report(model, data, tmp_path / "report.html")


def test_bad_covariates_are_named():
    curves, groups = draw("complete", (12, 12), (1, 1), 0)
    with pytest.raises(ValueError, match="no covariate 'sex'"):
        ec.compare(curves, "sex")
    with pytest.raises(ValueError, match="repeats the others"):
        ec.compare(curves, groups, {"dose": 2.0 * groups})
    with pytest.raises(ValueError, match="single subject"):
        ec.compare(curves, np.arange(24) == 3)
    with pytest.raises(ValueError, match="depends on 'dose', which this data lacks"):
        ec.fit(curves, covariates={"dose": np.arange(24.0)}).transform(curves.values)


def test_nothing_is_claimed_where_a_group_was_not_seen():
    curves, groups = draw("complete", (40, 40), (1, 1), 0)
    curves.values[groups == 1, :3] = np.nan
    curves.values[41:, 3] = np.nan
    found = ec.compare(curves, groups)
    assert np.isnan(found.lower).tolist() == [True] * 4 + [False] * 46
    assert "Left out 2 of" in repr(ec.compare(curves, np.r_[np.nan, np.nan, groups[2:]]))


def test_labelled_results_have_each_curves_own_mean():
    curves, groups = draw("complete", (20, 20), (1, 1), 0, 5 + 0 * T)
    curves.meta = {"arm": groups}
    model = ec.fit(curves, covariates="arm")
    assert_allclose(model.to_xarray(curves).reconstruction, model.reconstruct(curves))


def test_a_subject_counts_once_however_often_it_was_measured():
    curves, groups = draw("repeated", (12, 15), (1, 1), 0)
    means = pd.DataFrame(curves.values).groupby([groups, curves.roster.groups]).mean()
    by_hand = means.loc[1].mean() - means.loc[0].mean()
    assert_allclose(ec.compare(curves, groups).estimate, by_hand)


@pytest.mark.parametrize("kind", ["table", "visits"])
def test_a_sharp_effect_is_neither_blurred_nor_discounted(kind):
    curves, groups = draw("complete", (150, 150), (1, 1), 0)
    values, rng = curves.values.copy(), np.random.default_rng(0)
    values[150:] += 20 * np.exp(-(((T - T[25]) / 0.04) ** 2))
    values[rng.random(values.shape) < (0.4 if kind == "table" else 0.7)] = np.nan
    rows, columns = np.nonzero(~np.isnan(values))
    found = ec.compare(ec.SparseCurves(rows, T[columns], values[rows, columns]), groups)
    assert found.p_value < 0.001
    assert found.estimate[25] == pytest.approx(20, rel=0.1)


def test_many_small_groups_keep_their_power_and_their_size():
    sizes, spreads = (5,) * 12, (1,) * 12
    curves, groups = draw("complete", sizes, spreads, 0)
    found = ec.compare(curves.values + 10 * (groups == 6)[:, None], groups, grid=T)
    assert found.p_value < 0.005
    assert found.reference == "0"
    lines = repr(found).splitlines()
    assert "zero at 0 to 1" in lines[6]
    assert "nowhere" in lines[1]
    assert size_and_coverage("complete", sizes, spreads, 100)[0] < 0.1


def drifting(seed):
    """A random walk, with weekends one higher."""
    rng, days = np.random.default_rng(seed), pd.date_range("2024", periods=280)
    meta = pd.DataFrame({"weekend": days.weekday >= 5, "day": np.arange(280.0)})
    level = 0.3 * rng.normal(size=280).cumsum() + meta["weekend"].to_numpy()
    return ec.Curves(level[:, None] + 0.3 * rng.normal(size=(280, 10)), None, days, meta)


def test_weekends_have_a_band_in_a_drifting_series_and_a_trend_has_only_its_estimate():
    found = [ec.compare(drifting(seed), "weekend") for seed in range(60)]
    assert np.mean([((each.lower < 1) & (each.upper > 1)).all() for each in found]) >= 0.9
    days = drifting(0)
    trend = ec.fit(days, covariates="day").effects["day"]
    assert_allclose(trend.estimate, np.polyfit(np.arange(280), days.values, 1)[0])
    assert np.isnan([trend.p_value, *trend.lower]).all()
    assert "too persistent" in repr(trend)
    with pytest.raises(ValueError, match="cannot be tested"):
        ec.compare(days, np.arange(280) < 140)


def test_curves_with_a_blank_covariate_are_left_out_of_a_comparison_and_named():
    curves, groups = draw("complete", (20, 20), (1, 1), 0)
    age = np.r_[np.nan, np.arange(39.0) % 7]
    curves.meta = {"group": groups, "age": age}
    found = ec.compare(curves, "group", "age")
    assert_allclose(found.estimate, ec.compare(curves[1:], "group", "age").estimate)
    assert "Left out 1 of 40 curves, whose age is blank: 0." in repr(found)
    with pytest.raises(ValueError, match="whose age is blank: 0"):
        ec.fit(curves, covariates="age")


def test_a_comparison_says_when_outliers_may_drive_it():
    curves, groups = draw("complete", (40, 40), (1, 1), 0)
    assert "Outliers" not in repr(ec.compare(curves, groups))
    curves.values[-5:] += 30 * np.sin(20 * T)
    assert "may drive the difference" in repr(ec.compare(curves, groups))
