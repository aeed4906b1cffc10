"""Time as the likelihood counts it: from 0 to 1, evenly or at the pace of the visits.

Studies put their visits where things happen. On a clock that follows the visits, even knots can
draw an early peak and a long tail alike.
"""

from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import Axis, SparseCurves
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import positions_among

#: Functions are tabulated at these readings, and are linear in between.
POINTS = np.linspace(0, 1, 513)
#: Real time keeps this share of the clock, so that stretches without visits keep some length.
_REAL_TIME = 0.1
#: The clock follows as many quantiles of the times as a subject has visits, within these limits.
#: More would follow the jitter about a schedule.
_LEAST_KNOTS, _MOST_KNOTS = 6, 14
#: A clock that is never further than this from real time is not worth a fit of its own.
_LEAST_DIFFERENCE = 0.12
#: A last stretch this much shorter than the one before is only the jitter of the last visit.
_JITTER = 0.15


class Clock(NamedTuple):
    """`times` are when the clock shows `POINTS`. In between it runs evenly."""

    times: Array

    @classmethod
    def even(cls, start: float, stop: float) -> Self:
        return cls(start + (stop - start) * POINTS)

    @classmethod
    def spanning(cls, visits: SparseCurves, axis: Axis) -> Self:
        """An even clock over the visits and the grid, or over one cycle."""
        start = min(axis.span[0], visits.times.min())
        if axis.period is not None:
            return cls.even(start, start + axis.period)
        return cls.even(start, max(axis.span[1], visits.times.max()))

    def read(self, times: Array) -> Array:
        return positions_among(self.times, times) / (len(POINTS) - 1)

    def following(self, visits: SparseCurves) -> "Clock | None":
        """The smoothed distribution of the visit times; None if that is nearly even."""
        positions = np.sort(self.read(visits.times))
        count = int(np.clip(np.median(visits.counts), _LEAST_KNOTS, _MOST_KNOTS))
        knots = np.unique(
            np.r_[0, np.quantile(positions, (np.arange(count) + 0.5) / count, method="nearest"), 1]
        )
        knots = knots[np.r_[np.diff(knots) > 1e-6, True]]
        knots[0] = 0
        if len(knots) > 3 and 1 - knots[-2] < _JITTER * (knots[-2] - knots[-3]):
            knots = np.delete(knots, -2)
        # Visits that share a time count half before it and half after.
        ranks = np.searchsorted(positions, knots - 1e-9) + np.searchsorted(positions, knots + 1e-9)
        shares = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
        readings = (1 - _REAL_TIME) * shares + _REAL_TIME * knots
        if np.abs(readings - knots).max() < _LEAST_DIFFERENCE:
            return None
        from scipy.interpolate import PchipInterpolator

        start, stop = self.times[[0, -1]]
        return Clock(start + (stop - start) * PchipInterpolator(readings, knots)(POINTS))
