"""Where functions live, and the inner product between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from eigencurve.data import labels, xarrays
from eigencurve.data.arrays import as_numbers
from eigencurve.data.axis import Axis
from eigencurve.data.checks import check_choice
from eigencurve.numerics import Array

#: A weight of zero, such as a pole's, becomes this share of the largest. The cell then counts for
#: nothing, yet has its value in each component.
_LEAST_WEIGHT = 1e-16
#: cos(90 degrees) is this far below zero in single precision.
_ROUNDING = 1e-7


@dataclass(frozen=True, eq=False)
class Domain:
    """Axes, and a weight for each cell that is in use.

    Whatever its shape, a function is held as a flat vector over those cells, so one solver serves
    curves, surfaces and several variables. Several variables lie end to end, as `parts`.
    `weights` has shape (size,); `flatten` takes (..., *shape) to (..., size), and `unflatten` back.

    Examples
    --------
    >>> import eigencurve as ec
    >>> domain = ec.Domain.of((ec.Axis.of([0, 1, 2]),), quadrature="trapezoid")
    >>> domain.weights
    array([0.5, 1. , 0.5])
    """

    axes: tuple[Axis, ...]
    weights: Array
    value_label: str = "value"
    #: Flat indices of the cells in use; None when all are.
    cells: Array | None = None
    parts: dict[str, "Domain"] = field(default_factory=dict)
    #: What the training table called each point, so that new tables are matched by name.
    headers: tuple[str, ...] | None = None

    @classmethod
    def of(
        cls,
        axes: tuple[Axis, ...],
        value_label: str = "value",
        quadrature: str = "auto",
        weights: Any = None,
        headers: tuple[str, ...] | None = None,
    ) -> Self:
        """A grid with the product of its axes' quadrature weights, or with given weights."""
        check_choice(quadrature, "quadrature", ("auto", "trapezoid"))
        for axis in axes:
            if len(axis) < 2 and axis.names is None:
                raise ValueError(f"A grid needs at least two points, but this has {len(axis)}.")
        if weights is not None and quadrature != "auto":
            raise ValueError("weights take the place of quadrature; give only one of them.")
        by_area = any(axis.sphere == "latitude" for axis in axes)
        if not (by_area and weights is None and quadrature == "auto"):
            axes = tuple(replace(axis, sphere=None) if axis.sphere else axis for axis in axes)
        if weights is None:
            axes = tuple(axis.with_holes(quadrature) for axis in axes)
            cells = reduce(np.multiply.outer, [axis.weights(quadrature) for axis in axes])
        else:
            cells = _given_weights(weights, axes, headers)
        return cls(axes, cells.ravel(), value_label, headers=headers)

    @classmethod
    def join(cls, parts: dict[str, "Domain"]) -> Self:
        return cls((), np.concatenate([part.weights for part in parts.values()]), parts=parts)

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes)) or (self.size,)

    @property
    def grid(self) -> Any:
        """One array; a tuple with one for each axis; or a dict with a grid for each variable."""
        if self.parts:
            return {name: part.grid for name, part in self.parts.items()}
        grids = tuple(np.array(axis.names or axis.points) for axis in self.axes)
        return grids[0] if len(grids) == 1 else grids

    @property
    def is_curve(self) -> bool:
        return len(self.axes) == 1 and self.axes[0].names is None

    @property
    def variables(self) -> tuple[str, ...] | None:
        """The names, if this is the domain of plain vectors."""
        return self.axes[0].names if len(self.axes) == 1 else None

    @property
    def remarks(self) -> list[str]:
        """What a reader would not assume about the inner product."""
        lines = []
        for axis in (axis for part in self.parts.values() or [self] for axis in part.axes):
            if axis.sphere == "latitude":
                lines.append(
                    f"Cells are weighted by their area, since {axis.label!r} is a latitude."
                )
            if axis.holes:
                spans = [" to ".join(axis.show(np.array(hole), 6)) for hole in axis.holes]
                lines.append(
                    f"With no data there, {axis.label!r} from {labels.listed(spans, str)} lies "
                    "outside the domain, and has no weight."
                )
            if axis.names and len(self.axes) > 1:
                lines.append(
                    f"The axis {axis.label!r} holds {len(axis)} channels, which are summed, not "
                    "integrated. If their units differ, use fit_multivariate; if they are points "
                    "of a surface, give its grid."
                )
        return list(dict.fromkeys(lines))

    def curve_axis(self, purpose: str) -> Axis:
        if not self.is_curve:
            raise ValueError(f"{purpose} needs curves: one variable along one ordered axis.")
        return self.axes[0]

    def slices(self) -> dict[str, slice]:
        """Where each part lies in a flat vector."""
        ends = np.cumsum([part.size for part in self.parts.values()])
        return {
            name: slice(end - part.size, end) for (name, part), end in zip(self.parts.items(), ends)
        }

    def split(self, values: Array) -> Iterator[tuple[str, "Domain", Array]]:
        """Each variable's name, domain and share of functions on this domain."""
        if not self.parts:
            yield "", self, values
        for (name, part), where in zip(self.parts.items(), self.slices().values()):
            yield name, part, part.unflatten(values[..., where])

    def measures(self) -> Array | float:
        """For each cell, its variable's total weight, which follows the units of its axes."""
        sums = [part.weights.sum() for part in self.parts.values()]
        return np.repeat(sums, [part.size for part in self.parts.values()]) if sums else 1.0

    def masked(self, keep: Array) -> Self:
        cells = np.flatnonzero(keep) if self.cells is None else self.cells[keep]
        return replace(self, weights=self.weights[keep], cells=cells)

    def without(self, holed: tuple[Axis, ...]) -> Self:
        """Without the cells that lie in the holes of these axes."""
        if not any(axis.holes for axis in holed):
            return self
        outside = [~other.in_holes(own.points) for own, other in zip(self.axes, holed)]
        axes = tuple(replace(own, holes=other.holes) for own, other in zip(self.axes, holed))
        keep, domain = reduce(np.logical_and.outer, outside).ravel(), replace(self, axes=axes)
        return domain if keep.all() else domain.masked(keep)

    def compact(self) -> Self:
        """A curve's domain without its masked points."""
        if self.cells is None or not self.is_curve:
            return self
        axis = replace(self.axes[0], points=self.axes[0].points[self.cells])
        return replace(self, axes=(axis,), cells=None, headers=None)

    def unflatten(self, flat: Array, fill: float = np.nan) -> Array:
        """Give the last axis the shape of the grid."""
        if self.cells is not None:
            full = np.full((*flat.shape[:-1], math.prod(self.shape)), fill)
            full[..., self.cells] = flat
            flat = full
        return flat.reshape(*flat.shape[:-1], *self.shape)

    def flatten(self, full: Array) -> Array:
        """The cells in use, from arrays that end in the grid's shape."""
        flat = full.reshape(*full.shape[: full.ndim - len(self.shape)], -1)
        return flat if self.cells is None else flat[..., self.cells]

    def shown_on(self, other: "Domain", flat: Array, fill: float = np.nan) -> Array:
        """Rows of this domain's cells, in the shape of its grid or of one that it was moved to."""
        if all(np.array_equal(a.points, b.points) for a, b in zip(self.axes, other.axes)):
            return self.unflatten(flat, fill)
        return self.interpolate(flat, other.axes).reshape(-1, *other.shape)

    def reading_order(self) -> Array:
        """Flat positions, ascending along each axis, whatever order the grid was given in."""
        if self.parts:
            starts = [where.start for where in self.slices().values()]
            parts = zip(self.parts.values(), starts)
            return np.concatenate([part.reading_order() + start for part, start in parts])
        if len(self.axes) == 1 and self.cells is None:
            return self.axes[0].order
        positions = self.unflatten(np.arange(self.size), fill=-1)
        positions = positions[np.ix_(*(axis.order for axis in self.axes))].ravel()
        return positions[positions >= 0]

    def at(self, axes: tuple[Axis, ...]) -> "Domain":
        """The same domain on other points."""
        if self.compact().cells is not None or any(axis.names for axis in self.axes) or self.parts:
            raise ValueError("Interpolation needs one variable on an ordered grid without a mask.")
        if len(axes) != len(self.axes):
            raise ValueError(f"The new grid has {len(axes)} axes, the model {len(self.axes)}.")
        moved = tuple(replace(old, points=new.points) for old, new in zip(self.axes, axes))
        own = self.compact()
        for rule in ("auto", "trapezoid"):
            if np.allclose(own.weights, Domain.of(own.axes, quadrature=rule).weights, atol=0):
                return Domain.of(moved, self.value_label, rule).without(self.axes)
        # Given weights carry over as a density.
        density = np.log(own.weights / Domain.of(own.axes, quadrature="trapezoid").weights)
        plain = Domain.of(moved, self.value_label, "trapezoid")
        weights = plain.weights * np.exp(self.interpolate(density, moved))
        return replace(plain, weights=weights).without(self.axes)

    def interpolate(self, flat: Array, axes: tuple[Axis, ...]) -> Array:
        """Functions on this grid, at the points of other axes."""
        own = self.compact()
        values = own.unflatten(flat)
        for position, (old, new) in enumerate(zip(own.axes, axes), start=-len(axes)):
            values = old.interpolate(values, new.points, position)
        return values.reshape(*flat.shape[:-1], -1)


def _given_weights(weights: Any, axes: tuple[Axis, ...], headers: tuple[str, ...] | None) -> Array:
    """A weight for each cell. Labelled weights are matched to the grid's points."""
    if xarrays.is_xarray(weights):
        weights = xarrays.weights_on(weights, axes)
    elif hasattr(weights, "iloc") and len(axes) == 1 and not labels.counts_rows(weights.index):
        if headers and set(headers) <= set(labels.as_text(weights.index)):
            weights = weights.iloc[labels.find(headers, weights.index, "weights")]
        else:
            weights = weights.iloc[axes[0].positions_among(weights.index, "weights")]
    given, shape = as_numbers(weights, "weights").astype(float), tuple(map(len, axes))
    if given.ndim != len(shape) or any(a not in (1, b) for a, b in zip(given.shape, shape)):
        raise ValueError(f"weights have shape {given.shape}, but the grid has shape {shape}.")
    largest = given.max()
    if not (0 < largest < np.inf and given.min() >= -_ROUNDING * largest):
        raise ValueError("weights must be finite and not negative, and some must be positive.")
    return np.broadcast_to(np.where(given > 0, given, _LEAST_WEIGHT * largest), shape).copy()
