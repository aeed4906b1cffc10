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
    assert model.total_variance < 2 and "Effect of arm=b: p < 0.001" in repr(model)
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
    with pytest.raises(ValueError, match="missing entry"):
        ec.compare(curves, np.r_[np.nan, np.nan, groups[2:]])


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
