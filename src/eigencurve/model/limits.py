"""How far from the mean, and from the modes, a usual curve can be."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.numerics import Array

#: A curve leaves the bulk at this rate of false alarms, which costs the bulk's moments nothing.
TRIM = 1e-4
#: For the error in its variance, a sum of squares is worth this share of a normal value:
#: 2 / (kurtosis - 1), on the four or so degrees of freedom that smooth curves leave.
_WORTH = 0.4
#: Sums of squares are in units of the total variance, and below this they are rounding error.
ROUNDING = 1e-12
#: Curves whose marks differ by less are the same curve.
_SAME_MARK = 1e-10
#: Fewer curves have no spread to set a limit by.
_LEAST_CURVES = 4
#: That of one squared normal, which no Gaussian sum of squares exceeds.
_MAX_SKEWNESS = 8**0.5


@dataclass(frozen=True, eq=False)
class Squares:
    """Sums of squares. Given what was seen of its curve, each is about expected * chi2(f) / f."""

    values: Array
    expected: Array
    freedom: Array

    def __getitem__(self, index: Any) -> "Squares":
        return Squares(self.values[index], self.expected[index], self.freedom[index])

    @property
    def ratios(self) -> Array:
        return self.values / np.maximum(self.expected, ROUNDING)

    @property
    def counts(self) -> Array:
        """Whether enough of each curve was seen for its sum to be more than rounding."""
        return self.expected > ROUNDING


def upper_limit(usual: Squares, squares: Squares, alarm: Array) -> Array:
    """What each of `squares` exceeds with probability `alarm`, if it is like the `usual` ones.

    Their ratios give three moments, and so a shifted chi-squared. Student's t allows for the
    error in those moments.
    """
    from scipy.special import stdtrit

    count = len(usual.values)
    if count < _LEAST_CURVES:
        return np.where(squares.counts, np.inf, 0)
    mean = usual.ratios.mean() + ROUNDING
    # Squared coefficients of variation: chi-squared's own, and whatever the sample adds to it.
    nominal, observed = np.mean(2 / usual.freedom), usual.ratios.var(ddof=1) / mean**2

    def variation(freedom: Array) -> Array:
        scaled = 2 / freedom * min(observed / nominal, 1)
        return np.sqrt(scaled + max(observed - nominal, 0) + ROUNDING)

    spread = variation(squares.freedom)
    standardised = (usual.ratios / mean - 1) / variation(usual.freedom)
    skewness = np.mean(standardised**3) * (1 + 8.5 / count)  # Bobee and Robitaille's correction
    skewness = np.minimum(np.maximum(skewness, 2 * spread), _MAX_SKEWNESS)
    rates, which = np.unique(alarm, return_inverse=True)
    normal = -stdtrit(_WORTH * (count - 1), rates)[which] * np.sqrt(1 + 1 / count)
    # Wilson and Hilferty's quantile, in standard deviations.
    beyond = 2 / skewness * ((1 + skewness * normal / 6 - skewness**2 / 36) ** 3 - 1)
    return squares.expected * mean * (1 + spread * beyond)


def _limits(usual: Squares, squares: Squares, alarm: Array, own: Array) -> Array:
    """The largest of the usual ones must not raise its `own` limit, as no new curve can."""
    rows = np.flatnonzero(usual.counts)
    limits = upper_limit(usual[rows], squares, alarm)
    if own.any():
        others = rows[np.argsort(usual.ratios[rows])[:-1]]
        limits[own] = upper_limit(usual[others], squares[own], alarm[own])
    return np.maximum(limits, ROUNDING)


class Verdict(NamedTuple):
    """For each curve, two lengths and the limits that they are held to."""

    distance: Array
    residual: Array
    distance_limit: Array
    residual_limit: Array

    @property
    def extremity(self) -> Array:
        return np.maximum(self.distance / self.distance_limit, self.residual / self.residual_limit)

    def in_units(self, unit: Array | float) -> Self:
        return self._replace(
            residual=unit * self.residual, residual_limit=unit * self.residual_limit
        )


@dataclass(frozen=True, eq=False)
class Measures:
    """Squared distances and residuals: a row for each curve, and a column for each count of modes.

    A curve's mark is an arbitrary sum of its values, by which it is known again.
    """

    marks: Array
    distance: Squares
    residual: Squares

    def take(self, rows: Array) -> "Measures":
        return Measures(self.marks[rows], self.distance[rows], self.residual[rows])

    def with_values(self, distance: Array, residual: Array) -> "Measures":
        return Measures(
            self.marks,
            replace(self.distance, values=distance),
            replace(self.residual, values=residual),
        )

    def judge(self, other: "Measures", alarm: float, beyond: Array | float = 0.0) -> Verdict:
        """Hold other curves to the limits that these usual, held-out ones set.

        One that is among these has its held-out values, since the modes have learnt from it.
        `beyond` is added to the squared residuals after that.
        """
        column = other.distance.values.shape[1] - 1
        rows, own = self._find(other.marks)
        tests = [
            (usual[:, column], squares[:, column])
            for usual, squares in ((self.distance, other.distance), (self.residual, other.residual))
        ]
        # The two tests share the alarm, unless the modes leave nothing of a curve.
        share = np.where(tests[1][1].counts, alarm / 2, alarm)
        distance, residual = (np.where(own, usual.values[rows], new.values) for usual, new in tests)
        limits = [_limits(*test, share, own) for test in tests]
        return Verdict(*np.sqrt([distance, residual + beyond, *limits]))

    def _find(self, marks: Array) -> tuple[Array, Array]:
        order = np.argsort(self.marks)
        rows = order[np.searchsorted(self.marks[order][:-1], marks - _SAME_MARK)]
        return rows, np.abs(self.marks[rows] - marks) <= _SAME_MARK
