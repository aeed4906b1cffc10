"""How many splines the mean and the factor need."""

import math

import numpy as np

from eigencurve.data import Axis, SparseCurves
from eigencurve.model.checks import time_bins
from eigencurve.sparse.assessment import some_of
from eigencurve.sparse.clock import Clock
from eigencurve.sparse.likelihood import Design, splines_of
from eigencurve.sparse.scaling import Scaling
from eigencurve.sparse.start import rough_mean

#: The mean's splines cost little. The factor's cost their square, times that of the rank.
_MAX_MEAN, _MAX_FACTOR = 160, 40
#: The lack of fit, in its own standard errors, that makes the mean's splines double...
_BEYOND_CHANCE = 5
#: ...if it is also this share of the variance. Less is left to the check of the finished fit.
_MATTERS = 0.15
#: With splines for this share of the points, smoothness is no longer what they bring.
_NEARLY_EVERY = 0.75


def usual_size(visits: SparseCurves) -> int:
    """More for a large sample, and more again if each subject's own visits show detail."""
    for_sample = min(8 + round(len(visits.times) ** 0.25), 20)
    for_subject = min(int(0.6 * np.median(visits.counts)), 30)
    return max(for_sample, for_subject)


def mean_size(visits: SparseCurves, periodic: bool) -> int:
    """The usual size, doubled while the residuals show structure over time."""
    size, bins = usual_size(visits), time_bins(visits.times)
    counts, order = np.maximum(np.bincount(bins), 1), _order(visits)
    while size < _MAX_MEAN and (freedom := len(counts) - size) > 0:
        residuals = rough_mean(visits, splines_of(size, order, periodic))[1]
        between = np.square(np.bincount(bins, residuals)) @ (1 / counts)
        within = (residuals @ residuals - between) / (len(residuals) - len(counts))
        allowed = max(_BEYOND_CHANCE * math.sqrt(2 * freedom), _MATTERS * len(residuals))
        if between <= within * (len(counts) + allowed):
            break
        size = min(2 * size, _MAX_MEAN)
    return size


def needs_every_point(visits: SparseCurves, axis: Axis) -> bool:
    visits, periodic = some_of(visits), axis.period is not None
    scaled = Scaling.of(visits, Clock.spanning(visits, axis), periodic).apply(visits)
    size = mean_size(scaled, periodic)
    return size > usual_size(visits) and size >= _NEARLY_EVERY * min(len(axis), _MAX_MEAN)


def design_for(visits: SparseCurves, periodic: bool, richer: bool) -> Design:
    """For visits in the likelihood's units. A `richer` design has twice the splines."""
    size, for_mean = usual_size(visits), mean_size(visits, periodic)
    if richer:
        size, for_mean = min(2 * size, _MAX_FACTOR), min(2 * for_mean, _MAX_MEAN)
    return Design.of(size, _order(visits), periodic, for_mean)


def _order(visits: SparseCurves) -> int:
    """Of the differences that are penalised: the times must fix the polynomials that are not."""
    return min(3, len(np.unique(visits.times)))
