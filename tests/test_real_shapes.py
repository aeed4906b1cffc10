"""The default fit to incomplete data with sharp features, gaps of every share, and typos."""

import numpy as np
import pytest
from judges import cohorts, gaps
from numpy.testing import assert_allclose
from suites.real import gap_figures, study_figures

import eigencurve as ec
from eigencurve.sparse import penalised, resolution


@pytest.mark.parametrize("name", gaps.SCENARIOS)
def test_gaps_are_filled_better_than_by_hand_with_honest_bands(name):
    seeds = range(100, 140 if name == "leap_day" else 105)  # it has only 25 gaps to cover
    figures = np.array([gap_figures(*gaps.draw(name, seed)) for seed in seeds])
    mean, fills, _ = np.median(figures, axis=0)
    assert mean <= 1.1
    assert fills <= 1.05
    assert 0.92 <= figures[:, 2].mean() <= 0.98


@pytest.mark.parametrize("name", ["doses3", "peaks22", "waves95"])
def test_no_share_of_gaps_is_a_cliff(name):
    grid, complete, _ = gaps.draw(name, 100)
    complete, chance = complete[:200], np.random.default_rng(0).random((200, len(grid)))
    chance[np.arange(200), np.arange(200) % len(grid)] = 1
    expected = ec.fit(complete, grid, 1).eigenvalues[0]
    for share in (0.015, 0.03, 0.19, 0.22, 0.4, 0.6, 0.72, 0.78, 0.9):
        gappy = np.where(chance < share, np.nan, complete)
        mean, fills, cover = gap_figures(grid, complete, gappy)
        assert max(mean, fills) <= 1.05, share
        # A curve's gaps tend to miss their bands together, so curves count and not cells.
        curves = np.isnan(gappy).any(axis=1).sum()
        assert abs(cover - 0.95) <= 0.03 + 2 * np.sqrt(0.95 * 0.05 / curves), share
        # Three standard errors of a variance from the curves that are left at one point.
        allowed = 3 * np.sqrt(2 * share / (200 * (1 - share))) + 0.02
        assert_allclose(ec.fit(gappy, grid, 1).eigenvalues[0], expected, rtol=allowed)


def infusions(count=40):
    """An early peak and a week's tail, each subject sampled a little off the schedule."""
    generator = np.random.default_rng(0)
    schedule = np.array([0.1, 0.25, 0.5, 1, 2, 4, 8, 12, 24, 48, 72, 168])
    times = np.sort(schedule * np.exp(generator.normal(0, 0.05, (count, 12))))
    size, rate = np.exp(generator.normal([[[2.3]], [[-1.5]]], 0.25, (2, count, 1)))
    values = size * (np.exp(-rate * times) - np.exp(-4 * times))
    values = values * np.exp(generator.normal(0, 0.05, times.shape)) + generator.normal(
        0, 0.02, times.shape
    )
    return cohorts.Visits(np.arange(count).repeat(12), times.ravel(), values.ravel())


def test_an_early_peak_survives_a_long_tail():
    study = infusions()
    assert study_figures(study)[2] < 1
    model = ec.fit(ec.SparseCurves(study.ids, study.times, study.values))
    for visit in (1, 2, 3, 6):
        times, values = study.times[visit::12], study.values[visit::12]
        assert abs(np.mean(np.interp(times, model.grid, model.mean) - values)) < 0.3 * values.std()


def waves(cycles=8):
    generator = np.random.default_rng(0)
    ids, times = np.arange(300).repeat(8), generator.random(2400)
    values = 2 * np.sin(2 * np.pi * cycles * times) + generator.standard_normal(300)[ids]
    return ec.SparseCurves(ids, times, values + generator.normal(0, 0.1, 2400))


def test_a_mean_with_many_cycles_gets_the_splines_that_it_needs():
    model = ec.fit(waves())
    assert np.abs(model.mean - 2 * np.sin(16 * np.pi * model.grid)).max() < 0.25
    assert_allclose([model.eigenvalues[0], model.noise_variance], [1, 0.01], rtol=0.2)


def test_a_fit_that_fails_its_check_tries_a_richer_model_and_then_warns(monkeypatch):
    monkeypatch.setattr(resolution, "mean_size", lambda visits, periodic: 15)
    assert ec.fit(waves(7)).noise_variance < 0.05
    monkeypatch.setattr(penalised, "_richer", lambda *arguments: None)
    with pytest.warns(
        RuntimeWarning, match="does not match its data: its residuals do not average"
    ):
        assert "does not match its data" in repr(ec.fit(waves(7)))


@pytest.mark.parametrize("rows", [[0], [700], [1944], [5, 6, 300, 900, 1500]])
def test_values_times_100_are_discounted_and_named(rows):
    clean = ec.datasets.load_pbc("albumin")
    values = clean.values.copy()
    values[rows] *= 100
    typed = clean.with_visits(clean.times, values)
    model, expected = ec.fit(typed), ec.fit(clean)
    assert_allclose(model.eigenvalues[0], expected.eigenvalues[0], rtol=0.03)
    assert_allclose(model.noise_variance, expected.noise_variance, rtol=0.03)
    assert set(values[rows]) <= set(model.discounted(typed)["value"])
    assert f"has the value {values[rows[0]]:g}" in repr(model)
    assert np.abs(model.trajectories(typed, level=None).fitted).max() < 6
    assert ec.outliers(model, typed).flagged[clean.subjects[rows]].all()


