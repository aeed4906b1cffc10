"""Regression of a number on curves, through their scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypedDict

import numpy as np

from eigencurve.data.arrays import (
    as_numbers,
    check_choice,
    check_count,
    check_level,
    finite_vector,
    first_seen,
    in_order_of,
    is_absent,
    is_frame,
    named_columns,
)
from eigencurve.data.axis import as_times
from eigencurve.data.intake import as_curves, as_sample
from eigencurve.fitting import fit
from eigencurve.model import Model
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads

CRITERIA = ("gcv", "aic", "bic", "cv")


@dataclass(frozen=True, eq=False)
class Covariates:
    """Scalar predictors: numbers as they are, labels as indicators against their first level."""

    levels: dict[str, tuple[str, ...] | None]

    @classmethod
    def of(cls, table: Any) -> "Covariates":
        return cls(
            {
                name: None
                if column.dtype.kind in "fiub"
                else tuple(first_seen(column.astype(str))[1])
                for name, column in _columns(table).items()
            }
        )

    @property
    def names(self) -> list[str]:
        return [
            term
            for name, levels in self.levels.items()
            for term in ([name] if levels is None else [f"{name}={each}" for each in levels[1:]])
        ]

    def design(self, table: Any, count: int) -> Array:
        """A column of ones, then a column for each of `names`."""
        given, terms = _columns(table), [np.ones(count)]
        if not self.levels.keys() <= given.keys() or (given and not self.levels):
            raise ValueError(f"The fit has the covariates {list(self.levels)}, not {list(given)}.")
        for name, levels in self.levels.items():
            columns, label = [given[name]], f"The covariate {name!r}"
            if levels is not None:
                text = given[name].astype(str)
                if unknown := set(text) - set(levels):
                    raise ValueError(f"{label} has the unknown level '{min(unknown)}'.")
                columns = [text == level for level in levels[1:]]
            terms += [finite_vector(column, label, count) for column in columns]
        return np.column_stack(terms)


def _columns(table: Any) -> dict[str, Array]:
    if table is None or is_frame(table) or isinstance(table, Mapping):
        columns = named_columns(table)
    else:
        array = np.asarray(table)
        columns = {f"z{at}": column for at, column in enumerate(array.reshape(len(array), -1).T)}
    for name, column in columns.items():
        if column.dtype.kind in "mM":
            columns[name] = as_times(column, f"The covariate {name!r}")[0]
        elif column.dtype.kind == "O" and all(isinstance(cell, Real) for cell in column):
            columns[name] = column.astype(float)
        elif column.dtype.kind == "O" and any(map(is_absent, column)):
            raise ValueError(
                f"The covariate {name!r} has a missing entry; fill it, or drop that curve."
            )
    return columns


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    """response = intercept + integral of beta * (curve - mean) + covariate effects + error.

    `coefficients` holds the intercept, one for each component, then one for each covariate term.
    Intervals treat the components as given.
    """

    model: Model
    covariates: Covariates
    coefficients: Array
    #: R with R @ R.T the covariance of the coefficients.
    error_factor: Array
    fitted_values: Array
    residuals: Array

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.residuals) - len(self.coefficients)

    @property
    def sigma(self) -> float:
        return float(np.linalg.norm(self.residuals) / np.sqrt(self.degrees_of_freedom))

    @property
    def r_squared(self) -> float:
        return float(1 - self.residuals.var() / (self.fitted_values + self.residuals).var())

    @property
    def standard_errors(self) -> Array:
        return np.linalg.norm(self.error_factor, axis=1)

    @property
    def terms(self) -> list[str]:
        modes = [f"mode {k + 1}" for k in range(self.model.n_components)]
        return ["intercept", *modes, *self.covariates.names]

    @property
    def beta(self) -> Array:
        """The coefficient function, in the same space as the model's components."""
        slopes = self.coefficients[1 : self.model.n_components + 1]
        return self.model.space.domain.unflatten(slopes @ self.model.basis)

    def band(self, level: float = 0.95, simultaneous: bool = False) -> Interval:
        """The coefficient function with a pointwise band, or Scheffe's simultaneous one."""
        count = self.model.n_components
        errors = np.linalg.norm(self.error_factor[1 : count + 1].T @ self.model.basis, axis=0)
        width = self._quantile(level, count if simultaneous else 1) * errors
        beta, width = self.beta, self.model.space.domain.unflatten(width)
        return Interval(beta, beta - width, beta + width)

    def predict(self, data: Any, covariates: Any = None) -> Array:
        return self._design(data, covariates) @ self.coefficients

    def predict_interval(
        self, data: Any, covariates: Any = None, level: float = 0.95, kind: str = "prediction"
    ) -> Interval:
        """Predictions, with an interval for a new response or ("confidence") for its mean."""
        check_choice(kind, "kind", ("prediction", "confidence"))
        design = self._design(data, covariates)
        errors = np.linalg.norm(design @ self.error_factor, axis=1)
        width = self._quantile(level, 1) * np.hypot(errors, self.sigma * (kind == "prediction"))
        estimate = design @ self.coefficients
        return Interval(estimate, estimate - width, estimate + width)

    def _design(self, data: Any, covariates: Any) -> Array:
        scores = self.model.transform(data)
        fixed = self.covariates.design(covariates, len(scores))
        return np.hstack([fixed[:, :1], scores, fixed[:, 1:]])

    def _quantile(self, level: float, dimensions: int) -> float:
        from scipy.special import fdtri

        return np.sqrt(dimensions * fdtri(dimensions, self.degrees_of_freedom, check_level(level)))

    def __repr__(self) -> str:
        rows = zip(self.terms, self.coefficients, self.standard_errors)
        return "\n".join(
            [
                f"Regression on {self.model.n_components} modes: R² {self.r_squared:.3f}, "
                f"residual standard deviation {self.sigma:.4g}",
                f"{'term':>16} {'estimate':>12} {'std. error':>12}",
                *(f"{term:>16} {value:12.5g} {error:12.3g}" for term, value, error in rows),
            ]
        )


