"""Where the search for the likelihood's maximum starts: smoothed moments of the visits."""

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.numerics import Array
from eigencurve.sparse.clock import POINTS
from eigencurve.sparse.likelihood import Design, Parameters, Splines
from eigencurve.sparse.moments import Lattice

#: A start can be coarse: moments are binned on these many times, and smoothed at every 16th point.
_BINS, _STRIDE = 48, 16
#: Columns start for the eigenvalues above this share of the first, and for one more.
_LEAST_SHARE = 0.02


def rough_mean(visits: SparseCurves, splines: Splines) -> tuple[Array, Array]:
    """The coefficients and residuals of a mean that takes all visits as independent."""
    cells = np.rint(visits.times * (len(POINTS) - 1)).astype(np.intp)
    counts, sums = (np.bincount(cells, weights, len(POINTS)) for weights in (None, visits.values))
    used = splines.functions[counts > 0]
    # Just enough penalty to bridge where no visit is: one visit's worth, on the roughest function.
    penalty = np.diag(splines.roughness / splines.roughness[-1] + 1e-6)
    normal = used.T @ (used * counts[counts > 0, None]) + penalty
    coefficients = np.linalg.solve(normal, sums @ splines.functions)
    fitted = np.interp(visits.times, POINTS, splines.functions @ coefficients)
    return coefficients, visits.values - fitted


def moment_start(visits: SparseCurves, design: Design, most: int) -> Parameters:
    """Bandwidths are near PACE's. The ridges flatten the local lines where visits are few."""
    coarse, lattice = POINTS[::_STRIDE], Lattice(visits.times, _BINS)
    mean, residuals = rough_mean(visits, Splines(design.mean_splines, design.mean_roughness))
    variance = lattice.singles(visits.times, residuals**2).smooth(coarse, 0.08, ridge=1e3)
    products = lattice.pairs(visits.with_visits(visits.times, residuals))
    bound = np.sqrt(np.outer(variance, variance))
    covariance = products.smooth(coarse, 0.07, ridge=0.1).clip(-bound, bound)

    splines = design.splines[::_STRIDE]
    project = np.linalg.solve(splines.T @ splines + np.diag(1e-3 * design.roughness), splines.T)
    values, vectors = np.linalg.eigh(project @ covariance @ project.T)
    values, vectors = values[::-1], vectors[:, ::-1]
    total = max(float(np.mean(residuals**2)), 1e-8)
    rank = min(np.count_nonzero(values > _LEAST_SHARE * values[0]) + 1, most)
    # Near zero the likelihood is flat in a column and in the noise, so neither starts there.
    factor = vectors[:, :rank] * np.sqrt(np.maximum(values[:rank], 0.01 * total))
    noise = np.zeros(design.noise_shapes.shape[1])
    noise[0] = np.log(np.clip(total - np.sum(factor**2), 0.1 * total, total))
    return Parameters(mean, factor, noise, None)
