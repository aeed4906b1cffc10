"""A Gaussian process for the curves, and what it says about a subject given some visits."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import bracket
from eigencurve.numerics.threads import parallel_map

if TYPE_CHECKING:
    from eigencurve.numerics.kalman import Filter


def decay_between(times: Array, correlation_length: float) -> Array:
    """The correlation of the rough part with its value at the visit before."""
    return np.exp(-np.abs(np.diff(times, prepend=times[0])) / correlation_length)


@dataclass(frozen=True, eq=False)
class Process:
    """X(t) = mean(t) + factor(t) . z + rough(t) u(t), seen with noise of variance noise(t).

    z is standard normal, and u has unit variance and the correlation
    exp(-|s - t| / correlation_length). The functions are tabulated at the ascending `points`.
    """

    points: Array
    mean: Array
    factor: Array
    rough: Array
    noise: Array
    correlation_length: float = 1.0

    def at(self, times: Array) -> Self:
        """The same functions at other times."""
        table = self._look_up(
            np.column_stack([self.mean, self.noise, self.rough, self.factor]), times
        )
        mean, noise, rough, factor = table[:, 0], table[:, 1], table[:, 2], table[:, 3:]
        return replace(self, points=times, mean=mean, factor=factor, rough=rough, noise=noise)

    def _look_up(self, table: Array, times: Array) -> Array:
        from eigencurve.numerics.kalman import look_up

        return look_up(np.ascontiguousarray(table), *bracket(self.points, times))

    @property
    def variance(self) -> Array:
        return np.square(self.factor).sum(axis=1) + self.rough**2

    def covariance(self, other: Self) -> Array:
        """Between X at these points and X at the points of `other`."""
        covariance = self.factor @ other.factor.T
        if self.rough.any():
            correlation = np.exp(
                -np.abs(self.points[:, None] - other.points) / self.correlation_length
            )
            covariance += self.rough[:, None] * other.rough * correlation
        return covariance

    def observe(self, visits: SparseCurves) -> tuple[Self, "Filter", Array]:
        """The process at the visits, their factorised covariance, and the whitened residuals."""
        from eigencurve.numerics.kalman import Filter

        seen = self.at(visits.times)
        loadings = np.column_stack([seen.factor, seen.rough])
        decay = decay_between(visits.times, self.correlation_length)
        factorised = Filter(visits.starts, loadings, decay, np.ascontiguousarray(seen.noise))
        return seen, factorised, factorised.whiten(visits.values - seen.mean)

    def expect(self, visits: SparseCurves, grid: Array, functionals: Array) -> Array:
        """E[functionals @ (X - mean)(grid) | visits], a row for each subject."""
        from eigencurve.numerics.kalman import subject_sums

        cross = self.covariance(self.at(grid)) @ functionals.T

        def batch(part: SparseCurves) -> Array:
            _, factorised, white = self.observe(part)
            whitened = factorised.whiten(self._look_up(cross, part.times))
            return subject_sums(part.starts, white, whitened)

        return np.concatenate(parallel_map(batch, list(visits.batches(16_000))))


@dataclass(frozen=True, eq=False)
class Draws:
    """Other processes that could have given the data: changes to an estimate, one for each draw.

    The mean and the factor move by `functions @ moves[draw]`, whose first column is the mean's.
    """

    functions: Array
    moves: Array
    rough: Array
    noise: Array

    def around(self, estimate: Process) -> list[Process]:
        spare = self.moves.shape[2] - 1 - estimate.factor.shape[1]
        factor = np.pad(estimate.factor, ((0, 0), (0, spare)))
        return [
            replace(
                estimate,
                mean=estimate.mean + move[:, 0],
                factor=factor + move[:, 1:],
                rough=rough,
                noise=noise,
            )
            for move, rough, noise in zip(self.functions @ self.moves, self.rough, self.noise)
        ]
