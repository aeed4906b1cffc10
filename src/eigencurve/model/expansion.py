"""The Karhunen-Loeve expansion of a sample: what a model is, apart from how it was made."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eigencurve.data import Domain
from eigencurve.data.arrays import as_numbers, finite_vector
from eigencurve.data.subjects import Subjects
from eigencurve.model.space import Space
from eigencurve.numerics import Array

_MAX_COVARIANCE_POINTS = 30_000
#: Scores that differ by less than this share of the total deviation are the same.
_SAME_SCORE = 1e-5
_LEADING = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Expansion:
    """curve = decode(centre + scores @ basis). Scorers and summaries need no more than this."""

    domain: Domain
    space: Space
    #: The mean and the components as flat points of `space`.
    centre: Array
    basis: Array
    eigenvalues: Array
    total_variance: float
    #: The training curves. A stream counts them, but keeps no scores.
    roster: Subjects
    scores: Array
    noise_variance: float = 0.0
    #: An estimate of the first eigenvalue left out.
    next_eigenvalue: float = 0.0
    #: False if even the first mode could be noise.
    stands_out: bool = True
    #: Set by a rotation, after which scores are correlated.
    score_covariance: Array | None = None
    #: The functions whose integrals give the scores, if the components are not orthogonal.
    dual_basis: Array | None = None
    #: The options that read the training table, so that new tables are read alike.
    reading: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rank, size, count = len(self.eigenvalues), self.space.domain.size, self.roster.count
        shapes = {
            "eigenvalues": (rank,),
            "centre": (size,),
            "basis": (rank, size),
            "scores": (count if len(self.scores) else 0, rank),
            "score_covariance": (rank, rank),
            "dual_basis": (rank, size),
        }
        for name, shape in shapes.items():
            if (array := getattr(self, name)) is not None and array.shape != shape:
                raise ValueError(f"The model's {name} has shape {array.shape}, not {shape}.")
        if self.roster.names is not None and len(self.roster.names) != count:
            raise ValueError(f"The model has {len(self.roster.names)} ids for {count} curves.")

    @property
    def grid(self) -> Any:
        return self.domain.grid

    @property
    def weights(self) -> Array:
        return self.space.domain.unflatten(self.space.domain.weights, fill=0.0)

    @property
    def ids(self) -> Array:
        return self.roster.ids[: len(self.scores)]

    @property
    def mean(self) -> Array:
        return self._show(self.centre)

    @property
    def flat_mean(self) -> Array:
        """The mean at each cell that the components have, in the data's units where it can be."""
        return self.space.decode(self.centre) if self.space.is_pointwise else self.centre

    @property
    def components(self) -> Array:
        return self.space.domain.unflatten(self.basis)

    @property
    def n_components(self) -> int:
        return len(self.eigenvalues)

    @property
    def n_curves(self) -> int:
        return self.roster.count

    @property
    def streamed(self) -> bool:
        return len(self.scores) < self.n_curves

    @property
    def score_spread(self) -> Array:
        """The covariance of the scores."""
        return np.diag(self.eigenvalues) if self.score_covariance is None else self.score_covariance

    @property
    def leading_scores(self) -> Array:
        """Those of the modes whose memory decides what is independent, in standard deviations."""
        return self.scores[:, :_LEADING] / np.sqrt(self.eigenvalues[:_LEADING])

    @property
    def explained_variance_ratio(self) -> Array:
        return self.eigenvalues / self.total_variance

    def modes(self, alpha: Any = (-2, -1, 0, 1, 2)) -> Array:
        """mean + alpha * sqrt(eigenvalue) * component, of shape (K, len(alpha), *grid_shape)."""
        return self._show(self.mode_points(alpha))

    def mode_points(self, alpha: Any) -> Array:
        """The modes as flat points of `space`."""
        steps = np.sqrt(self.eigenvalues)[:, None] * finite_vector(np.atleast_1d(alpha), "alpha")
        return self.centre + steps[..., None] * self.basis[:, None]

    def inverse_transform(self, scores: Any) -> Array:
        """The (n, *grid_shape) curves with these scores."""
        scores = np.atleast_2d(as_numbers(_in_order_of_modes(scores), "scores"))
        if scores.shape[1:] != (self.n_components,) or not np.isfinite(scores).all():
            raise ValueError(
                f"scores must be finite, with a column for each of the {self.n_components} "
                f"components; these have shape {scores.shape}."
            )
        return self._show(self.centre + scores @ self.basis)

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

    def training_rows(self, scores: Array) -> Array | None:
        """Which of these rows each training curve is; None if they are not the training scores."""
        if scores.shape != self.scores.shape:
            return None
        rows = np.empty(len(scores), np.intp)
        # Sorting by a mixture of all the scores pairs the rows, even if some scores are tied.
        mixture = 1 / np.sqrt(np.arange(self.n_components) + np.pi)
        rows[np.argsort(self.scores @ mixture, kind="stable")] = np.argsort(
            scores @ mixture, kind="stable"
        )
        difference = np.abs(scores[rows] - self.scores).max(initial=0)
        return rows if difference <= _SAME_SCORE * np.sqrt(self.total_variance) else None

    def require_scores(self, purpose: str) -> None:
        if not self.scores.size:
            cause = "partial_fit keeps none; use ec.fit" if self.streamed else "this has no modes"
            raise ValueError(f"{purpose} needs a model with its training scores, but {cause}.")

    @property
    def scoring_functions(self) -> Array:
        return self.basis if self.dual_basis is None else self.dual_basis

    def dual(self) -> Array:
        """The (K, points) matrix that takes a centred point to its scores.

        It is basis * weights, corrected for a basis that interpolation left not quite orthonormal.
        """
        weighted = self.scoring_functions * self.space.domain.weights
        return np.linalg.pinv(weighted @ self.basis.T, 1e-10, hermitian=True) @ weighted

    def _show(self, points: Array) -> Array:
        return self.domain.unflatten(self.space.decode(points))


def _in_order_of_modes(scores: Any) -> Any:
    """Scores that `to_xarray`, `to_pandas` or an estimator labelled may since have been turned."""
    if "mode" in getattr(scores, "dims", ()):
        return scores.sortby("mode").transpose(..., "mode")
    names = list(map(str, getattr(scores, "columns", ())))
    numbers = [re.fullmatch(r"(?:score_|\w*fpca)(\d+)", name) for name in names]
    if names and all(numbers):
        return np.asarray(scores)[:, np.argsort([int(number[1]) for number in numbers if number])]
    return scores
