"""A fitted regression: its coefficients, bands, predictions and summaries."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from eigencurve.data.checks import check_choice, check_level
from eigencurve.data.covariates import Covariates
from eigencurve.data.labels import as_text, listed
from eigencurve.effects.inference import Null
from eigencurve.model import Model
from eigencurve.model.reference import Reference
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array

#: With these degrees of freedom, t is as good as normal.
NORMAL = 1e8


def design_of(model: Model, terms: Covariates, data: Any, covariates: Any) -> Array:
    """For new data, the columns of the intercept, the modes and the covariates."""
    sample = model.conform(data)
    scores = model.scorer.scores(model, sample)
    covariates = sample.roster.values_of(covariates, "The table of covariates")
    fixed = terms.design(covariates, len(scores))
    return np.hstack([fixed[:, :1], scores, fixed[:, 1:]])


def coefficient_function(model: Model, coefficients: Array) -> Array:
    """Flat, and per unit of the data. The last axis of `coefficients` is that of the terms."""
    return coefficients[..., 1 : model.n_components + 1] @ model.space.per_unit(
        model.scoring_functions
    )


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    """response = intercept + integral of beta * (curve - mean) + covariate effects + error.

    `coefficients` holds the intercept, one for each component, then one for each covariate term.
    `fitted_values` and `residuals` have a row for each of `ids`, the curves with a response.
    Intervals treat the components as given.
    """

    family: ClassVar[str] = "gaussian"
    title: ClassVar[str] = "Regression"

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
    response_name: str = "response"
    #: The rows of the model's curves whose response is blank, or that a robust fit left out.
    blank_rows: Array | None = None
    #: What chose the number of modes, if anything did.
    criterion: str | None = None
    #: After such a choice, a fit with more modes, from which bands and intervals come.
    wider: "Regression | None" = None
    #: The held-out predictions, which are worked out when first needed.
    validation: Reference[Array] | None = None

    @property
    def covariate_names(self) -> list[str]:
        return list(self.covariates.levels)

    @property
    def terms(self) -> list[str]:
        modes = [f"mode {k + 1}" for k in range(self.model.n_components)]
        return ["intercept", *modes, *self.covariates.names]

    @property
    def ids(self) -> Array:
        return self.model.ids[self.rows]

    @property
    def left_out(self) -> Array:
        """The ids of the curves whose response is blank, or that a robust fit left out."""
        return self.model.ids[self._blanks]

    @property
    def rows(self) -> Array:
        """Which of the model's curves have a response."""
        return np.delete(np.arange(self.model.n_curves), self._blanks)

    @property
    def label_names(self) -> tuple[str, ...]:
        """What 0 and 1 stand for, if the response is not a number."""
        return ()

    @property
    def linear_name(self) -> str:
        """What the coefficients add up to."""
        return self.response_name

    @property
    def prediction_name(self) -> str:
        return f"predicted {self.response_name}"

    @property
    def _blanks(self) -> Array:
        return np.empty(0, np.intp) if self.blank_rows is None else self.blank_rows

    @property
    def observed(self) -> Array:
        return self.fitted_values + self.residuals

    @property
    def cv_predictions(self) -> Array:
        """From ten folds of whole subjects. If K was chosen, each fold chooses it again."""
        if self.validation is None:  # saved by a version that did not cross-validate
            return np.full(len(self.residuals), np.nan)
        return self.validation.usual

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.residuals) - len(self.coefficients)

    @property
    def sigma(self) -> float:
        return float(np.linalg.norm(self.residuals) / np.sqrt(self.degrees_of_freedom))

    @property
    def r_squared(self) -> float:
        return float(1 - np.square(self.residuals).mean() / self.observed.var())

    @property
    def cv_error(self) -> float:
        """The root mean squared error of `cv_predictions`."""
        return float(np.sqrt(np.square(self.observed - self.cv_predictions).mean()))

    @property
    def cv_r_squared(self) -> float:
        return float(1 - self.cv_error**2 / self.observed.var())

    @property
    def measures(self) -> dict[str, tuple[float, float]]:
        """How well it predicts: each measure on the fitted curves, and cross-validated."""
        return {
            "R²": (self.r_squared, self.cv_r_squared),
            "typical error": (self.sigma, self.cv_error),
        }

    @property
    def standard_errors(self) -> Array:
        return np.linalg.norm(self.error_factor, axis=1)

    @property
    def p_values(self) -> Array:
        """For each of `terms` being zero."""
        from scipy.special import stdtr

        statistics = self.coefficients / np.maximum(self.standard_errors, 1e-150)
        return 2 * stdtr(self._freedom, -np.abs(statistics))

    def table(self, level: float = 0.95) -> Any:
        """A frame with each term's estimate, standard error, interval and p-value."""
        import pandas as pd

        width = self._quantile(level) * self.standard_errors
        columns = {
            "estimate": self.coefficients,
            "standard_error": self.standard_errors,
            "lower": self.coefficients - width,
            "upper": self.coefficients + width,
            "p_value": self.p_values,
        }
        return pd.DataFrame(columns, pd.Index(self.terms, name="term"))

    @property
    def beta(self) -> Array:
        """The coefficient function, where the components are, per unit of the data."""
        flat = coefficient_function(self.model, self.coefficients)
        return self.model.space.domain.unflatten(flat)

    def band(self, level: float = 0.95, simultaneous: bool = False) -> Interval:
        """The coefficient function with a pointwise band, or one that holds everywhere at once.

        If K was chosen, the band allows for the modes left out, and is not centred on `beta`.
        """
        if self.wider is not None:
            return Interval(self.beta, *self.wider.band(level, simultaneous)[1:])
        moves = coefficient_function(self.model, self.error_factor.T)
        quantile = self._quantile(level)
        if simultaneous and not self.caveat:
            quantile = max(quantile, self._quantile_of_largest(moves, level))
        width = self.model.space.domain.unflatten(quantile * np.linalg.norm(moves, axis=0))
        return Interval(self.beta, self.beta - width, self.beta + width)

    def _quantile_of_largest(self, moves: Array, level: float) -> float:
        """Of the t statistics along the grid. Independent curves give them all one variance."""
        largest = Null.of(moves, self._freedom if self.units else NORMAL).squares.max(axis=1)
        if not self.units:
            variances = np.random.default_rng(1).chisquare(self._freedom, len(largest))
            largest = largest / (variances / self._freedom)
        return float(np.sqrt(np.quantile(largest, level)))

    def predict(self, data: Any, covariates: Any = None) -> Array:
        return design_of(self.model, self.covariates, data, covariates) @ self.coefficients

    def predict_interval(
        self, data: Any, covariates: Any = None, level: float = 0.95, kind: str = "prediction"
    ) -> Interval:
        """Predictions, with an interval for a new response or ("confidence") for its mean."""
        check_choice(kind, "kind", ("prediction", "confidence"))
        own = self._linear_interval(data, covariates, level, kind)
        if self.wider is None:
            return own
        _, lower, upper = self.wider._linear_interval(data, covariates, level, kind)
        return Interval(own[0], np.minimum(lower, own[0]), np.maximum(upper, own[0]))

    def _linear_interval(self, data: Any, covariates: Any, level: float, kind: str) -> Interval:
        design = design_of(self.model, self.covariates, data, covariates)
        errors = np.linalg.norm(design @ self.error_factor, axis=1)
        width = self._quantile(level) * np.hypot(errors, self.sigma * (kind == "prediction"))
        estimate = design @ self.coefficients
        return Interval(estimate, estimate - width, estimate + width)

    @property
    def _freedom(self) -> float:
        return self.units - 1 if self.units else self.degrees_of_freedom

    def _quantile(self, level: float) -> float:
        from scipy.special import stdtrit

        return stdtrit(self._freedom, (1 + check_level(level)) / 2)

    @property
    def remarks(self) -> list[str]:
        remarks = []
        is_outlier = np.isin(self._blanks, self.model.scorer.left_out_rows)
        for ids, reason in (
            (self.left_out[~is_outlier], f"whose {self.response_name} is blank"),
            (self.left_out[is_outlier], "as the robust fit did"),
        ):
            if len(ids):
                share = f"{len(ids):,} of {self.model.n_curves:,} curves"
                remarks.append(f"Left out {share}, {reason}: {listed(as_text(ids), str)}.")
        if self.criterion:
            also = ", to predict the covariates too" if self.covariates.levels else ""
            remarks.append(f"The number of modes was chosen by {self.criterion}{also}.")
        if self.caveat:
            remarks.append(self.caveat)
        elif self.units:
            remarks.append(
                f"Errors allow for the dependence within each of {self.units:,} groups of curves."
            )
        return remarks

    @property
    def headline(self) -> str:
        count = self.model.n_components
        predictors = ", ".join([f"{count} mode{'s' * (count > 1)}", *self.covariate_names])
        return f"{self.title} of {self.response_name} on {predictors}"

    def __repr__(self) -> str:
        rows = zip(self.terms, self.coefficients, self.standard_errors, self.p_values)
        measures = self.measures.items()
        return "\n".join(
            [
                self.headline,
                f"{'':>16} {'fitted':>12} {'cross-validated':>16}",
                *(f"{name:>16} {fitted:12.3g} {held:16.3g}" for name, (fitted, held) in measures),
                f"{'term':>16} {'estimate':>12} {'std. error':>16} {'p-value':>10}",
                *(f"{term:>16} {b:12.5g} {error:16.3g} {p:10.2g}" for term, b, error, p in rows),
                *self.remarks,
            ]
        )
