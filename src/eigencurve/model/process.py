"""A Gaussian process for the curves, and what it says about a subject given some visits."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.checks import HARMLESS
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import bracket
from eigencurve.numerics.threads import parallel_map

if TYPE_CHECKING:
    from eigencurve.numerics.kalman import Filter

BATCH_VISITS = 16_000
#: A gross error gets noise of these many times its own size, which leaves it no influence.
_DISCOUNT = 100


class LeftOut(NamedTuple):
    errors: Array
    standardised: Array


class Posterior(NamedTuple):
    """Of each subject's standardised scores: (subjects, K) and (subjects, K, K)."""

    mean: Array
    covariance: Array


class Target(Protocol):
    """What visits can predict: a process, or something linear in it, at some points."""

    @property
    def points(self) -> Array: ...
    @property
    def mean(self) -> Array: ...
    @property
    def factor(self) -> Array: ...
    @property
    def variance(self) -> Array: ...
    @property
    def prior(self) -> Array: ...
    def at(self, times: Array) -> Self: ...
    def rough_covariance(self, seen: "Process") -> Array: ...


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
    #: The time on which u runs, if that is not the points themselves.
    clock: Array | None = None
    #: A visit whose left-out residual is beyond these many deviations is a gross error.
    gross: float = np.inf

    @property
    def _readings(self) -> Array:
        return self.points if self.clock is None else self.clock

    def at(self, times: Array) -> Self:
        """The same functions at other times."""
        functions = np.column_stack(
            [self.mean, self.noise, self.rough, self._readings, self.factor]
        )
        table = self._look_up(functions, times)
        mean, noise, rough, clock = table[:, :4].T
        return replace(
            self,
            points=times,
            mean=mean,
            factor=table[:, 4:],
            rough=rough,
            noise=noise,
            clock=None if self.clock is None else clock,
        )

    def hedged(self, share: float) -> Self:
        """With a `share` of the noise, and half that of the curves' variance, moved to u.

        Real curves are rougher than a few of them can show, and their errors are correlated.
        Neighbouring visits share only about half of u, so it takes twice the noise it replaces.
        """
        if not share:
            return self
        kept = 1 - share / 2
        rough = kept * self.rough**2 + (1 - kept) * self.variance + 2 * share * self.noise
        factor, noise = np.sqrt(kept) * self.factor, (1 - share) * self.noise
        return replace(self, factor=factor, rough=np.sqrt(rough), noise=noise)

    def _look_up(self, table: Array, times: Array) -> Array:
        from eigencurve.numerics.kalman import look_up

        return look_up(np.ascontiguousarray(table), *bracket(self.points, times))

    @property
    def variance(self) -> Array:
        return np.square(self.factor).sum(axis=1) + self.rough**2

    @property
    def prior(self) -> Array:
        """The covariance between its own points."""
        return self.covariance(self)

    def covariance(self, other: Target) -> Array:
        """Between X at these points and `other` at its own."""
        covariance = self.factor @ other.factor.T
        if self.rough.any():
            covariance += other.rough_covariance(self)
        return covariance

    def rough_covariance(self, seen: "Process") -> Array:
        """Of the rough part alone, with a row for each point of `seen`."""
        distances = np.abs(seen._readings[:, None] - self._readings)
        return seen.rough[:, None] * self.rough * np.exp(-distances / self.correlation_length)

    def observe(
        self, visits: SparseCurves, doubt: Array | float = 0.0
    ) -> tuple[Self, "Filter", Array]:
        """The process at the visits, their factorised covariance, and the whitened residuals.

        `doubt` is further noise variance for each visit.
        """
        from eigencurve.numerics.kalman import Filter

        seen = self.at(visits.times)
        loadings = np.column_stack([seen.factor, seen.rough])
        decay = decay_between(seen._readings, self.correlation_length)
        factorised = Filter(visits.starts, loadings, decay, seen.noise + doubt)
        return seen, factorised, factorised.whiten(visits.values - seen.mean)

    def left_out(self, visits: SparseCurves, doubt: Array | float = 0.0) -> LeftOut:
        """Each visit less its prediction from the subject's others: (V^-1 r)[j] / V^-1[j, j]."""
        seen, factorised, white = self.observe(visits, doubt)
        solved, precision = factorised.solve(white)
        errors = solved / precision
        return LeftOut(errors, errors / np.sqrt(1 / precision + HARMLESS**2 * seen.variance))

    def doubt(self, visits: SparseCurves) -> Array:
        """A noise variance that discounts each gross error, and zero for the other visits.

        One gross error makes a subject's other visits look wrong too, so the worst goes first.
        """
        doubt, rows, suspects = np.zeros(len(visits.times)), np.arange(len(visits.times)), visits
        while self.gross < np.inf:
            errors, standardised = self.left_out(suspects, doubt[rows])
            sizes = np.where(doubt[rows] > 0, 0, np.abs(standardised))
            largest = np.maximum.reduceat(sizes, suspects.starts[:-1]).repeat(suspects.counts)
            if not (again := largest > self.gross).any():
                break
            worst = again & (sizes == largest)
            doubt[rows[worst]] = np.square(_DISCOUNT * errors[worst])
            rows, suspects = rows[again], suspects.only(again)
        return doubt

    def expect(self, visits: SparseCurves, grid: Array, functionals: Array) -> Array:
        """E[functionals @ (X - mean)(grid) | visits], a row for each subject."""
        from eigencurve.numerics.kalman import subject_sums

        cross = self.covariance(self.at(grid)) @ functionals.T

        def batch(part: SparseCurves) -> Array:
            _, factorised, white = self.observe(part, self.doubt(part))
            whitened = factorised.whiten(self._look_up(cross, part.times))
            return subject_sums(part.starts, white, whitened)

        return np.concatenate(parallel_map(batch, list(visits.batches(BATCH_VISITS))))

    def score_gains(self, visits: SparseCurves, doubt: Array, loadings: Array) -> "ScoreGains":
        """`loadings` is the covariance of X at each point with standardised scores."""
        _, factorised, white = self.observe(visits, doubt)
        gains = factorised.whiten(self._look_up(loadings, visits.times))
        return ScoreGains(visits.starts, white, gains)


class ScoreGains(NamedTuple):
    """Each visit's whitened residual, and its covariance with the standardised scores."""

    starts: Array
    white: Array
    gains: Array

    def products(self, columns: Array) -> Array:
        """gains' columns for each subject: (subjects, K, columns)."""
        from eigencurve.numerics.kalman import subject_sums

        sums = np.empty((len(self.starts) - 1, self.gains.shape[1], columns.shape[1]))
        for k, gain in enumerate(self.gains.T.copy()):
            sums[:, k] = subject_sums(self.starts, gain, columns)
        return sums

    @property
    def posterior(self) -> Posterior:
        mean = self.products(self.white[:, None])[..., 0]
        return Posterior(mean, np.eye(mean.shape[1]) - self.products(self.gains))


@dataclass(frozen=True, eq=False)
class Draws:
    """Other processes that could have given the data: changes to an estimate, one for each draw.

    The mean and the factor move by `functions @ moves[draw]`, whose first column is the mean's.
    """

    functions: Array
    moves: Array
    rough: Array
    noise: Array

    def around(self, estimate: Process, count: int) -> list[Process]:
        """The first `count`. Those of the second half are the opposites of the first."""
        moves = self.functions @ self.moves[:count]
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
            for move, rough, noise in zip(moves, self.rough, self.noise)
        ]
