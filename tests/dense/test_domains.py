import numpy as np
import pytest
import xarray
from numpy.testing import assert_allclose
from oracles import shape_error, svd_pca

import eigencurve as ec

Y, X = np.linspace(0, 2, 21) ** 1.3, np.linspace(-1, 1, 26)
SHAPES = np.einsum(
    "yk,xk->kyx", ec.simulation.eigenfunctions(Y, 2, "wiener"), ec.simulation.eigenfunctions(X, 2)
)
IMAGES = np.tensordot(np.random.default_rng(0).normal(0, [3, 1], (60, 2)), SHAPES, 1)
NOISY = IMAGES + np.random.default_rng(1).normal(0, 1, IMAGES.shape)


def test_surfaces_have_the_product_of_their_axes_weights():
    scores = np.array([[3, 1], [3, -1], [-3, 1], [-3, -1]])
    model = ec.fit(np.tensordot(scores, SHAPES, 1), (Y, X), 2)
    assert_allclose(model.eigenvalues, [12, 4 / 3], rtol=2e-3)
    assert model.modes().shape == (2, 5, 21, 26)


def test_a_shared_mask_stays_nan_and_area_weights_apply():
    values, land, area = NOISY.copy(), np.add.outer(Y, X) > 2, np.cos(Y / 2)[:, None]
    values[:, land] = np.nan
    model = ec.fit(values, (Y, X), 3, weights=area)
    expected = svd_pca(values[:, ~land], np.broadcast_to(area, land.shape)[~land])[0]
    assert_allclose(model.eigenvalues, expected[:3])
    assert (np.isnan(model.components) == land).all()


def test_cells_of_almost_no_weight_get_their_true_values():
    latitude = np.linspace(-90, 90, 61)
    values = np.random.default_rng(0).standard_normal((1500, 61, 40)).cumsum(axis=1).cumsum(axis=2)
    model = ec.fit(
        values, (latitude, np.arange(40)), 2, weights=np.cos(np.radians(latitude))[:, None]
    )
    regression = np.tensordot(model.scores / model.eigenvalues / 1499, values, (0, 0))
    assert_allclose(model.components, regression, atol=1e-4 * np.abs(regression).max())


def test_holes_that_differ_between_samples_are_fitted():
    holes = np.random.default_rng(2).random((6, *NOISY.shape)) < 0.1
    found = [ec.fit(np.where(each, np.nan, NOISY), (Y, X), 2).eigenvalues for each in holes]
    assert_allclose(np.mean(found, axis=0), ec.fit(NOISY, (Y, X), 2).eigenvalues, rtol=0.03)


def test_separable_smoothing_beats_the_plain_fit():
    plain, smooth = (ec.fit(NOISY, (Y, X), 2, smooth=flag) for flag in (False, True))
    true = ec.fit(IMAGES, (Y, X), 2)
    errors = [shape_error(fit.basis, true.basis, true.weights.ravel()) for fit in (plain, smooth)]
    assert errors[1] < errors[0] / 3
    assert_allclose(smooth.noise_variance, 1, rtol=0.05)


def test_an_xarray_brings_its_coordinates():
    array = xarray.DataArray(NOISY, {"year": np.arange(1950, 2010), "y": Y, "x": X}, name="rain")
    model = ec.fit(array.chunk(year=25), n_components=2)
    assert_allclose(model.scores, ec.fit(NOISY, (Y, X), 2).scores)
    assert_allclose(model.transform(array), model.scores)
    assert (model.ids[0], model.domain.axes[1].label) == (1950, "x")


def test_several_variables_have_their_closed_form_and_ignore_units():
    t = np.linspace(0, 1, 101)
    curves = (
        np.array([[3, 1], [3, -1], [-3, 1], [-3, -1]]) @ ec.simulation.eigenfunctions(t, 3)[:, 1:].T
    )
    assert_allclose(
        ec.fit_multivariate({"a": curves, "b": curves}, 2, scale=False).eigenvalues, [24, 8 / 3]
    )
    model = ec.fit_multivariate({"a": curves, "b": 1e6 * curves[:, ::2]}, 2)
    assert_allclose(model.eigenvalues, [1.8, 0.2])
    assert_allclose(model["b"].modes(), 1e6 * model["a"].modes()[..., ::2], atol=1e-6)


def test_mismatches_are_named():
    with pytest.raises(ValueError, match="26 x 21 points, but each curve has 21 x 26"):
        ec.fit(NOISY, (X, Y))
    with pytest.raises(ValueError, match="'a' has 60 and 'b' has 59"):
        ec.fit_multivariate({"a": NOISY, "b": NOISY[1:]})
