"""Weights that turn sums over a grid into integrals."""

import numpy as np

from eigencurve.numerics import Array

# The slack keeps a ratio of exactly 1.5 on the same side after a change of units or origin.
_SIMPSON_RATIO = 1.5 * (1 + 1e-6)


def trapezoid(points: Array, period: float | None = None) -> Array:
    """Trapezoid weights on ascending points; with a period, the last point joins the first."""
    steps = np.empty(len(points) + 1)
    steps[1:-1] = points[1:] - points[:-1]
    steps[0] = steps[-1] = 0.0 if period is None else max(points[0] + period - points[-1], 0.0)
    return (steps[:-1] + steps[1:]) / 2


def simpson(points: Array) -> Array:
    """Simpson's rule on each pair of similar intervals, the trapezoid rule on the others.

    Plain Simpson weights turn negative on uneven grids; these are always positive.
    """
    steps = points[1:] - points[:-1]
    left, right = steps[:-1:2], steps[1::2]
    ratio = right / left
    similar = (ratio <= _SIMPSON_RATIO) & (ratio >= 1 / _SIMPSON_RATIO)
    width = left + right
    first = np.where(similar, width * (2 - ratio) / 6, left / 2)
    last = np.where(similar, width * (2 - 1 / ratio) / 6, right / 2)

    end = 2 * len(right)
    weights = np.zeros(len(points))
    weights[0:end:2] = first
    weights[1:end:2] = width - first - last
    weights[2 : end + 1 : 2] += last
    if end < len(steps):
        weights[-2:] += steps[-1] / 2
    return weights


def degrees(points: Array, latitude: bool) -> Array:
    """The size of the cell around each ascending latitude or longitude; products are areas."""
    middles = (points[1:] + points[:-1]) / 2
    edges = np.r_[2 * points[0] - middles[0], middles, 2 * points[-1] - middles[-1]]
    if latitude:  # the area of a zone follows the sine of its edges
        edges = np.degrees(np.sin(np.radians(edges.clip(-90, 90))))
    return np.diff(edges)
