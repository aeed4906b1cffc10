"""The number of components that best predicts held-out entries."""

import numpy as np

from eigencurve.model import Selection
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.eigen import Goal
from eigencurve.numerics.pca import principal_components

_FOLDS = 5
_MAX_CELLS = 20_000_000


def resolved(selection: Selection, rows: Rows, weights: Array) -> Selection:
    """The selection, with "cv" turned into a count."""
    if selection.rule != "cv":
        return selection
    return Selection.of(_best_rank(rows, weights, selection.units))


def _best_rank(rows: Rows, weights: Array, units: Array | None) -> int:
    """Components come from other curves; each entry is predicted from the rest of its own curve.

    Holding out whole curves would always favour more components, because a curve's own noise
    enters its scores. Leaving one entry out of a projection has the closed form r / (1 - leverage).
    """
    if rows.shape[0] < 4:
        raise ValueError("n_components='cv' needs at least four curves.")
    numbers, some = rows.few(max(_MAX_CELLS // rows.shape[1], 200))
    values = some.read().astype(float)
    codes = (
        np.arange(len(values))
        if units is None
        else np.unique(units[numbers], return_inverse=True)[1]
    )
    # Folds follow a projection of the values, so that the order of the rows does not matter.
    levels = np.bincount(codes, values @ weights) / np.bincount(codes)
    folds = np.argsort(np.argsort(levels))[codes] % _FOLDS
    most = 10
    while True:
        errors = sum(_errors(values, folds == fold, weights, most) for fold in np.unique(folds))
        best = int(np.argmax(errors <= np.min(errors) * (1 + 1e-9))) + 1
        if best < most - 2:
            return best
        most *= 3


def _errors(values: Array, held: Array, weights: Array, most: int) -> Array:
    """The error of the held-out rows with 1..most components."""
    spectrum = principal_components(Rows(values[~held]), weights, Goal(min(most, len(weights) - 1)))
    residuals, leverage = values[held] - spectrum.mean, np.zeros(len(weights))
    errors = np.full(most, np.inf)
    for k, component in enumerate(spectrum.components[: spectrum.scores.shape[1]]):
        residuals -= np.outer(residuals @ (weights * component), component)
        leverage += weights * component**2
        squares = np.einsum("ij,ij->j", residuals, residuals) / spectrum.total
        errors[k:] = squares @ (weights / np.maximum(1 - leverage, 1e-6) ** 2)
    return errors
