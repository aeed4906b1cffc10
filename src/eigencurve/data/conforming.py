"""New data, checked against a fitted model's domain and put in its order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data.arrays import as_numbers, is_frame
from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves
from eigencurve.data.domain import Domain
from eigencurve.data.intake import (
    Sample,
    as_curves,
    as_sample,
    as_variables,
    frame_sample,
    join_variables,
)
from eigencurve.data.sparse import SparseCurves
from eigencurve.numerics import Array


def conform(
    data: Any,
    domain: Domain,
    any_grid: bool = False,
    reading: Mapping[str, Any] = {},
    span: Array | None = None,
) -> Sample:
    """New data for a model: curves on its grid, or visits within its domain.

    With `any_grid`, curves on a grid of their own become visits instead of being refused.
    `reading` is how the training table was read, and `span` where visits may lie.
    """
    if domain.parts and isinstance(data, Mapping):
        if data.keys() != domain.parts.keys():
            raise ValueError(f"The model has the variables {list(domain.parts)}, not {list(data)}.")
        parts = {name: conform(data[name], part) for name, part in domain.parts.items()}
        purpose = "A model of several variables"
        return join_variables({n: as_curves(p, None, purpose) for n, p in parts.items()}, domain)
    names = domain.axes[0].names if domain.axes else None
    if hasattr(data, "to_frame") and hasattr(data, "iloc") and data.ndim == 1 and not names:
        data = data.to_frame().T
    if names and (is_frame(data) or isinstance(data, Mapping)):
        unnamed = names == tuple(f"x{at}" for at in range(len(names)))
        table = as_variables(data, None if unnamed else names)
        data = Curves(table.values, None, table.names, table.meta)
    elif not (isinstance(data, Curves | SparseCurves) or is_frame(data)):
        data = data if hasattr(data, "shape") else as_numbers(data, "The data")
        data = as_numbers(data, "The data")[None] if len(data.shape) == len(domain.shape) else data
    sample = frame_sample(data, like=reading) if is_frame(data) else as_sample(data)
    for role in ("time", "value"):
        own, fitted = sample.reading.get(role), reading.get(role)
        if own and fitted and own.casefold() != fitted.casefold():
            raise ValueError(
                f"The model was fitted with the {role} {fitted!r}, but this table has {own!r}; "
                "rename that column if they are the same."
            )
    if isinstance(sample, Curves):
        regridded = sample.reading and "grid" in reading and sample.values.shape[1:] == domain.shape
        moved = (
            sample
            if regridded and "grid" not in sample.reading
            else _on_grid(sample, domain, sample.is_numbered)
        )
        if moved is not None:
            return moved
        if not (any_grid and sample.has_grid):
            raise ValueError(
                f"The data is on another grid than the model: {_extent(sample.axes)} against "
                f"{_extent(domain.axes) or domain.size}. Give the same points, with blanks where a "
                "value is missing; in Python, model.at(grid) moves the model."
            )
        sample = SparseCurves.from_curves(sample)
    axis = domain.curve_axis("Scoring visits")
    axis = axis if span is None or axis.period else replace(axis, points=span)
    return sample.with_visits(axis.locate(sample.times), sample.values)


def _extent(axes: tuple[Axis, ...]) -> str:
    return " x ".join(f"{len(axis)} points from {axis.extent}" for axis in axes)


def _on_grid(curves: Curves, domain: Domain, by_position: bool) -> Curves | None:
    """The curves in the domain's order, padded with NaN where they lack points."""
    if not curves.has_grid or domain.parts or len(curves.axes) != len(domain.axes):
        return curves if curves.values.shape[1:] == domain.shape else None
    indices = []
    for own, fitted in zip(curves.axes, domain.axes):
        if own.names and fitted.names:
            if not set(own.names) <= set(fitted.names):
                return None
            index = np.array([fitted.names.index(name) for name in own.names])
        elif fitted.names or (
            len(own) == len(fitted) and (own.names or np.array_equal(own.points, fitted.points))
        ):
            index = np.arange(len(own))
        else:
            index, exact = fitted.nearest(own.points)
            if not exact.all():
                return curves if by_position and curves.values.shape[1:] == domain.shape else None
        indices.append(index)
    if all(np.array_equal(index, np.arange(size)) for index, size in zip(indices, domain.shape)):
        return curves
    if any(index.max() >= size for index, size in zip(indices, domain.shape)):
        return None
    values = np.full((len(curves), *domain.shape), np.nan)
    values[np.ix_(np.arange(len(curves)), *indices)] = curves.values
    return curves.with_values(values, domain.axes)
