"""The default number of modes."""

import numpy as np
import pytest

import eigencurve as ec


@pytest.mark.parametrize("noise", [lambda t: 1.5, lambda t: 0.3 + 1.5 * t])
@pytest.mark.parametrize(("count", "size"), [(2000, 700), (150, 700), (400, 120)])
def test_no_mode_is_kept_among_the_noise(count, size, noise):
    t = np.linspace(0, 1, size)
    values = ec.simulation.simulate(count, t, 14, seed=0)
    values += noise(t) * np.random.default_rng(1).standard_normal(values.shape)
    assert ec.fit(values, t).n_components == 14
    assert ec.fit(values, t, 0.95).n_components > 50


def test_three_are_kept_where_they_are_real():
    wavelengths, spectra, _ = ec.datasets.load_tecator()
    assert [ec.fit(spectra, wavelengths, k).n_components for k in (None, 0.95)] == [3, 1]
    t = np.linspace(0, 1, 100)
    assert ec.fit(ec.simulation.simulate(200, t, 2, seed=0, noise=0.01), t).n_components == 2


def test_a_few_smooth_curves_are_no_noise_however_flat_their_spectrum():
    t = np.linspace(0, 1, 200)
    assert ec.fit(ec.simulation.eigenfunctions(t, 7).T, t).n_components == 6


@pytest.mark.parametrize(
    ("missing", "options"), [(0, {}), (0, {"smooth": True}), (0.1, {}), (0.9, {})]
)
def test_pure_noise_says_that_nothing_stands_out(missing, options):
    generator = np.random.default_rng(0)
    values = generator.standard_normal((200, 100))
    model = ec.fit(np.where(generator.random(values.shape) < missing, np.nan, values), **options)
    assert "nothing stands out" in repr(model)
    assert model.explained_variance_ratio.sum() < 0.05


def test_a_small_share_keeps_its_digits():
    wavelengths, spectra, _ = ec.datasets.load_tecator()
    model = ec.fit(spectra, wavelengths, 6)
    assert " 0.0%" not in repr(model)
    assert f"{100 * model.explained_variance_ratio[5]:.2g}%" in repr(model)
