"""Where functions live, and the inner product between them."""

import math
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from eigencurve.data.arrays import as_numbers, check_choice
from eigencurve.data.axis import Axis
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Domain:
    """Axes, and a weight for each cell that is in use.

    Whatever its shape, a function is held as a flat vector over those cells, so one solver serves
    curves, surfaces and several variables. Several variables lie end to end, as `parts`.
    """

    axes: tuple[Axis, ...]
    weights: Array
    value_label: str = "value"
    #: Flat indices of the cells in use; None when all are.
    cells: Array | None = None
    parts: dict[str, "Domain"] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        axes: tuple[Axis, ...],
        value_label: str = "value",
        quadrature: str = "auto",
        weights: Any = None,
    ) -> Self:
        """A grid with the product of its axes' quadrature weights, or with given weights."""
        check_choice(quadrature, "quadrature", ("auto", "trapezoid"))
        for axis in axes:
            if len(axis) < 2 and axis.names is None:
                raise ValueError(f"A grid needs at least two points, but this has {len(axis)}.")
        if weights is None:
            product = reduce(np.multiply.outer, [axis.weights(quadrature) for axis in axes])
            return cls(axes, product.ravel(), value_label)
        if quadrature != "auto":
            raise ValueError("weights take the place of quadrature; give only one of them.")
        given, shape = as_numbers(weights, "weights"), tuple(map(len, axes))
        if given.ndim != len(shape) or any(a not in (1, b) for a, b in zip(given.shape, shape)):
            raise ValueError(f"weights have shape {given.shape}, but the grid has shape {shape}.")
        if not (np.isfinite(given) & (given > 0)).all():
            raise ValueError("weights must be positive and finite; drop the points that have none.")
        return cls(axes, np.broadcast_to(given, shape).astype(float).ravel(), value_label)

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

    def measures(self) -> Array | float:
        """For each cell, its variable's total weight, which follows the units of its axes."""
        sums = [part.weights.sum() for part in self.parts.values()]
        return np.repeat(sums, [part.size for part in self.parts.values()]) if sums else 1.0

    def masked(self, keep: Array) -> Self:
        cells = np.flatnonzero(keep) if self.cells is None else self.cells[keep]
        return replace(self, weights=self.weights[keep], cells=cells)

    def compact(self) -> Self:
        """A curve's domain without its masked points."""
        if self.cells is None or not self.is_curve:
            return self
        axis = replace(self.axes[0], points=self.axes[0].points[self.cells])
        return replace(self, axes=(axis,), cells=None)

    def unflatten(self, flat: Array, fill: float = np.nan) -> Array:
        """Give the last axis the shape of the grid."""
        if self.cells is not None:
            full = np.full((*flat.shape[:-1], math.prod(self.shape)), fill)
            full[..., self.cells] = flat
            flat = full
        return flat.reshape(*flat.shape[:-1], *self.shape)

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
                return Domain.of(moved, self.value_label, rule)
        # Given weights carry over as a density.
        density = np.log(own.weights / Domain.of(own.axes, quadrature="trapezoid").weights)
        plain = Domain.of(moved, self.value_label, "trapezoid")
        return replace(plain, weights=plain.weights * np.exp(self.interpolate(density, moved)))

    def interpolate(self, flat: Array, axes: tuple[Axis, ...]) -> Array:
        """Functions on this grid, at the points of other axes."""
        own = self.compact()
        values = own.unflatten(flat)
        for position, (old, new) in enumerate(zip(own.axes, axes), start=-len(axes)):
            values = old.interpolate(values, new.points, position)
        return values.reshape(*flat.shape[:-1], -1)
