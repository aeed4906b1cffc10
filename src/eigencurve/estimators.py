"""scikit-learn estimators. Each stores its options, and keeps the fitted `Model` as `model_`."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from eigencurve.alignment import fit_elastic
from eigencurve.data import Curves, SparseCurves
from eigencurve.data.arrays import as_numbers, check_choice, check_count, finite_vector, is_frame
from eigencurve.fitting import fit
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.regression import CRITERIA, Interval, regress


class _Estimator(BaseEstimator):  # type: ignore[misc]
    model_: Model

    def _checked(self, X: Any, reset: bool) -> Any:
        """Apply scikit-learn's checks of shape and names. Values are checked by the fit."""
        if reset:
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
        else:
            check_is_fitted(self, "model_")
        if isinstance(X, Curves | SparseCurves):
            return X
        if is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        least = 2 if reset else 1
        return validate_data(
            self,
            as_numbers(X, "X") if isinstance(X, np.ma.MaskedArray) else X,
            reset=reset,
            allow_nd=True,
            ensure_all_finite=False,
            ensure_min_samples=least,
            ensure_min_features=least,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Decomposition(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    def _model(self, data: Any) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._keep(self._model(self._checked(X, reset=True)))

    def _keep(self, model: Model) -> Self:
        self.model_, self.mean_, self.components_ = model, model.mean, model.components
        self.n_components_ = self._n_features_out = model.n_components
        self.explained_variance_ = model.eigenvalues
        self.explained_variance_ratio_ = model.explained_variance_ratio
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).model_.scores.copy()

    def transform(self, X: Any) -> Array:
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
    ) -> None:
        self.n_components = n_components
        self.grid = grid
        self.smooth = smooth
        self.periodic = periodic
        self.method = method
        self.quadrature = quadrature
        self.weights = weights
        self.bandwidth = bandwidth

    def _model(self, data: Any) -> Model:
        return fit(data, **self.get_params(deep=False))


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
        self.n_iter_ = model.space.iterations  # type: ignore[attr-defined]
        return model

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
        data = self._checked(X, reset=True)
        if y is None:
            raise ValueError("FPCRegressor requires y to be passed, but the target y is None.")
        response = finite_vector(column_or_1d(y, warn=True), "The response")
        check_choice(self.criterion, "criterion", CRITERIA)
        choose, most = self.n_components is None, check_count(self.max_components, "max_components")
        # Close to one component for each curve, every criterion rewards fitting the noise.
        count = min(most, max(len(response) // 2, 1)) if choose else self.n_components
        model = fit(data, self.grid, count, self.smooth, self.periodic)
        self.regression_ = regress(model, response, covariates, self.criterion if choose else None)
        self.model_, self.coef_ = self.regression_.model, self.regression_.beta
        self.n_components_ = self.model_.n_components
        return self

    def predict(self, X: Any, covariates: Any = None) -> Array:
        data = self._checked(X, reset=False)
        return self.regression_.predict(data, covariates)

    def predict_interval(
        self, X: Any, covariates: Any = None, level: float = 0.95, kind: str = "prediction"
    ) -> Interval:
        data = self._checked(X, reset=False)
        return self.regression_.predict_interval(data, covariates, level, kind)
