"""The fitted model, and the one function that signs and truncates its components."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from eigencurve.data import Curves, Domain, SparseCurves
from eigencurve.data.arrays import as_numbers, check_level, finite_vector, refuse_options
from eigencurve.data.axis import as_times
from eigencurve.data.conforming import conform
from eigencurve.data.curves import as_axes
from eigencurve.data.intake import Sample
from eigencurve.model import summary
from eigencurve.model.gaps import residual_variance
from eigencurve.model.scoring import Conditional, Integral
from eigencurve.model.selection import Selection
from eigencurve.model.space import Space
from eigencurve.model.trajectories import Trajectories
from eigencurve.numerics import Array

_MAX_COVARIANCE_POINTS = 30_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The mean and the modes of variation of a sample.

    Attributes
    ----------
    grid, weights, ids
        Where functions are evaluated, their inner product, and the names of the curves.
    mean : array of shape grid_shape
    components : array of shape (K, *grid_shape), orthonormal under `weights`
    eigenvalues, explained_variance_ratio : arrays of shape (K,)
    total_variance : float, over all components, kept or not
    noise_variance : float, or 0 if the method does not separate noise from signal
    scores : array of shape (n, K)
    """

    domain: Domain
    space: Space
    scorer: Integral | Conditional
    #: The mean and the components as flat points of `space`.
    centre: Array
    basis: Array
    eigenvalues: Array
    total_variance: float
    scores: Array
    noise_variance: float = 0.0
    #: An estimate of the first eigenvalue left out.
    next_eigenvalue: float = 0.0
    names: Array | None = None
    method: str = "dense"
    #: The options that fit the same model to other data.
    settings: dict[str, Any] = field(default_factory=dict)
    converged: bool = True
    #: Set by a rotation, after which scores are correlated.
    score_covariance: Array | None = None
    notes: tuple[str, ...] = ()
    #: How many curves a stream had; their scores are not kept.
    streamed: int = 0
    #: The options that read the training table, so that new tables are read alike.
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def grid(self) -> Any:
        return self.domain.grid

    @property
    def weights(self) -> Array:
        return self.space.domain.unflatten(self.space.domain.weights, fill=0.0)

    @property
    def ids(self) -> Array:
        return np.arange(len(self.scores)) if self.names is None else self.names

    @property
    def mean(self) -> Array:
        return self._show(self.centre)

    @property
    def components(self) -> Array:
        return self.space.domain.unflatten(self.basis)

    @property
    def n_components(self) -> int:
        return len(self.eigenvalues)

    @property
    def n_curves(self) -> int:
        return self.streamed or len(self.scores)

    @property
    def score_spread(self) -> Array:
        """The covariance of the scores."""
        return np.diag(self.eigenvalues) if self.score_covariance is None else self.score_covariance

    @property
    def explained_variance_ratio(self) -> Array:
        return self.eigenvalues / self.total_variance

    def modes(self, alpha: Any = (-2, -1, 0, 1, 2)) -> Array:
        """mean + alpha * sqrt(eigenvalue) * component, of shape (K, len(alpha), *grid_shape)."""
        steps = np.sqrt(self.eigenvalues)[:, None] * finite_vector(np.atleast_1d(alpha), "alpha")
        return self._show(self.centre + steps[..., None] * self.basis[:, None])

    def transform(self, data: Any) -> Array:
        """The (n, K) scores of curves, which may have gaps, or of visits."""
        if self.method == "multivariate" and not self.domain.parts:
            raise ValueError("Scores need all the variables: use the whole model, not one part.")
        return self.scorer.scores(self, self.conform(data))

    def inverse_transform(self, scores: Any) -> Array:
        """The (n, *grid_shape) curves with these scores."""
        scores = np.atleast_2d(as_numbers(scores, "scores"))
        if scores.shape[1:] != (self.n_components,) or not np.isfinite(scores).all():
            raise ValueError(
                f"scores must be finite, with a column for each of the {self.n_components} "
                f"components; these have shape {scores.shape}."
            )
        return self._show(self.centre + scores @ self.basis)

    def reconstruct(self, data: Any) -> Array:
        """Curves as the kept components describe them."""
        return self.inverse_transform(self.transform(data))

    def trajectories(
        self, data: Any, grid: Any = None, level: float | None = 0.95, simultaneous: bool = False
    ) -> Trajectories:
        """Each subject's curve given its visits, with a pointwise or simultaneous band.

        The prediction uses all the variation that the fit found, also beyond the kept components.
        `level=None` skips the bands, which are then NaN.
        """
        if not self.space.is_linear:
            raise ValueError("Trajectories need a linear model; fit one with ec.fit.")
        if level is None:
            refuse_options("without a level", simultaneous=simultaneous)
        axis = self.domain.curve_axis("A trajectory")
        visits = self.visits(data)
        times = axis.points if grid is None else as_times(np.atleast_1d(grid), "The grid")[0]
        fitted, width = self.scorer.predictor(self).predict(
            visits, axis.locate(times), level if level is None else check_level(level), simultaneous
        )
        return Trajectories(visits.ids, times, fitted, fitted - width, fitted + width)

    def covariance(self) -> Array:
        """The covariance that the kept components describe, of shape grid_shape * 2."""
        if self.basis.shape[1] > _MAX_COVARIANCE_POINTS:
            raise ValueError(
                f"A covariance on over {_MAX_COVARIANCE_POINTS:,} points is too large to hold; "
                "use model.at(coarser_grid) first."
            )
        basis = self.space.decode(self.basis) if self.space.is_linear else self.basis
        full = self.space.domain.unflatten(basis).reshape(len(basis), -1)
        return (full.T @ (self.score_spread @ full)).reshape(self.space.domain.shape * 2)

    def truncate(self, k: Any) -> Self:
        """The same model with fewer components: a count, a share of variance or "elbow"."""
        selection = Selection.of(k)
        if selection.rule == "cv":
            raise ValueError("Cross-validation needs the data: pass n_components='cv' to the fit.")
        count = selection.count(self.eigenvalues, self.total_variance)
        spread = self.score_covariance
        return replace(
            self,
            basis=self.basis[:count],
            eigenvalues=self.eigenvalues[:count],
            scores=self.scores[:, :count],
            next_eigenvalue=float(np.append(self.eigenvalues, self.next_eigenvalue)[count]),
            score_covariance=None if spread is None else spread[:count, :count],
        )

    def at(self, new_grid: Any) -> Self:
        """The same modes, interpolated to a new grid. Eigenvalues and scores do not change."""
        domain = self.domain.at(as_axes(new_grid))
        space, move = self.space.moved(self.domain, domain)
        scorer = self.scorer
        if isinstance(scorer, Integral):
            deviation = np.sqrt(residual_variance(scorer.factor, scorer.variance))
            scorer = scorer.mapped(move(scorer.factor), move(deviation) ** 2)
        centre, basis = move(self.centre), move(self.basis)
        return replace(self, domain=domain, space=space, scorer=scorer, centre=centre, basis=basis)

    def __getitem__(self, variable: str) -> Self:
        """One variable's part of a model of several: its own grid, mean, components and modes."""
        if variable not in self.domain.parts:
            raise KeyError(f"No variable {variable!r}; this model has {list(self.domain.parts)}.")
        assert isinstance(self.scorer, Integral)
        domain, where = self.domain.parts[variable], self.domain.slices()[variable]
        return replace(
            self,
            domain=domain,
            space=self.space.part(domain, where),
            scorer=Integral(self.scorer.factor[:, where], self.scorer.variance[where], np.empty(0)),
            centre=self.centre[where],
            basis=self.basis[:, where],
        )

    def conform(self, data: Any) -> Sample:
        """Data checked against the model's grid, as curves on it or as visits."""
        return self._conform(data, any_grid=isinstance(self.scorer, Conditional))

    def _conform(self, data: Any, any_grid: bool) -> Sample:
        span = self.scorer.process.points[[0, -1]] if isinstance(self.scorer, Conditional) else None
        return conform(data, self.domain, any_grid, self.reading, span)

    def visits(self, data: Any) -> SparseCurves:
        """Data checked against the model's domain, as visits."""
        sample = self._conform(data, any_grid=True)
        if isinstance(sample, Curves):
            return SparseCurves.from_curves(sample.with_values(sample.values, self.domain.axes))
        return sample

    def has_scores(self, scores: Array) -> bool:
        """Whether these are the scores of the training curves, in any order."""
        if scores.shape != self.scores.shape:
            return False
        difference = np.sort(scores, axis=0) - np.sort(self.scores, axis=0)
        return bool(np.abs(difference).max(initial=0) <= 1e-5 * np.sqrt(self.total_variance))

    def require_scores(self, purpose: str) -> None:
        if not self.scores.size:
            cause = "partial_fit keeps none; use ec.fit" if self.streamed else "this has no modes"
            raise ValueError(f"{purpose} needs a model with its training scores, but {cause}.")

    def dual(self) -> Array:
        """The (K, points) matrix that takes a centred point to its scores.

        It is basis * weights, corrected for a basis that interpolation left not quite orthonormal.
        """
        weighted = self.basis * self.space.domain.weights
        return np.linalg.pinv(weighted @ self.basis.T, 1e-10, hermitian=True) @ weighted

    def _show(self, points: Array) -> Array:
        return self.domain.unflatten(self.space.decode(points))

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)


