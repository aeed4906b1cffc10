import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats
from sklearn.metrics import roc_auc_score
from suites import outcomes

import eigencurve as ec
from eigencurve.cli import main

CURVES, EVENTS = outcomes.draw("bump", 60, "binomial", 0)
NUMBERS = outcomes.draw("bump", 60, "gaussian", 0)[1]
MODEL = ec.fit(CURVES, n_components=3)
DOSE = np.random.default_rng(0).normal(size=60)


def firth(design, events, zero=None):
    """The coefficients and the penalised log likelihood, by a general optimiser."""

    def loss(free):
        p = special.expit(design @ (free if zero is None else np.insert(free, zero, 0)))
        penalty = np.linalg.slogdet((design.T * p * (1 - p)) @ design)[1] / 2
        return -stats.bernoulli.logpmf(events, p).sum() - penalty

    found = optimize.minimize(loss, np.zeros(design.shape[1] - (zero is not None)), tol=1e-9)
    return found.x, -found.fun


@pytest.mark.parametrize("events", [EVENTS, MODEL.scores[:, 0] > 0], ids=["mixed", "separated"])
def test_two_labels_get_firths_estimates_and_tests(events):
    fit, design = ec.regress(MODEL, events, DOSE), np.c_[np.ones(60), MODEL.scores, DOSE]
    coefficients, best = firth(design, events)
    assert_allclose(fit.coefficients, coefficients, atol=2e-3)
    drops = [best - firth(design, events, term)[1] for term in range(5)]
    assert_allclose(fit.p_values, stats.chi2.sf(2 * np.array(drops), 1), 1e-3)
    estimate, lower, upper = fit.predict_interval(CURVES, DOSE)
    assert_allclose(estimate, fit.fitted_values)
    assert ((lower >= 0) & (lower < estimate) & (estimate < upper) & (upper <= 1)).all()
    assert_allclose(fit.auc, roc_auc_score(events, estimate))


def test_the_table_of_least_squares_is_that_of_a_simple_regression():
    table = ec.regress(MODEL.truncate(1), NUMBERS).table()
    line = stats.linregress(MODEL.scores[:, 0], NUMBERS)
    width = stats.t.ppf(0.975, 58) * line.stderr
    expected = line.slope, line.stderr, line.slope - width, line.slope + width, line.pvalue
    assert_allclose(table.loc["mode 1"], expected)


@pytest.mark.parametrize(
    ("response", "options"),
    [
        (EVENTS * 1.0, {}),
        (EVENTS + 1, {}),
        (np.where(EVENTS, "yes", "no"), {}),
        (np.where(EVENTS, "case", "control"), {"event": "case"}),
        (1.0 - EVENTS, {"event": "0"}),
        (EVENTS + 0.5, {"family": "binomial"}),
        (pd.Series(pd.Categorical.from_codes(EVENTS * 1, ["well", "ill"])), {}),
        (pd.Series(EVENTS, dtype="boolean"), {}),
    ],
)
def test_any_coding_of_two_labels_gives_the_same_fit(response, options):
    fit, expected = ec.regress(MODEL, response, **options), ec.regress(MODEL, EVENTS)
    assert_allclose(fit.coefficients, expected.coefficients)
    assert np.mean(fit.classify(CURVES) == np.asarray(response)) == expected.accuracy


@pytest.mark.parametrize(
    "response",
    [
        np.r_[np.nan, np.nan, NUMBERS[2:]],
        np.ma.array(EVENTS, mask=np.arange(60) < 2),
        [None, " ", *np.where(EVENTS, "yes", "no")[2:]],
        pd.Series([pd.NA, pd.NA, *EVENTS[2:]], dtype="boolean"),
        dict(enumerate([None, None, *EVENTS[2:]])),
    ],
)
def test_blank_outcomes_are_left_out_and_counted(response):
    fit = ec.regress(MODEL, response, {"dose": np.r_[np.nan, DOSE[1:]]})
    design = np.c_[np.ones(60), MODEL.scores, DOSE][2:]
    if fit.family == "gaussian":
        assert_allclose(fit.coefficients, np.linalg.lstsq(design, NUMBERS[2:])[0])
    else:
        assert_allclose(fit.coefficients, firth(design, EVENTS[2:])[0], atol=1e-3)
    assert_array_equal(fit.left_out, [0, 1])
    assert len(fit.ids) == len(fit.cv_predictions) == 58
    assert "Left out 2 of 60" in repr(fit)


@pytest.mark.parametrize(
    ("response", "options", "message"),
    [
        (list("abc") * 20, {}, "3 labels.*FPCClassifier"),
        (np.arange(60) % 3, {"family": "binomial"}, "3 labels.*FPCClassifier"),
        (list("ab") * 30, {"family": "gaussian"}, "not numbers"),
        (["n/a", *map(str, NUMBERS[1:])], {}, "'n/a' among its numbers"),
        (EVENTS, {"event": "ill"}, "event must be one of"),
        (EVENTS, {"family": "poisson"}, "family must be one of"),
        (np.ones(60), {"family": "binomial"}, "constant"),
        (["a"] * 60, {}, "constant"),
        (np.full(60, np.nan), {}, "blank"),
        (np.r_[np.inf, NUMBERS[1:]], {}, "infinite value at position 0"),
        ("sex", {}, "pass the column"),
    ],
)
def test_a_bad_response_is_named(response, options, message):
    with pytest.raises(ValueError, match=message):
        ec.regress(MODEL, response, **options)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_cross_validation_is_refitting_without_each_fold(family):
    """With ten subjects, each is a fold. The modes are found again, and K chosen, without it."""
    curves, _ = outcomes.draw("bump", 10, family, 3, repeated=True)
    response = curves.values[:, 25] + np.random.default_rng(0).normal(0, 0.5, len(curves))
    response = (response > 0) * 1.0 if family == "binomial" else response
    model = ec.fit(curves, n_components=5)
    fit = ec.regress(model, response, criterion="cv")
    kept = curves.with_values(model.reconstruct(curves))
    for held in np.equal.outer(range(10), curves.groups):
        refit = ec.regress(ec.fit(kept[~held], n_components=5), response[~held], criterion="cv")
        assert_allclose(fit.cv_predictions[held], refit.predict(kept)[held], atol=0.01)


