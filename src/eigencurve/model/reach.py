"""How far from the mean a figure should follow each mode."""

import numpy as np

from eigencurve.data.arrays import evenly
from eigencurve.model.expansion import Expansion
from eigencurve.numerics import Array

#: In standard deviations, from the usual one down.
_REACHES = np.array([2.0, 1.5, 1.0, 0.5])
#: A mode that passes every curve by this factor shows nothing like the data.
FAR_BEYOND = 1.25
_EXAMPLE_CELLS = 2_000_000


def reaches(model: Expansion) -> Array:
    """Two standard deviations; but on a log scale, skewed scores can carry a mode far beyond any
    subject, and it then stops short of that."""
    if model.space.is_linear or not model.space.is_pointwise or not model.scores.size:
        return np.full(model.n_components, _REACHES[0])
    scores = model.scores[evenly(len(model.scores), _EXAMPLE_CELLS // model.domain.size + 20)]
    largest = model.space.decode(model.centre + scores @ model.basis).max()
    sides = (model.space.decode(model.mode_points(sign * _REACHES)) for sign in (-1, 1))
    too_far = np.maximum(*sides).max(axis=2) > FAR_BEYOND * largest
    return _REACHES[too_far[:, :-1].sum(axis=1)]
