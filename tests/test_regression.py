import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigencurve as ec

T = np.linspace(0, 3, 60) ** 1.5
BETA = ec.simulation.eigenfunctions(T, 3) @ [1.0, -2.0, 0.5]


def sample(count, seed, rank=3):
    values = ec.simulation.simulate(count, T, rank, seed=seed)
    noise = np.random.default_rng([1, seed]).normal(0, 0.5, count)
    return values, values @ (BETA * ec.Axis(T).weights()) + noise


def test_it_is_least_squares_on_the_scores_and_covariates():
    values, response = sample(80, 0)
    covariates = {"dose": np.arange(80.0) % 7, "arm": np.array(["a", "b"] * 40)}
    result = ec.regression.fregre_lm(values, response, 3, argvals=T, covariates=covariates)
    design = np.c_[np.ones(80), ec.fit(values, T, 3).scores, covariates["dose"], np.arange(80) % 2]
    coefficients, rss = np.linalg.lstsq(design, response)[:2]
    assert_allclose(result["coefficients"], coefficients)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * rss / 74)
    assert_allclose(result["fit"].standard_errors, errors)
    assert_allclose(result["fit"].predict(values, covariates), design @ coefficients)


def test_bands_and_intervals_cover():
    band, prediction = [], []
    for seed in range(150):
        values, response = sample(60, seed)
        fit = ec.regression.fregre_lm(values[:30], response[:30], 3, argvals=T)["fit"]
        _, lower, upper = fit.band()
        band.append((lower <= BETA) & (upper >= BETA))
        _, lower, upper = fit.predict_interval(values[30:])
        prediction.append((lower <= response[30:]) & (response[30:] <= upper))
    assert_allclose([np.mean(band), np.mean(prediction)], 0.95, atol=0.02)


def test_criteria_match_a_refit_for_each_count():
    values, response = sample(40, 0, rank=8)
    choice = ec.regression.model_selection_ncomp(values, response, 6, "bic", argvals=T)
    scores = ec.fit(values, T, 6).scores
    for (k, _, _, gcv), cv in zip(choice["criteria"], choice["cv"]):
        design = np.c_[np.ones(40), scores[:, :k]]
        assert_allclose(gcv, np.linalg.lstsq(design, response)[1] / 40 / (1 - (k + 1) / 40) ** 2)
        left_out = [
            design[i] @ np.linalg.lstsq(np.delete(design, i, 0), np.delete(response, i))[0]
            for i in range(40)
        ]
        assert_allclose(cv, np.mean((left_out - response) ** 2))
    assert choice["best_ncomp"] == min(choice["criteria"], key=lambda row: row[2])[0]


def test_bad_input_is_named():
    values, response = sample(20, 0)
    with pytest.raises(ValueError, match="19 values for 20 curves"):
        ec.regression.fregre_lm(values, response[1:])
    with pytest.raises(ValueError, match="NaN at position 19"):
        ec.regression.fregre_lm(values, np.r_[response[1:], np.nan])
    with pytest.raises(ValueError, match="criterion must be one of"):
        ec.regression.model_selection_ncomp(values, response, criterion="best")


def test_a_response_indexed_by_id_is_matched_to_the_curves():
    values, response = sample(30, 0)
    model = ec.fit(ec.Curves(values, T, [f"s{at}" for at in range(30)]))
    shuffled = pd.Series(response, model.ids).sort_values()
    assert_allclose(ec.regress(model, shuffled).beta, ec.regress(model, response).beta)
    mixed = np.array([[at**2 / 2, "ab"[at % 2]] for at in range(30)], dtype=object)
    assert ec.regress(model, response, mixed).terms[-2:] == ["z0", "z1=b"]


def test_a_redundant_predictor_is_named(growth):
    age, heights, _ = growth
    model, response = ec.fit(heights, age, 3), heights[:, -1]
    with pytest.raises(ValueError, match="The covariate 'site' is constant"):
        ec.regress(model, response, {"start": heights[:, 0], "site": np.ones(93)})
    with pytest.raises(ValueError, match="mode 2 .* remove the covariate"):
        ec.regress(model, response, {"copy": model.scores[:, 1]})
    # The curves with a response are copies of three, which span only two modes.
    repeated = ec.fit(np.vstack([heights[:3].repeat(4, axis=0), heights]), age, 3)
    with pytest.raises(ValueError, match="mode 3 .*; use fewer modes"):
        ec.regress(repeated, np.r_[np.arange(12.0), np.full(93, np.nan)])
