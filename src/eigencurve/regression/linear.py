"""Least squares on the scores of a model, with intervals and the choice of how many to use."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigencurve.data.arrays import finite_vector
from eigencurve.data.checks import check_choice, check_level
from eigencurve.data.covariates import Covariates
from eigencurve.data.subjects import Subjects
from eigencurve.model import Model
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads
from eigencurve.regression.dependent import held_out_errors, jackknife_root

CRITERIA = ("gcv", "aic", "bic", "cv")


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
    #: How many subjects, or stretches of a series, the errors rest on; 0 if on single curves.
    units: int = 0
    #: Why the errors and intervals are NaN, if they are.
    caveat: str | None = None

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
        """The coefficient function, where the components are, per unit of the data."""
        slopes = self.coefficients[1 : self.model.n_components + 1]
        return self.model.space.domain.unflatten(slopes @ self._functions)

    @property
    def _functions(self) -> Array:
        return self.model.space.per_unit(self.model.basis)

    def band(self, level: float = 0.95, simultaneous: bool = False) -> Interval:
        """The coefficient function with a pointwise band, or Scheffe's simultaneous one."""
        count = self.model.n_components
        errors = np.linalg.norm(self.error_factor[1 : count + 1].T @ self._functions, axis=0)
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
        sample = self.model.conform(data)
        scores = self.model.scorer.scores(self.model, sample)
        covariates = sample.roster.values_of(covariates, "The table of covariates")
        fixed = self.covariates.design(covariates, len(scores))
        return np.hstack([fixed[:, :1], scores, fixed[:, 1:]])

    def _quantile(self, level: float, dimensions: int) -> float:
        from scipy.special import fdtri

        freedom = self.units - 1 if self.units else self.degrees_of_freedom
        return np.sqrt(dimensions * fdtri(dimensions, freedom, check_level(level)))

    @property
    def _remarks(self) -> list[str]:
        if self.caveat or not self.units:
            return [self.caveat] if self.caveat else []
        return [f"Errors allow for the dependence within each of {self.units:,} groups of curves."]

    def __repr__(self) -> str:
        rows = zip(self.terms, self.coefficients, self.standard_errors)
        return "\n".join(
            [
                f"Regression on {self.model.n_components} modes: R² {self.r_squared:.3f}, "
                f"residual standard deviation {self.sigma:.4g}",
                f"{'term':>16} {'estimate':>12} {'std. error':>12}",
                *(f"{term:>16} {value:12.5g} {error:12.3g}" for term, value, error in rows),
                *self._remarks,
            ]
        )


def response_of(subjects: Subjects, response: Any) -> Array:
    """A number for each curve, in their order."""
    return finite_vector(
        subjects.column_of(response, "The response"), "The response", subjects.count
    )


class Path:
    """Least squares on the first K scores, for every K, from one QR decomposition."""

    @blas_threads(1)
    def __init__(self, model: Model, response: Any, covariates: Any) -> None:
        model.require_scores("A regression")
        count = len(model.scores)
        covariates = model.roster.values_of(covariates, "The table of covariates")
        self.model, self.response = model, response_of(model.roster, response)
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
        """Each criterion for K = 1, 2, ...; "cv" is the mean squared error of held-out curves."""
        count, used = len(self.response), slice(self.fixed, None)
        fitted = self.response.mean() + np.cumsum(self.q * self.effects, axis=1)[:, used]
        residuals = self.response[:, None] - fitted
        leverage = np.cumsum(np.square(self.q), axis=1)[:, used]
        error = np.maximum(np.square(residuals).mean(axis=0), 1e-28 * self.response.var())
        size = self.fixed + np.arange(1, self.most + 1)
        dependence = self.model.roster.dependence
        if dependence.is_independent:
            gcv = error / np.square(1 - size / count)
            cv = np.square(residuals / np.maximum(1 - leverage, 1e-12)).mean(axis=0)
        else:  # GCV stands in for leaving out one curve, which its relatives would give away
            gcv = cv = held_out_errors(self.q, self.response, dependence.folds(count))[used]
        effective = count / dependence.design_effect(residuals[:, -1:])[0]
        return {
            "gcv": gcv,
            "aic": effective * np.log(error) + 2 * size,
            "bic": effective * np.log(error) + np.log(effective) * size,
            "cv": cv,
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
        fit = Regression(
            self.model.truncate(k), self.covariates, coefficients, errors, fitted, residuals
        )
        dependence = self.model.roster.dependence
        if dependence.is_independent:
            return fit
        influence = self.q[:, :size] * residuals[:, None]
        units = dependence.units(influence)
        caveat = dependence.obstacle(influence)
        errors = inverse @ jackknife_root(self.q[:, :size], residuals, units)
        errors = np.full_like(errors, np.nan) if caveat else errors
        return replace(fit, error_factor=errors, units=int(units.max()) + 1, caveat=caveat)


def most_components(count: int, most: int = 30) -> int:
    """How many a criterion may choose from: near one for each curve, all reward fitting noise."""
    return min(most, max(count // 2, 1))


def regress(
    model: Model, response: Any, covariates: Any = None, criterion: str | None = None
) -> Regression:
    """Regress a response on the scores of any model, and on scalar covariates.

    Labelled input is matched to the curves by id, and anything else by position.
    With a `criterion` ("gcv", "aic", "bic" or "cv"), only the best leading components are used.
    """
    path = Path(model, response, covariates)
    if criterion is None:
        return path.regression(model.n_components)
    check_choice(criterion, "criterion", CRITERIA)
    return path.regression(int(path.criteria()[criterion].argmin()) + 1)
