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
    assert "the largest value is 41: read that mode nearer the mean" in repr(model)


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
