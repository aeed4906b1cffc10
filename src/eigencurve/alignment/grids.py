"""Between a grid as it was given, and ascending knots on [0, 1]."""

import numpy as np

from eigencurve.data import Axis, Curves, Domain
from eigencurve.numerics import Array

PURPOSE = "Elastic alignment"
MAX_POINTS = 30_000


def knots_of(axis: Axis, span: tuple[float, float] | None = None) -> Array:
    """The grid, ascending and scaled so that its own span, or this one, is [0, 1]."""
    low, high = span or axis.span
    return (np.sort(axis.points) - low) / (high - low)


def _reordered(values: Array, order: Array) -> Array:
    """Most grids ascend, and then need no copy."""
    return values if (np.diff(order) == 1).all() else values.take(order, axis=-1)


def in_grid_order(values: Array, axis: Axis) -> Array:
    return _reordered(values, axis.order.argsort())


def in_grid_units(warps: Array, axis: Axis, span: tuple[float, float] | None = None) -> Array:
    low, high = span or axis.span
    return in_grid_order(low * (1 - warps) + high * warps, axis)


def ordered_values(curves: Curves, domain: Domain) -> Array:
    """The values along the ascending grid. They may be the user's own array."""
    axis = domain.curve_axis(PURPOSE)
    if len(axis) > MAX_POINTS:
        raise ValueError(
            f"{PURPOSE} takes at most {MAX_POINTS:,} points; thin or smooth the curves first."
        )
    return _reordered(np.ascontiguousarray(curves.complete_values(PURPOSE)), axis.order)


def longest_step(axis: Axis) -> float:
    return float(np.diff(np.sort(axis.points)).max())


def span_text(axis: Axis) -> str:
    return " to ".join(axis.show(np.array(axis.span), 6))
