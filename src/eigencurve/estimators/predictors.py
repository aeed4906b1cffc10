"""Estimators that predict a number or a class from curves."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from eigencurve.data.arrays import as_column
from eigencurve.data.checks import check_choice, check_count, refuse_options
from eigencurve.data.intake import as_sample
from eigencurve.data.subjects import Subjects, name_of, unnamed_index
from eigencurve.data.variables import as_variables
from eigencurve.estimators.base import Estimator
from eigencurve.fitting import fit, pca
from eigencurve.model import Model
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array
from eigencurve.regression.classes import discriminate
from eigencurve.regression.family import CRITERIA
from eigencurve.regression.fitting import most_components, regress_outcome
from eigencurve.regression.outcome import Outcome


def _aligned(subjects: Subjects, y: Any) -> Any:
    """By id. But scikit-learn splits X and y by position, so where only one of them has ids, the
    other is left with row numbers. Those have nothing in common with the ids, or a fixed offset."""
    own, other = subjects.index, unnamed_index(y)
    if hasattr(y, "iloc") and len(y) == subjects.count:
        if own is not None and other is not None:
            by_position = len(set(own - other)) == 1 and np.array_equal(own, subjects.ids)
        else:
            one_is_numbered = own is not None or other is not None
            by_position = one_is_numbered and not subjects.share_among(y.index)
        if by_position:
            return y.to_numpy()
    return subjects.align(y, "y")


class _Predictor(Estimator):
    def __init__(
        self,
        n_components: int | float | str | None = None,
        grid: Any = None,
        *,
        max_components: int = 30,
        smooth: bool | float = False,
        periodic: bool | float = False,
        scale: bool = False,
    ) -> None:
        self.n_components = n_components
        self.grid = grid
        self.max_components = max_components
        self.smooth = smooth
        self.periodic = periodic
        self.scale = scale

    def _from_frame(self, frame: Any) -> Any:
        """The columns of a table to be scaled are variables, and not points of a grid."""
        return frame if self.scale else super()._from_frame(frame)

    def _training(self, X: Any, y: Any) -> tuple[Any, Outcome]:
        data = self._checked(X, reset=True, least=2)
        sample = as_variables(data) if self.scale else as_sample(data, self.grid)
        return data, self._outcome(sample.roster, y)

    def _outcome(self, subjects: Subjects, y: Any) -> Outcome:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        column = as_column(_aligned(subjects, y))
        if column.ndim != 1 or column.dtype.kind == "c":  # for scikit-learn's own complaints
            column = column_or_1d(column, warn=True)
        outcome = Outcome.of(Subjects(subjects.count), column)
        if blank := subjects.count - len(outcome.rows):
            message = f"Left out {blank:,} of {subjects.count:,} curves, whose y is blank."
            warnings.warn(message, stacklevel=4)
        return replace(outcome, name=name_of(y, outcome.name))

    def _modes(self, data: Any, outcome: Outcome) -> Model:
        """Those that were asked for, or all that there are to choose from."""
        limit = check_count(self.max_components, "max_components")
        most = most_components(len(outcome.rows), limit)
        count = most if self.n_components is None else self.n_components
        if not self.scale:
            return fit(data, self.grid, count, self.smooth, self.periodic)
        for_curves = {"grid": self.grid, "smooth": self.smooth, "periodic": self.periodic}
        refuse_options("with scale, which takes a table of variables", **for_curves)
        return pca(data, count, scale=True)

    def _score(self, metric: Any, X: Any, y: Any, weights: Any, covariates: Any) -> float:
        data = self._checked(X, reset=False)
        roster = self.model_.conform(data).roster
        outcome, predicted = self._outcome(roster, y), self.predict(X, covariates)
        if weights is not None:
            weights = np.asarray(_aligned(roster, weights))[outcome.rows]
        return float(metric(outcome.cells, predicted[outcome.rows], sample_weight=weights))


class FPCRegressor(RegressorMixin, _Predictor):  # type: ignore[misc]
    """Least squares regression of a number on curves or visits, through their leading scores.

    Without `n_components`, the best of 1 to `max_components` by the `criterion` is used ("gcv",
    "aic", "bic" or "cv"). `regression_` holds the coefficient function, its band and the errors.

    `X` is (n, m) curves or the visits of n subjects, `y` is (n,), and `coef_` is (m,). With
    `scale`, `X` is a table of m variables, each divided by its standard deviation as in
    `eigencurve.pca`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> wavelengths, spectra, meat = ec.datasets.load_tecator()
    >>> regressor = ec.FPCRegressor(grid=wavelengths).fit(spectra[:172], meat["fat"][:172])
    >>> regressor.score(spectra[172:215], meat["fat"][172:215]) > 0.95
    True
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        grid: Any = None,
        *,
        criterion: str = "gcv",
        max_components: int = 30,
        smooth: bool | float = False,
        periodic: bool | float = False,
        scale: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            grid,
            max_components=max_components,
            smooth=smooth,
            periodic=periodic,
            scale=scale,
        )
        self.criterion = criterion

    def fit(self, X: Any, y: Any, covariates: Any = None) -> Self:
        data, outcome = self._training(X, y)
        check_choice(self.criterion, "criterion", CRITERIA)
        criterion = self.criterion if self.n_components is None else None
        model = self._modes(data, outcome)
        self.regression_ = regress_outcome(model, outcome, covariates, criterion, "gaussian")
        self.model_, self.coef_ = self.regression_.model, self.regression_.beta
        self.n_components_ = self.model_.n_components
        return self

    def predict(self, X: Any, covariates: Any = None) -> Array:
        data = self._checked(X, reset=False)
        return self.regression_.predict(data, covariates)

    def score(self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None) -> float:
        """The R² of the predictions."""
        return self._score(r2_score, X, y, sample_weight, covariates)

    def predict_interval(
        self, X: Any, covariates: Any = None, level: float = 0.95, kind: str = "prediction"
    ) -> Interval:
        data = self._checked(X, reset=False)
        return self.regression_.predict_interval(data, covariates, level, kind)


