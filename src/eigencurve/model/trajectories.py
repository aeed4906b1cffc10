"""Each subject's whole curve, predicted from its visits, with a band."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.process import Process
from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map

_PATHS = 2000
_PATH_POINTS = 101


class Interval(NamedTuple):
    estimate: Array
    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False)
class Trajectories:
    """`fitted`, `lower` and `upper` have a row for each of `ids` and a column for each time."""

    ids: Array
    grid: Array
    fitted: Array
    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False)
class Predictor:
    """An estimated process, and how to allow for the error in that estimate.

    `draws` are plausible alternatives, combined by the law of total variance. Without them,
    `inflation` widens the variance. `noise_is_curve` counts the noise as part of the curve.
    """

    estimate: Process
    draws: list[Process]
    inflation: float = 1.0
    noise_is_curve: bool = False

    def predict(
        self, visits: SparseCurves, grid: Array, level: float | None, simultaneous: bool
    ) -> tuple[Array, Array]:
        """The predictions and the half-widths of their bands, which are NaN without a level."""
        targets = [process.at(grid) for process in (self.estimate, *self.draws)]

        def batch(part: SparseCurves) -> tuple[Array, Array]:
            fitted, whitened = _condition(self.estimate, targets[0], part)
            if level is None:
                return fitted, np.full_like(fitted, np.nan)
            others = [_condition(*pair, part) for pair in zip(self.draws, targets[1:])]
            means, gains = (np.array(side) for side in zip(*others or [(fitted, whitened)]))
            priors = targets[1:] or targets
            explained = np.add.reduceat(np.square(gains).mean(axis=0), part.starts[:-1])
            variance = np.mean([prior.variance for prior in priors], axis=0) - explained
            variance = np.maximum(variance, 0) + np.square(means - fitted).mean(axis=0)
            white = targets[0].noise * self.noise_is_curve
            deviation = np.sqrt((variance + white) * self.inflation)
            if not simultaneous:
                return fitted, NormalDist().inv_cdf((1 + level) / 2) * deviation
            factors = _simultaneous_factors(priors, gains, means - fitted, white, part, level)
            return fitted, factors[:, None] * deviation

        size = max(2_000_000 // (len(grid) * len(targets)), 1)
        fitted, width = zip(*parallel_map(batch, list(visits.batches(size))))
        return np.concatenate(fitted), np.concatenate(width)


def _condition(process: Process, target: Process, visits: SparseCurves) -> tuple[Array, Array]:
    """The conditional mean, and W whose rows for a subject lower its covariance by W'W."""
    from eigencurve.numerics.kalman import subject_sums

    seen, factorised, white = process.observe(visits)
    if process.rough.any():
        whitened = factorised.whiten(seen.covariance(target))
    else:
        whitened = factorised.whiten(seen.factor) @ target.factor.T
    return target.mean + subject_sums(visits.starts, white, whitened), whitened


def _simultaneous_factors(
    priors: list[Process],
    gains: Array,
    shifts: Array,
    white: Array,
    part: SparseCurves,
    level: float,
) -> Array:
    """The quantile of each subject's largest standardised error, by simulation."""
    order = np.argsort(priors[0].points)
    # Smooth paths need few points, but independent noise raises the maximum at every one.
    keep = order if white.any() else order[:: -(-len(order) // _PATH_POINTS)]
    prior = np.mean([each.covariance(each)[np.ix_(keep, keep)] for each in priors], axis=0)
    prior += np.diag(white[keep])
    normals = np.random.default_rng(0).standard_normal((_PATHS, len(keep)))
    factors = np.empty(len(part))
    for subject, (first, stop) in enumerate(zip(part.starts, part.starts[1:])):
        gain, shift = gains[:, first:stop, keep].reshape(-1, len(keep)), shifts[:, subject, keep]
        values, vectors = np.linalg.eigh(prior + (shift.T @ shift - gain.T @ gain) / len(priors))
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        root /= np.maximum(np.linalg.norm(root, axis=0), 1e-300)
        factors[subject] = np.quantile(np.abs(normals @ root).max(axis=1), level)
    return np.maximum(factors, NormalDist().inv_cdf((1 + level) / 2))
