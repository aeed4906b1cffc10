import numpy as np
import pytest
from methods import CASES, fitted
from numpy.testing import assert_allclose
from pinned import STORED
from scipy.stats import chi2
from suites.uncertainty import T, coverage, flag_rate, sample

import eigencurve as ec
from eigencurve.model import Method, Selection
from eigencurve.uncertainty.refitting import by_refitting
from eigencurve.uncertainty.score_space import in_score_space


def test_draws_in_score_space_match_full_refits():
    t = np.linspace(0, 1, 150)
    values = ec.simulation.simulate(80, t, 6, "wiener", "wiener", seed=0, noise=0.1)
    model, picks = ec.fit(values, t, 3), np.random.default_rng(0).integers(80, size=(30, 80))
    quick = in_score_space(model, values, iter(picks).__next__, 30)
    slow = by_refitting(model, model.conform(values), iter(picks).__next__, 30)
    assert_allclose(quick.figures.eigenvalues, slow.figures.eigenvalues, rtol=1e-3)
    assert_allclose(quick.figures.shares, slow.figures.shares, rtol=1e-3)
    for changes in (
        lambda draws: draws.component_changes(2),
        lambda draws: draws.mode_changes(1, 2),
    ):
        assert np.std(changes(quick) - changes(slow)) < 0.01 * np.std(changes(slow))


def test_intervals_cover_the_truth():
    results = [coverage(seed) for seed in range(1000, 1200)]
    for name in ("eigenvalues", "mean", "components"):
        assert 0.93 <= np.mean([result[name] for result in results]) <= 0.97


def test_ties_are_flagged_and_clear_gaps_are_not():
    assert flag_rate(1, range(1000, 1200)) >= 0.9
    assert flag_rate(4, range(1000, 1200)) <= 0.05
    values = sample(0, np.array([9, 1, 1, 0.1, 0.01]))
    found = ec.bootstrap(ec.fit(values, T, 3), values)
    assert found.inseparable == [(2, 3)]
    assert found.angles[0] < 10 < 30 < found.angles[1]


def test_bad_input_is_named():
    values = sample(0)
    with pytest.raises(ValueError, match="not the data that the model was fitted on"):
        ec.bootstrap(ec.fit(values), sample(1))
    with pytest.raises(ValueError, match="at least 10 curves"):
        ec.bootstrap(ec.fit(values[:5]), values[:5])
    with pytest.raises(ValueError, match="level must lie between 0 and 1"):
        ec.bootstrap(ec.fit(values), values, level=95)


def same_sample(model, data):
    """Resamples in which every draw is the whole sample."""
    sample = model.scorer.as_fitted(model, model.conform(data))
    return by_refitting(model, sample, lambda: np.arange(len(sample)), 2)


@pytest.mark.parametrize("name", CASES)
def test_a_draw_refits_the_same_estimator(name):
    model, data = fitted(name)
    sample = model.scorer.as_fitted(model, model.conform(data))
    selection = Selection.of(model.n_components)
    again = Method.refitter(model.recipe, sample, model.domain, selection)(np.arange(len(sample)))
    # A latent fit that is told its rank takes another path, and stops within its own tolerance.
    rtol = 1e-3 if model.method == "latent" else 1e-7
    assert_allclose(again.eigenvalues[: model.n_components], model.eigenvalues, rtol=rtol)
    assert_allclose(np.einsum("kj,kj->k", again.basis, model.dual()), 1, rtol=rtol)


@pytest.mark.parametrize("name", ["smooth", "gappy", "sparse", "lognormal-sparse"])
@pytest.mark.filterwarnings("ignore:The fit does not match")  # a resample repeats its subjects
def test_quick_draws_follow_full_refits_of_the_same_resamples(name):
    model, data = fitted(name)
    start = model.scorer.as_fitted(model, model.conform(data)), model.domain, Selection.of(3)
    quick, full = model.recipe.refitter(*start), Method.refitter(model.recipe, *start)
    resamples = np.random.default_rng(0).integers(40, size=(10, 40))
    for figure in (lambda fit: np.log(fit.eigenvalues[0]), lambda fit: fit.centre.mean()):
        ours, theirs = np.transpose([[figure(quick(r)), figure(full(r))] for r in resamples])
        assert np.sqrt(np.mean(np.square(ours - theirs))) < 0.5 * theirs.std()


@pytest.mark.parametrize(
    "make",
    [
        lambda x: ec.varimax(ec.fit(x, T, 4)).truncate(2),
        lambda x: ec.varimax(ec.fit(x, T, 4).truncate(3)),
        lambda x: ec.fit(x, T, 2, smooth=1e-4),
        lambda x: ec.fit(x, T, 2, weights=1 + T),
    ],
)
def test_options_and_later_steps_are_repeated_in_each_draw(make):
    values = sample(0) + np.random.default_rng(1).normal(0, 0.3, (100, len(T)))
    model = make(values)
    assert_allclose(same_sample(model, values).figures.eigenvalues[0], model.eigenvalues)


def test_a_released_file_knows_how_many_modes_were_rotated():
    assert ec.load(STORED / "rotated-truncated-1.npz").recipe.count == 4
    assert ec.load(STORED / "rotated-1.npz").recipe.count == 3


def test_other_data_with_the_same_scores_is_refused():
    values = sample(0)
    model = ec.fit(values, T, 2)
    with pytest.raises(ValueError, match="not the data that the model was fitted on"):
        ec.bootstrap(model, model.reconstruct(values))
    forwards, backwards = (ec.bootstrap(model, x).eigenvalues for x in (values, values[::-1]))
    assert_allclose(forwards, backwards)


def test_a_refitted_models_interval_is_no_narrower_than_gaussian_theory():
    model, data = fitted("horizontal")
    _, lower, upper = ec.bootstrap(model, data, draws=20).eigenvalues
    assert upper[0] / lower[0] > chi2.ppf(0.975, 39) / chi2.ppf(0.025, 39)
