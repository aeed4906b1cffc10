"""FPCA and regression with the signatures and the dicts of fdars."""

from typing import Any, TypedDict

import numpy as np

from eigencurve.data.arrays import finite_vector
from eigencurve.data.checks import check_choice, check_count
from eigencurve.data.intake import as_curves, as_sample
from eigencurve.fitting import fit
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import unmasked
from eigencurve.numerics.threads import blas_threads
from eigencurve.regression.family import CRITERIA
from eigencurve.regression.fitting import least_squares
from eigencurve.regression.linear import Gaussian
from eigencurve.regression.outcome import Outcome
from eigencurve.regression.problem import Problem
from eigencurve.regression.results import Regression


class FPCAResult(TypedDict):
    scores: Array
    rotation: Array
    singular_values: Array
    mean: Array
    centered: Array
    weights: Array


class LinearFit(TypedDict):
    fitted_values: Array
    residuals: Array
    beta_t: Array
    r_squared: float
    coefficients: Array
    intercept: float
    fit: Regression


class ComponentChoice(TypedDict):
    best_ncomp: int
    criteria: list[tuple[int, float, float, float]]
    cv: list[float]
    fit: Regression


def fpca(data: Any, argvals: Any, n_comp: int = 3) -> FPCAResult:
    """`eigencurve.fit` as a dict. `rotation` has a column for each component.

    For (n, m) curves, "scores" is (n, K), "rotation" (m, K), "singular_values" (K,), "centered" (n,
    m), and "mean" and "weights" (m,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.regression.fpca(heights, age, 2)["rotation"].shape
    (31, 2)
    """
    curves = as_curves(data, argvals, "regression.fpca")
    model = fit(curves, n_components=n_comp)
    return FPCAResult(
        scores=model.scores,
        rotation=np.moveaxis(model.components, 0, -1),
        singular_values=np.sqrt(model.eigenvalues) * np.sqrt(len(curves) - 1),
        mean=model.mean,
        centered=unmasked(curves.values) - model.mean,
        weights=model.weights,
    )


def _prepared(
    data: Any, argvals: Any, response: Any, covariates: Any, count: int
) -> tuple[Model, Problem, Outcome]:
    """The response is checked first, so that a mistake in it does not wait for the fit.

    These dicts have a row for each curve, so none may be blank.
    """
    roster = as_sample(data, argvals).roster
    numbers = finite_vector(
        roster.column_of(response, "The response"), "The response", roster.count
    )
    outcome, model = Outcome.of(roster, response), fit(data, argvals, count)
    with blas_threads(1):
        return model, Problem.of(model, numbers, outcome.rows, covariates), outcome


def fregre_lm(
    data: Any, response: Any, n_comp: int = 3, *, argvals: Any = None, covariates: Any = None
) -> LinearFit:
    """Regress a response on the first `n_comp` scores. "fit" predicts and gives intervals.

    For (n, m) curves and an (n,) response, "fitted_values" and "residuals" are (n,), and "beta_t"
    is (m,). "coefficients" has the intercept, then one for each score and covariate term.

    Examples
    --------
    >>> import eigencurve as ec
    >>> wavelengths, spectra, meat = ec.datasets.load_tecator()
    >>> ec.regression.fregre_lm(spectra, meat["fat"], 5, argvals=wavelengths)["beta_t"].shape
    (100,)
    """
    count = check_count(n_comp, "n_comp")
    result = least_squares(*_prepared(data, argvals, response, covariates, count))
    return LinearFit(
        fitted_values=result.fitted_values,
        residuals=result.residuals,
        beta_t=result.beta,
        r_squared=result.r_squared,
        coefficients=result.coefficients,
        intercept=float(result.coefficients[0]),
        fit=result,
    )


def model_selection_ncomp(
    data: Any,
    response: Any,
    max_comp: int = 10,
    criterion: str = "gcv",
    *,
    argvals: Any = None,
    covariates: Any = None,
) -> ComponentChoice:
    """Choose the number of components by "gcv", "aic", "bic" or leave-one-out "cv".

    "criteria" lists (K, AIC, BIC, GCV) for each K; "fit" is the regression with the best K.

    The shapes are as for `fregre_lm`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> _, spectra, meat = ec.datasets.load_tecator()
    >>> ec.regression.model_selection_ncomp(spectra, meat["fat"], 4)["best_ncomp"]
    4
    """
    check_choice(criterion, "criterion", CRITERIA)
    count = check_count(max_comp, "max_comp")
    model, problem, outcome = _prepared(data, argvals, response, covariates, count)
    criteria = Gaussian().criteria(problem)
    best = int(criteria[criterion].argmin()) + 1
    aic, bic, gcv, cv = (criteria[name].tolist() for name in ("aic", "bic", "gcv", "cv"))
    rows = list(zip(range(1, problem.most + 1), aic, bic, gcv))
    chosen = least_squares(model, problem, outcome, criterion, best)
    return ComponentChoice(best_ncomp=best, criteria=rows, cv=cv, fit=chosen)
