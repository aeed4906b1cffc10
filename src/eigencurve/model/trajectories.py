"""Each subject's whole curve, predicted from its visits, with a band."""

import math
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.process import Process
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.numerics.threads import parallel_map

#: Simulated paths for a simultaneous band: its level is then within about half a percent.
_PATHS = 2000
#: Smooth paths need few points, but independent noise raises the maximum at every one.
_SMOOTH_PATH_POINTS, _NOISY_PATH_POINTS = 101, 1500
_BATCH_CELLS = 2_000_000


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

    def to_pandas(self) -> Any:
        """A long frame, with a row for each id and time."""
        import pandas as pd

        index = pd.MultiIndex.from_product([self.ids, self.grid], names=["id", "time"])
        columns = {"fitted": self.fitted, "lower": self.lower, "upper": self.upper}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)


def estimation_inflation(count: int, rank: int) -> float:
    """How much a regression on `rank` estimated factors understates its prediction variance."""
    return (1 + (rank + 1) / count) * (count - 1) / max(count - 1 - rank, 1)


class _Conditioned(NamedTuple):
    """Each subject's curve given its visits: (subjects, points)."""

    mean: Array
    variance: Array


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
    #: The share of the rough part's variance that comes and goes between the closest visits. No
    #: fit can tell that from noise, so no visit makes it known.
    unresolved: float = 0.0

    def predict(
        self, visits: SparseCurves, grid: Array, level: float | None, simultaneous: bool
    ) -> tuple[Array, Array]:
        """The predictions and the half-widths of their bands, which are NaN without a level."""
        target = self.estimate.at(grid)
        others = [] if level is None else [(draw, draw.at(grid)) for draw in self.draws]
        task = partial(self._predict_batch, target, others, level, simultaneous)
        size = max(_BATCH_CELLS // (len(grid) * (1 + len(self.draws))), 1)
        fitted, width = zip(*parallel_map(task, list(visits.batches(size))))
        return np.concatenate(fitted), np.concatenate(width)

    def _predict_batch(
        self,
        target: Process,
        others: list[tuple[Process, Process]],
        level: float | None,
        simultaneous: bool,
        visits: SparseCurves,
    ) -> tuple[Array, Array]:
        doubt = self.estimate.doubt(visits)
        best = _condition(self.estimate, target, visits, doubt, with_variance=level is not None)
        if level is None:
            return best.mean, np.full_like(best.mean, np.nan)
        alternatives = [
            _condition(*pair, visits, doubt, with_variance=True) for pair in others
        ] or [best]
        shifts = np.array([each.mean for each in alternatives]) - best.mean
        within = np.maximum(np.mean([each.variance for each in alternatives], axis=0), 0)
        between = np.square(shifts).mean(axis=0)
        variance = within + between
        if self.noise_is_curve:
            variance += target.noise
        elif self.unresolved:  # a soft floor, which acts only next to a visit
            # One point takes the typical doubt, which is half; a whole curve meets the worst.
            share = self.unresolved if simultaneous else self.unresolved / 2
            variance = np.hypot(variance, share * target.rough**2)
        deviation = np.sqrt(variance * self.inflation)
        quantile = NormalDist().inv_cdf((1 + level) / 2)
        if not simultaneous:
            return best.mean, quantile * deviation
        quantiles = self._simultaneous_quantiles(target.points, shifts, visits, doubt, level)
        return best.mean, np.maximum(quantiles * self._doubt_in_roughness(), quantile)[
            :, None
        ] * deviation

    def _doubt_in_roughness(self) -> float:
        """A path's largest error follows the size of the rough part. Too small a size costs more
        coverage than too large a one gains, so it is taken one standard error larger."""
        sizes = np.array([draw.rough.mean() for draw in self.draws])
        return float(np.exp(np.log(sizes).std())) if len(sizes) and sizes.all() else 1.0

    def _simultaneous_quantiles(
        self, grid: Array, shifts: Array, visits: SparseCurves, doubt: Array, level: float
    ) -> Array:
        """The quantile of each subject's largest standardised error, by simulation."""
        most = _NOISY_PATH_POINTS if self.noise_is_curve else _SMOOTH_PATH_POINTS
        points = np.argsort(grid)[:: math.ceil(len(grid) / most)]
        processes = self.draws or [self.estimate]
        priors = [process.at(grid[points]) for process in processes]
        gains = np.array([_gains(*pair, visits, doubt)[1] for pair in zip(processes, priors)])
        prior = np.mean([each.covariance(each) for each in priors], axis=0)
        if self.noise_is_curve:
            prior += np.diag(priors[0].noise)
        normals = np.random.default_rng(0).standard_normal((_PATHS, len(points)))
        quantiles = np.empty(len(visits))
        for subject, (first, stop) in enumerate(zip(visits.starts, visits.starts[1:])):
            gain, shift = gains[:, first:stop].reshape(-1, len(points)), shifts[:, subject, points]
            covariance = prior + (shift.T @ shift - gain.T @ gain) / len(priors)
            root = symmetric_root(covariance)
            root /= np.maximum(np.linalg.norm(root, axis=0), 1e-300)
            quantiles[subject] = np.quantile(np.abs(normals @ root).max(axis=1), level)
        return quantiles


def _gains(
    process: Process, target: Process, visits: SparseCurves, doubt: Array
) -> tuple[Array, Array]:
    """The whitened residuals, and W whose rows for a subject lower its covariance by W'W."""
    seen, factorised, white = process.observe(visits, doubt)
    return white, factorised.whiten(seen.covariance(target))


def _condition(
    process: Process, target: Process, visits: SparseCurves, doubt: Array, with_variance: bool
) -> _Conditioned:
    """`target` is the process at the points to predict."""
    from eigencurve.numerics.kalman import subject_sums

    if process.rough.any():
        white, gains = _gains(process, target, visits, doubt)
        explained = np.add.reduceat(np.square(gains), visits.starts[:-1])
        mean = target.mean + subject_sums(visits.starts, white, gains)
        return _Conditioned(mean, target.variance - explained)
    # Without a rough part all goes through z, and no visits-by-grid matrix is needed.
    seen, factorised, white = process.observe(visits, doubt)
    gains = factorised.whiten(seen.factor)
    mean = target.mean + subject_sums(visits.starts, white, gains) @ target.factor.T
    variance = np.tile(target.variance, (len(visits), 1))
    if with_variance:
        for gain, shape in zip(gains.T.copy(), target.factor.T):
            variance -= subject_sums(visits.starts, gain, gains) @ (target.factor.T * shape)
    return _Conditioned(mean, variance)
