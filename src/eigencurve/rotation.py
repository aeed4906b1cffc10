"""Rotation of modes towards ones that are each large in one region and small elsewhere."""

import itertools
import warnings
from dataclasses import dataclass, replace

import numpy as np

from eigencurve.data import Domain
from eigencurve.data.intake import Sample
from eigencurve.model import Model, Selection
from eigencurve.model.assembly import signs
from eigencurve.model.wrapping import Wrapping
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root

_MAX_SWEEPS = 500
#: A point whose loadings are below this share of the largest does not vary, and has no say.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Rotated(Wrapping):
    """Varimax of another method's first `count` modes. A selection picks from the rotated ones."""

    count: int
    scaled: bool = False

    nested = True

    @property
    def remarks(self) -> tuple[str, ...]:
        effect = "they are not orthogonal" if self.scaled else "their scores are correlated"
        return (*self.inner.remarks, f"The modes are rotated, so {effect}.")

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        rotated = varimax(
            self.inner.fit(sample, domain, Selection.of(self.count)), scaled=self.scaled
        )
        return rotated.truncate(selection.count(rotated.eigenvalues, rotated.total_variance))


def _varimax_rotation(basis: Array, weights: Array) -> tuple[Array, bool]:
    """Kaiser's sweeps: each pair x, y turns by a quarter of the argument of var((x + iy)^2)."""
    weights = weights / weights.sum()
    size = basis.shape[1]
    both = np.hstack([basis / np.sqrt(np.square(basis).mean(axis=0) @ weights), np.eye(len(basis))])
    for _ in range(_MAX_SWEEPS):
        largest = 0.0
        for first, second in itertools.combinations(range(len(basis)), 2):
            pair = both[first] + 1j * both[second]
            squares = pair[:size] ** 2
            spread = squares**2 @ weights - (squares @ weights) ** 2
            angle = np.angle(spread) / 4 if abs(spread) > 1e-10 else 0.0
            pair *= np.exp(-1j * angle)
            both[first], both[second], largest = pair.real, pair.imag, max(largest, abs(angle))
        if largest < 1e-9:
            return both[:, size:], True
    return both[:, size:], False


def varimax(model: Model, *, scaled: bool = False) -> Model:
    """The same subspace in rotated modes, sorted by their variance, which `eigenvalues` then holds.

    Reconstructions do not change, nor does any shape. The components stay orthonormal, but the
    scores are correlated, as `score_covariance` shows.

    With `scaled`, the loadings are rotated instead, with Kaiser's normalisation, as is usual in
    climate science and factor analysis. The scores then stay uncorrelated, and the components have
    unit length but are not orthogonal.

    Returns
    -------
    Model
        With `components` of shape (K, *grid_shape), `scores` (n, K) and `score_covariance` (K, K).
        An effect's shifts are those of the rotated modes, and have no p-values.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.varimax(ec.fit(heights, age, 3)).components.shape
    (3, 31)
    """
    if not isinstance(model, Model):
        raise ValueError(
            f"varimax takes a model, as from ec.fit or ec.pca, not {type(model).__name__}."
        )
    if not model.n_components:
        raise ValueError("The model has no modes to rotate.")
    if model.dual_basis is not None:
        raise ValueError("This model's loadings are already rotated; rotate the fit itself.")
    mixing, converged = (_of_loadings if scaled else _of_components)(model)
    unmixing = np.linalg.inv(mixing)
    order = np.argsort(-np.diag(unmixing.T @ model.score_spread @ unmixing), kind="stable")
    flips = signs(mixing[order] @ model.basis, model.space.domain)
    mixing, unmixing = mixing[order] * flips[:, None], unmixing[:, order] * flips
    covariance = unmixing.T @ model.score_spread @ unmixing
    turn = np.sqrt(model.eigenvalues)[:, None] * unmixing / np.sqrt(covariance.diagonal())
    if not converged:
        warnings.warn("The rotation did not converge.", RuntimeWarning, stacklevel=2)
    return replace(
        model,
        recipe=Rotated(model.recipe, model.n_components, bool(scaled)),
        basis=mixing @ model.basis,
        dual_basis=unmixing.T @ model.basis if scaled else None,
        eigenvalues=covariance.diagonal().copy(),
        scores=model.scores @ unmixing,
        score_covariance=covariance,
        converged=model.converged and converged,
        adjustment=model.adjustment and model.adjustment.rotated(turn),
    )


def _of_components(model: Model) -> tuple[Array, bool]:
    """The matrix that mixes the components into the new ones, and whether it converged."""
    domain, measures = model.space.domain, model.space.domain.measures()
    return _varimax_rotation(model.basis * np.sqrt(measures), domain.weights / measures)


def _of_loadings(model: Model) -> tuple[Array, bool]:
    """As `_of_components`. Each point's loadings are scaled to unit length while they turn."""
    domain, root = model.space.domain, symmetric_root(model.score_spread)
    loadings = root @ model.basis
    lengths = np.linalg.norm(loadings, axis=0)
    normalised = loadings / (lengths + _ROUNDING * lengths.max())
    turn, converged = _varimax_rotation(normalised, domain.weights / domain.measures())
    return turn @ root / np.linalg.norm(turn @ root, axis=1, keepdims=True), converged
