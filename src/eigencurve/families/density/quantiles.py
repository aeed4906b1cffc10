"""A distribution as its quantiles Q against the normal score z, and back.

The slope dQ/dz is the standard deviation if the distribution is normal. Whatever its logarithm is,
Q rises, and so belongs to a density (Petersen and Mueller 2016). A shift leaves the slope as it
is, and a change of spread adds a constant to its logarithm.
"""

from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array

#: Slopes are found between these scores. The 0.07% beyond each end are taken as normal tails.
KNOTS = np.linspace(-3.2, 3.2, 65)
SCORES = (KNOTS[1:] + KNOTS[:-1]) / 2
#: The share of a distribution that lies at each score.
MASSES = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
#: Densities are drawn from slopes at these finer scores, lest they have steps.
_FINE = np.linspace(KNOTS[0], KNOTS[-1], 3 * len(SCORES) + 1)
#: No tail is followed beyond this score, at which a share is still distinct from 0 and from 1.
_LAST_SCORE = 7.0
_WITH_TAILS = np.r_[-_LAST_SCORE, _FINE, _LAST_SCORE]
#: A sample of n has its slopes smoothed over this many scores times n^(-1/5), at the median.
_BANDWIDTH = 0.6


class Shape(NamedTuple):
    """`location` is the mean, and `log_slopes` are at the `SCORES`."""

    location: float
    log_slopes: Array

    @classmethod
    def of(cls, points: Array, shares: Array, size: float = np.inf) -> "Shape":
        """From the shares below ascending points; smoothed, if they come from a sample's `size`."""
        from scipy.special import ndtri

        scores = ndtri(shares.clip(0, 1)).clip(-_LAST_SCORE, _LAST_SCORE)
        quantiles = np.interp(KNOTS, scores, points - points[0])
        rises, runs = np.diff(quantiles), np.diff(KNOTS.clip(scores[0], scores[-1]))
        location = points[0] + MASSES @ (quantiles[1:] + quantiles[:-1]) / 2
        if size < np.inf:
            # A window holds fewer values in the tails, so it widens as Silverman's rule would.
            widths = _BANDWIDTH * (size * MASSES / MASSES.max()) ** -0.2
            window = np.exp(-np.square((SCORES[:, None] - SCORES) / widths[:, None]) / 2)
            rises, runs = window @ rises, window @ runs
        slopes = np.maximum(rises, 1e-9 * rises.max()) / runs
        return cls(location, np.log(slopes))

    def quantiles(self, scores: Array) -> Array:
        """Q at these normal scores."""
        middles = (_FINE[1:] + _FINE[:-1]) / 2
        slopes = np.exp(np.interp(middles, SCORES, self.log_slopes))
        rises = np.r_[slopes[0], slopes, slopes[-1]] * np.diff(_WITH_TAILS)
        risen = np.r_[0, np.cumsum(rises)]
        mean = MASSES @ np.interp(SCORES, _WITH_TAILS, risen)
        return self.location - mean + np.interp(scores, _WITH_TAILS, risen)

    def heights(self, points: Array) -> Array:
        """The density at ascending points, as its average around each. What lies beyond them is
        cut off, and the rest scaled up to integrate to one."""
        from scipy.special import ndtr

        within = self._replace(location=np.clip(self.location, points[0], points[-1]))
        quantiles = within.quantiles(_WITH_TAILS)
        edges = np.r_[points[0], (points[1:] + points[:-1]) / 2, points[-1]]
        shares = np.maximum(np.diff(ndtr(np.interp(edges, quantiles, _WITH_TAILS))), 0)
        return shares / shares.sum() / np.diff(edges)


def shares_below(points: Array, heights: Array) -> Array:
    """At ascending points, for each row of a density's heights."""
    areas = np.cumsum(np.diff(points) * (heights[:, 1:] + heights[:, :-1]), axis=1)
    return np.pad(areas / areas[:, -1:], ((0, 0), (1, 0)))
