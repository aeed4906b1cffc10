"""Fits to resampled subjects, matched in order and sign to the fit that they vary around."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array

#: With spare modes, a fitted mode that a draw ranks lower still finds its partner.
SPARE_MODES = 2


class Figures(NamedTuple):
    """Of shape (..., K). The `errors` are standard errors of logarithms."""

    eigenvalues: Array
    shares: Array
    eigenvalue_errors: Array
    share_errors: Array


def figures(eigenvalues: Array, total: Array | float, scores: Array, counts: Array) -> Figures:
    """`scores` is (..., K, n), and each subject counts as often as `counts`, (..., n), says."""
    shares, size = eigenvalues / np.asarray(total)[..., None], counts.sum(axis=-1, keepdims=True)
    weights, squares = (counts / size)[..., None], np.square(scores)
    squares /= np.maximum(squares @ weights, 1e-320)

    def error(influence: Array) -> Array:
        variance = np.square(influence) @ weights - np.square(influence @ weights)
        return np.sqrt(np.maximum(variance[..., 0], 1e-12) / size)

    on_shares = squares - shares[..., None, :] @ squares
    return Figures(eigenvalues, shares, error(squares), error(on_shares))


@dataclass(frozen=True, eq=False)
class Resamples:
    """The first axis of everything is the draw."""

    figures: Figures
    #: Of each component's angle with the fitted one.
    cosines: Array
    #: Component k less the fitted one, in the model's space.
    component_changes: Callable[[int], Array]
    #: Mode k at alpha less the fitted one, on the space's scale for bands.
    mode_changes: Callable[[int, float], Array]


def match(overlaps: Array) -> tuple[Array, Array]:
    """For each fitted component (a row), the drawn one that it pairs with, and that one's sign."""
    from scipy.optimize import linear_sum_assignment

    rows, partners = linear_sum_assignment(np.square(overlaps), maximize=True)
    return partners, np.where(overlaps[rows, partners] < 0, -1.0, 1.0)
