import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import shape_error

import eigencurve as ec

T = np.linspace(0, 1, 120)


@pytest.mark.parametrize("family", ["fourier", "poly", "wiener"])
def test_it_beats_plain_fpca_and_smoothing_each_curve(family):
    true, errors = ec.simulation.eigenfunctions(T, 4, family).T, np.zeros(3)
    for seed in range(100, 112):
        values = ec.simulation.simulate(100, T, 4, family, "linear", seed, noise=0.6)
        fits = [
            ec.fit(values, T, 4, smooth=True),
            ec.fit(values, T, 4),
            ec.fit(ec.basis.smooth(values, T), T, 4),
        ]
        errors += [shape_error(fit.components, true, fit.weights) for fit in fits]
    assert errors[0] < errors[1:].min()


def test_noise_is_measured_and_taken_out_of_the_eigenvalues():
    clean = ec.simulation.simulate(400, T, 3, seed=0)
    noisy = clean + np.random.default_rng(1).normal(0, 2, clean.shape)
    model, truth = ec.fit(noisy, T, 3, smooth=True), ec.fit(clean, T, 3)
    assert_allclose(model.noise_variance, 4, rtol=0.03)
    assert_allclose(model.eigenvalues, truth.eigenvalues, rtol=0.08)
    assert model.explained_variance_ratio.sum() > 0.95


def test_noise_that_neighbouring_stations_share_is_smoothed_too():
    days, rain, _ = ec.datasets.load_canadian_weather("precipitation")
    plain, smooth = (
        ec.fit(rain, days, 1, flag, periodic=True).modes([0, 2]) for flag in (False, True)
    )
    assert np.abs(np.diff(smooth)).mean() < 0.1 * np.abs(np.diff(plain)).mean()


def test_a_larger_penalty_gives_smoother_components():
    values = ec.simulation.simulate(50, T, 3, seed=0, noise=1)
    roughness = [
        np.abs(np.diff(ec.fit(values, T, 1, smooth=penalty).components, 3)).sum()
        for penalty in (0.0, 1e-10, 1e-6)
    ]
    assert roughness == sorted(roughness, reverse=True)