def test_cross_validation_does_not_depend_on_the_order_of_the_rows():
    order = np.random.default_rng(0).permutation(60)
    shuffled = ec.regress(ec.fit(CURVES.values[order], outcomes.T, 3), EVENTS[order])
    assert_allclose(shuffled.cv_predictions, ec.regress(MODEL, EVENTS).cv_predictions[order])


def test_bands_and_intervals_hold_their_level_after_choosing():
    band, as_if_fixed, simultaneous, new = outcomes.coverage("bump", 30, "gaussian", 300)
    assert_allclose([band, new], 0.95, atol=0.02)
    assert_allclose(simultaneous, 0.95, atol=0.03)
    assert as_if_fixed < 0.8


def test_a_covariate_takes_no_credit_for_dropped_modes():
    p_values = []
    for seed in range(300):
        curves, response = outcomes.draw("bump", 100, "gaussian", seed)
        dose = curves.values[:, 25] + np.random.default_rng(seed).normal(0, 0.7, 100)
        p_values.append(outcomes.chosen(curves, response, dose).p_values[-1])
    assert np.mean(np.less(p_values, 0.05)) < 0.08


def test_copies_of_a_curve_add_no_evidence():
    copies = ec.Curves(CURVES.values.repeat(5, axis=0), outcomes.T, np.arange(60).repeat(5))
    fit = ec.regress(ec.fit(copies, n_components=3), EVENTS.repeat(5))
    assert fit.units == 60
    assert_allclose(fit.standard_errors, ec.regress(MODEL, EVENTS).standard_errors, 0.35)


def test_a_persistent_series_of_labels_gets_no_tests():
    walks = np.random.default_rng(0).normal(size=(300, 6)).cumsum(axis=0)
    fit = ec.regress(ec.fit(ec.Curves(walks[:, 1:], serial=True), None, 1), np.arange(300) > 150)
    assert "too persistent" in repr(fit)
    assert np.isnan([*fit.p_values, *fit.band(simultaneous=True).lower]).all()


def test_everything_survives_saving(tmp_path):
    response = pd.Series(np.where(EVENTS, "yes", "no"), name="relapse").mask(np.arange(60) == 7)
    fit = ec.regress(ec.fit(CURVES, n_components=12), response, {"dose": DOSE}, "bic")
    ec.save(fit, tmp_path / "fit")
    for copy in ec.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit)):
        assert (copy.response_name, copy.covariate_names) == ("relapse", ["dose"])
        assert repr(copy) == repr(fit)
        assert_allclose(copy.band(), fit.band())


def test_the_command_fits_labels_and_predicts_probabilities(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(CURVES.values, columns=outcomes.T)
    table.insert(0, "status", ["", *np.where(EVENTS, "case", "control")[1:]])
    table.rename(index="p{}".format).to_csv("table.csv", index_label="id")
    assert not main(
        ["fit", "table.csv", "--response=status", "--event=case", "-o", "out", "--json"]
    )
    facts = json.loads(capsys.readouterr().out)["regression"]
    assert (facts["family"], facts["left_out"]) == ("binomial", ["p0"])
    assert facts["cross_validated"]["AUC"] > 0.6
    assert not main(["score", "out/regression.npz", "table.csv", "-o", "new.csv"])
    fitted = pd.read_csv("out/regression.csv")
    assert_allclose(pd.read_csv("new.csv")["prediction"][1:], fitted["fitted"])
    assert_allclose(fitted["fitted"] + fitted["residual"], EVENTS[1:], atol=1e-12)


def test_a_regression_leaves_out_what_a_robust_fit_left_out():
    values = CURVES.values.copy()
    values[20] += 30 * np.cos(9 * CURVES.grid)
    model = ec.fit(values, CURVES.grid, 3, robust=True)
    found, kept = ec.regress(model, NUMBERS), ~np.isin(np.arange(60), model.left_out)
    assert 20 in found.left_out
    design = np.column_stack([np.ones(60), model.scores])[kept]
    assert_allclose(found.coefficients, np.linalg.lstsq(design, NUMBERS[kept])[0])
    assert "as the robust fit did: 20" in repr(found)


def test_a_mode_that_one_curve_brought_does_not_swell_the_cross_validated_error():
    t = np.linspace(0, 1, 100)
    values = ec.simulation.simulate(60, t, 6, seed=1, noise=1e-3)
    response = values[:, 30] + 0.1 * DOSE
    values[20, 70] += 8
    found = ec.regress(ec.fit(values, t, 20), response, criterion="gcv")
    assert found.cv_error < 0.15
