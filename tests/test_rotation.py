import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec


def test_local_shapes_are_recovered_from_their_mixtures():
    t = np.linspace(0, 3, 301) ** 1.5
    bumps = np.exp(-(((t - np.array([[1], [2.5], [4]])) / 0.2) ** 2))
    scores = np.random.default_rng(0).multivariate_normal([0, 0, 0], np.diag([3, 2, 1]) + 2, 500)
    model = ec.fit(scores @ bumps, t, 3)
    rotated = ec.varimax(model)
    norms = np.sqrt(bumps**2 @ model.weights)
    assert_allclose(rotated.components, bumps / norms[:, None], atol=1e-4)
    assert_allclose(rotated.score_covariance, np.cov((scores * norms).T), rtol=1e-4)
    assert_allclose(rotated.inverse_transform(rotated.scores), scores @ bumps, atol=1e-9)
    assert_allclose(rotated.covariance(), model.covariance(), atol=1e-9)


def test_canadian_temperatures_rotate_into_seasons():
    days, temperature, _ = ec.datasets.load_canadian_weather()
    rotated = ec.varimax(ec.fit(temperature, days, 4))
    peaks = np.sort(days[rotated.components.argmax(axis=1)])
    assert np.diff(peaks).min() > 45
    assert "rotated" in repr(rotated)


def test_rotated_loadings_are_those_of_xeofs_and_predict_after_truncation():
    temperature = ec.datasets.load_canadian_weather()[1]
    rotated = ec.varimax(ec.pca(temperature, 4), scaled=True)
    # The explained variances of xeofs 3.0's EOFRotator.
    assert_allclose(rotated.eigenvalues, [11945.387, 4920.4075, 508.05339, 223.16159], 1e-6)
    fit = ec.regress(rotated.truncate(2), temperature[:, 100])
    assert_allclose(fit.predict(temperature), fit.fitted_values)
    integrals = (temperature - rotated.mean) @ fit.beta
    assert_allclose(fit.coefficients[0] + integrals, fit.fitted_values)


@pytest.mark.parametrize("scaled", [False, True])
def test_an_effect_shifts_the_rotated_modes(growth, scaled):
    age, heights, children = growth
    model = ec.fit(heights, age, 4, covariates={"sex": children["sex"]}).truncate(3)
    rotated = ec.varimax(model, scaled=scaled)
    effect = rotated.effects["sex"]
    shifts = rotated.dual() @ effect.estimate / np.sqrt(rotated.eigenvalues)
    assert_allclose(effect.modes["shift"], shifts)
    assert "It shifts" in repr(model) and "It shifts" not in repr(rotated)