class FPCClassifier(ClassifierMixin, _Predictor):  # type: ignore[misc]
    """The class of curves or visits, from their leading scores.

    Two classes get the logistic regression of `eigencurve.regress`, and more get linear
    discriminant analysis; `rule_` holds either. Without `n_components`, cross-validation chooses
    from 1 to `max_components` modes. `coef_` is the coefficient function of the log odds of the
    second class, or else has a row for each class.

    `X`, `y` and `scale` are as for `FPCRegressor`. `predict_proba` gives (n, classes).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> classifier = ec.FPCClassifier(grid=age).fit(heights[::2], children["sex"][::2])
    >>> classifier.score(heights[1::2], children["sex"][1::2]) > 0.9
    True
    """

    def fit(self, X: Any, y: Any, covariates: Any = None) -> Self:
        data, outcome = self._training(X, y)
        check_classification_targets(outcome.cells)
        if len(outcome.labels) < 2:
            raise ValueError("y has only one class, so there is nothing to tell apart.")
        model, criterion = self._modes(data, outcome), "cv" if self.n_components is None else None
        self.rule_: Any
        if len(outcome.labels) == 2:
            self.rule_ = regress_outcome(model, outcome, covariates, criterion, "binomial")
        else:
            self.rule_ = discriminate(model, outcome, covariates, criterion)
        self.classes_, self.model_, self.coef_ = outcome.labels, self.rule_.model, self.rule_.beta
        self.n_components_ = self.model_.n_components
        return self

    @property
    def accuracy_(self) -> float:
        """On the training curves."""
        return self.rule_.accuracy

    @property
    def cv_accuracy_(self) -> float:
        """On held-out subjects, with the number of modes chosen again in each of ten folds."""
        return self.rule_.cv_accuracy

    def predict_proba(self, X: Any, covariates: Any = None) -> Array:
        """A column for each of `classes_`."""
        data = self._checked(X, reset=False)
        chances = self.rule_.predict(data, covariates)
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def predict(self, X: Any, covariates: Any = None) -> Array:
        likeliest = self.predict_proba(X, covariates).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None) -> float:
        """The accuracy of the predictions."""
        return self._score(accuracy_score, X, y, sample_weight, covariates)