def signs(basis: Array, domain: Domain) -> Array:
    """The sign rule: a component is positive where it first comes within 1% of its largest size."""
    basis = basis * np.sqrt(domain.measures()) if domain.parts else basis
    ordered = basis.take(domain.reading_order(), axis=1)
    size = np.abs(ordered)
    first = (size >= 0.99 * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.copysign(1.0, ordered[np.arange(len(basis)), first])


def assemble(
    space: Space,
    selection: Selection,
    eigenvalues: Array,
    basis: Array,
    total_variance: float,
    scores: Array | None = None,
    **parts: Any,
) -> Model:
    """A model from eigenpairs in descending order. `scores` is taken over, and signed in place."""
    known = eigenvalues if scores is None else eigenvalues[: scores.shape[1]]
    count = selection.count(known, total_variance) if len(known) else 0
    flips = signs(basis[:count], space.domain)
    scores = np.empty((0, count)) if scores is None else np.ascontiguousarray(scores[:, :count])
    if flips.min(initial=1) < 0:
        scores *= flips
    parts.setdefault("domain", space.domain)
    return Model(
        space=space,
        basis=basis[:count] * flips[:, None],
        eigenvalues=eigenvalues[:count],
        total_variance=total_variance,
        scores=scores,
        next_eigenvalue=float(eigenvalues[count]) if count < len(eigenvalues) else 0.0,
        **parts,
    )
