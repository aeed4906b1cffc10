"""Weights that turn sums over a grid into integrals."""

from collections.abc import Callable

import numpy as np

from eigencurve.numerics import Array

# The slack keeps a ratio of exactly 1.5 on the same side after a change of units or origin.
_SIMPSON_RATIO = 1.5 * (1 + 1e-6)
#: Stretched grids of the globe have steps of up to about this many times their median.
_SEAM = 5
#: A hole is these many times longer than the steps on both its sides: a weekend is not, and a
#: random grid has one about once in 100,000 steps.
_HOLE = 8
#: Those are the ten steps on each side, or at least four; a few clinical visits make no side.
_SIDE, _LEAST_SIDE = 10, 4
#: Holes matter if together they are this share of the range.
_LEAST_HOLES = 0.01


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
    steps = np.diff(points)
    # A region that crosses the seam of the longitudes has one long step, which is no part of it.
    usual = np.median(steps)
    halves = np.where(steps > _SEAM * usual, usual, steps) / 2
    low, high = points - np.r_[halves[0], halves], points + np.r_[halves, halves[-1]]
    if not latitude:
        return high - low
    # The area of a zone follows the sine of its edges.
    return np.degrees(np.sin(np.radians(high.clip(max=90))) - np.sin(np.radians(low.clip(min=-90))))


def holes(points: Array) -> Array:
    """The steps, between ascending points, that cross a stretch which is no part of the domain."""
    steps = np.diff(points)
    if len(steps) <= 2 * _LEAST_SIDE or steps.max() <= _HOLE * steps.min():
        return np.empty(0, np.intp)
    inner = np.arange(_LEAST_SIDE, len(steps) - _LEAST_SIDE)
    long = inner[steps[inner] > _HOLE * np.minimum(steps[inner - 1], steps[inner + 1])]
    around = np.pad(steps, _SIDE)[long[:, None] + np.arange(2 * _SIDE + 1)]
    # The second longest step of each side, since the longest may be another hole.
    sides = np.sort([around[:, :_SIDE], around[:, -_SIDE:]])[..., -2].max(axis=0)
    found = long[steps[long] > _HOLE * sides]
    return found if steps[found].sum() > _LEAST_HOLES * steps.sum() else found[:0]


def in_pieces(points: Array, rule: Callable[[Array], Array]) -> Array:
    """A rule on each stretch between holes. A point alone between two weighs a usual step."""
    pieces = np.split(points, holes(points) + 1)
    if len(pieces) == 1:
        return rule(points)
    alone = np.median(np.diff(points), keepdims=True)
    return np.concatenate([rule(piece) if len(piece) > 1 else alone for piece in pieces])
