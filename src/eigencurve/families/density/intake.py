"""Densities on a grid, from densities, histograms or each subject's raw sample."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eigencurve.data import Axis, Curves, SparseCurves
from eigencurve.data.arrays import as_numbers, evenly
from eigencurve.families.density.quantiles import Shape
from eigencurve.families.values import is_count, require
from eigencurve.numerics import Array
from eigencurve.numerics.quadrature import trapezoid

#: The default grid has these many points. It holds all but this tail of every sample, and goes on
#: by this share of its range.
_POINTS, _TAIL, _MARGIN = 301, 0.01, 0.2
#: A row whose sum or integral is this close to 1 was meant to have it.
_ROUNDED = 0.02
#: A sample with more than this share outside the grid would no longer be itself.
_MOST_OUTSIDE = 0.1
#: Histograms fall below this share of their peak somewhere, on average; readings seldom do.
_TAIL_HEIGHT = 1 / 3
_POOLED_VALUES = 200_000
_FOR_SAMPLES = "for raw samples give a mapping from ids to values, such as dict(enumerate(rows))."


def as_readings(data: Any) -> Any:
    """Raw samples as visits: from a mapping by id, a pandas column grouped by id or holding
    arrays, or a list of samples of unequal sizes. Any other data is left as it is."""
    label = None
    if type(data).__name__ == "SeriesGroupBy":
        label, data = data.obj.name, dict(iter(data))
    elif type(data).__name__ == "Series" and data.dtype == object:
        label, data = data.name, _by_id(data)
    is_ragged = isinstance(data, list | tuple) and len({np.size(each) for each in data}) > 1
    if not (is_ragged or isinstance(data, Mapping)):
        return data
    samples = dict(enumerate(data)) if is_ragged else data
    values = [as_numbers(each, f"The sample {name}").ravel() for name, each in samples.items()]
    sizes = list(map(len, values))
    if 0 in sizes or not sizes:
        raise ValueError("Each subject needs a sample of values, but one is empty.")
    ids = np.repeat(list(samples), sizes)
    visits = SparseCurves(ids, np.concatenate(list(map(np.arange, sizes))), np.concatenate(values))
    visits.value_label = visits.value_label if label is None else str(label)
    return visits


def periods_as_readings(data: Any) -> Any:
    """A series that was cut into days holds each day's raw sample."""
    is_cut = isinstance(data, Curves) and "cut" in data.reading and data.value_label != "density"
    return SparseCurves.from_curves(data) if is_cut else data


def _by_id(column: Any) -> dict[Any, Any]:
    if not column.index.is_unique:
        raise ValueError("Each sample needs an id of its own, but the index repeats some.")
    return dict(column.items())


def check_is_table(curves: Curves) -> None:
    """Rows that do not add up as densities do could as well be raw samples, such as a day's
    readings, unless they have a grid and a tail."""
    if not curves.domain().is_curve:
        return
    values, axis = np.nan_to_num(curves.rows.read()), curves.axes[0]
    totals, areas = values.sum(axis=1), values[:, axis.order] @ trapezoid(np.sort(axis.points))
    if (_is_one(totals) | _is_one(areas)).all() or (
        curves.has_grid and _is_one(totals / 100).all()
    ):
        return
    usual = values.mean(axis=0)
    if not curves.has_grid or usual.min() > _TAIL_HEIGHT * usual.max():
        remedy = "scale each to sum to one" if curves.has_grid else "give their grid"
        raise ValueError(
            "These rows could be histograms or raw samples. For histograms or heights "
            f"{remedy}; {_FOR_SAMPLES}"
        )


def is_tabulated(visits: SparseCurves) -> bool:
    """Whether a long table holds densities or shares at its times, rather than raw samples."""
    times = visits.distinct_times
    if len(times) < 2 or not (visits.counts == len(times)).all() or not visits.steps.all():
        return False
    table = visits.values.reshape(len(visits), -1)
    return bool(_is_one(table.sum(axis=1)).all() or _is_one(table @ trapezoid(times)).all())


def _is_one(totals: Array) -> Array:
    return np.abs(totals - 1) < _ROUNDED


