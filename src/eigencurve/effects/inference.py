"""A test and a simultaneous band for a contrast, from the influences of independent units.

Neither assumes that groups vary alike. Both allow for the error in the variance as Welch's t test
does, by degrees of freedom that follow the units which carry it.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from eigencurve.effects.estimation import Influence
from eigencurve.numerics import Array

#: Simulated paths: as many as give a level within half a percent, and p-values down to 0.0005.
_PATHS = 1999
#: Paths are simulated at no more cells than these, evenly picked.
_MAX_CELLS = 2000
#: Correlations are summed in single precision, whose rounding this outweighs.
_JITTER = 1e-3
#: Beyond these degrees of freedom, a variance is as good as known.
_KNOWN = 200
#: No unit is taken to vary less than this share of the average.
_LEAST_SPREAD = 0.05


def freedom(influence: Influence, traits: Array) -> Array:
    """Satterthwaite's, at each cell. A unit's spread is predicted from its `traits`."""
    moves, loads, _ = influence
    sizes, weights = np.einsum("uj,uj->u", moves, moves), loads.mean(axis=1)
    root = np.sqrt(weights)
    spreads = traits @ np.linalg.lstsq(traits * root[:, None], sizes / (root + 1e-300))[0]
    parts = loads * np.maximum(spreads, _LEAST_SPREAD * spreads.mean() + 1e-300)[:, None]
    parts /= parts.sum(axis=0) + 1e-300
    units = 1 / (np.square(parts).sum(axis=0) + 1e-12)
    # Each unit loses its share of the degree that its group's mean took. Other groups take none.
    leverage = np.einsum("ua,au->u", traits, np.linalg.pinv(traits))
    lost = np.maximum(units * (leverage @ parts), min(round(leverage.sum()), 2))
    return np.maximum(units - lost + 0.5, 1)


class Null(NamedTuple):
    """Squared t statistics that chance gives: a row for each path, at some of the `cells`."""

    squares: Array
    cells: slice
    degrees: float

    @classmethod
    def of(cls, moves: Array, degrees: float) -> Self:
        """Each simulated path is divided by a variance from the paths that follow it."""
        cells = slice(None, None, math.ceil(moves.shape[1] / _MAX_CELLS))
        root = moves[:, cells]
        sizes = np.sqrt(np.einsum("uj,uj->j", root, root)) + 1e-300
        root = np.divide(root, sizes, out=np.empty(root.shape, np.float32))
        if len(root) > root.shape[1]:
            root = np.linalg.cholesky(root.T @ root + _JITTER * np.eye(root.shape[1])).T
        extra = max(int(degrees), 1) * (degrees < _KNOWN)
        normals = np.random.default_rng(0).standard_normal((_PATHS + extra, len(root)), np.float32)
        squares = np.square(normals @ root.astype(np.float32))
        if not extra:
            return cls(squares, cells, 1e9)
        running = squares.cumsum(axis=0, dtype=float)
        variances = (running[extra:] - running[:-extra]) / extra
        return cls(squares[:_PATHS] / (variances + 1e-12), cells, extra)

    def p_value(self, statistics: Array, degrees: Array, weights: Array) -> float:
        """For the integral of the fourth powers of the t statistics.

        Squares (Zhang and Liang 2014) miss a local difference, and the maximum a broad one; fourth
        powers lose little to either. Cells count by their tail probabilities, as for the band.
        """
        from scipy.special import stdtr, stdtrit

        tails = stdtr(degrees[self.cells], -np.abs(statistics[self.cells]))
        alike, weights = stdtrit(self.degrees, np.maximum(tails, 1e-30)), weights[self.cells]
        exceeding = np.square(self.squares) @ weights >= alike**4 @ weights
        return float((1 + exceeding.sum()) / (1 + _PATHS))

    def band_quantile(self, degrees: Array, level: float) -> Array:
        """At each cell, the multiple of its standard error for a band that holds at all at once.

        Cells differ in their degrees of freedom, so they are compared as tail probabilities.
        """
        from scipy.special import stdtr, stdtrit

        largest = np.sqrt(np.quantile(self.squares.max(axis=1), level), dtype=float)
        return -stdtrit(degrees, min(stdtr(self.degrees, -largest), (1 - level) / 2))
