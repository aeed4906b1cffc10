"""Rotation of modes towards ones that are each large in one region and small elsewhere."""

import itertools
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigencurve.data import Domain
from eigencurve.data.intake import Sample
from eigencurve.model import Method, Model, Selection
from eigencurve.model.assembly import signs
from eigencurve.model.view import View
from eigencurve.numerics import Array

_MAX_SWEEPS = 500


@dataclass(frozen=True)
class Rotated(Method):
    """Varimax of another method's first `count` modes. A selection picks from the rotated ones."""

    inner: Method
    count: int

    remarks = ("The modes are rotated, so their scores are correlated.",)

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def title(self) -> str:
        return self.inner.title

    @property
    def settings(self) -> dict[str, Any]:
        return self.inner.settings

    @property
    def view(self) -> View:
        return self.inner.view

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        rotated = varimax(self.inner.fit(sample, domain, Selection.of(self.count)))
        return rotated.truncate(selection.count(rotated.eigenvalues, rotated.total_variance))


def _varimax_rotation(basis: Array, weights: Array) -> tuple[Array, bool]:
    """Kaiser's sweeps: each pair x, y turns by a quarter of the argument of var((x + iy)^2)."""
    weights = weights / weights.sum()
    size = basis.shape[1]
    both = np.hstack([basis / np.sqrt(np.square(basis[0]) @ weights), np.eye(len(basis))])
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


def varimax(model: Model) -> Model:
    """The same subspace in rotated modes, sorted by their variance, which `eigenvalues` then holds.

    The components stay orthonormal and the reconstructions do not change, but the scores are
    correlated, as `score_covariance` shows.
    """
    if not model.n_components:
        raise ValueError("The model has no modes to rotate.")
    weights, measures = model.space.domain.weights, model.space.domain.measures()
    turn, converged = _varimax_rotation(model.basis * np.sqrt(measures), weights / measures)
    turn = turn[np.argsort(-np.diag(turn @ model.score_spread @ turn.T), kind="stable")]
    turn *= signs(turn @ model.basis, model.space.domain)[:, None]
    covariance = turn @ model.score_spread @ turn.T
    if not converged:
        warnings.warn("The rotation did not converge.", RuntimeWarning, stacklevel=2)
    return replace(
        model,
        recipe=Rotated(model.recipe, model.n_components),
        basis=turn @ model.basis,
        eigenvalues=covariance.diagonal().copy(),
        scores=model.scores @ turn.T,
        score_covariance=covariance,
        converged=model.converged and converged,
    )
