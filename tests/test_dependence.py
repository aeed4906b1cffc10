"""Curves that are not independent: several for each subject, and series."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from suites.dependence import curves_of, figures, repeated, series
from suites.uncertainty import T, sample

import eigencurve as ec


@pytest.mark.parametrize(("draw", "least"), [(repeated, 0.92), (series, 0.9)])
def test_intervals_and_tests_hold_their_level(draw, least):
    results = pd.DataFrame([figures(draw, seed) for seed in range(1000, 1200)]).astype(float).mean()
    assert results[["mean", "eigenvalues", "components"]].min() >= least
    assert results[["noise is significant", "a tie is called separable"]].max() <= 0.1


def test_copies_of_each_curve_add_nothing():
    values = sample(0)
    copies = ec.Curves(values.repeat(4, axis=0), T, np.arange(100).repeat(4))
    single, fourfold = (
        ec.bootstrap(ec.fit(x, None, 2), x).mean for x in (ec.Curves(values, T), copies)
    )
    assert_allclose(fourfold.upper - fourfold.lower, single.upper - single.lower, atol=1e-6)
    assert "of 100 subjects" in repr(ec.fit(copies))
    bare = ec.bootstrap(ec.fit(copies, None, 2), copies.values[::-1]).mean
    assert_allclose(bare.upper, fourfold.upper, atol=1e-6)


def test_regression_errors_are_those_of_leaving_each_subject_out():
    generator = np.random.default_rng(0)
    scores, design = repeated(generator, 20)
    model, owners = ec.fit(curves_of(scores, design), n_components=2), design["subjects"]
    response = generator.standard_normal(20)[owners] + scores[:, 0]
    fit, matrix = ec.regress(model, response), np.c_[np.ones(len(owners)), model.scores]
    moves = [
        np.linalg.lstsq(matrix[owners != g], response[owners != g])[0] - fit.coefficients
        for g in range(20)
    ]
    assert_allclose(fit.standard_errors, np.sqrt(np.square(moves).sum(axis=0) * 19 / 20))


def test_modes_are_not_chosen_for_recognising_the_subjects():
    generator, owners = np.random.default_rng(0), np.arange(25).repeat(6)
    values = generator.standard_normal((25, 40))[owners] + generator.normal(0, 0.05, (150, 40))
    response = generator.standard_normal(25)[owners]
    chosen = [
        ec.FPCRegressor().fit(ec.Curves(values, subjects=subjects), response).n_components_
        for subjects in (owners, False)
    ]
    assert chosen[0] <= 5 < 20 <= chosen[1]
    assert ec.fit(ec.Curves(values, subjects=owners), n_components="cv").n_components < 20


def test_subjects_survive_indexing_and_saving(tmp_path):
    meta = pd.DataFrame({"person": np.arange(100) // 4})
    curves = ec.Curves(sample(0), T, meta=meta, subjects="person")
    assert_array_equal(curves[20:].groups, np.arange(80) // 4)
    ec.save(ec.fit(curves[20:]), tmp_path / "model")
    assert "of 20 subjects" in repr(ec.load(tmp_path / "model"))
    with pytest.raises(ValueError, match="at least 10 subjects, not 3"):
        ec.bootstrap(ec.fit(curves[:12]), curves[:12])
    with pytest.raises(ValueError, match="subjects must be one of"):
        ec.Curves(sample(0), meta=meta, subjects="patient")


def test_dates_make_a_series_and_an_undeclared_one_is_pointed_out():
    values = curves_of(*series(np.random.default_rng(0))).values
    dates, shuffle = pd.date_range("2023", periods=365), np.random.default_rng(1).permutation(365)
    expected = ec.fit(ec.Curves(values, serial=True)).summary.remarks
    assert "The rows are a series" in expected[-1]
    assert ec.fit(ec.Curves(values, ids=dates)[shuffle]).summary.remarks == expected
    assert "set serial" in repr(ec.fit(values))
    assert "serial" not in repr(ec.fit(ec.Curves(values, ids=dates, serial=False)))


def test_a_random_walk_gets_no_interval():
    generator = np.random.default_rng(0)
    curves = curves_of(generator.standard_normal((300, 5)).cumsum(axis=0), {"serial": True})
    model = ec.fit(curves)
    with pytest.raises(ValueError, match="too persistent"):
        ec.bootstrap(model, curves)
    fit = ec.regress(model, generator.standard_normal(300).cumsum())
    assert "too persistent" in repr(fit)
    assert np.isnan(fit.band().lower).all()
