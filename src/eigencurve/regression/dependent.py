"""Errors of least squares when whole units of rows, and not single rows, are independent."""

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.numerics.groups import sums_by

_FOLDS = 10
#: With more units, none has enough leverage to need its own refit.
_MAX_JACKKNIFE = 2000


def jackknife_root(q: Array, residuals: Array, units: Array) -> Array:
    """R with R R' the covariance of the coefficients on the orthonormal columns q.

    Leaving unit g out moves them by (I - q_g'q_g)^-1 q_g'e_g (Bell and McCaffrey 2002).
    """
    count, size = units.max() + 1, q.shape[1]
    moves = sums_by(units, q * residuals[:, None])
    if count <= _MAX_JACKKNIFE:
        parts = np.split(q[np.argsort(units)], np.bincount(units).cumsum()[:-1])
        others = np.eye(size) - np.array([part.T @ part for part in parts])
        # A coefficient that only one unit informs has no spread to measure.
        moves = (np.linalg.pinv(others, 1e-8, hermitian=True) @ moves[..., None])[..., 0]
    return symmetric_root(moves.T @ moves * (count - 1) / count)


def held_out_errors(q: Array, response: Array, units: Array) -> Array:
    """The mean squared error on held-out units, with the first 1, 2, ... columns of q."""
    sizes = np.bincount(units)
    ranks = np.argsort(np.argsort(np.bincount(units, response) / sizes, kind="stable"))
    folds, squares = (ranks % _FOLDS)[units], np.zeros(q.shape[1])
    for fold in np.unique(folds):
        held, kept = q[folds == fold], q[folds != fold]
        # The leading block of a Cholesky factor is that of the leading columns.
        root = np.linalg.cholesky(kept.T @ kept + 1e-10 * np.eye(q.shape[1]))
        effects = np.linalg.solve(root, kept.T @ response[folds != fold])
        predictions = np.cumsum(np.linalg.solve(root, held.T).T * effects, axis=1)
        squares += np.square(response[folds == fold, None] - predictions).sum(axis=0)
    return squares / len(response)
