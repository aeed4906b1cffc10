"""How far from the mean, and from the modes, a clean curve can be."""

import math

import numpy as np

from eigencurve.model.expansion import Expansion
from eigencurve.numerics import Array

_MAX_REFERENCE = 20_000


def rounding(model: Expansion) -> float:
    return 1e-6 * float(np.sqrt(model.total_variance))


def mahalanobis(points: Array, centre: Array | float, covariance: Array) -> Array:
    scale = np.sqrt(covariance.diagonal()) + 1e-300
    values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
    return np.square((points - centre) / scale @ vectors) @ (1 / np.maximum(values, 1e-12))


def score_extremity(model: Expansion, scores: Array, alarm: float, own: bool) -> Array:
    """Distance from the bulk of the training scores, over its exact Gaussian quantile."""
    from scipy.special import betaincinv, chdtr, chdtri, fdtri

    scale = np.sqrt(model.eigenvalues)
    reference = model.scores[:: math.ceil(len(model.scores) / _MAX_REFERENCE)] / scale
    scores = scores / scale
    count, size = reference.shape
    bulk = np.ones(count, bool)
    trim = chdtri(size, 0.002) * (1 + 2 * (size + 1) / count)
    if count >= 3 * size + 10:
        # Start from the half nearest the median and let the bulk grow: outliers never enter it.
        offsets = np.abs(reference - np.median(reference, axis=0))
        squares = np.square(offsets / (np.median(offsets, axis=0) + 1e-9)).sum(axis=1)
        bulk = squares <= np.quantile(squares, 0.75)
        for _ in range(20):
            covariance = np.atleast_2d(np.cov(reference[bulk].T)) + 1e-18 * np.eye(size)
            squares = mahalanobis(reference, reference[bulk].mean(axis=0), covariance)
            grown = squares <= trim * max(np.median(squares) / chdtri(size, 0.5), 1)
            if (grown == bulk).all():
                break
            bulk = grown
    kept = int(bulk.sum())
    if kept < size + 2:
        return np.zeros(len(scores))  # the components fit every curve: distance says nothing
    covariance = np.atleast_2d(np.cov(reference[bulk].T)) + 1e-18 * np.eye(size)
    covariance *= chdtr(size, trim) / chdtr(size + 2, trim)
    if own:
        limit = (kept - 1) ** 2 / kept * betaincinv(size / 2, (kept - size - 1) / 2, 1 - alarm)
    else:
        limit = size * (kept**2 - 1) / (kept * (kept - size)) * fdtri(size, kept - size, 1 - alarm)
    return np.sqrt(mahalanobis(scores, reference[bulk].mean(axis=0), covariance) / limit)


def residual_limit(model: Expansion, lengths: Array, alarm: float, own: bool) -> float:
    """A quantile of the shifted chi-squared that matches the training residuals' three moments.

    Infinite when the components leave nothing.
    """
    from scipy.special import chdtri

    squares = lengths[1] - np.square(model.scores[lengths[0].astype(int)]).sum(axis=1)
    squares = np.maximum(squares, 0) / model.total_variance
    middle, upper = np.quantile(squares, [0.5, 0.75])
    # No Gaussian residual has a heavier tail than one chi-squared, which passes this once in 10^4.
    squares = squares[squares <= middle + 17 * (upper - middle)]
    if np.sqrt(squares.max() * model.total_variance) < rounding(model):
        return np.inf
    spread = squares.std() + 1e-12 * squares.mean()
    skewness = np.mean(((squares - squares.mean()) / spread) ** 3) * (1 + 8.5 / len(squares))
    freedom = 8 / np.clip(skewness, 0.1, np.sqrt(8)) ** 2
    limit = squares.mean() + spread * (chdtri(freedom, alarm) - freedom) / np.sqrt(2 * freedom)
    if not own:  # the components were fitted to the training curves, and fit new ones less well
        count, used = len(model.scores), model.n_components + 1
        limit *= (count + used) / max(count - used, 1)
    return float(np.sqrt(limit * model.total_variance))
