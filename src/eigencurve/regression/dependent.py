"""Errors of least squares when whole units of rows, and not single rows, are independent."""

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.numerics.groups import sums_by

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
