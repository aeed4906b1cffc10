"""Functions sampled on one shared grid."""

import copy
import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigencurve.data import labels, xarrays
from eigencurve.data.arrays import as_numbers, is_frame, is_stored
from eigencurve.data.axis import Axis, as_axes, default_axes
from eigencurve.data.checks import refuse_options
from eigencurve.data.domain import Domain
from eigencurve.data.sample import BaseSample
from eigencurve.data.subjects import Subjects, name_of, unnamed_index
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums, unmasked


class Curves(BaseSample):
    """A sample of curves, surfaces or volumes on a shared grid.

    Parameters
    ----------
    values : array of shape (n, *grid_shape)
        One row for each curve. NaN marks a point that was not observed. The array is not copied,
        and can be a memory map, a Zarr or Dask array, or an xarray with its own coordinates.
    grid : array, or a tuple with one array for each axis, optional
        Numbers or dates, in any order. The default is evenly spaced on [0, 1].
    ids : array of shape (n,), optional
        A name for each curve. The default is its row number.
    meta : data frame or mapping with n rows, optional
        Covariates. A table that is labelled with ids is matched to the curves by them.
    subjects : array of shape (n,), name of a covariate, or False, optional
        Whose curve each one is. By default, curves with the same id are one subject's.
    serial : bool, optional
        Whether the rows follow each other in time. By default they do if the ids are dates.
    value_label : str
        What the values measure, for plots. A named series as `grid` labels the other axis.
    dim : str, optional
        The dimension of an xarray that counts the samples. The default is the first; or time, if
        the first is a direction in space.

    Examples
    --------
    >>> import eigencurve as ec
    >>> curves = ec.Curves([[1, 2, 4], [2, 3, 7]], grid=[0, 5, 10], ids=["ann", "bo"])
    >>> curves["bo"].values
    array([[2, 3, 7]])
    """

    #: What the table called each point, if the curves came from one.
    headers: tuple[str, ...] | None = None

    def __init__(
        self,
        values: Any,
        grid: Any = None,
        ids: Any = None,
        meta: Any = None,
        subjects: Any = None,
        serial: bool | None = None,
        *,
        value_label: str = "value",
        dim: str | None = None,
    ) -> None:
        self.value_label = value_label
        if xarrays.is_xarray(values):
            self._unpack(values, grid, ids, dim)
            meta = self.meta if meta is None else meta
        else:
            refuse_options("unless the data is an xarray", dim=dim)
            if is_frame(values):
                self.headers = labels.headers_of(values)
                ids = labels.ids_of(values) if ids is None else ids
            self._hold(values, grid)
            self.roster = Subjects.of(self.values.shape[0], ids)
            if is_frame(values):
                self.roster = replace(self.roster, index=unnamed_index(values))
        self.roster = self.roster.with_covariates(meta).with_design(subjects, serial)

    def _unpack(self, array: Any, grid: Any, ids: Any, dim: str | None) -> None:
        field = xarrays.unpack(array, dim)
        self._hold(field.values, (field.axes or None) if grid is None else grid)
        self.has_grid, self.notes = field.has_grid or grid is not None, field.notes
        subjects = Subjects.of(self.values.shape[0], field.ids if ids is None else ids)
        self.roster = replace(subjects, label=field.dim, covariates=field.covariates)
        if self.value_label == "value":
            self.value_label = name_of(array, "value")

    def _hold(self, values: Any, grid: Any) -> None:
        self.values = values if is_stored(values) else as_numbers(values, "The data")
        shape = self.values.shape
        if len(shape) < 2 or 0 in shape:
            hint = " That is one curve; a sample needs two or more." if len(shape) == 1 else ""
            raise ValueError(f"The data needs a row for each curve, but has shape {shape}.{hint}")
        self.has_grid = grid is not None
        self.axes = default_axes(shape[1:]) if grid is None else as_axes(grid)
        lengths = tuple(map(len, self.axes))
        if lengths != shape[1:]:
            turned = " It matches the rows: transpose the data." if lengths == shape[:-1] else ""
            raise ValueError(
                f"The grid has {' x '.join(map(str, lengths))} points, but each curve has "
                f"{' x '.join(map(str, shape[1:]))}.{turned or ' Give one point for each value.'}"
            )

    def __repr__(self) -> str:
        return f"Curves({len(self)} on {' x '.join(str(len(axis)) for axis in self.axes)} points)"

    @property
    def grid(self) -> Any:
        return Domain(self.axes, np.empty(0)).grid

    @property
    def variables(self) -> tuple[str, ...] | None:
        """The names, if these are plain vectors."""
        return self.axes[0].names if len(self.axes) == 1 else None

    @property
    def is_numbered(self) -> bool:
        """Whether a table's headers merely count its columns, so a true grid may replace them."""
        points = np.sort(self.axes[0].points)
        return bool(self.reading and points[0] in (0, 1) and (np.diff(points) == 1).all())

    @property
    def rows(self) -> Rows:
        return Rows(self.values)

    def with_values(self, values: Array, axes: tuple[Axis, ...] | None = None) -> "Curves":
        """The same subjects with other values, on the same grid or on `axes`."""
        changed = copy.copy(self)
        changed._hold(values, axes or self.axes)
        changed.has_grid = self.has_grid or axes is not None
        return changed

    def take(self, rows: Array) -> "Curves":
        taken = self.with_values(self.values[rows])
        taken.roster = self.roster.take(rows)
        return taken

    def domain(
        self, periodic: bool | float = False, quadrature: str = "auto", weights: Any = None
    ) -> Domain:
        axes = self.axes
        if periodic is not False:
            axis = Domain(axes, np.empty(0)).curve_axis("periodic")
            ends = self.rows.sample(16)[:, axis.order[[0, 1, -1]]].astype(float)
            # The last column repeats the first when the grid includes both ends of the cycle.
            seam, step = np.nansum(np.abs(ends[:, [2, 1]] - ends[:, :1]), axis=0)
            closed = bool(seam < 0.1 * step)
            if not (self.has_grid or closed):
                axis = replace(axis, points=np.arange(len(axis)) / len(axis))
            axes = (axis.with_period(periodic, closed),)
        return Domain.of(axes, self.value_label, quadrature, weights, self.headers)

    def count_gaps(self, allow_empty: bool = False) -> Array:
        """How many curves lack each cell. Refuses infinite values and empty curves."""
        size = math.prod(self.values.shape[1:])
        (gaps,), faults = self.rows.sweep(partial(_survey, size), width=2)
        infinite, empty = np.flatnonzero(faults[:, 0] >= 0), np.flatnonzero(faults[:, 1])
        if len(infinite):
            cell = np.unravel_index(int(faults[infinite[0], 0]), self.values.shape[1:])
            raise ValueError(
                f"The data has an infinite value in {self._row(infinite[0])}, column "
                f"{', '.join(map(str, cell))} (counting from 0); correct it, or mark it as NaN."
            )
        if len(empty) and not allow_empty:
            raise ValueError(f"The curve in {self._row(empty[0])} has no observations; remove it.")
        return gaps

    def complete_values(self, purpose: str) -> Array:
        """The values in memory, for a method that cannot work with gaps."""
        values = unmasked(self.values).astype(float, copy=False)
        if not np.isfinite(values).all():
            self.count_gaps()
            row = np.argwhere(np.isnan(values))[0, 0]
            raise ValueError(
                f"{purpose} needs complete curves, but {self._row(row)} has NaN. "
                "Fill the gaps first, for example with ec.fit(data).reconstruct(data)."
            )
        return values

    def _row(self, row: int) -> str:
        return f"row {row}" + ("" if self.roster.names is None else f" ({self.ids[row]})")


def _survey(size: int, block: Array) -> tuple[Sums, Array]:
    missing, infinite = np.isnan(block), np.isinf(block)
    first = np.where(infinite.any(axis=1), infinite.argmax(axis=1), -1)
    return [missing.sum(axis=0)], np.column_stack([first, missing.sum(axis=1) == size])
