"""A lognormal model is the Gaussian model of the logarithms, taken back."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

T = np.linspace(0, 1, 24)


def logs(gaps=0.0):
    generator = np.random.default_rng(0)
    values = generator.standard_normal((50, 2)) @ [1 + T, np.sin(6 * T)]
    values += generator.normal(0, 0.1, values.shape)
    return np.where(generator.random(values.shape) < gaps, np.nan, values)


def test_the_eigenvalues_are_those_of_the_logarithms_and_the_mean_is_geometric():
    values = np.exp(logs())
    model = ec.fit(values, T, 2, family="lognormal")
    root = np.sqrt(model.weights)
    expected = np.linalg.eigvalsh(np.cov(logs().T) * np.outer(root, root))[::-1]
    assert_allclose(model.eigenvalues, expected[:2])
    assert_allclose(model.mean, values.prod(axis=0) ** (1 / 50))


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (logs(), {"smooth": True, "periodic": True}),
        (logs(), {"robust": True}),
        (logs(0.1), {}),
        (logs(0.7), {"method": "pace"}),
        (logs().reshape(50, 4, 6), {}),
        (pd.DataFrame(logs()[:, ::6], columns=["lead", "zinc", "iron", "tin"]), {}),
        (logs(), {"covariates": {"dose": np.arange(50) % 5}}),
    ],
    ids=["smooth", "robust", "gaps", "pace", "surface", "variables", "covariates"],
)
def test_every_method_takes_it(values, options):
    plain, model = ec.fit(values, **options), ec.fit(np.exp(values), family="lognormal", **options)
    assert_allclose(model.scores, plain.scores, atol=1e-5)
    assert_allclose(np.log(model.modes()), plain.modes(), atol=1e-5)
    for name, effect in plain.effects.items():
        assert_allclose(model.effects[name].upper, effect.upper)


def test_bilirubin_has_positive_bands_and_few_outliers():
    logged = ec.datasets.load_pbc()
    visits = logged.with_visits(logged.times, np.exp(logged.values))
    plain, model = ec.fit(logged), ec.fit(visits, family="lognormal")
    found, expected = model.trajectories(visits[:9]), plain.trajectories(logged[:9])
    assert_allclose(np.log(found.lower), expected.lower, atol=1e-4)
    assert_allclose(np.log(model.predict(visits).upper), plain.predict(logged).upper, atol=1e-4)
    flagged = ec.outliers(model, visits).flagged
    assert_array_equal(flagged, ec.outliers(plain, logged).flagged)
    assert flagged.sum() < 10
    assert "the largest value is 41: figures follow it less far" in repr(model)


def test_bootstrap_bands_are_symmetric_in_ratio():
    values = np.exp(logs())
    band = ec.bootstrap(ec.fit(values, family="lognormal"), values, draws=100).mean
    assert_allclose(band.upper / band.estimate, band.estimate / band.lower)
    by_hand = 2.01 * logs().std(axis=0, ddof=1) / np.sqrt(50)
    assert_allclose(np.log(band.upper / band.estimate), by_hand, rtol=0.25)


def test_a_zero_is_refused_by_its_curve():
    values = np.exp(logs())
    values[7, 3] = 0
    with pytest.raises(ValueError, match="Curve 7 has the value 0, but family='lognormal'"):
        ec.fit(values, family="lognormal")


def test_a_positive_marker_is_fitted_jointly_as_its_logarithms_would_be(tmp_path):
    logs = {name: ec.datasets.load_pbc(name)[:120] for name in ("log_bilirubin", "albumin")}
    first = logs["log_bilirubin"]
    markers = logs | {"log_bilirubin": first.with_visits(first.times, np.exp(first.values))}
    by_hand = ec.fit_multivariate(logs, 2)
    ec.save(ec.fit_multivariate(markers, 2, family={"log_bilirubin": "lognormal"}), tmp_path / "m")
    model = ec.load(tmp_path / "m")
    assert_allclose(model.transform(markers), by_hand.scores, atol=1e-6)
    for name, back in (("log_bilirubin", np.exp), ("albumin", np.asarray)):
        assert_allclose(
            model[name].at([1, 2]).modes(), back(by_hand[name].at([1, 2]).modes()), 1e-6
        )
        for given in (("albumin",), tuple(logs)):
            found = model[name].trajectories({each: markers[each] for each in given})
            expected = by_hand[name].trajectories({each: logs[each] for each in given})
            assert_allclose(found.lower, back(expected.lower), 1e-6)
    with pytest.raises(ValueError, match="'gaussian' or 'lognormal', not 'poisson'"):
        ec.fit_multivariate(markers, family="poisson")


def test_two_levels_with_gaps_and_a_covariate_are_those_of_the_logarithms(tmp_path):
    rng, t, person = np.random.default_rng(0), np.linspace(0, 1, 30), np.arange(240) // 4
    ill = person % 2
    logs = rng.normal(size=(60, 1))[person] * t + rng.normal(size=(240, 1)) * (1 - t)
    logs += 5 * ill[:, None] + 0.05 * rng.normal(size=logs.shape)
    whole, logs = logs, np.where(rng.random(logs.shape) < 0.1, np.nan, logs)
    days, log_days = (
        ec.Curves(x, t, meta={"ill": ill}, subjects=person) for x in (np.exp(logs), logs)
    )
    by_hand = ec.fit_multilevel(log_days, covariates="ill")
    ec.save(ec.fit_multilevel(days, covariates="ill", family="lognormal"), tmp_path / "m")
    levels = ec.load(tmp_path / "m")
    assert levels.between_share == pytest.approx(by_hand.between_share)
    assert levels.between_share < 0.6 < 0.9 < ec.fit_multilevel(log_days).between_share
    assert (levels.effects["ill"].lower < 5).all()
    assert (levels.effects["ill"].upper > 5).all()
    assert np.std(np.log(levels.reconstruct(days)) - whole) < 0.06
    for model, plain in ((levels.between, by_hand.between), (levels.within, by_hand.within)):
        assert_allclose(model.transform(days), plain.scores, atol=1e-6)
        assert_allclose(model.modes(), np.exp(plain.modes()), 1e-6)
        ec.write_report(model, days, tmp_path / "report.html")
        with pytest.raises(ValueError, match="neither level"):
            model.trajectories(days)