class _Path:
    """Least squares on the first K scores, for every K, from one QR decomposition."""

    @blas_threads(1)
    def __init__(self, model: Model, response: Any, covariates: Any) -> None:
        model.require_scores("A regression")
        count = len(model.scores)
        response, covariates = (in_order_of(model.names, table) for table in (response, covariates))
        self.model, self.response = model, finite_vector(response, "The response", count)
        if not np.ptp(self.response):
            raise ValueError("The response is constant, so there is nothing to explain.")
        self.covariates = Covariates.of(covariates)
        fixed = self.covariates.design(covariates, count)
        self.fixed = fixed.shape[1]
        self.most = min(model.n_components, count - self.fixed - 1)
        if self.most < 1:
            raise ValueError(
                f"{count} curves are too few to estimate {self.fixed + 1} coefficients."
            )
        design = np.hstack([fixed, model.scores[:, : self.most]])
        self.q, self.r = np.linalg.qr(design)
        dependent = np.abs(self.r.diagonal()) <= 1e-11 * np.linalg.norm(self.r, axis=0)
        if dependent.any():
            raise ValueError("A covariate is constant or repeats other predictors; remove it.")
        self.effects = (self.response - self.response.mean()) @ self.q

    def criteria(self) -> dict[str, Array]:
        """Each criterion for K = 1, 2, ...; "cv" is the leave-one-out mean squared error."""
        count, used = len(self.response), slice(self.fixed, None)
        fitted = self.response.mean() + np.cumsum(self.q * self.effects, axis=1)[:, used]
        residuals = self.response[:, None] - fitted
        leverage = np.cumsum(np.square(self.q), axis=1)[:, used]
        error = np.maximum(np.square(residuals).mean(axis=0), 1e-28 * self.response.var())
        size = self.fixed + np.arange(1, self.most + 1)
        return {
            "gcv": error / np.square(1 - size / count),
            "aic": count * np.log(error) + 2 * size,
            "bic": count * np.log(error) + np.log(count) * size,
            "cv": np.square(residuals / np.maximum(1 - leverage, 1e-12)).mean(axis=0),
        }

    def regression(self, k: int) -> Regression:
        if k > self.most:
            raise ValueError(
                f"{len(self.response)} curves support at most {self.most} components here, not {k}."
            )
        size = self.fixed + k
        inverse = np.linalg.inv(self.r[:size, :size])[np.r_[0, self.fixed : size, 1 : self.fixed]]
        coefficients = inverse @ self.effects[:size]
        coefficients[0] += self.response.mean()
        fitted = self.response.mean() + self.q[:, :size] @ self.effects[:size]
        residuals = self.response - fitted
        errors = inverse * np.linalg.norm(residuals) / np.sqrt(len(fitted) - size)
        model = self.model.truncate(k)
        return Regression(model, self.covariates, coefficients, errors, fitted, residuals)


def most_components(count: int, most: int = 30) -> int:
    """How many a criterion may choose from: near one for each curve, all reward fitting noise."""
    return min(most, max(count // 2, 1))


def regress(
    model: Model, response: Any, covariates: Any = None, criterion: str | None = None
) -> Regression:
    """Regress a response on the scores of any model, and on scalar covariates.

    Both follow the order of the curves, unless their pandas index holds the model's ids.
    With a `criterion` ("gcv", "aic", "bic" or "cv"), only the best leading components are used.
    """
    path = _Path(model, response, covariates)
    if criterion is None:
        return path.regression(model.n_components)
    check_choice(criterion, "criterion", CRITERIA)
    return path.regression(int(path.criteria()[criterion].argmin()) + 1)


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
    """`eigencurve.fit` as a dict. `rotation` has a column for each component."""
    curves = as_curves(data, argvals, "regression.fpca")
    model = fit(curves, n_components=n_comp)
    return FPCAResult(
        scores=model.scores,
        rotation=np.moveaxis(model.components, 0, -1),
        singular_values=np.sqrt(model.eigenvalues) * np.sqrt(len(curves) - 1),
        mean=model.mean,
        centered=as_numbers(curves.values, "data") - model.mean,
        weights=model.weights,
    )


def _fit_for(data: Any, argvals: Any, response: Any, count: int) -> Model:
    """The response is checked first, so that a mistake in it does not wait for the fit."""
    finite_vector(response, "The response", len(as_sample(data, argvals)))
    return fit(data, argvals, count)


def fregre_lm(
    data: Any, response: Any, n_comp: int = 3, *, argvals: Any = None, covariates: Any = None
) -> LinearFit:
    """Regress a response on the first `n_comp` scores. "fit" predicts and gives intervals."""
    model = _fit_for(data, argvals, response, check_count(n_comp, "n_comp"))
    result = regress(model, response, covariates)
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
    """
    check_choice(criterion, "criterion", CRITERIA)
    model = _fit_for(data, argvals, response, check_count(max_comp, "max_comp"))
    path = _Path(model, response, covariates)
    criteria = path.criteria()
    best = int(criteria[criterion].argmin()) + 1
    aic, bic, gcv, cv = (criteria[name].tolist() for name in ("aic", "bic", "gcv", "cv"))
    rows = list(zip(range(1, path.most + 1), aic, bic, gcv))
    return ComponentChoice(best_ncomp=best, criteria=rows, cv=cv, fit=path.regression(best))
