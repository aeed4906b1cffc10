"""Each point regressed on the curves' scores, and the factor model that those loadings make.

This is the step that a fit from scratch (`factors`) and a revision of one (`revision`) share.
"""

from typing import NamedTuple

import numpy as np

from eigencurve.model.gaps import residual_variance
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root

#: A point's noise variance is drawn towards the typical one, as by these many further curves.
PRIOR_CURVES = 6
#: As a share of a point's variance: below this, rounding rules.
_LEAST_NOISE = 1e-8
#: Nearly noise-free curves need not be filled to their last digit, only to this share of variance.
CLOSE_ENOUGH = 0.05**2


class Factors(NamedTuple):
    """x = mean + z @ factor + noise. Each point's `variance` includes what is uncertain there."""

    mean: Array
    factor: Array
    variance: Array
    #: Further variance with which a normal 95% band has the width of Student's.
    allowance: Array
    #: The part of `variance` that is only a ridge. It tames the fills, and is not in the data.
    padding: Array
    converged: bool = True

    @property
    def noise(self) -> Array:
        return residual_variance(self.factor, self.variance - self.padding)

    def in_units(self, origin: Array, unit: Array) -> "Factors":
        variance, allowance, padding = (each * unit**2 for each in self[2:5])
        mean, factor = origin + unit * self.mean, self.factor * unit
        return Factors(mean, factor, variance, allowance, padding, self.converged)


class Moments(NamedTuple):
    """For each point, sums over the curves that have it; d is (1, z), and y the value there."""

    grams: Array
    cross: Array
    squares: Array
    counts: Array


class Regressions(NamedTuple):
    """The posterior of each point's loadings, and its noise variance, `padding` included."""

    means: Array
    covariances: Array
    noise: Array
    padding: Array


class Loadings(NamedTuple):
    """The posterior of each w[j], whose first entry is the mean, and what it tells each curve."""

    means: Array
    noise: Array
    padding: Array
    #: The variance that the uncertainty of w[j] adds to a prediction.
    uncertainty: Array
    #: The average over the points of E[w w'].
    moment: Array
    #: For each curve, the sum over its points of E[w w'] / psi.
    information: Array


def design_products(means: Array, covariances: Array) -> tuple[Array, Array]:
    """For each curve: d = (1, z), and E[d d'] as a flat row."""
    design = np.column_stack([np.ones(len(means)), means])
    products = design[:, :, None] * design[:, None]
    products[:, 1:, 1:] += covariances
    return design, products.reshape(len(design), -1)


def regress_points(
    moments: Moments, loading_prior: Array, noise: Array, typical_noise: float, ridge: float
) -> Regressions:
    """A Bayesian regression of each point on the scores of the curves that have it."""
    width, psi = moments.cross.shape[1], noise[:, None, None]
    grams, prior = moments.grams.reshape(-1, width, width), np.zeros((width, width))
    prior[1:, 1:] = np.linalg.inv(loading_prior)  # the mean has none
    covariances = np.linalg.inv(grams + psi * prior)
    means = (covariances @ moments.cross[..., None])[..., 0]
    covariances *= psi
    # The expected squared residual, in two parts that do not cancel each other's digits.
    misfit = moments.squares - 2 * np.einsum("ja,ja->j", means, moments.cross)
    misfit += np.einsum("ja,ja->j", means, (grams @ means[..., None])[..., 0])
    squares = np.maximum(misfit, 0) + np.einsum("jab,jab->j", grams, covariances)
    pooled = (squares + PRIOR_CURVES * typical_noise) / (moments.counts + PRIOR_CURVES)
    padding = np.maximum(ridge - pooled, 0)
    return Regressions(means, covariances, pooled + padding + _LEAST_NOISE, padding)


def summarised(
    loadings: Regressions | Loadings,
    uncertainty: Array,
    spread: Array,
    counts: Array,
    curves: int,
    tails: float = 1.0,
) -> Factors:
    """From loadings on centred scores with the covariance `spread`."""
    factor, left = symmetric_root(spread) @ loadings.means[:, 1:].T, loadings.noise + uncertainty
    # Other points say something about a point's noise only as far as the factors explain them.
    borrowed = PRIOR_CURVES * max(1 - np.median(loadings.noise), 0)
    widening = student_ratio(np.maximum(counts - 1 - len(factor), 2) + borrowed) * tails
    allowance = left * (widening**2 * (1 + len(factor) / curves) - 1)
    variance = np.square(factor).sum(axis=0) + left
    # A ridge also makes the scores less certain, which adds to the expected residuals.
    padding = loadings.padding * (1 + len(factor) * curves / counts.sum())
    return Factors(loadings.means[:, 0], factor, variance, allowance, np.minimum(padding, left))


def student_ratio(freedom: Array) -> Array:
    """The 97.5% point of Student's t over the normal's, by Fisher's expansion."""
    return 1 + 1.21 / freedom + 1.44 / freedom**2 + 1.3 / freedom**3
