"""Curves that are unusual within the modes, or that the modes do not describe."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigencurve.data.arrays import check_level
from eigencurve.model import Model
from eigencurve.model.scoring import Conditional
from eigencurve.numerics import Array

_MAX_REFERENCE = 20_000


@dataclass(frozen=True, eq=False)
class Outliers:
    """A value for each curve.

    Attributes
    ----------
    distance : sqrt(sum(score^2 / eigenvalue))
    residual : the norm of the curve less its reconstruction; for visits, their RMS error
    extremity : the evidence as a multiple of its cut-off; above 1 a curve is `flagged`
    """

    ids: Array
    distance: Array
    residual: Array
    extremity: Array
    scores: Array

    @property
    def flagged(self) -> Array:
        return self.extremity > 1


def outliers(model: Model, data: Any, level: float = 0.99) -> Outliers:
    """Measure training or new curves. About 1 - level of clean Gaussian curves are flagged.

    The cut-offs come from the bulk of the training curves, so gross outliers do not hide others.
    """
    model.require_scores("Finding outliers")
    alarm, sample = 1 - check_level(level), model.conform(data)
    if isinstance(model.scorer, Conditional):
        scores = model.transform(sample)
        residual, extremity = _visit_evidence(model, model.scorer, sample, scores, alarm)
    else:
        scores, residual = model.scorer.scores_and_residuals(model, sample)
        own = model.has_scores(scores)
        limit = _residual_limit(model, model.scorer.lengths, alarm / 2, own)
        within = _score_extremity(model, scores, alarm if np.isinf(limit) else alarm / 2, own)
        extremity = np.maximum(within, residual / (limit if limit < np.inf else _rounding(model)))
    return Outliers(
        sample.ids,
        np.sqrt(_mahalanobis(scores, 0, model.score_spread)),
        residual,
        extremity,
        scores,
    )


def _rounding(model: Model) -> float:
    return 1e-6 * float(np.sqrt(model.total_variance))


def _mahalanobis(points: Array, centre: Array | float, covariance: Array) -> Array:
    scale = np.sqrt(covariance.diagonal()) + 1e-300
    values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
    return np.square((points - centre) / scale @ vectors) @ (1 / np.maximum(values, 1e-12))


def _score_extremity(model: Model, scores: Array, alarm: float, own: bool) -> Array:
    """Distance from the bulk of the training scores, over its exact Gaussian quantile."""
    from scipy.special import betaincinv, chdtr, chdtri, fdtri

    scale = np.sqrt(model.eigenvalues)
    reference, scores = (
        model.scores[:: -(-len(model.scores) // _MAX_REFERENCE)] / scale,
        scores / scale,
    )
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
            squares = _mahalanobis(reference, reference[bulk].mean(axis=0), covariance)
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
    return np.sqrt(_mahalanobis(scores, reference[bulk].mean(axis=0), covariance) / limit)


def _residual_limit(model: Model, lengths: Array, alarm: float, own: bool) -> float:
    """A quantile of the shifted chi-squared that matches the training residuals' three moments.

    Infinite when the components leave nothing.
    """
    from scipy.special import chdtri

    if not lengths.size:
        raise ValueError("Outliers are found with the whole model, not with one variable's part.")
    squares = lengths[1] - np.square(model.scores[lengths[0].astype(int)]).sum(axis=1)
    squares = np.maximum(squares, 0) / model.total_variance
    middle, upper = np.quantile(squares, [0.5, 0.75])
    # No Gaussian residual has a heavier tail than one chi-squared, which passes this once in 10^4.
    squares = squares[squares <= middle + 17 * (upper - middle)]
    if np.sqrt(squares.max() * model.total_variance) < _rounding(model):
        return np.inf
    spread = squares.std() + 1e-12 * squares.mean()
    skewness = np.mean(((squares - squares.mean()) / spread) ** 3) * (1 + 8.5 / len(squares))
    freedom = 8 / np.clip(skewness, 0.1, np.sqrt(8)) ** 2
    limit = squares.mean() + spread * (chdtri(freedom, alarm) - freedom) / np.sqrt(2 * freedom)
    if not own:  # the components were fitted to the training curves, and fit new ones less well
        count, used = len(model.scores), model.n_components + 1
        limit *= (count + used) / max(count - used, 1)
    return float(np.sqrt(limit * model.total_variance))


def _visit_evidence(
    model: Model, scorer: Conditional, sample: Any, scores: Array, alarm: float
) -> tuple[Array, Array]:
    """RMS errors at the visits; and their Mahalanobis distance, chi-squared on the visit count."""
    from scipy.special import chdtri

    visits = model.visits(sample)
    starts, counts = visits.starts[:-1], visits.counts
    seen, _, white = scorer.process.observe(visits)
    axis = model.domain.axes[0]
    shapes = axis.interpolate(model.basis, visits.times.clip(*axis.span))
    errors = visits.values - seen.mean - np.einsum("jk,kj->j", scores[visits.subjects], shapes)
    squares = np.add.reduceat(np.square(white), starts)
    if model.has_scores(scores):
        squares /= min(float(np.median(squares / chdtri(counts, 0.5))), 1)
    residual = np.sqrt(np.add.reduceat(np.square(errors), starts) / counts)
    return residual, np.sqrt(squares / chdtri(counts, alarm))
