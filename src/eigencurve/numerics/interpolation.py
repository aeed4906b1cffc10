"""Linear interpolation between ascending knots."""

from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array

_BLOCK = 256  # rows at a time, so that temporary arrays stay small
#: Among even knots, whose steps differ by under this share, so many times are not worth a search.
_EVEN, _MANY_TIMES = 1e-11, 500


class Bracket(NamedTuple):
    """Where times lie: `part` of the way from the knot `left` to the next."""

    left: Array
    part: Array


def positions_among(knots: Array, times: Array) -> Array:
    """From 0 at the first knot, to 1 at the next, and so on. Times beyond them count as the end."""
    last = len(knots) - 1
    if np.size(times) > _MANY_TIMES and last:
        steps = np.diff(knots)
        if np.ptp(steps) < _EVEN * steps[0]:
            return np.clip((times - knots[0]) * (last / (knots[-1] - knots[0])), 0, last)
    return np.interp(times, knots, np.arange(last + 1))


def bracket(knots: Array, times: Array) -> Bracket:
    positions = positions_among(knots, times)
    left = np.minimum(positions.astype(np.intp), len(knots) - 2)
    return Bracket(left, positions - left)


def resample(values: Array, knots: Array, at: Array) -> Array:
    """Each row of values at shared times, or at its own row of times."""
    if values.ndim == 2 and len(values) > _BLOCK:
        out = np.empty((len(values), at.shape[-1]))
        for rows in (slice(start, start + _BLOCK) for start in range(0, len(values), _BLOCK)):
            out[rows] = resample(values[rows], knots, at if at.ndim == 1 else at[rows])
        return out
    left, part = bracket(knots, at)
    if left.ndim == 1:
        before, after = values.take(left, -1), values.take(left + 1, -1)
    else:
        before, after = (np.take_along_axis(values, index, -1) for index in (left, left + 1))
    return before * (1 - part) + after * part
