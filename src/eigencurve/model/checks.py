"""Whether a fit to incomplete curves agrees with its own data.

A check fails only if the disagreement is both beyond chance and large enough to matter.
"""

from typing import NamedTuple

import numpy as np

from eigencurve.data import Axis
from eigencurve.numerics import Array

#: An error below this share of the curves' own deviation is harmless, however small the noise is.
HARMLESS = 0.05
#: Time is cut into at most these many bins, of at least about these many visits.
_MAX_BINS, _BIN_VISITS = 200, 12
#: Standard errors that chance does not reach, even in the worst of all the bins.
_BEYOND_CHANCE = 4.5
#: An error in a mean matters from this share of a standard deviation on.
_MATTERS = 0.3
#: Scores whose mean is this far from zero hold a fifth of their mode's variance in that mean.
_OFF_CENTRE = 0.5
#: Residuals are clipped here, so that heavy tails alone fail nothing.
_CLIP = 3.0
#: Half of all residuals lie beyond 1.5 deviations only if their variance is five times too large.
_LARGE, _MANY_LARGE, _USUAL_LARGE = 1.5, 0.5, 0.134
#: The fitted variance may differ from the observed by this factor, since dropout separates them.
_VARIANCE_RATIO = 2.5
#: Where this share of the subjects is seen, dropout cannot explain a difference in the mean.
_NEARLY_ALL = 0.9
#: Fewer subjects have no spread to compare a shift with.
_FEW = 5


def time_bins(times: Array) -> Array:
    """A bin for each time. Bins hold about equally many, and equal times share one."""
    some = times[:: max(len(times) // 50_000, 1)]
    count = int(np.clip(len(times) // _BIN_VISITS, 1, _MAX_BINS))
    edges = np.unique(np.quantile(some, np.arange(1, count) / count, method="lower"))
    return np.searchsorted(edges, times)


class Residuals(NamedTuple):
    """For each observed value: whose it is and when, and how it differs from the fit."""

    subjects: Array
    times: Array
    #: From the mean, and the variance that the fit gives that difference.
    from_mean: Array
    variance: Array
    #: From its prediction by the subject's other values, in standard deviations.
    standardised: Array


class Verdict(NamedTuple):
    """`failures` say what disagrees; `notes` what differs for a good reason."""

    failures: tuple[str, ...]
    notes: tuple[str, ...]


class _Bins:
    def __init__(self, residuals: Residuals) -> None:
        self.labels = time_bins(residuals.times)
        self.counts = np.maximum(np.bincount(self.labels), 1)
        first_in_bin = np.r_[True, (np.diff(self.labels) != 0) | (np.diff(residuals.subjects) != 0)]
        self.subjects = np.bincount(self.labels, first_in_bin)

    def mean(self, values: Array) -> Array:
        return np.bincount(self.labels, values) / self.counts


def check(residuals: Residuals, scores: Array, axis: Axis) -> Verdict:
    """`scores` are the subjects' own, each in standard deviations of its mode."""
    bins, failures, notes = _Bins(residuals), [], []
    times = bins.mean(residuals.times)

    def when(sizes: Array) -> str:
        return axis.show(times[[sizes.argmax()]], 4)[0]

    drift = bins.mean(residuals.standardised.clip(-_CLIP, _CLIP))
    if (wrong := _wrong_means(drift, bins.counts)).any():
        failures.append(f"its residuals do not average zero near {when(wrong)}")
    large = bins.mean(np.abs(residuals.standardised) > _LARGE)
    chance = _BEYOND_CHANCE * np.sqrt(_USUAL_LARGE * (1 - _USUAL_LARGE) / bins.counts)
    most = _USUAL_LARGE + np.maximum(2 * chance, _MANY_LARGE - _USUAL_LARGE)
    if (wrong := large * (large > most)).any():
        failures.append(f"its residuals are far too large near {when(wrong)}")

    centres = np.abs(scores.mean(axis=0))
    if (wrong := centres * (centres > max(_OFF_CENTRE, 3 / np.sqrt(len(scores))))).any():
        failures.append(f"the scores of mode {wrong.argmax() + 1} do not centre on zero")
    unit = np.sqrt(residuals.variance.max())
    ratio = np.mean(residuals.variance / unit**2) / np.mean(np.square(residuals.from_mean / unit))
    if not 1 / _VARIANCE_RATIO < ratio < _VARIANCE_RATIO * (1 + 10 / len(scores)):
        failures.append(f"its variance is {ratio:.2g} times the observed one")

    offsets = bins.mean(residuals.from_mean / unit)
    spread = np.sqrt(np.maximum(bins.mean(np.square(residuals.from_mean / unit)) - offsets**2, 0))
    shifts = np.abs(offsets) / np.maximum(spread, 0.01 * spread.max() + 1e-300)
    shifts *= (shifts > _MATTERS) & (shifts * np.sqrt(bins.subjects) > _BEYOND_CHANCE)
    all_seen = bins.subjects >= _NEARLY_ALL * len(scores)
    if (wrong := shifts * all_seen).any():
        failures.append(f"its mean misses the data's near {when(wrong)}")
    elif not failures and (note := _dropout(residuals, len(scores), axis)):
        notes.append(note)
    return Verdict(tuple(failures), tuple(notes))


def _wrong_means(means: Array, counts: Array) -> Array:
    """The size of each bin's mean residual, if it is wrong by itself or with all the others."""
    squares = counts * means**2
    alone = (np.abs(means) > 2 * _MATTERS) & (squares > _BEYOND_CHANCE**2)
    excess = squares.sum() - len(means)
    together = excess > max(_BEYOND_CHANCE * np.sqrt(2 * len(means)), _MATTERS**2 * counts.sum())
    return np.abs(means) * (alone | together)


def _dropout(residuals: Residuals, subjects: int, axis: Axis) -> str | None:
    """Whether those who are still seen in the last quarter of the time differ from the mean."""
    start = residuals.times.max() - np.ptp(residuals.times) / 4
    late = residuals.times >= start
    remaining, differences = len(np.unique(residuals.subjects[late])), residuals.from_mean[late]
    unit = np.abs(differences).max() + 1e-300
    shift = np.mean(differences / unit) / (np.std(differences / unit) + 1e-300)
    some_dropped_out = _FEW <= remaining <= _NEARLY_ALL * subjects
    if not some_dropped_out or abs(shift) < max(_MATTERS, 3 / np.sqrt(remaining)):
        return None
    return (
        f"After {axis.show(np.array([start]), 4)[0]}, the mean lies {abs(differences.mean()):.3g} "
        f"{'below' if shift > 0 else 'above'} the values of the {remaining:,} subjects who are "
        "still seen. It describes all subjects, as if none had dropped out."
    )
