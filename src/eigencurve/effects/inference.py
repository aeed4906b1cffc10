"""A test and a simultaneous band for a contrast, from the influences of independent units.

Neither assumes that groups vary alike. Both allow for the error in the variance as Welch's t test
does, by degrees of freedom that follow the units which carry it.
"""

import numpy as np

from eigencurve.effects.estimation import Influence
from eigencurve.numerics import Array

#: Simulated paths for a band: its level is then within about half a percent.
_PATHS = 2000
#: Paths are simulated at no more cells than these, evenly picked.
_MAX_CELLS = 2000
#: Beyond these degrees of freedom, a variance is as good as known.
_KNOWN = 200
#: No unit is taken to vary less than this share of the average.
_LEAST_SPREAD = 0.05


def freedom(influence: Influence, traits: Array) -> Array:
    """Satterthwaite's, at each cell. A unit's spread is predicted from its `traits`."""
    moves, loads = influence
    sizes, weights = np.einsum("uj,uj->u", moves, moves), loads.mean(axis=1)
    root = np.sqrt(weights)
    spreads = traits @ np.linalg.lstsq(traits * root[:, None], sizes / (root + 1e-300))[0]
    parts = loads * np.maximum(spreads, _LEAST_SPREAD * spreads.mean() + 1e-300)[:, None]
    parts /= parts.sum(axis=0) + 1e-300
    # Each unit loses its share of the one degree that its group's mean took.
    return np.maximum(
        1 / (np.square(parts).sum(axis=0) + 1e-12) - np.linalg.matrix_rank(traits) + 0.5, 1
    )


def p_value(estimate: Array, moves: Array, weights: Array, degrees: float) -> float:
    """For the integral of the squared estimate, over that of its variance.

    The ratio is nearly F, with degrees of freedom multiplied by the effective number of modes
    tr(C)^2 / tr(C^2) of the estimate's covariance C (Box 1954; Zhang 2011).
    """
    from scipy.special import fdtrc

    scaled = moves * np.sqrt(weights)
    trace = np.vdot(scaled, scaled)
    if not trace:
        return float(not estimate.any())
    scaled /= np.sqrt(trace)
    gram = scaled @ scaled.T if len(scaled) < scaled.shape[1] else scaled.T @ scaled
    squares = np.vdot(gram, gram)
    # The sample's modes are more unequal than the true ones; these are the unbiased estimates.
    modes = ((degrees + 1) - 2 * squares) / max(degrees * squares - 1, 1e-9)
    modes = np.clip(modes, 1, len(weights))
    return float(fdtrc(modes, modes * degrees, np.square(estimate) @ weights / trace))


def band_quantile(moves: Array, degrees: Array, level: float) -> Array:
    """At each cell, the multiple of its standard error for a band that holds at all at once.

    Each simulated path is divided by a standard deviation from the paths that follow it. Cells
    differ in their degrees of freedom, so they are compared as tail probabilities.
    """
    from scipy.special import stdtr, stdtrit

    typical = round(min(float(np.median(degrees)), _KNOWN))
    moves = moves[:, :: -(-moves.shape[1] // _MAX_CELLS)]
    root = moves / (np.linalg.norm(moves, axis=0) + 1e-300)
    if len(root) > root.shape[1]:
        root = np.linalg.cholesky(root.T @ root + 1e-9 * np.eye(root.shape[1])).T
    extra = typical * (typical < _KNOWN)
    normals = np.random.default_rng(0).standard_normal((_PATHS + extra, len(root)), np.float32)
    squares = np.square(normals @ root.astype(np.float32))
    if extra:
        running = squares.cumsum(axis=0, dtype=float)
        squares = extra * squares[:_PATHS] / (running[extra:] - running[:-extra] + 1e-300)
    largest = np.sqrt(np.quantile(squares.max(axis=1), level), dtype=float)
    tail = min(stdtr(extra or 1e9, -largest), (1 - level) / 2)
    return -stdtrit(degrees, tail)
