"""Where the search for the likelihood's maximum starts: smoothed moments of the visits."""

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.sparse.likelihood import POINTS, Design, Parameters
from eigencurve.sparse.moments import Lattice

#: A start can be coarse: moments are binned on these many times, and smoothed at every 16th point.
_BINS, _STRIDE = 48, 16
#: Columns start for the eigenvalues above this share of the first, and for one more.
_LEAST_SHARE = 0.02


def moment_start(visits: SparseCurves, design: Design, most: int) -> Parameters:
    """Bandwidths are near PACE's. The ridges flatten the local lines where visits are few."""
    coarse, lattice = POINTS[::_STRIDE], Lattice(visits.times, _BINS)
    mean = lattice.singles(visits.times, visits.values).smooth(coarse, 0.05, ridge=0.05)
    residuals = visits.values - np.interp(visits.times, coarse, mean)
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
    return Parameters(project @ mean, factor, noise, None)
