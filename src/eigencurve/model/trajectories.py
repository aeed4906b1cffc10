"""Each subject's whole curve, predicted from its visits, with a band."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.process import Process
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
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
            fitted, explained = _condition(self.estimate, targets[0], part, level is not None)
            if level is None:
                return fitted, np.full_like(fitted, np.nan)
            others = [_condition(*pair, part, True) for pair in zip(self.draws, targets[1:])]
            means, lowered = (np.array(side) for side in zip(*others or [(fitted, explained)]))
            variance = np.mean([prior.variance for prior in targets[1:] or targets], axis=0)
            variance = np.maximum(variance - lowered.mean(axis=0), 0) + np.square(
                means - fitted
            ).mean(axis=0)
            deviation = np.sqrt(
                (variance + targets[0].noise * self.noise_is_curve) * self.inflation
            )
            factor = NormalDist().inv_cdf((1 + level) / 2)
            if not simultaneous:
                return fitted, factor * deviation
            factors = self._simultaneous_factors(grid, means - fitted, part, level)
            return fitted, np.maximum(factors, factor)[:, None] * deviation

        size = max(2_000_000 // (len(grid) * len(targets)), 1)
        fitted, width = zip(*parallel_map(batch, list(visits.batches(size))))
        return np.concatenate(fitted), np.concatenate(width)

    def _simultaneous_factors(
        self, grid: Array, shifts: Array, part: SparseCurves, level: float
    ) -> Array:
        """The quantile of each subject's largest standardised error, by simulation."""
        # Smooth paths need few points, but independent noise raises the maximum at every one.
        keep = np.argsort(grid)[:: -(-len(grid) // (1500 if self.noise_is_curve else _PATH_POINTS))]
        processes = self.draws or [self.estimate]
        priors = [process.at(grid[keep]) for process in processes]
        gains = np.array([_gains(*pair, part)[1] for pair in zip(processes, priors)])
        prior = np.mean([each.covariance(each) for each in priors], axis=0)
        prior += np.diag(priors[0].noise * self.noise_is_curve)
        normals = np.random.default_rng(0).standard_normal((_PATHS, len(keep)))
        factors = np.empty(len(part))
        for subject, (first, stop) in enumerate(zip(part.starts, part.starts[1:])):
            gain, shift = gains[:, first:stop].reshape(-1, len(keep)), shifts[:, subject, keep]
            root = symmetric_root(prior + (shift.T @ shift - gain.T @ gain) / len(priors))
            root /= np.maximum(np.linalg.norm(root, axis=0), 1e-300)
            factors[subject] = np.quantile(np.abs(normals @ root).max(axis=1), level)
        return factors


def _gains(process: Process, target: Process, visits: SparseCurves) -> tuple[Array, Array]:
    """The whitened residuals, and W whose rows for a subject lower its covariance by W'W."""
    seen, factorised, white = process.observe(visits)
    return white, factorised.whiten(seen.covariance(target))


def _condition(
    process: Process, target: Process, visits: SparseCurves, bands: bool
) -> tuple[Array, Array]:
    """Each subject's conditional mean and, for bands, how much its visits lower the variance."""
    from eigencurve.numerics.kalman import subject_sums

    if process.rough.any():
        white, gains = _gains(process, target, visits)
        explained = np.add.reduceat(np.square(gains), visits.starts[:-1])
        return target.mean + subject_sums(visits.starts, white, gains), explained
    # Without a rough part all goes through z, and no visits-by-grid matrix is needed.
    seen, factorised, white = process.observe(visits)
    gains = factorised.whiten(seen.factor)
    explained = np.zeros((len(visits), len(target.points)))
    for gain, shape in zip(gains.T.copy(), target.factor.T) if bands else ():
        explained += subject_sums(visits.starts, gain, gains) @ (target.factor.T * shape)
    return target.mean + subject_sums(visits.starts, white, gains) @ target.factor.T, explained
