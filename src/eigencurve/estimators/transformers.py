"""Estimators that turn curves into scores, or into other curves."""

import warnings
from typing import Any, Self

from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from eigencurve import basis, families
from eigencurve.alignment import fit_elastic
from eigencurve.data.checks import refuse_options
from eigencurve.data.conforming import conform
from eigencurve.data.intake import as_curves
from eigencurve.dense.stream import Stream
from eigencurve.estimators.base import Estimator
from eigencurve.fitting import fit
from eigencurve.model import Model, Selection
from eigencurve.numerics import Array


class _Decomposition(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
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

    `X` is (n, m) curves or the visits of n subjects. Scores are (n, K), and `components_` (K, m).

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
        family: str = "gaussian",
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
        self.family = family

    def _checked(self, X: Any, reset: bool, least: int = 1) -> Any:
        return super()._checked(families.named(self.family).taken(X), reset, least)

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
            family=self.family != "gaussian",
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
    """Elastic FPCA as a transformer. The parameters are those of `eigencurve.fit_elastic`.

    `X` is (n, m) complete curves, and scores are (n, K).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.ElasticFPCA(2, age).fit_transform(heights[:10]).shape
    (10, 2)
    """

    _takes_gaps = False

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


class CurveSmoother(OneToOneFeatureMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Smoothed curves, or a `derivative` of them, on their grid. See `eigencurve.basis.smooth`.

    `fit` chooses `penalty_`, so that each new curve is treated as the training curves were.

    `X` is (n, m) complete curves, and so is the result.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.CurveSmoother(age, derivative=1).fit(heights).transform(heights[:1]).shape
    (1, 31)
    """

    _takes_gaps = False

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
        curves = as_curves(conform(data, self.domain_), None, "Smoothing")
        return curves.complete_values("Smoothing")

    def _options(self) -> dict[str, Any]:
        axis = self.domain_.curve_axis("Smoothing")
        return {"grid": axis, "derivative": self.derivative, "periodic": axis.period or False}
