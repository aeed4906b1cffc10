"""Every method against every promise and every use."""

from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from methods import CASES, ELASTIC, fitted
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

pytestmark = pytest.mark.parametrize("name", CASES)


def close(found, expected, name):
    assert_allclose(
        found, expected, atol=(1e-10 if name in ELASTIC else 1e-6) * np.nanmax(np.abs(expected))
    )


def test_eigenvalues_are_sorted_shares_of_the_total(name):
    model, _ = fitted(name)
    assert (np.diff(model.eigenvalues) <= 0).all()
    assert 0.5 < model.explained_variance_ratio.sum() <= 1 + 1e-12
    assert model.truncate(1).explained_variance_ratio[0] == model.explained_variance_ratio[0]
    is_predicted = model.noise_variance or model.scorer.predicts_scores
    if not (is_predicted or name == "gappy" or "robust" in name):
        assert_allclose(model.scores.var(axis=0, ddof=1), model.eigenvalues)


def test_components_are_orthonormal(name):
    model, _ = fitted(name)
    flat = np.nan_to_num(model.components).reshape(model.n_components, -1)
    products = flat * model.weights.ravel() @ flat.T
    if name == "rotated-loadings":  # there it is the scores that are uncorrelated
        assert_allclose(products.diagonal(), 1)
        products = np.corrcoef(model.scores.T)
    assert_allclose(products, np.eye(len(flat)), atol=1e-9)


def test_transform_gives_the_scores_alone_or_in_a_batch(name):
    model, data = fitted(name)
    case = CASES[name]
    assert_allclose(model.transform(data), model.scores, atol=1e-9)
    assert_allclose(
        model.transform(case.wrap(case.values[5:6], case.grid)), model.scores[5:6], atol=1e-9
    )


def test_the_order_of_rows_and_grid_does_not_matter(name):
    case, generator = CASES[name], np.random.default_rng(0)
    rows, columns = generator.permutation(40), generator.permutation(32)
    values = case.values[rows] if name == "surface" else case.values[rows][:, columns]
    other = case.fit(case.wrap(values, case.grid if name == "surface" else case.grid[columns]))
    close(other.scores, fitted(name)[0].scores[rows], name)


@pytest.mark.parametrize(
    ("unit", "offset", "tick"), [(1e3, 1e6, 24), (1e-150, 0, 1), (1e150, 0, 1), (1, 0, 86400)]
)
def test_offsets_and_units_change_only_what_they_should(name, unit, offset, tick):
    case, model = CASES[name], fitted(name)[0]
    family = model.settings.get("family") or "lognormal" in name
    offset, unit = 0 if family else offset, 1 if family in ("binomial", "poisson") else unit
    other = case.fit(case.wrap(unit * case.values + offset, 2000 + tick * case.grid))
    close(other.explained_variance_ratio, model.explained_variance_ratio, name)
    close(
        other.scores / np.sqrt(other.eigenvalues), model.scores / np.sqrt(model.eigenvalues), name
    )


def test_the_input_is_untouched_and_a_refit_is_identical(name):
    case = CASES[name]
    values = case.values.copy()
    values.flags.writeable = False
    assert_array_equal(case.fit(case.wrap(values, case.grid)).scores, fitted(name)[0].scores)


def test_modes_are_reconstructions_of_single_scores(name):
    model, _ = fitted(name)
    expected = model.inverse_transform(np.diag(1.5 * np.sqrt(model.eigenvalues)))
    assert_allclose(model.modes([0, 1.5])[:, 1], expected, atol=1e-12)
    assert_allclose(model.modes(0)[0, 0], model.mean)


@pytest.mark.parametrize("count", [1, 2])
def test_scores_serve_regression_outliers_and_clusters(name, count):
    model, data = fitted(name)
    model = model.truncate(count)
    response = model.scores[:, 0] / model.scores[:, 0].std() + 0.01 * np.sin(np.arange(40))
    assert_allclose(ec.regress(model, response).predict(data), response, atol=0.02)
    assert ec.outliers(model, data).flagged.sum() <= 4
    assert ec.clustering.kmeans_scores(model, 2)["centers"].shape == (2, *model.mean.shape)


