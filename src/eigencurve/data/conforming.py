"""New data, checked against a fitted model's domain and put in its order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import labels, xarrays
from eigencurve.data.arrays import as_numbers, is_frame
from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves
from eigencurve.data.domain import Domain
from eigencurve.data.intake import Sample, as_curves, as_sample, frame_sample
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.units import unit_of
from eigencurve.data.variables import as_variables, join_variables, named_points
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample

#: A grid of these many points can be interpolated without harm; its step may differ by this share.
_LEAST_SHIFTED, _SAME_STEP = 20, 0.02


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
        return _conform_variables(data, domain)
    sample = _as_sample_like(data, domain, reading)
    _check_roles(sample, reading)
    if reading.get("normalise") and not sample.reading.get("normalise"):
        sample = normalised(sample)
    if isinstance(sample, Curves):
        if (moved := _on_grid(sample, domain)) is not None:
            return moved
        # A grid replaced the training table's own, whose names the model's file does not hold.
        replaced = "grid" in reading and not domain.headers and "grid" not in sample.reading
        if replaced and sample.reading and sample.values.shape[1:] == domain.shape:
            return sample
        if not any_grid and (moved := _from_shifted_grid(sample, domain)) is not None:
            return moved
        if not (any_grid and sample.has_grid and not sample.variables):
            raise _other_grid(sample, domain)
        sample = SparseCurves.from_curves(sample)
    axis = domain.curve_axis("Scoring visits")
    _check_unit(sample.axis(sample.times), axis)
    axis = axis if span is None or axis.period else replace(axis, points=span)
    return sample.with_visits(axis.locate(sample.times), sample.values)


def normalised(sample: Sample) -> SparseCurves:
    """Each curve's own span as 0 to 1. Curves then differ in their times, so they are visits."""
    visits = sample if isinstance(sample, SparseCurves) else SparseCurves.from_curves(sample)
    return visits.normalised()


def _conform_variables(data: Mapping[str, Any], domain: Domain) -> Curves:
    if set(data) != set(domain.parts):
        raise ValueError(f"The model has the variables {list(domain.parts)}, not {list(data)}.")
    parts = {
        name: as_curves(conform(data[name], part), None, "A model of several variables")
        for name, part in domain.parts.items()
    }
    return join_variables(parts, domain)


def _as_sample_like(data: Any, domain: Domain, reading: Mapping[str, Any]) -> Sample:
    """A sample from anything that a user passes. One curve by itself is a sample of one."""
    if isinstance(data, Curves | SparseCurves):
        return data
    if xarrays.is_xarray(data) and not isinstance(data, Mapping) and domain.axes:
        array = xarrays.arranged_like(data, domain.axes)
        return Curves(array, dim=array.dims[0])
    if hasattr(data, "iloc") and data.ndim == 1:
        data = data.to_numpy() if labels.counts_rows(data.index) else data.to_frame().T
    if (names := domain.variables) and (is_frame(data) or isinstance(data, Mapping)):
        made_up = names == tuple(f"x{at}" for at in range(len(names)))
        has_them = set(names) <= set(map(str, getattr(data, "columns", data)))
        table = as_variables(data, names if has_them or not made_up else None)
        return Curves(table.values).labelled_as(table)
    if is_frame(data):
        known = domain.headers and set(labels.headers_of(data) or ()) == set(domain.headers)
        return frame_sample(data, data.shape[1] if known else None, like=reading)
    values = data if hasattr(data, "shape") else as_numbers(data, "The data")
    one_curve = len(values.shape) == len(domain.shape)
    return as_sample(as_numbers(values, "The data")[None] if one_curve else values)


def _check_roles(sample: Sample, reading: Mapping[str, Any]) -> None:
    for role in ("time", "value"):
        own, fitted = sample.reading.get(role), reading.get(role)
        if own and fitted and own.casefold() != fitted.casefold():
            raise ValueError(
                f"The model was fitted with the {role} {fitted!r}, but this table has {own!r}; "
                "rename that column if they are the same."
            )


def _check_unit(own: Axis, fitted: Axis) -> None:
    units = unit_of(own.label), unit_of(fitted.label)
    if all(units) and units[0] != units[1]:
        raise ValueError(
            f"The model's grid is in {fitted.label!r}, but this data's is in {own.label!r}; "
            "give it in the model's unit."
        )


