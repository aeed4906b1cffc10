"""Examples for a model that kept none of its curves: one from an older file, or of huge curves."""

import numpy as np

from eigencurve.model.expansion import Expansion
from eigencurve.model.gaps import residual_variance
from eigencurve.numerics import Array


def stand_ins(model: Expansion, factor: Array, variance: Array, lengths: Array) -> Array:
    """Points with training curves' own scores and sizes of residual, but simulated shapes of it."""
    generator, weights = np.random.default_rng(0), model.space.domain.weights
    scores = model.scores[lengths[0].astype(int)]
    shapes = generator.standard_normal((len(scores), len(variance)))
    shapes *= np.sqrt(residual_variance(factor, variance))
    shapes += generator.standard_normal((len(scores), len(factor))) @ factor
    shapes -= shapes @ model.dual().T @ model.basis
    squares = np.maximum(lengths[1] - np.square(scores).sum(axis=1), 0)
    # The modes and the mean have taken their degrees of freedom out of the true residuals.
    squares *= model.n_curves / max(model.n_curves - model.n_components - 1, 1)
    sizes = np.sqrt(squares / (np.square(shapes) @ weights + 1e-320))
    return model.centre + scores @ model.basis + sizes[:, None] * shapes
