"""Several classes, by linear discriminant analysis of the scores (Hall, Poskitt and Presnell 2001).

Its log odds are linear in the curve, as logistic regression's are, and finite under separation.
"""

import numpy as np

from eigencurve.numerics import Array
from eigencurve.regression.family import RIDGE, Family


class Discriminant(Family):
    def path(self, q: Array, response: Array, sizes: range) -> Array:
        """Class c has the predictor log(prior) + x' S^-1 m_c - m_c' S^-1 m_c / 2."""
        values, counts = q[:, 1:], response.sum(axis=0)
        means = values.T @ response / np.maximum(counts, 1)
        deviations = values - response @ means.T
        squares = deviations.T @ deviations + RIDGE * np.eye(len(means))
        within = squares / max(len(q) - np.count_nonzero(counts), 1)
        # The leading block of a Cholesky factor is that of the leading columns.
        inverse = np.linalg.inv(np.linalg.cholesky(within))
        whitened = inverse @ means
        slopes = np.cumsum(inverse[:, :, None] * whitened[:, None], axis=0)
        priors = np.maximum(counts / len(q), 1e-300)  # a fold may hold all of a rare class
        intercepts = np.log(priors) - np.cumsum(np.square(whitened), axis=0) / 2
        path = np.concatenate([intercepts[:, None] / q[0, 0], slopes], axis=1)
        return path[sizes.start - 2 : sizes.stop - 2]

    def mean(self, linear: Array) -> Array:
        odds = np.exp(linear - linear.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)
