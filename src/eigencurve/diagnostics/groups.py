"""Flagged curves that depart from the bulk in the same way, and so are a group, not accidents."""

import math

import numpy as np

from eigencurve.data.arrays import evenly
from eigencurve.numerics import Array

#: Departures resemble each other from this cosine on, if their sizes are within this factor.
_COSINE, _SIZE_RATIO = 0.8, 3.0
#: A group has at least these many curves, this share of the sample, and more than chance flags.
_LEAST_CURVES, _LEAST_SHARE = 4, 0.02
_CANDIDATES, _MAX_GROUPS = 200, 5


def find_groups(signature: Array, extremity: Array, alarm: float) -> Array:
    """1, 2, ... for the curves of each group, the largest first; 0 for all others."""
    groups, count = np.zeros(len(extremity), int), len(extremity)
    least = max(_LEAST_CURVES, math.ceil(max(_LEAST_SHARE, alarm) * count))
    for number in range(1, _MAX_GROUPS + 1):
        rows = np.flatnonzero((extremity > 1) & (groups == 0))
        if len(rows) < least:
            break
        directions, sizes = _unit(signature[rows]), np.log(extremity[rows])
        some = evenly(len(rows), _CANDIDATES)
        alike = _alike(directions[some], sizes[some], directions[some], sizes[some])
        seed = some[alike[alike.sum(axis=1).argmax()]]
        typical = _unit(directions[seed].sum(axis=0, keepdims=True))
        members = _alike(typical, np.median(sizes[seed], keepdims=True), directions, sizes)[0]
        if members.sum() < least:
            break
        groups[rows[members]] = number
    return groups


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _alike(directions: Array, sizes: Array, others: Array, other_sizes: Array) -> Array:
    near = np.abs(sizes[:, None] - other_sizes) <= math.log(_SIZE_RATIO)
    return near & (directions @ others.T >= _COSINE)