def from_samples(visits: SparseCurves, axis: Axis | None) -> Curves:
    """Each subject's values are a sample, whatever their times."""
    axis = axis or Axis(_default_points(visits), visits.value_label)
    points, heights = np.sort(axis.points), np.empty((len(visits), len(axis)))
    for row, name in enumerate(visits.ids):
        values, counts = np.unique(visits.subject(row)[1], return_counts=True)
        if len(values) < 2:
            raise ValueError(f"The sample of {name} has one distinct value, and so no density.")
        if counts @ ((values < points[0]) | (values > points[-1])) > _MOST_OUTSIDE * counts.sum():
            raise ValueError(
                f"Over {_MOST_OUTSIDE:.0%} of the sample of {name} lies outside the grid, "
                f"{axis.extent}; fit on a grid that covers it."
            )
        # Parzen's mid-distribution spreads ties over the gaps beside them.
        shares = (counts.cumsum() - counts / 2) / counts.sum()
        heights[row, axis.order] = Shape.of(values, shares, counts.sum()).heights(points)
    note = "Each subject's values are taken as a sample from its density, whatever their times."
    return _labelled(Curves(heights, axis).labelled_as(visits), note)


def _default_points(visits: SparseCurves) -> Array:
    """Half even and half following the values, so that a long tail leaves the bulk its detail."""
    values, tails = visits.values, [_TAIL, 1 - _TAIL]
    ends = np.array([np.quantile(own, tails) for own in np.split(values, visits.starts[1:-1])])
    low, high = ends.min(), ends.max()
    if low == high:
        raise ValueError("Nearly every value is the same, so there are no densities.")
    first, last = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
    even = np.linspace(max(first, 0) if values.min() >= 0 else first, last, 4 * _POINTS)
    pooled = values[evenly(len(values), _POOLED_VALUES)]
    lower, middle, upper = np.quantile(pooled, [0.05, 0.5, 0.95])
    crowded = np.arctan((even - middle) / max(upper - lower, 1e-3 * (high - low)))
    clock = (crowded - crowded[0]) / np.ptp(crowded) + np.linspace(0, 1, len(even))
    return np.interp(np.linspace(0, 2, _POINTS), clock, even)


def from_table(curves: Curves) -> Curves:
    """Rows of counts or of shares are histograms, whose bins are centred on the grid's points."""
    axis = curves.domain().curve_axis("family='density'")
    advice = f"needs heights or counts, from 0, in a table; {_FOR_SAMPLES}"
    require(curves, lambda values: values >= 0, "density", advice)
    if curves.count_gaps().any():
        raise ValueError("family='density' needs whole curves: a gap hides an unknown share.")
    points, values = np.sort(axis.points), curves.rows.read()[:, axis.order].astype(float)
    if not (totals := values.sum(axis=1)).all():
        raise ValueError(f"Curve {curves.ids[totals.argmin()]} is all zero, and so no density.")
    is_density = _is_one(values @ trapezoid(points))
    is_counted = is_count(values).all(axis=1) & ~is_density
    is_shares = (_is_one(totals) | _is_one(totals / 100)) & ~is_density & ~is_counted
    values[is_shares] /= np.gradient(points)
    for row in np.flatnonzero(is_counted):
        values[row] = _from_counts(points, values[row])
    heights = np.empty_like(values)
    heights[:, axis.order] = values / (values @ trapezoid(points))[:, None]
    if is_density.all():
        note = None
    elif (is_counted | is_shares).any():
        note = "The rows are taken as histograms, with a bin centred on each point of the grid."
    else:
        note = "The rows are taken as the heights of densities, and scaled to integrate to one."
    return _labelled(curves.with_values(heights), note)


def _from_counts(centres: Array, counts: Array) -> Array:
    ends = 1.5 * centres[[0, -1]] - 0.5 * centres[[1, -2]]
    edges = np.r_[ends[0], (centres[1:] + centres[:-1]) / 2, ends[1]]
    first, last = np.flatnonzero(counts)[[0, -1]]
    shares = (np.r_[0, counts.cumsum()] + 0.5) / (counts.sum() + 1)
    used = slice(first, last + 2)
    return Shape.of(edges[used], shares[used], counts.sum()).heights(centres)


def _labelled(curves: Curves, note: str | None) -> Curves:
    curves.value_label = "density"
    curves.notes += (note,) if note else ()
    return curves
