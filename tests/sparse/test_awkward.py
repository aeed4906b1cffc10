import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

import eigencurve as ec

T = np.linspace(0, 1, 101)
CURVES = ec.simulation.simulate(150, T, 3, "wiener", seed=0)
VISITS = ec.simulation.sparsify(CURVES, T, (1, 7), noise=0.2)


@pytest.mark.parametrize("missing", [0.01, 0.15, 0.8])
def test_a_padded_table_and_its_long_form_give_the_same_fit(missing):
    generator = np.random.default_rng(0)
    table = CURVES[:, ::2] + generator.normal(0, 0.2, (150, 51))
    table[generator.random(table.shape) < missing] = np.nan
    rows, columns = np.nonzero(~np.isnan(table))
    long = ec.fit(ec.SparseCurves(rows, T[::2][columns], table[rows, columns]))
    assert_allclose(long.scores, ec.fit(table, T[::2]).scores, atol=1e-9)


def test_one_visit_gives_a_wider_band_than_many():
    model = ec.fit(VISITS)
    found = model.trajectories(VISITS)
    widths = (found.upper - found.lower).mean(axis=1)
    assert widths[VISITS.counts == 1].mean() > 2 * widths[VISITS.counts == 7].mean()
    alone = model.trajectories(ec.SparseCurves(["new"], [0.5], [1.0]), grid=[0.5])
    assert list(alone.ids) == ["new"]
    assert alone.lower[0, 0] < 1 < alone.upper[0, 0]


def test_repeated_times_are_repeated_measurements():
    model = ec.fit(VISITS)
    found = model.trajectories(ec.SparseCurves([0, 1, 1, 1, 1], [0.5] * 5, [1.0] * 5), grid=[0.5])
    once, four = (found.upper - found.lower)[:, 0]
    assert_allclose(four / once, 0.5, atol=0.07)


@pytest.mark.parametrize("method", ["auto", "pace"])
@pytest.mark.parametrize("distinct", [2, 3])
def test_few_distinct_times(distinct, method):
    generator = np.random.default_rng(0)
    table = generator.normal(0, 2, (300, 1)) + generator.normal(0, 0.3, (300, distinct))
    table[np.arange(200), np.arange(200) % distinct] = np.nan
    model = ec.fit(table, np.linspace(0, 1, distinct), method=method)
    assert_allclose(model.eigenvalues[0], 4, rtol=0.25)


def test_ids_are_kept_as_written_in_order_of_appearance():
    ids = ["2", "10", "007", "7"] * 3
    generator = np.random.default_rng(0)
    model = ec.fit(ec.SparseCurves(ids, generator.random(12), generator.random(12)))
    assert list(model.ids) == ids[:4]


def test_curves_without_noise():
    visits = ec.simulation.sparsify(CURVES, T, (5, 9))
    model = ec.fit(visits, T)
    assert_allclose(model.eigenvalues[:3], ec.fit(CURVES, T, 3).eigenvalues, rtol=0.02)
    spans = visits.times[visits.starts[1:] - 1] - visits.times[visits.starts[:-1]]
    assert np.std((model.reconstruct(visits) - CURVES)[spans > 0.4]) < 0.005


def test_cycles_seen_over_many_periods():
    cycles = ec.simulation.simulate(200, T, 3, seed=1)
    seen = ec.simulation.sparsify(cycles, T, noise=0.1)
    times = 24 * (seen.times + np.arange(len(seen.times)) % 3)
    model = ec.fit(ec.SparseCurves(seen.subjects, times, seen.values), periodic=24.0)
    assert_allclose(model.eigenvalues[:3], 24 * ec.fit(cycles, T, 3).eigenvalues, rtol=0.07)


def test_short_follow_up_is_pointed_out():
    assert "covariance is unobserved" in repr(
        ec.fit(ec.simulation.sparsify(CURVES, T, noise=0.2, follow_up=0.3))
    )
    assert "unobserved" not in repr(ec.fit(VISITS))


def test_visits_work_in_scikit_learn_and_for_clusters_and_outliers():
    assert cross_val_score(ec.FPCRegressor(grid=T), VISITS, CURVES.mean(axis=1), cv=3).min() > 0.7
    assert ec.clustering.kmeans_fd(VISITS, None, 3)["centers"].shape == (3, 101)
    values = VISITS.values.copy()
    values[VISITS.starts[np.argmax(VISITS.counts)]] += 4
    flagged = ec.outliers(ec.fit(VISITS), VISITS.with_visits(VISITS.times, values)).flagged
    assert flagged[np.argmax(VISITS.counts)]
    assert flagged.sum() <= 5


@pytest.mark.parametrize(
    ("ids", "times", "values", "message"),
    [
        ([1, 2, 3], [0, 1, 2], [1, 2, 4], "Every subject has one visit"),
        ([1, 1, 2], [0, 1, 2], [1, 2, np.nan], "Subject 2 has no observations"),
        ([1, 1, 2], [0, 1, 2], [1, np.inf, 1], "infinite value in row 1"),
        ([1, 1, 2], [0, np.nan, 2], [1, 2, 1], "times has NaN"),
        ([1, 1, 2], [0, 1], [1, 2, 1], "one entry for each visit"),
        ([1, 1, 1], [0, 1, 2], [1, 2, 1], "one curve"),
        ([1, 2, 3], [5, 5, 5], [1, 2, 1], "at the same time"),
    ],
)
def test_bad_input_is_named(ids, times, values, message):
    with pytest.raises(ValueError, match=message):
        ec.fit(ec.SparseCurves(ids, times, values))


def test_a_visit_outside_the_domain_is_refused():
    with pytest.raises(ValueError, match="outside the fitted domain"):
        ec.fit(VISITS).transform(ec.SparseCurves([1], [2.0], [0.0]))


def test_a_steep_trend_does_not_hide_the_noise():
    tilted = ec.fit(VISITS.with_visits(VISITS.times, VISITS.values + 1e6 * VISITS.times))
    assert_allclose(tilted.eigenvalues, ec.fit(VISITS).eigenvalues, rtol=1e-4)


def test_a_narrower_grid_still_scores_all_visits():
    model = ec.fit(VISITS, T[20:80])
    assert_allclose(model.transform(VISITS), model.scores)


def test_detailed_curves_keep_their_detail_where_times_are_clumped():
    generator, ids = np.random.default_rng(0), np.arange(50).repeat(100)
    times, sizes = 10 ** generator.uniform(-2, 2, 5000), generator.standard_normal(50)
    model = ec.fit(ec.SparseCurves(ids, times, sizes[ids] * np.exp(-5 * times)))
    assert_allclose(model.eigenvalues[0], sizes.var(ddof=1) * np.exp(-0.1) / 10, rtol=0.05)


def test_pace_stays_calm_between_clumps_of_visits():
    generator = np.random.default_rng(0)
    times = np.tile([0, 0.5, 1, 0, 1], 100) + generator.normal(0, 0.002, 500)
    values = generator.standard_normal(100).repeat(5) + generator.normal(0, 0.3, 500)
    model = ec.fit(ec.SparseCurves(np.arange(100).repeat(5), times, values), method="pace")
    assert np.abs(model.mean).max() < 1


def test_a_gross_value_is_pointed_out():
    values = np.where(np.arange(len(VISITS.times)) == 7, 999, VISITS.values)
    assert "has the value 999" in repr(ec.fit(VISITS.with_visits(VISITS.times, values)))
