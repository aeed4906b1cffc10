"""The covariances between and within subjects, by a multivariate analysis of variance.

With gaps or visits the mean squares are replaced by their expectations, and the analysis is
repeated until it agrees with them, as in EM.
"""

import math
from typing import NamedTuple

import numpy as np

from eigencurve.multilevel.coordinates import Measurements
from eigencurve.multilevel.posterior import Completed, Covariances, complete
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import positive_part
from eigencurve.numerics.groups import sums_by

#: A round must move the covariances by less than this share of the total variance.
_TOLERANCE, _MAX_ROUNDS = 1e-4, 1000
#: A stride grows by this factor, up to this multiple of the move that the analysis proposes.
_SPEED_UP, _LONGEST = 1.1, 3
#: Each coordinate that is analysed jointly needs these many degrees of freedom within subjects.
_FREEDOM_FOR_A_MODE = 5
#: A direction counts by degrees, between these multiples of the largest ratio that chance gives.
_RAMP = (1, 2)
#: What is left of a single mode's variance counts from these many standard errors.
_BEYOND_CHANCE = 1.5


class Analysis(NamedTuple):
    #: A row for each occasion.
    means: Array
    covariances: Covariances
    converged: bool


class _MeanSquares(NamedTuple):
    """E[within] = W + error, and E[between] = W + error + repeats * B."""

    between: Array
    within: Array
    repeats: float
    between_freedom: float
    within_freedom: float


def analyse(found: Measurements, codes: Array, occasions: Array, variances: Array) -> Analysis:
    """`variances` are those of the modes, of which each level starts with half."""
    levels = Covariances(np.diag(variances / 2), np.diag(variances / 2))
    means, repeats = np.zeros((occasions.max() + 1, len(variances))), np.bincount(codes)[:, None]
    move, stride = np.zeros(np.shape(levels)), 1 / _SPEED_UP
    for _ in range(_MAX_ROUNDS):
        filled = complete(found, codes, means[occasions], levels)
        # Along these axes the levels are uncorrelated, so each has its own best weights.
        ratios, axes = _discriminants(levels.between, levels.within + found.error)
        weights = repeats / (1 + repeats * ratios)
        means = _occasion_means(filled.coordinates @ axes, codes, occasions, weights)
        means = means @ np.linalg.inv(axes)
        squares = _mean_squares(filled, means, codes, occasions, weights, axes)
        proposed = _covariances(squares, found.error)
        earlier, move = move, np.subtract(proposed, levels)
        # Moves that keep their direction are lengthened, and those that swing back are damped.
        stride = min(_SPEED_UP * stride, _LONGEST) if np.vdot(move, earlier) >= 0 else stride / 2
        if min(stride, 1) * np.linalg.norm(move) < _TOLERANCE:
            return Analysis(means, proposed, True)
        levels = Covariances(*map(positive_part, levels + stride * move))
    return Analysis(means, levels, False)


def _discriminants(between: Array, within: Array) -> tuple[Array, Array]:
    """Ascending ratios, and columns A with A' within A = I and A' between A = diag(ratios)."""
    values, vectors = np.linalg.eigh(within)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-12))
    ratios, directions = np.linalg.eigh(whitening.T @ between @ whitening)
    return np.maximum(ratios, 0), whitening @ directions


def _occasion_means(coordinates: Array, codes: Array, occasions: Array, weights: Array) -> Array:
    """Generalised least squares for each column, where a subject's mean counts as `weights` curves.

    Occasions are thus mostly compared within subjects, whoever dropped out.
    """
    repeats = np.bincount(codes)[:, None]
    attended = np.zeros((len(repeats), occasions.max() + 1))
    np.add.at(attended, (codes, occasions), 1)
    discounts = (repeats - weights) / repeats**2
    sums = sums_by(occasions, coordinates) - attended.T @ (discounts * sums_by(codes, coordinates))
    grams = [np.diag(attended.sum(axis=0)) - attended.T * each @ attended for each in discounts.T]
    return np.linalg.solve(grams, sums.T[..., None])[..., 0].T


def _mean_squares(
    filled: Completed, means: Array, codes: Array, occasions: Array, weights: Array, axes: Array
) -> _MeanSquares:
    """The product of a subject's means along two `axes` has the product of their `weights`.

    That is a step of Fisher scoring, which matters when subjects have unequal numbers of curves.
    """
    repeats, centred = np.bincount(codes)[:, None], filled.coordinates - means[occasions]
    averages = sums_by(codes, centred) / repeats
    centred -= averages[codes]
    freedom, others = max(len(codes) - len(repeats) - (len(means) - 1), 1), len(repeats) - 1
    within = (centred.T @ centred + filled.hidden_scatter) / freedom

    weighted, mixed = weights * (averages @ axes), weights[filled.mixed]
    hidden = np.einsum("ik,ikl,il->kl", mixed, axes.T @ filled.hidden_means @ axes, mixed)
    products = (weighted.T @ weighted + hidden) * len(repeats) / others
    products -= (weights / repeats).T @ weights * (axes.T @ within @ axes)
    back = np.linalg.inv(axes)
    between = back.T @ (products / (weights.T @ weights)) @ back
    usual = float(np.sqrt((repeats * (repeats - 1)).mean() + 0.25) + 0.5)
    return _MeanSquares(within + usual * between, within, usual, others, freedom)


def _covariances(squares: _MeanSquares, error: Array) -> Covariances:
    """The excess of one mean square over the other, without the part that chance gives."""
    excess = squares.between - squares.within
    kept = _clear_directions(squares)
    kept += np.diag(_weak_variances(squares, np.diag(excess - kept)))
    kept = positive_part(kept)
    # What is not between subjects is further evidence on the variation within them.
    pooled = squares.between_freedom / (squares.between_freedom + squares.within_freedom)
    within = squares.within + pooled * (excess - kept)
    return Covariances(kept / squares.repeats, positive_part(within - error))


def _clear_directions(squares: _MeanSquares) -> Array:
    """The excess along the discriminants whose variance ratio is beyond chance (Anderson 1984)."""
    excess = np.zeros_like(squares.within)
    size = min(len(excess), max(int(squares.within_freedom / _FREEDOM_FOR_A_MODE), 1))
    lead = np.s_[:size, :size]
    ratios, axes = _discriminants(squares.between[lead], squares.within[lead])
    edges = np.array([_chance_ratio(squares, others) for others in range(size)])
    shares = np.minimum.accumulate(np.interp(ratios / edges, _RAMP, (0, 1))[::-1])[::-1]
    loadings = np.linalg.inv(axes).T
    excess[lead] = loadings * (shares * np.maximum(ratios - 1, 0)) @ loadings.T
    return excess


def _chance_ratio(squares: _MeanSquares, others: int) -> float:
    """Wachter's (1980) edge: the largest ratio by chance, given a choice of directions."""
    between, within = others / squares.between_freedom, others / squares.within_freedom
    return ((1 + math.sqrt(between + within - between * within)) / (1 - within)) ** 2


def _weak_variances(squares: _MeanSquares, excess: Array) -> Array:
    """A small share of a large mode is lost among many directions, but shows by itself."""
    chance = 2 / squares.between_freedom + 2 / squares.within_freedom
    threshold = _BEYOND_CHANCE * math.sqrt(chance) * np.diag(squares.within)
    return excess * np.interp(excess / (threshold + 1e-300), (0.5, 1.5), (0, 1))
