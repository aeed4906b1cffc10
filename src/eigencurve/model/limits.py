"""How far from the mean, and from the modes, a usual curve can be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.numerics import Array

#: The chance that a clean sample loses a curve from its bulk; but each has at least this chance.
_LOSS, _LEAST_TRIM = 0.03, 1e-4
#: Even in a group, a curve is left out only beyond a limit that this share of clean ones pass.
_MOST_TRIM = 0.004
#: Among a few curves Student's t would admit anything to the bulk, so its quantile stops here.
_MAX_ADMITTED = 4.5
#: The variance of a limit's relative error, times the number of curves, for a curve that shows
#: far more than they did. Fits to about seven visits each gave about this on complete curves.
_EXTRAPOLATION = 5.0
#: For the error in its variance, a sum of squares is worth this share of a normal value:
#: 2 / (kurtosis - 1), on the four or so degrees of freedom that smooth curves leave.
_WORTH = 0.4
#: In steps from the median to the upper quartile. One squared normal, the longest Gaussian tail,
#: goes 17 of them beyond its median once in 10^4; real tails are longer.
_GROSS = 60
#: Sums of squares are in units of the total variance, and below this they are rounding error.
ROUNDING = 1e-12
#: Curves whose marks differ by less are the same curve.
_SAME_MARK = 1e-10
#: Fewer curves have no spread to set a limit by.
_LEAST_CURVES = 4
#: Wilson and Hilferty's quantiles hold up to this skewness.
_MAX_SKEWNESS = 5.0
#: A sample of n understates its skewness by about this over n.
_SKEWNESS_BIAS = 8.5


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


def _joined(parts: Sequence[Any]) -> Any:
    """Arrays, or records of them, end to end."""
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return type(parts[0])(*map(_joined, zip(*(vars(part).values() for part in parts))))


def upper_limit(usual: Squares, squares: Squares, alarm: Array, most: float) -> Array:
    """What each of `squares` exceeds with probability `alarm`, if it is like the `usual` ones.

    Their ratios give three moments, and so a shifted chi-squared. Student's t allows for the
    error in those moments, up to a quantile of `most`.
    """
    from scipy.special import stdtrit

    count = len(usual.values)
    if count < _LEAST_CURVES:
        return np.full(len(alarm), np.inf)
    mean = usual.ratios.mean() + ROUNDING
    # Squared coefficients of variation: chi-squared's own, and whatever the sample adds to it.
    nominal, observed = np.mean(2 / usual.freedom), usual.ratios.var(ddof=1) / mean**2

    def variation(freedom: Array) -> Array:
        scaled = 2 / freedom * min(observed / nominal, 1)
        return np.sqrt(scaled + max(observed - nominal, 0) + ROUNDING)

    further = np.maximum(1 - usual.freedom.mean() / squares.freedom, 0)
    spread = np.hypot(variation(squares.freedom), further**2 * np.sqrt(_EXTRAPOLATION / count))
    standardised = (usual.ratios / mean - 1) / variation(usual.freedom)
    skewness = np.mean(standardised**2 * standardised) * (1 + _SKEWNESS_BIAS / count)
    skewness = np.minimum(np.maximum(skewness, 2 * spread), _MAX_SKEWNESS)
    rates, which = np.unique(alarm, return_inverse=True)
    normal = np.minimum(-stdtrit(_WORTH * (count - 1), rates), most)[which] * np.sqrt(1 + 1 / count)
    # Wilson and Hilferty's quantile, in standard deviations.
    beyond = 2 / skewness * ((1 + skewness * normal / 6 - skewness**2 / 36) ** 3 - 1)
    return squares.expected * mean * (1 + spread * beyond)


def _count_plausible(ascending: Squares) -> int:
    """A gross value that slipped into the bulk must not widen its limits."""
    ratios = ascending.ratios
    if len(ratios) < _LEAST_CURVES:
        return len(ratios)
    middle, upper = ratios[len(ratios) // 2], ratios[3 * len(ratios) // 4]
    least_step = middle / np.sqrt(ascending.freedom.mean())  # about chi-squared's own
    return int(np.searchsorted(ratios, middle + _GROSS * max(upper - middle, least_step), "right"))


def _limits(usual: Squares, squares: Squares, alarm: Array, most: float, own: Array) -> Array:
    """The largest of the usual ones must not raise its `own` limit, as no new curve can."""
    rows = np.flatnonzero(usual.counts)
    if not len(rows) and len(usual.values) >= _LEAST_CURVES:  # the modes left nothing of any
        return np.where(squares.counts, np.inf, ROUNDING)
    rows = rows[np.argsort(usual.ratios[rows])]
    plausible = _count_plausible(usual[rows])
    limits = upper_limit(usual[rows[:plausible]], squares, alarm, most)
    if own.any():
        others = rows[: min(plausible, len(rows) - 1)]
        limits[own] = upper_limit(usual[others], squares[own], alarm[own], most)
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

    A curve's mark is an arbitrary sum of its values, by which it is known again. Its `faults` are
    what its bad cells add to its squared residual.
    """

    marks: Array
    distance: Squares
    residual: Squares
    faults: Array

    @classmethod
    def joined(cls, parts: Sequence["Measures"]) -> Self:
        return _joined(parts)

    def take(self, rows: Array) -> "Measures":
        return Measures(*(each[rows] for each in vars(self).values()))

    def with_values(self, distance: Array, residual: Array) -> Self:
        return replace(
            self,
            distance=replace(self.distance, values=distance),
            residual=replace(self.residual, values=residual),
        )

    def unflattered(self, leverage: Array | float) -> Self:
        """As if the fit had not seen these curves. The further out one lies, the more it has
        drawn the fit towards itself."""

        def grown(squares: Squares) -> Array:
            relative = squares.ratios / (squares.ratios.mean(axis=0) + ROUNDING)
            return squares.values * (1 + np.reshape(leverage, (-1, 1)) * relative)

        return self.with_values(grown(self.distance), grown(self.residual))

    def judge(self, other: "Measures", alarm: float, most: float = np.inf) -> Verdict:
        """Hold other curves to the limits that these usual, held-out ones set.

        One that is among these has its held-out values, since the modes have learnt from it.
        """
        last = np.s_[:, other.distance.values.shape[1] - 1]
        rows, own = self._find(other.marks)
        distance, residual, usual = other.distance[last], other.residual[last], self.residual[last]
        # The two tests share the alarm, unless the modes leave nothing of a curve.
        share = np.where(residual.counts, alarm / 2, alarm)
        squares = [
            np.where(own, self.distance[last].values[rows], distance.values),
            np.where(own, usual.values[rows], residual.values) + other.faults,
            _limits(self.distance[last], distance, share, most, own),
            _limits(replace(usual, values=usual.values + self.faults), residual, share, most, own),
        ]
        return Verdict(*np.sqrt(squares))

    def admits(self, other: "Measures") -> Array:
        """Whether each of the others could be one of these.

        A lone curve must be a clear outlier not to. But k of them need only pass a limit that is
        k times as likely to be passed (Benjamini and Hochberg 1995), lest a group slip in and hide.
        """
        alarm, group = max(_LOSS / len(self.marks), _LEAST_TRIM), 1
        usual = self.judge(other, alarm, _MAX_ADMITTED).extremity <= 1
        while (group := 2 * group) * _LOSS / len(self.marks) <= _MOST_TRIM:
            passing = (
                self.judge(other, group * _LOSS / len(self.marks), _MAX_ADMITTED).extremity > 1
            )
            if passing.mean() >= group / len(self.marks):
                usual = usual & ~passing
        return usual

    def _find(self, marks: Array) -> tuple[Array, Array]:
        order = np.argsort(self.marks)
        rows = order[np.searchsorted(self.marks[order][:-1], marks - _SAME_MARK)]
        return rows, np.abs(self.marks[rows] - marks) <= _SAME_MARK
