"""Warps that were found from some curves, applied to other data of the same subjects."""

from typing import Any

import numpy as np

from eigencurve.alignment.grids import PURPOSE, longest_step, span_text
from eigencurve.data import Axis, Curves, SparseCurves, labels
from eigencurve.data.checks import refuse_options
from eigencurve.data.intake import Sample, as_sample
from eigencurve.data.subjects import Subjects
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import unmasked
from eigencurve.numerics.interpolation import resample

#: Spans that share less of the longer one are taken to be in different units, as 0-1 and 0-100 are.
_LEAST_OVERLAP = 0.1


def apply_warps(source: Curves, warps: Array, data: Any, grid: Any) -> Sample:
    """`warps` are those of the `source` curves, on their grid and in its units."""
    axis, sample = source.axes[0], as_sample(data, grid)
    warps = warps[_rows_of(sample.roster, source.roster)][:, axis.order]
    if isinstance(sample, SparseCurves):
        refuse_options("to visits", grid=grid)
        notes = _check_span(sample.axis(sample.distinct_times), axis)
        moved: Sample = sample.with_visits(_aligned_times(sample, warps, axis), sample.values)
    else:
        sample = _with_grid(sample, source)
        notes = _check_span(sample.domain().curve_axis(PURPOSE), axis)
        moved = sample.with_values(at_warps(sample, own_times(warps, axis, sample.axes[0])))
    moved.notes = (*moved.notes, *notes)
    return moved


def own_times(warps: Array, axis: Axis, other: Axis) -> Array:
    """Warps along the ascending `axis`, at other points. Beyond its span, time runs as it did."""
    (low, high), points = axis.span, other.points
    inside = (low <= points) & (points <= high)
    return np.where(inside, resample(warps, np.sort(axis.points), points), points)


def at_warps(curves: Curves, times: Array) -> Array:
    """Each curve at its own times; NaN in its gaps, and over a step beyond its ends."""
    axis, values = curves.axes[0], unmasked(curves.values).astype(float, copy=False)
    (low, high), points = axis.span, np.sort(axis.points)
    aligned = resample(values[:, axis.order], points, times)
    aligned[(times < 2 * low - points[1]) | (times > 2 * high - points[-2])] = np.nan
    return aligned


def _aligned_times(visits: SparseCurves, warps: Array, axis: Axis) -> Array:
    """A visit at the time warp(t) belongs at t."""
    (low, high), points = axis.span, np.sort(axis.points)
    times = [np.interp(visits.subject(i)[0], warp, points) for i, warp in enumerate(warps)]
    inside = (low <= visits.times) & (visits.times <= high)
    return np.where(inside, np.concatenate(times), visits.times)


def _rows_of(subjects: Subjects, aligned: Subjects) -> Array:
    if subjects.names is not None and aligned.names is not None:
        return labels.find(subjects.ids, aligned.ids, "The alignment")
    if subjects.count != aligned.count:
        raise ValueError(
            f"The alignment is of {aligned.count:,} curves, not these {subjects.count:,}. "
            "Give both ids, to match by them."
        )
    return np.arange(aligned.count)


def _with_grid(curves: Curves, source: Curves) -> Curves:
    """Curves without a grid are on that of the aligned ones."""
    if curves.has_grid or not source.has_grid:
        return curves
    if curves.values.shape[1:] != source.values.shape[1:]:
        raise ValueError(
            f"These curves have the shape {curves.values.shape[1:]}, but the aligned ones have "
            f"{len(source.axes[0])} points; give their grid."
        )
    return curves.with_values(curves.values, source.axes)


def _check_span(own: Axis, axis: Axis) -> tuple[str, ...]:
    """A note, if the data reach beyond the warps."""
    (start, stop), (low, high) = own.span, axis.span
    overlap = min(stop, high) - max(start, low)
    if own.unit != axis.unit or overlap < _LEAST_OVERLAP * max(stop - start, high - low):
        raise ValueError(
            f"The data run from {span_text(own)}, but the warps from {span_text(axis)}; give "
            "both the same unit of time."
        )
    if max(low - start, stop - high) <= longest_step(axis):
        return ()
    return (f"Only the times from {span_text(axis)} were aligned; the others are as they were.",)
