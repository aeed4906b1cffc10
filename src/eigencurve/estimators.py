"""scikit-learn estimators. Each stores its options, and keeps the fitted `Model` as `model_`."""

import re
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from eigencurve import basis
from eigencurve.alignment import fit_elastic
from eigencurve.data import Curves, SparseCurves
from eigencurve.data.arrays import finite_vector, is_frame, is_stored
from eigencurve.data.checks import check_choice, check_count, refuse_options
from eigencurve.data.conforming import conform
from eigencurve.data.intake import as_curves, as_sample, frame_sample, width_of
from eigencurve.data.subjects import Subjects, unnamed_index
from eigencurve.data.xarrays import is_xarray
from eigencurve.dense.stream import Stream
from eigencurve.fitting import fit
from eigencurve.model import Model, Selection
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import has_mask, unmasked
from eigencurve.regression.linear import CRITERIA, most_components, regress


def _with_gaps(values: Any) -> Any:
    """NaN in place of a mask, which scikit-learn's checks would drop."""
    return unmasked(values) if has_mask(values) else values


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


def _has_generated_names(frame: Any) -> bool:
    """x0, x1, ...; or some of those, after a step that picks columns or puts its name first."""
    names = [re.fullmatch(r"(\w+__)?x(\d+)", str(name)) for name in frame.columns]
    return all(names) and any(name[1] or name[2] == "0" for name in names if name)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    grid: Any
    model_: Model

    def _checked(self, X: Any, reset: bool, least: int = 1) -> Any:
        """Apply scikit-learn's checks of shape and names. Values are checked by the fit."""
        if reset:
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
        else:
            check_is_fitted(self)
        if isinstance(X, Curves | SparseCurves):
            return X
        if is_frame(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return self._from_frame(X)
        if is_xarray(X):  # its dimensions are matched by name, in any order
            return X
        if is_stored(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            _with_gaps(X),
            reset=reset,
            allow_nd=True,
            ensure_all_finite=False,
            ensure_min_samples=least,
            ensure_min_features=2 if reset else 1,
        )

    def _from_frame(self, frame: Any) -> Any:
        """Headers give the grid, unless there is a `grid` or scikit-learn made them up."""
        if _has_generated_names(frame):
            return Curves(frame)
        curves = as_curves(frame_sample(frame, width_of(self.grid), "rows"), None, "An estimator")
        if self.grid is None:
            return curves
        ungridded = Curves(curves.values).labelled_as(curves)
        ungridded.headers = curves.headers
        return ungridded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Decomposition(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    def _model(self, data: Any) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._keep(self._model(self._checked(X, reset=True, least=2)))

    def _keep(self, model: Model) -> Self:
        self.model_, self.mean_, self.components_ = model, model.mean, model.components
        self.n_components_ = self._n_features_out = model.n_components
        self.explained_variance_ = model.eigenvalues
        self.explained_variance_ratio_ = model.explained_variance_ratio
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).model_.scores.copy()

    def transform(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        data = self._checked(X, reset=False)
        return self.model_.transform(data)

    def inverse_transform(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        return self.model_.inverse_transform(X)


class FPCA(_Decomposition):
    """Functional PCA as a transformer. The parameters are those of `eigencurve.fit`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.FPCA(n_components=2, grid=age).fit_transform(heights).shape
    (93, 2)
    """

    def __init__(
        self,
        n_components: int | float | str | None = None,
        grid: Any = None,
        *,
        smooth: bool | float = False,
        periodic: bool | float = False,
        method: str = "auto",
        quadrature: str = "auto",
        weights: Any = None,
        bandwidth: Any = None,
        dim: str | None = None,
        normalise: bool = False,
        robust: bool = False,
    ) -> None:
        self.n_components = n_components
        self.grid = grid
        self.smooth = smooth
        self.periodic = periodic
        self.method = method
        self.quadrature = quadrature
        self.weights = weights
        self.bandwidth = bandwidth
        self.dim = dim
        self.normalise = normalise
        self.robust = robust

    def _model(self, data: Any) -> Model:
        return fit(data, **self.get_params(deep=False))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add complete curves, of at most 5,000 points, to those of earlier `partial_fit` calls.

        The result is exactly that of one fit to them all, but `model_` has no training scores.
        """
        selection = Selection.of(self.n_components)
        chosen = {"method": self.method not in ("auto", "dense"), "bandwidth": self.bandwidth}
        refuse_options(
            "to a stream",
            smooth=self.smooth,
            normalise=self.normalise,
            robust=self.robust,
            **chosen,
            **{"'cv'": selection.rule == "cv"},
        )
        stream = getattr(self, "stream_", None)
        if stream is None and hasattr(self, "model_"):
            self._checked(X, reset=False)
            warnings.warn(
                "partial_fit cannot add to what fit saw, and starts afresh.", stacklevel=2
            )
        data = self._checked(X, reset=stream is None)
        curves = as_curves(
            data if stream is None else conform(data, stream.domain),
            self.grid if stream is None else None,
            "partial_fit",
            self.dim if stream is None else None,
        )
        values = curves.complete_values("partial_fit").reshape(len(curves), -1)
        stream = stream or Stream.start(
            curves.domain(self.periodic, self.quadrature, self.weights), values[0]
        )
        self.stream_ = stream.add(values)
        return self._keep(self.stream_.model(selection)) if self.stream_.triangle.any() else self


class ElasticFPCA(_Decomposition):
    """Elastic FPCA as a transformer. The parameters are those of `eigencurve.fit_elastic`."""

    def __init__(
        self,
        n_components: int | float | str | None = None,
        grid: Any = None,
        kind: str = "joint",
        *,
        balance: float | None = None,
        penalty: float = 0.0,
        smooth: bool = True,
        max_iter: int = 50,
        tol: float = 1e-3,
    ) -> None:
        self.n_components = n_components
        self.grid = grid
        self.kind = kind
        self.balance = balance
        self.penalty = penalty
        self.smooth = smooth
        self.max_iter = max_iter
        self.tol = tol

    def _model(self, data: Any) -> Model:
        model = fit_elastic(data, **self.get_params(deep=False))
        self.n_iter_ = model.iterations
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


class CurveSmoother(OneToOneFeatureMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Smoothed curves, or a `derivative` of them, on their grid. See `eigencurve.basis.smooth`.

    `fit` chooses `penalty_`, so that each new curve is treated as the training curves were.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.CurveSmoother(age, derivative=1).fit(heights).transform(heights[:1]).shape
    (1, 31)
    """

    def __init__(
        self,
        grid: Any = None,
        derivative: int = 0,
        *,
        penalty: float | None = None,
        periodic: bool | float = False,
    ) -> None:
        self.grid = grid
        self.derivative = derivative
        self.penalty = penalty
        self.periodic = periodic

    def fit(self, X: Any, y: Any = None) -> Self:
        curves = as_curves(self._checked(X, reset=True), self.grid, "Smoothing")
        self.domain_ = curves.domain(self.periodic)
        self.n_features_in_ = self.domain_.size
        self.penalty_ = self.penalty
        if self.penalty is None:
            self.penalty_ = basis.choose_penalty(self._values(curves), **self._options())
        return self

    def transform(self, X: Any) -> Array:
        values = self._values(self._checked(X, reset=False))
        return basis.smooth(values, penalty=self.penalty_, **self._options())

    def _values(self, data: Any) -> Array:
        return as_curves(conform(data, self.domain_), None, "Smoothing").complete_values(
            "Smoothing"
        )

    def _options(self) -> dict[str, Any]:
        axis = self.domain_.curve_axis("Smoothing")
        return {"grid": axis, "derivative": self.derivative, "periodic": axis.period or False}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


class FPCRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Regression of a number on curves or visits, through their leading scores.

    Without `n_components`, the best of 1 to `max_components` by the `criterion` is used ("gcv",
    "aic", "bic" or "cv"). `regression_` holds the coefficient function, its band and the errors.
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
    ) -> None:
        self.n_components = n_components
        self.grid = grid
        self.criterion = criterion
        self.max_components = max_components
        self.smooth = smooth
        self.periodic = periodic

    def fit(self, X: Any, y: Any, covariates: Any = None) -> Self:
        data = self._checked(X, reset=True, least=2)
        if y is None:
            raise ValueError("FPCRegressor requires y to be passed, but the target y is None.")
        y = _aligned(as_sample(data, self.grid).roster, y)
        response = finite_vector(column_or_1d(_with_gaps(y), warn=True), "The response")
        check_choice(self.criterion, "criterion", CRITERIA)
        choose, most = self.n_components is None, check_count(self.max_components, "max_components")
        count = most_components(len(response), most) if choose else self.n_components
        model = fit(data, self.grid, count, self.smooth, self.periodic)
        self.regression_ = regress(model, response, covariates, self.criterion if choose else None)
        self.model_, self.coef_ = self.regression_.model, self.regression_.beta
        self.n_components_ = self.model_.n_components
        return self

    def predict(self, X: Any, covariates: Any = None) -> Array:
        data = self._checked(X, reset=False)
        return self.regression_.predict(data, covariates)

    def score(self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None) -> float:
        """The R² of the predictions."""
        data = self._checked(X, reset=False)
        sample = self.model_.conform(data)
        weights = _aligned(sample.roster, sample_weight)
        predicted = self.regression_.predict(sample, covariates)
        return float(r2_score(_aligned(sample.roster, y), predicted, sample_weight=weights))

    def predict_interval(
        self, X: Any, covariates: Any = None, level: float = 0.95, kind: str = "prediction"
    ) -> Interval:
        data = self._checked(X, reset=False)
        return self.regression_.predict_interval(data, covariates, level, kind)