def _other_grid(curves: Curves, domain: Domain) -> ValueError:
    def extent(axes: tuple[Axis, ...], headers: tuple[str, ...] | None) -> str:
        points = " x ".join(f"{len(axis)} points from {axis.extent}" for axis in axes)
        return f"the columns {labels.listed(headers)}" if headers else points

    unknown = [name for name in curves.headers or () if name not in (domain.headers or ())]
    own = extent(curves.axes, tuple(unknown) if domain.headers else None)
    fitted = extent(domain.axes, domain.headers if unknown else None) or domain.size
    return ValueError(
        f"The data is on another grid than the model: {own} against {fitted}. Give the same "
        "points, with blanks where a value is missing; in Python, model.at(grid) moves the model."
    )


def _on_grid(curves: Curves, domain: Domain) -> Curves | None:
    """The curves in the domain's order, padded with NaN where they lack points."""
    indices = _by_header(curves, domain) or _by_point(curves, domain)
    if indices is None:
        return None
    if all(np.array_equal(index, np.arange(size)) for index, size in zip(indices, domain.shape)):
        return curves
    values = np.full((len(curves), *domain.shape), np.nan)
    values[np.ix_(np.arange(len(curves)), *indices)] = curves.rows.read().reshape(
        curves.values.shape
    )
    moved = curves.with_values(values, domain.axes)
    moved.headers = domain.headers
    return moved


def _from_shifted_grid(curves: Curves, domain: Domain) -> Curves | None:
    """Curves from the same instrument, whose clock was less than a step off the model's."""
    if not (domain.is_curve and curves.has_grid and len(curves.axes) == 1) or curves.variables:
        return None
    axis, own = domain.axes[0], curves.axes[0]
    if len(own) < _LEAST_SHIFTED or own.unit != axis.unit:
        return None
    step, own_step = (np.median(np.diff(np.sort(each.points))) for each in (axis, own))
    starts_alike = abs(own.span[0] - axis.span[0]) < 0.99 * step
    if abs(own_step / step - 1) > _SAME_STEP or not starts_alike:
        return None
    if own.span[1] > axis.span[1] + step:
        return None
    values = resample(curves.rows.read()[:, own.order], own.points[own.order], axis.points)
    values[:, axis.points > own.span[1] + step] = np.nan
    moved = curves.with_values(values, domain.axes)
    moved.headers = domain.headers
    moved.notes += ("The curves were interpolated onto the model's grid, less than a step away.",)
    return moved


def _by_header(curves: Curves, domain: Domain) -> list[Array] | None:
    """The place of each column on the model's grid, if the training table had those names."""
    own, fitted = curves.headers, domain.headers
    if own and not fitted and not curves.has_grid:  # pandas only numbered the training columns
        fitted = tuple(map(str, range(domain.shape[0])))
    grid_was_given = curves.has_grid and (not curves.reading or "grid" in curves.reading)
    if not (own and fitted) or grid_was_given or not set(own) <= set(fitted):
        return None
    return [labels.find(own, fitted, "The training table")]


def _by_point(curves: Curves, domain: Domain) -> list[Array] | None:
    """The place of each point along each axis. Without labels on one side, that is its order."""
    same_shape = curves.values.shape[1:] == domain.shape
    both_have_headers = bool(curves.headers and domain.headers)
    if not curves.has_grid or domain.parts or len(curves.axes) != len(domain.axes):
        in_order = [np.arange(size) for size in domain.shape]
        return in_order if same_shape and not both_have_headers else None
    indices = []
    for own, fitted in zip(curves.axes, domain.axes):
        _check_unit(own, fitted)
        if fitted.names and set(named_points(own)) == set(fitted.names):
            own = Axis.variables(named_points(own))
        if own.names and fitted.names:
            if not set(own.names) <= set(fitted.names):
                return None
            index = labels.find(own.names, fitted.names, "The model")
        elif own.names or fitted.names:
            if len(own) != len(fitted) or (own.names and both_have_headers):
                return None
            index = np.arange(len(own))
        elif np.array_equal(own.points, fitted.points):
            index = np.arange(len(own))
        else:
            index, exact = fitted.nearest(fitted.on_same_day(own.points))
            if not exact.all():
                only_counted = curves.is_numbered and same_shape and not both_have_headers
                return [own.order.argsort()] if only_counted else None
        indices.append(index)
    return indices