def test_gaussian_noise_loses_no_visit():
    t = np.linspace(0, 1, 50)
    for seed in range(5):
        visits = ec.simulation.sparsify(
            ec.simulation.simulate(400, t, 3, seed=seed), t, noise=0.3, seed=seed
        )
        assert ec.fit(visits).discounted(visits).empty


def test_dropout_that_moves_the_mean_is_said():
    assert "as if none had dropped out" in repr(ec.fit(ec.datasets.load_pbc()))


def test_short_windows_say_that_covariance_is_unobserved():
    ratios = []
    for seed in range(100, 105):
        grid, complete, gappy = gaps.draw("windows", seed)
        model = ec.fit(gappy, grid, 2)
        ratios.append(model.eigenvalues / ec.fit(complete, grid, 2).eigenvalues)
    assert_allclose(np.median(ratios, axis=0), 1, atol=0.15)
    for each in (model, ec.fit(gappy, grid, method="dense")):
        assert "covariance is unobserved" in repr(each)


def test_counts_keep_a_positive_mean_and_a_leap_day_is_no_mode():
    grid, _, gappy = gaps.draw("wrist", 100)
    assert ec.fit(gappy, grid).mean.min() >= 0
    grid, complete, gappy = gaps.draw("leap_day", 100)
    assert_allclose(
        ec.fit(gappy, grid, 2).eigenvalues, ec.fit(complete, grid, 2).eigenvalues, rtol=0.05
    )


def test_a_tables_blanks_get_bands_for_measurements():
    grid, _, gappy = gaps.draw("waves95", 100)
    model = ec.fit(gappy, grid)
    table, visits, asked = (
        np.mean(found.upper - found.lower)
        for found in (
            model.trajectories(gappy[:9]),
            model.trajectories(model.visits(gappy[:9])),
            model.trajectories(gappy[:9], noise=False),
        )
    )
    assert visits == asked
    assert_allclose(table, 2 * 1.96 * 0.1, rtol=0.15)


def test_strides_of_different_lengths_are_pointed_out_and_normalised():
    generator = np.random.default_rng(0)
    lengths, sizes = generator.integers(80, 121, 40), generator.normal(5, 1, 40)
    table = np.full((40, 120), np.nan)
    for row, length, size in zip(table, lengths, sizes):
        row[:length] = size * np.sin(np.linspace(0, np.pi, length))
    beyond = 1 - (lengths - 1).mean() / (lengths.max() - 1)
    assert f"{beyond:.0%} of the curves' time lies beyond" in repr(ec.fit(table))
    model = ec.fit(table, normalise=True)
    assert_allclose(model.mean, sizes.mean() * np.sin(np.pi * model.grid), atol=2e-3)
    assert_allclose(model.eigenvalues[0], sizes.var(ddof=1) / 2, rtol=1e-3)
    assert_allclose(model.transform(table[:3, :120]), model.scores[:3], atol=1e-9)


def test_a_code_that_lasts_for_two_visits_is_discounted():
    clean = ec.datasets.load_pbc("albumin")
    coded = clean.with_visits(
        clean.times, np.where(np.isin(np.arange(1945), [0, 1, 30, 31]), 999, clean.values)
    )
    model = ec.fit(coded)
    assert_allclose(model.eigenvalues[0], ec.fit(clean).eigenvalues[0], rtol=0.1)
    assert (model.discounted(coded)["value"] == 999).sum() == 4


def test_bands_hold_across_long_gaps_in_real_curves():
    days, temperature, _ = ec.datasets.load_canadian_weather()
    wavelengths, spectra, _ = ec.datasets.load_tecator()
    covered = []
    for grid, values in [(days, temperature), (wavelengths, spectra)]:
        length, places = len(grid) // 3, np.arange(len(grid))
        for seed in range(10, 13):
            starts = np.random.default_rng(seed).integers(0, 2 * length, (len(values), 1))
            gappy = np.where((starts <= places) & (places < starts + length), np.nan, values)
            covered.append(gap_figures(grid, values, gappy)[2])
    assert np.mean(covered) > 0.9


def test_a_few_detailed_curves_are_filled_no_worse_than_by_straight_lines():
    t = np.linspace(0, 1, 120)
    values = np.random.default_rng(0).standard_normal((8, 120)).cumsum(axis=1).cumsum(axis=1)
    hidden = np.random.default_rng(1).random(values.shape) < 0.3
    gappy = np.where(hidden, np.nan, values)
    lines = np.array([np.interp(t, t[~gaps], row[~gaps]) for row, gaps in zip(values, hidden)])
    errors = [
        np.std((filled - values)[hidden])
        for filled in (ec.fit(gappy, t).trajectories(gappy).fitted, lines)
    ]
    assert errors[0] < 1.2 * errors[1]
