"""Gross errors among the visits, such as a slipped decimal point.

Noise is taken to follow Student's t, with the degrees of freedom that its likelihood chooses. A
visit that is improbable even so is discounted. The others keep their full weight, so that the
mean is still the mean, and Gaussian data is fitted as if none of this were here.
"""

import itertools
import math

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.checks import time_bins
from eigencurve.numerics import Array

#: Those that the likelihood chooses from.
_DEGREES_OF_FREEDOM = (2, 3, 4, 6, 10, 30, 1000)
#: A visit is improbable if the fitted t gives it less than this; never within five deviations.
_IMPROBABLE, _LEAST_CUT = 1e-4, 5.0
#: In upper quartiles of the changes between visits: about ten deviations of Gaussian noise.
_ISOLATED = 6
#: A code such as 999, or a wrong unit, can last for these many visits.
_LONGEST_RUN = 4
#: A time with fewer visits borrows from its neighbours, so that one error is no quartile.
_LEAST_OTHERS = 12
_MAX_RESIDUALS = 20_000


def isolated(visits: SparseCurves) -> Array:
    """Short runs of values far from the subject's neighbouring visits, and from others then.

    This needs no model. It only keeps them out of the first fit, which then judges them.
    """
    changes = np.abs(np.diff(visits.values))
    own = np.ones(len(changes), bool)
    own[visits.starts[1:-1] - 1] = False
    moves = changes[own & (changes > 0)]
    far = (
        _ISOLATED * np.quantile(moves[:: math.ceil(len(moves) / 100_000)], 0.75)
        if len(moves)
        else np.inf
    )
    runs = np.r_[0, np.cumsum(~own | (changes > far))]
    found = np.bincount(runs)[runs] <= _LONGEST_RUN
    if not (own & (changes > far)).any() and np.ptp(visits.values) <= 2 * far:
        return np.zeros(len(found), bool)
    bins = time_bins(visits.times).astype(np.int16)
    order, edges = np.argsort(bins, kind="stable"), np.r_[0, np.bincount(bins).cumsum()]
    distances = np.empty(len(found))
    for first, stop in itertools.pairwise(edges):
        rows, spare = order[first:stop], max(_LEAST_OTHERS - (stop - first), 0)
        others = visits.values[order[max(first - spare, 0) : stop + spare]]
        low, middle, high = np.quantile(others, [0.25, 0.5, 0.75], method="nearest")
        distances[rows] = np.abs(visits.values[rows] - middle)
        found[rows] &= distances[rows] > max(far, _ISOLATED * (high - low))
    # A subject who is far from the others at every visit is just large, unless it repeats one code.
    starts = visits.starts[:-1]
    nearest = np.minimum.reduceat(distances, starts).repeat(visits.counts)
    lowest = np.minimum.reduceat(visits.values, starts)
    constant = lowest == np.maximum.reduceat(visits.values, starts)
    return found & ((nearest < distances / 2) | constant.repeat(visits.counts))


def cut_for(residuals: Array) -> float:
    """The size beyond which a standardised leave-one-out residual is a gross error."""
    from scipy.special import gammaln, ndtri, stdtrit

    sizes = np.abs(residuals[:: math.ceil(len(residuals) / _MAX_RESIDUALS)])
    typical = max(float(np.median(sizes)), 1e-12)

    def log_likelihood(freedom: int) -> float:
        scale = typical / stdtrit(freedom, 0.75)
        constant = (
            gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - np.log(freedom * scale**2) / 2
        )
        return constant - (freedom + 1) / 2 * np.log1p(np.square(sizes / scale) / freedom).mean()

    freedom = max(_DEGREES_OF_FREEDOM, key=log_likelihood)
    # Unit variance bounds the scale from below, and Gaussian noise must lose no visit at all.
    scale = max(typical / stdtrit(freedom, 0.75), math.sqrt((freedom - 2) / freedom))
    student = scale * stdtrit(freedom, 1 - _IMPROBABLE / 2)
    return float(max(student, _LEAST_CUT, -ndtri(0.005 / len(residuals))))
