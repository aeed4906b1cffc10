"""Curves that are each observed at their own times."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from eigencurve.data.arrays import as_column, as_numbers, first_seen, is_absent
from eigencurve.data.axis import Axis, as_times
from eigencurve.data.curves import Curves
from eigencurve.data.sample import BaseSample
from eigencurve.data.subjects import Subjects, name_of, unnamed_index
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import unmasked


class SparseCurves(BaseSample):
    """Visits in long form: one id, time and value for each, in any row order.

    Subjects are kept in the order of their first row. Rows whose value is NaN are left out, and
    repeated times count as repeated measurements. `meta` has a row for each id.

    If an id stands for one day or spell of a person, `subjects` says whose each is, as a column
    of `meta`, a label for each visit, or a mapping from ids. `serial` is as for `Curves`.

    Parameters
    ----------
    ids, times, values : arrays of shape (visits,)
        The times can be numbers, dates or durations.

    Attributes
    ----------
    ids : array of shape (n,)
    times, values : arrays of shape (visits,), by subject and then by time
    starts : array of shape (n + 1,); subject i owns rows starts[i]:starts[i + 1]

    Examples
    --------
    >>> import eigencurve as ec
    >>> visits = ec.SparseCurves(["ann", "bo", "ann"], [4, 1, 0], [5.5, 7.0, 5.0])
    >>> visits
    SparseCurves(2 subjects, 3 visits)
    >>> visits["ann"].times
    array([0., 4.])
    """

    def __init__(
        self,
        ids: Any,
        times: Any,
        values: Any,
        meta: Any = None,
        subjects: Any = None,
        serial: bool | None = None,
        *,
        value_label: str | None = None,
    ) -> None:
        mixed = isinstance(ids, list | tuple) and len(set(map(type, ids))) > 1
        labels = np.array(ids, object) if mixed else as_column(ids)
        numbers = as_numbers(values, "values").astype(float, copy=False)
        points, unit = as_times(times, "times")
        if not labels.shape == points.shape == numbers.shape or not len(points):
            raise ValueError(
                "ids, times and values need one entry for each visit, but have shapes "
                f"{labels.shape}, {points.shape} and {numbers.shape}."
            )
        if np.isinf(numbers).any():
            row = int(np.isinf(numbers).argmax())
            raise ValueError(
                f"values has an infinite value in row {row} (subject {labels[row]}); "
                "correct it, or mark it as NaN."
            )
        owners, names = first_seen(labels)
        self.roster = Subjects(len(names), names, name_of(ids, "id"))
        if meta is not None:  # it may be each subject's first row of the same long table
            first_rows = np.unique(owners, return_index=True)[1]
            index = unnamed_index(ids)
            self.roster = replace(
                self.roster, index=first_rows if index is None else index[first_rows]
            )
        if self.ids.dtype.kind in "fOM" and any(map(is_absent, self.ids)):
            raise ValueError("ids has a missing entry; give each visit a subject, or remove it.")
        if np.shape(subjects) == labels.shape != self.ids.shape:
            subjects = _for_each_id(as_column(subjects), owners, self.ids)
        if np.isnan(numbers).any():
            seen = ~np.isnan(numbers)
            owners, points, numbers = owners[seen], points[seen], numbers[seen]
        counts = np.bincount(owners, minlength=len(self.ids))
        if not counts.all():
            raise ValueError(f"Subject {self.ids[counts.argmin()]} has no observations; remove it.")
        step = np.diff(owners)
        if not ((step > 0) | ((step == 0) & (np.diff(points) >= 0))).all():
            order = np.lexsort((points, owners))
            points, numbers = points[order], numbers[order]
        self.times, self.values, self.meta = points, numbers, meta
        self.roster = self.roster.with_design(subjects, serial)
        self.starts = np.r_[0, counts.cumsum()]
        self.value_label = value_label or name_of(values, "value")
        self._axis = Axis(points[:0], name_of(times, "t"), unit)

    @classmethod
    def from_curves(cls, curves: Curves) -> Self:
        """The observed points of curves on a grid."""
        axis = curves.domain().curve_axis("A fit to visits")
        curves.count_gaps()
        values = unmasked(curves.values)[:, axis.order]
        rows, columns = np.nonzero(~np.isnan(values))
        visits = cls(rows, axis.points[axis.order][columns], values[rows, columns])
        visits._axis = axis
        return visits.labelled_as(curves)

    def labelled(self, ids: Array, axis: Axis, value_label: str) -> Self:
        named = copy.copy(self)
        named.roster = replace(self.roster, names=ids)
        named._axis, named.value_label = axis, value_label
        return named

    def __repr__(self) -> str:
        return f"SparseCurves({len(self)} subjects, {len(self.times)} visits)"

    @property
    def counts(self) -> Array:
        return np.diff(self.starts)

    @property
    def subjects(self) -> Array:
        """The position of each visit's subject."""
        return np.arange(len(self)).repeat(self.counts)

    @property
    def real_visits(self) -> tuple[Array, Array]:
        """The subject's position and the time, for each visit that took place."""
        return self.subjects, self.times

    @property
    def steps(self) -> Array:
        """The times between each subject's successive visits."""
        return np.diff(self.times)[np.diff(self.subjects) == 0]

    @property
    def distinct_times(self) -> Array:
        return np.unique(self.times)

    def axis(self, points: Array) -> Axis:
        """These points, labelled as the visit times are."""
        return replace(self._axis, points=points)

    def subject(self, position: int) -> tuple[Array, Array]:
        rows = slice(self.starts[position], self.starts[position + 1])
        return self.times[rows], self.values[rows]

    def with_visits(self, times: Array, values: Array) -> Self:
        """The same subjects, with each visit moved or changed."""
        changed = copy.copy(self)
        if times is not self.times and (np.diff(times)[np.diff(self.subjects) == 0] < 0).any():
            order = np.lexsort((times, self.subjects))
            times, values = times[order], values[order]
        changed.times, changed.values = times, values
        return changed

    def take(self, rows: Array) -> Self:
        counts, taken = self.starts[rows + 1] - self.starts[rows], copy.copy(self)
        taken.roster, taken.starts = self.roster.take(rows), np.r_[0, counts.cumsum()]
        visits = np.arange(counts.sum()) + (self.starts[rows] - taken.starts[:-1]).repeat(counts)
        taken.times, taken.values = self.times[visits], self.values[visits]
        return taken

    def normalised(self) -> Self:
        """Each subject's own span, from its first visit to its last, as the times 0 to 1."""
        first, last = self.times[self.starts[:-1]], self.times[self.starts[1:] - 1]
        if (first == last).any():
            name = self.ids[np.argmax(first == last)]
            raise ValueError(f"Subject {name} has one time, so no length to normalise; remove it.")
        shares = (self.times - first.repeat(self.counts)) / (last - first).repeat(self.counts)
        changed = self.with_visits(shares, self.values)
        changed._axis = Axis(shares[:0], "share of own length")
        changed.reading = {**self.reading, "normalise": True}
        return changed

    def only(self, keep: Array) -> Self:
        """Some of the visits. Subjects that are left with none are dropped."""
        if keep.all():
            return self
        counts, kept = np.add.reduceat(keep.astype(np.intp), self.starts[:-1]), copy.copy(self)
        kept.roster = self.roster.take(np.flatnonzero(counts))
        kept.starts = np.r_[0, counts[counts > 0].cumsum()]
        kept.times, kept.values = self.times[keep], self.values[keep]
        return kept

    def batches(self, visits: int) -> Iterator[Self]:
        """Runs of whole subjects, with about this many visits each."""
        edges = np.unique(np.searchsorted(self.starts, np.arange(0, self.starts[-1], visits)))
        for first, stop in zip(edges, np.r_[edges[1:], len(self)]):
            if stop > first:
                yield self.take(np.arange(first, stop))

    def to_curves(self, axis: Axis | None = None) -> Curves:
        """A padded table, each visit at its nearest point; visits that share one are averaged."""
        axis = self.axis(self.distinct_times) if axis is None else axis
        cells, size = self.subjects * len(axis) + axis.nearest(self.times)[0], len(self) * len(axis)
        with np.errstate(invalid="ignore"):
            values = np.bincount(cells, self.values, size) / np.bincount(cells, minlength=size)
        table = values.reshape(len(self), -1)
        return Curves(table, axis).labelled_as(self)

    def resampled(self, axis: Axis) -> Curves:
        """As `to_curves`, but a densely sampled subject is interpolated, except across holes."""
        curves, ranks = self.to_curves(axis), axis.order.argsort().astype(float)
        for position in np.flatnonzero(self.is_detailed(axis)).tolist():
            times, values = self.subject(position)
            # Random times leave steps of up to about log(n) typical ones; longer steps are holes.
            own = np.interp(times, axis.points[axis.order], ranks[axis.order])
            reach = max(np.diff(own).mean() * np.log(len(times)) / 2, 0.5)
            near = np.abs(own[Axis(own).nearest(ranks)[0]] - ranks) <= reach
            first, last = 2 * times[0] - times[3], 2 * times[-1] - times[-4]  # three steps beyond
            near &= (first <= axis.points) & (axis.points <= last)
            curves.values[position] = np.where(near, np.interp(axis.points, times, values), np.nan)
        return curves

    def is_on(self, axis: Axis) -> Array:
        """Whether all of each subject's visits fall on points of the axis."""
        return np.logical_and.reduceat(axis.nearest(self.times)[1], self.starts[:-1])

    def is_detailed(self, axis: Axis) -> Array:
        """Whether each subject is off the axis, and sampled closely enough to interpolate."""
        return (self.counts >= max(30, len(axis) // 8)) & ~self.is_on(axis)


def _for_each_id(subjects: Array, owners: Array, ids: Array) -> Array:
    """From a label for each visit."""
    first = subjects[np.unique(owners, return_index=True)[1]]
    if (differs := first[owners].astype(str) != subjects.astype(str)).any():
        raise ValueError(f"The visits of {ids[owners[differs.argmax()]]} have different subjects.")
    return first