def test_the_bootstrap_brackets_the_fit_and_can_be_drawn(name):
    model, data = fitted(name)
    found = ec.bootstrap(model, data, draws=20)
    assert (
        found.eigenvalues.lower[0]
        < model.eigenvalues[0]
        < found.eigenvalues.upper[0]
        < 5 * model.eigenvalues[0]
    )
    for band, estimate in [(found.mean, model.mean), (found.components, model.components)]:
        assert band.lower.shape == estimate.shape
        assert 0 < np.nanmean(band.upper - band.lower) < 3 * np.nanmax(np.abs(estimate))
    for plot in (ec.plot.modes, ec.plot.components, ec.plot.scree):
        assert np.ravel(plot(model, bands=found))[0].has_data()


def test_a_saved_model_is_the_same_model(name, tmp_path):
    model, data = fitted(name)
    ec.save(model, tmp_path / "model")
    loaded = ec.load(tmp_path / "model")
    assert repr(loaded) == repr(model)
    assert_array_equal(loaded.reconstruct(data), model.reconstruct(data))
    assert_array_equal(ec.outliers(loaded, data).extremity, ec.outliers(model, data).extremity)


def test_a_new_grid_gives_the_same_functions(name):
    model, _ = fitted(name)
    if name in ("vector", "surface") or model.domain.parts:
        with pytest.raises(ValueError, match="Interpolation needs"):
            model.at([0, 1])
    else:
        assert_allclose(model.at(model.grid[::3]).modes(), model.modes()[..., ::3], atol=1e-9)


SEVERAL = ("multivariate", "robust-multivariate")
MARKERS = ("joint-likelihood", "lognormal-markers")
NO_AXIS = {"one ordered axis": ("vector", "surface")}
NO_PATHS = NO_AXIS | {"describe whole curves": (*ELASTIC, "density"), "use model.name": SEVERAL}
NO_LINES = {"This plot draws curves": ("surface", *SEVERAL, *MARKERS)}
FAMILIES = [name for name in CASES if name.startswith(("lognormal", "binomial", "poisson"))]


def rotated(model, data, **options):
    turned = ec.varimax(model, **options)
    assert_allclose(turned.transform(data), turned.scores, atol=1e-9)
    assert_allclose(turned.reconstruct(data), model.reconstruct(data), 1e-6, 1e-9)


def banded(found):
    for each in found.values() if isinstance(found, dict) else [found]:
        assert (each.lower <= each.fitted).all()
        assert (each.fitted <= each.upper).all()
        assert (each.lower < each.upper).any()


def classified(model, data):
    labels = model.scores[:, 0] > np.median(model.scores[:, 0])
    assert np.mean(ec.regress(model, labels).classify(data) == labels) >= 0.9


def labelled(model, data):
    assert_allclose(model.to_pandas(data).scores, model.scores, atol=1e-9)
    assert_allclose(model.to_xarray(data)["scores"], model.scores, atol=1e-9)


def drawn(plot):
    def check(model, data):
        assert np.ravel(plot(model, data))[0].has_data()

    return check


#: Each use, with the methods that refuse it under their reason.
USES = {
    "trajectories": (lambda model, data: banded(model.trajectories(data)), NO_PATHS),
    "predict": (
        lambda model, data: banded(model.predict(data)),
        NO_PATHS | {"use model.name": SEVERAL + MARKERS},
    ),
    "derivative": (
        lambda model, data: banded(model.trajectories(data, derivative=1)),
        NO_PATHS | {"has no normal band": FAMILIES},
    ),
    "varimax": (rotated, {"already rotated": ["rotated-loadings"]}),
    "loadings": (partial(rotated, scaled=True), {"already rotated": ["rotated-loadings"]}),
    "logistic": (classified, {}),
    "labelled": (labelled, {}),
    "plot.outliers": (drawn(ec.plot.outliers), NO_LINES),
    "plot.reconstruction": (
        drawn(ec.plot.reconstruction),
        NO_LINES | {"rebuilds warps": ["horizontal"]},
    ),
    "plot.trajectories": (
        drawn(ec.plot.trajectories),
        NO_PATHS | {"use model.name": SEVERAL + MARKERS},
    ),
}


@pytest.mark.parametrize("use", USES)
def test_each_use_works_or_is_refused_with_its_reason(name, use):
    check, refusals = USES[use]
    reason = next((reason for reason, names in refusals.items() if name in names), None)
    with pytest.raises(ValueError, match=reason) if reason else nullcontext():
        check(*fitted(name))
