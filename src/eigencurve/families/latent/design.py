"""The lattice on which observations are gathered, and the splines that the curves are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigencurve.basis.bases import psplines
from eigencurve.data import Axis
from eigencurve.numerics import Array

#: The lattice has at most these many times, which is two for each of the mean's splines.
_MAX_LATTICE = 180
#: The factor's splines cost their square, times that of the rank. The mean has three times as many.
_MOST_SPLINES, _FINER_MEAN = 30, 3
#: Functions are tabulated at no fewer points than these, and interpolated linearly between them.
_FINE_POINTS = 256
#: Second differences leave straight lines free. Third ones were no more accurate, took twice the
#: steps, and bent steeply through stretches of zeros.
_ORDER = 2


@dataclass(frozen=True, eq=False)
class Design:
    """Splines of unit mean square, the smoothest first (Demmler and Reinsch 1975)."""

    lattice: Array
    #: A column for each spline, at the lattice; `functions` are at the ascending `points`.
    basis: Array
    points: Array
    functions: Array
    roughness: Array
    #: The factor is made of these many of the first splines.
    factor_size: int
    #: Whether the mean also has a term of its own at each time.
    has_detail: bool = False

    @classmethod
    def of(cls, times: Array, observations: int, axis: Axis, has_detail: bool = False) -> Self:
        """For observations at these distinct, ascending times, and results on an axis."""
        periodic = axis.period is not None
        first = axis.span[0] if periodic else times[0]
        last = first + axis.period if axis.period else times[-1]
        clock = _clock(np.array([first, last]) if periodic else times)
        lattice = times if has_detail else _lattice(times, clock(times))
        factor_size = min(8 + round(observations**0.25), _MOST_SPLINES)
        size = max(min(_FINER_MEAN * factor_size, len(lattice) + 2), 4)
        splines = psplines(size, _ORDER, periodic)

        even = np.linspace(first, last, _FINE_POINTS)
        at_even = splines.evaluate(np.linspace(0, 1, 4 * size), 0)
        whitening = np.linalg.inv(np.linalg.qr(at_even / np.sqrt(len(at_even))).R)
        _, singular, turn = np.linalg.svd(splines.differences @ whitening)
        rough = singular[: size - splines.nullity][::-1] ** 2
        roughness = np.r_[np.zeros(splines.nullity), rough / rough[0]]
        directions = whitening @ turn[::-1].T

        points = np.unique(np.r_[even, lattice, axis.points])
        functions = splines.evaluate(clock(points), 0) @ directions
        basis = functions[np.searchsorted(points, lattice)]
        return cls(lattice, basis, points, functions, roughness, min(factor_size, size), has_detail)

    def free(self, rank: int) -> Array:
        """Which coefficients are in use, of a table with a column for the mean and each factor."""
        sizes = np.r_[len(self.roughness), np.full(rank, self.factor_size)]
        return np.arange(len(self.roughness))[:, None] < sizes


def _clock(times: Array) -> Callable[[Array], Array]:
    """From times to [0, 1], halfway between real time and the times' ranks, so that splines are
    finer where observations crowd. Beyond the times it stands still, and curves stay level."""
    from scipy.interpolate import PchipInterpolator

    shares = np.linspace(0, 1, 5)
    knots = np.quantile(times, shares)
    readings = PchipInterpolator(knots, (shares + (knots - knots[0]) / np.ptp(knots)) / 2)
    return lambda at: readings(at.clip(knots[0], knots[-1])).clip(0, 1)


def _lattice(times: Array, readings: Array) -> Array:
    if len(times) <= _MAX_LATTICE:
        return times
    # Slightly under one, so that the last time joins the last bin.
    bins = np.unique((readings * _MAX_LATTICE * (1 - 1e-9)).astype(int), return_inverse=True)[1]
    return np.bincount(bins, times) / np.bincount(bins)
