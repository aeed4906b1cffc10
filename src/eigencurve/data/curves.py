"""Functions sampled on one shared grid."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigencurve.data.arrays import Subjects, as_numbers, check_meta, is_stored
from eigencurve.data.axis import Axis
from eigencurve.data.domain import Domain
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums


def as_axes(grid: Any) -> tuple[Axis, ...]:
    """A grid as axes: one array, or a tuple or list with one array for each axis."""
    several = isinstance(grid, tuple | list) and len(grid) > 0 and hasattr(grid[0], "__len__")
    if several and not isinstance(grid[0], str):
        labels = "t" if len(grid) == 1 else [f"axis {at + 1}" for at in range(len(grid))]
        axes = [Axis.of(points) for points in grid]
        return tuple(replace(a, label=b) if a.label == "t" else a for a, b in zip(axes, labels))
    return (Axis.of(grid),)


class Curves(Subjects):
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
        Covariates.
    value_label : str
        What the values measure, for plots. A named series as `grid` labels the other axis.
    """

    def __init__(
        self,
        values: Any,
        grid: Any = None,
        ids: Any = None,
        meta: Any = None,
        *,
        value_label: str = "value",
    ) -> None:
        if hasattr(values, "dims"):
            values, grid, ids, value_label = _from_xarray(values, grid, ids, value_label)
        self.values = values if is_stored(values) else as_numbers(values, "The data")
        shape = self.values.shape
        if len(shape) < 2 or 0 in shape:
            hint = " That is one curve; a sample needs two or more." if len(shape) == 1 else ""
            raise ValueError(f"The data needs a row for each curve, but has shape {shape}.{hint}")
        self.has_grid = grid is not None
        self.axes = as_axes([np.linspace(0, 1, m) for m in shape[1:]] if grid is None else grid)
        lengths = tuple(map(len, self.axes))
        if lengths != shape[1:]:
            turned = " It matches the rows: transpose the data." if lengths == shape[:-1] else ""
            raise ValueError(
                f"The grid has {' x '.join(map(str, lengths))} points, but each curve has "
                f"{' x '.join(map(str, shape[1:]))}.{turned or ' Give one point for each value.'}"
            )
        self.names = None if ids is None else np.array(ids)
        if self.names is not None and self.names.shape != shape[:1]:
            raise ValueError(f"ids has shape {self.names.shape} for {shape[0]} curves.")
        check_meta(meta, shape[0])
        self.meta, self.value_label = meta, value_label

    def __len__(self) -> int:
        return self.values.shape[0]

    def __repr__(self) -> str:
        return f"Curves({len(self)} on {' x '.join(str(len(axis)) for axis in self.axes)} points)"

    @property
    def ids(self) -> Array:
        return np.arange(len(self)) if self.names is None else self.names

    @property
    def grid(self) -> Any:
        return Domain(self.axes, np.empty(0)).grid

    @property
    def is_numbered(self) -> bool:
        """Whether a table's headers merely count its columns, so a true grid may replace them."""
        points = self.axes[0].points
        return bool(self.reading and points[0] in (0, 1) and (np.diff(points) == 1).all())

    @property
    def rows(self) -> Rows:
        return Rows(self.values)

    def with_values(self, values: Array, axes: tuple[Axis, ...] | None = None) -> "Curves":
        """The same subjects with other values."""
        grid = axes or (self.axes if self.has_grid else None)
        changed = Curves(values, grid, self.names, self.meta, value_label=self.value_label)
        changed.origin, changed.reading = self.origin, self.reading
        return changed

    def take(self, index: Array) -> "Curves":
        grid = self.axes if self.has_grid else None
        return Curves(self.values[index], grid, self.ids[index], value_label=self.value_label)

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
        return Domain.of(axes, self.value_label, quadrature, weights)

    def count_gaps(self) -> Array:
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
        if len(empty):
            raise ValueError(f"The curve in {self._row(empty[0])} has no observations; remove it.")
        return gaps

    def complete_values(self, purpose: str) -> Array:
        """The values in memory, for a method that cannot work with gaps."""
        values = np.asarray(self.values, dtype=float)
        if not np.isfinite(values).all():
            self.count_gaps()
            row = np.argwhere(np.isnan(values))[0, 0]
            raise ValueError(
                f"{purpose} needs complete curves, but {self._row(row)} has NaN. "
                "Fill the gaps first, for example with ec.fit(data).reconstruct(data)."
            )
        return values

    def _row(self, row: int) -> str:
        return f"row {row}" + ("" if self.names is None else f" ({self.names[row]})")


def _from_xarray(array: Any, grid: Any, ids: Any, value_label: str) -> tuple[Any, Any, Any, str]:
    """The first dimension counts the samples, and the coordinates of the others are the grid."""
    first, *others = array.dims
    if grid is None and any(name in array.coords for name in others):
        grid = []
        for name in others:
            points = (
                array[name].values if name in array.coords else np.linspace(0, 1, array.sizes[name])
            )
            named = points.dtype.kind in "OU" and isinstance(points[0], str)
            grid.append(Axis.variables(points.tolist()) if named else Axis.of(points, str(name)))
    ids = array[first].values if ids is None and first in array.coords else ids
    return (
        array.data,
        grid,
        ids,
        str(array.name or value_label) if value_label == "value" else value_label,
    )


def _survey(size: int, block: Array) -> tuple[Sums, Array]:
    missing, infinite = np.isnan(block), np.isinf(block)
    first = np.where(infinite.any(axis=1), infinite.argmax(axis=1), -1)
    return [missing.sum(axis=0)], np.column_stack([first, missing.sum(axis=1) == size])
