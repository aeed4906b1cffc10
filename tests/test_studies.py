"""Combinations that real studies have, each against its known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

T = np.linspace(0, 1, 24)


def test_days_within_people_with_gaps_and_covariates():
    rng, person = np.random.default_rng(0), np.arange(1050) // 7
    meta = pd.DataFrame({"weekend": np.arange(1050) % 7 > 4, "age": rng.normal(size=150)[person]})
    whole = rng.normal(size=(150, 1))[person] + rng.normal(size=(1050, 1)) * np.sin(2 * np.pi * T)
    whole += np.outer(meta["weekend"], 2 * T) + np.outer(meta["age"], np.ones(24))
    values = whole + 0.2 * rng.normal(size=whole.shape)
    values[(T - rng.random((1050, 1))) % 1 < 0.15] = np.nan
    days = ec.Curves(values, T, meta=meta, subjects=person)
    levels = ec.fit_multilevel(days, covariates=["weekend", "age"])
    assert levels.between_share == pytest.approx(2 / 3, abs=0.06)
    assert_allclose(levels.effects["weekend"].estimate, 2 * T, atol=0.2)
    assert_allclose(levels.effects["age"].estimate, 1, atol=0.25)
    assert np.std((levels.reconstruct(days) - whole)[np.isnan(values)]) < 0.2


def test_counts_with_dropout_describe_all_subjects():
    """Subjects leave after a high count, so those who stay have ever lower ones."""
    rng, t = np.random.default_rng(0), T[::3]
    counts = rng.poisson(np.exp(1 + 0.7 * rng.normal(size=(800, 1))), (800, 8)).astype(float)
    leaves = (counts > 5) & (rng.random(counts.shape) < 0.5)
    counts[leaves.cumsum(axis=1) - leaves > 0] = np.nan
    model = ec.fit(counts, t, family="poisson")
    assert np.nanmean(counts[:, -1]) < 0.8 * counts[:, 0].mean()
    assert_allclose(model.mean, np.e, rtol=0.1)
    assert model.eigenvalues[0] / np.ptp(t) == pytest.approx(0.49, rel=0.15)


def test_a_robust_fit_of_a_series_keeps_its_memory_and_its_dates():
    rng, dates = np.random.default_rng(0), pd.date_range("2024", periods=365)
    scores = rng.normal(size=(365, 2))
    for day in range(1, 365):
        scores[day] = 0.6 * scores[day - 1] + 0.8 * scores[day]
    clean = scores @ [np.ones(24), np.cos(np.pi * T)] + 0.1 * rng.normal(size=(365, 24))
    values = clean + np.outer(np.arange(365) % 30 == 0, 8 * np.sin(9 * np.pi * T))
    days = ec.Curves(values, T, dates)
    model, plain = ec.fit(days, n_components=2, robust=True), ec.fit(clean, T, 2)
    assert set(dates[::30]) <= set(pd.DatetimeIndex(model.left_out))
    assert_allclose(model.eigenvalues, plain.eigenvalues, rtol=0.08)
    serial, independent = (
        ec.bootstrap(fit, data, draws=40).mean for fit, data in ((model, days), (plain, clean))
    )
    ratio = np.mean(serial.upper - serial.lower) / np.mean(independent.upper - independent.lower)
    assert 1.5 < ratio < 2.8  # the root of (1 + 0.6) / (1 - 0.6) is 2


def test_a_subject_that_lacks_a_whole_variable_has_it_filled_from_the_other():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(200, 1))
    first, second = (scores * shape + 0.05 * rng.normal(size=(200, 24)) for shape in (1 + T, T))
    variables = {"a": first, "b": np.vstack([np.full(24, np.nan), second[1:]])}
    model = ec.fit_multivariate(variables, 1)
    assert_allclose(model.transform(variables), model.scores, atol=1e-9)
    assert_allclose(model["b"].inverse_transform(model.scores[0])[0], scores[0] * T, atol=0.05)
