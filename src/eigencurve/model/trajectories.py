"""Each subject's whole curve, predicted from its visits, with a band."""

import math
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.data import Axis, SparseCurves
from eigencurve.model.borrowing import Informed, correction
from eigencurve.model.derivative import Derivative
from eigencurve.model.process import Process, ScoreGains, Target
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.numerics.threads import parallel_map

#: Simulated paths for a simultaneous band: its level is then within about half a percent.
_PATHS = 2000
#: Smooth paths need few points, but independent noise raises the maximum at every one.
_SMOOTH_PATH_POINTS, _NOISY_PATH_POINTS = 101, 1500
#: A batch of visits has about these many cells of the grid, so that it fits in the cache.
_BATCH_CELLS, _LEAST_BATCH = 400_000, 100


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
    #: The grid on which the process was estimated point by point, if it was.
    pointwise: Axis | None = None
    #: What is predicted of the estimate and of each draw, if that is not the process itself.
    targets: list[Target] | None = None

    def differentiated(self, order: int) -> Self:
        """For the derivative of the curves."""
        slopes = Derivative.of_each([self.estimate, *self.draws], order, self.pointwise)
        return replace(self, targets=list(slopes), noise_is_curve=False, unresolved=0.0)

    def _pairs(self, grid: Array, with_draws: bool = True) -> list[tuple[Process, Target]]:
        """The estimate, then each draw, with what is predicted of it at the grid."""
        processes = [self.estimate, *self.draws] if with_draws else [self.estimate]
        targets = self.targets or processes
        return [(process, target.at(grid)) for process, target in zip(processes, targets)]

    def predict(
        self, visits: SparseCurves, grid: Array, level: float | None, simultaneous: bool
    ) -> tuple[Array, Array]:
        """The predictions and the half-widths of their bands, which are NaN without a level."""
        (_, target), *others = self._pairs(grid, with_draws=level is not None)
        task = partial(self._predict_batch, target, others, level, simultaneous)
        size = max(_BATCH_CELLS // (len(grid) * (1 + len(others) * simultaneous)), _LEAST_BATCH)
        fitted, width = zip(*parallel_map(task, list(visits.batches(size))))
        return np.concatenate(fitted), np.concatenate(width)

    def band(
        self, fitted: Array, width: Array, level: float | None, simultaneous: bool
    ) -> Interval:
        """On the data's scale, from what `predict` gave."""
        return Interval(fitted, fitted - width, fitted + width)

    def _predict_batch(
        self,
        target: Target,
        others: list[tuple[Process, Target]],
        level: float | None,
        simultaneous: bool,
        visits: SparseCurves,
    ) -> tuple[Array, Array]:
        informed = visits if isinstance(visits, Informed) else None
        doubt = self.estimate.doubt(visits) if informed is None else informed.doubt(self.estimate)
        best = _condition(self.estimate, target, visits, doubt, with_variance=level is not None)
        borrowed = None if informed is None else correction(self.estimate, target, informed, doubt)
        fitted = best.mean if borrowed is None else best.mean + borrowed.mean
        if level is None:
            return fitted, np.full_like(fitted, np.nan)
        within, between, shifts = self._over_draws(best, others, visits, doubt, simultaneous)
        if borrowed is not None:  # as a share, since the draws do not have the estimate's variance
            within *= np.maximum(1 + borrowed.variance / np.maximum(best.variance, 1e-300), 0)
        variance, there = within + between, self.estimate.at(target.points)
        if self.noise_is_curve:
            variance += there.noise
        elif self.unresolved:  # a soft floor, which acts only next to a visit
            # One point takes the typical doubt, which is half; a whole curve meets the worst.
            share = self.unresolved if simultaneous else self.unresolved / 2
            variance = np.hypot(variance, share * there.rough**2)
        deviation = np.sqrt(variance * self.inflation)
        quantile = NormalDist().inv_cdf((1 + level) / 2)
        if not simultaneous:
            return fitted, quantile * deviation
        quantiles = self._simultaneous_quantiles(target.points, shifts, visits, doubt, level)
        quantiles = np.maximum(quantiles * self._doubt_in_roughness(), quantile)
        return fitted, quantiles[:, None] * deviation

    @staticmethod
    def _over_draws(
        best: _Conditioned,
        others: list[tuple[Process, Target]],
        visits: SparseCurves,
        doubt: Array,
        keep_shifts: bool,
    ) -> tuple[Array, Array, Array]:
        """The variance within the draws and between them; and how far each moves the prediction."""
        (within, between), shifts = np.zeros((2, *best.mean.shape)), []
        alternatives = (_condition(*pair, visits, doubt, with_variance=True) for pair in others)
        for each in alternatives if others else [best]:
            shift = each.mean - best.mean
            within += each.variance
            between += np.square(shift)
            shifts += [shift] * keep_shifts
        count = max(len(others), 1)
        return np.maximum(within, 0) / count, between / count, np.array(shifts)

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
        pairs = self._pairs(grid[points])[bool(self.draws) :]
        gains = np.array([_gains(*pair, visits, doubt)[1] for pair in pairs])
        prior = np.mean([target.prior for _, target in pairs], axis=0)
        if self.noise_is_curve:
            prior += np.diag(pairs[0][0].at(grid[points]).noise)
        normals = np.random.default_rng(0).standard_normal((_PATHS, len(points)))
        quantiles = np.empty(len(visits))
        for subject, (first, stop) in enumerate(zip(visits.starts, visits.starts[1:])):
            gain, shift = gains[:, first:stop].reshape(-1, len(points)), shifts[:, subject, points]
            covariance = prior + (shift.T @ shift - gain.T @ gain) / len(pairs)
            root = symmetric_root(covariance)
            root /= np.maximum(np.linalg.norm(root, axis=0), 1e-300)
            quantiles[subject] = np.quantile(np.abs(normals @ root).max(axis=1), level)
        return quantiles


def _gains(
    process: Process, target: Target, visits: SparseCurves, doubt: Array
) -> tuple[Array, Array]:
    """The whitened residuals, and W whose rows for a subject lower its covariance by W'W."""
    seen, factorised, white = process.observe(visits, doubt)
    return white, factorised.whiten(seen.covariance(target))


def _condition(
    process: Process, target: Target, visits: SparseCurves, doubt: Array, with_variance: bool
) -> _Conditioned:
    from eigencurve.numerics.kalman import subject_sums

    if process.rough.any():
        white, gains = _gains(process, target, visits, doubt)
        mean = target.mean + subject_sums(visits.starts, white, gains)
        if not with_variance:
            return _Conditioned(mean, target.variance)
        explained = subject_sums(visits.starts, np.ones(len(white)), np.square(gains, out=gains))
        return _Conditioned(mean, target.variance - explained)
    # Without a rough part all goes through z, and no visits-by-grid matrix is needed.
    seen, factorised, white = process.observe(visits, doubt)
    gains, shapes = factorised.whiten(seen.factor), target.factor.T
    mean = target.mean + subject_sums(visits.starts, white, gains) @ shapes
    if not with_variance:
        return _Conditioned(mean, target.variance)
    pairs = (shapes[:, None] * shapes).reshape(len(shapes) ** 2, shapes.shape[1])
    explained = ScoreGains(visits.starts, white, gains).products(gains)
    explained = explained.reshape(len(visits), len(pairs)) @ pairs
    return _Conditioned(mean, target.variance - explained)
