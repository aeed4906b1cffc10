"""xarray input, matched by the names of its dimensions. Nothing here imports xarray."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data.axis import Axis, Sphere, default_axes
from eigencurve.numerics import Array

_SPHERE: dict[str, Sphere] = {
    **dict.fromkeys(("lat", "latitude", "degrees_north"), "latitude"),
    **dict.fromkeys(("lon", "longitude", "degrees_east"), "longitude"),
}
_SPACE = re.compile(r"[xyz]|r?lat|r?lon|latitude|longitude|p?lev(el)?|depth|height", re.IGNORECASE)
_TIME = re.compile(r"(\w+_)?(time|date)|year|month|day", re.IGNORECASE)
_IMAGE = re.compile(r"rows?|col(umn)?s?|n?[ijxy]|south_north|west_east", re.IGNORECASE)


class Field(NamedTuple):
    """An xarray's parts, with the samples first."""

    values: Any
    axes: tuple[Axis, ...]
    has_grid: bool
    ids: Array | None
    dim: str
    notes: tuple[str, ...]
    covariates: Any


def is_xarray(data: Any) -> bool:
    return hasattr(data, "dims") and hasattr(data, "coords")


def _sphere(array: Any, dim: str) -> Sphere | None:
    if dim not in array.coords or array[dim].dtype.kind not in "fiu":
        return None
    about = array[dim].attrs
    names = (dim, about.get("standard_name"), about.get("units"))
    return next(filter(None, (_SPHERE.get(str(name).lower()) for name in names)), None)


def _has_dates(array: Any, dim: str) -> bool:
    return array[dim].dtype.kind == "M" or hasattr(array[dim].values[0], "calendar")


def _is_time(array: Any, dim: str) -> bool:
    return _has_dates(array, dim) or bool(_TIME.fullmatch(str(dim)))


def _is_space(array: Any, dim: str) -> bool:
    pixels = array.ndim > 2 and _IMAGE.fullmatch(str(dim))
    return bool(_sphere(array, dim) or _SPACE.fullmatch(str(dim)) or pixels)


def sample_dim(array: Any, dims: list[str]) -> str:
    """The first dimension, as in (subject, time); but if that is a direction in space, time."""
    if len(dims) == 1 or not _is_space(array, dims[0]):
        return dims[0]
    others = [dim for dim in dims if not _is_space(array, dim)]
    others = [dim for dim in others if _is_time(array, dim)] or others
    if len(others) != 1:
        raise ValueError(f"Which dimension counts the samples? Set dim to one of {dims}.")
    return others[0]


def _axis(array: Any, dim: str, default: Axis) -> Axis:
    if dim not in array.coords:
        return replace(default, label=str(dim))
    points = array[dim].values
    if isinstance(points[0], str):
        return replace(Axis.variables(points.tolist()), label=str(dim))
    return replace(Axis.of(points, str(dim)), sphere=_sphere(array, dim))


def unpack(array: Any, dim: str | None) -> Field:
    """Dimensions with one level are dropped, and the coordinates of the others are the grid."""
    if dim is not None and dim not in array.dims:
        raise ValueError(f"dim must be one of the dimensions {list(array.dims)}, not {dim!r}.")
    long = [name for name in array.dims if array.sizes[name] > 1]
    notes: tuple[str, ...] = ()
    if dim is None:
        dim = sample_dim(array, long if len(long) > 1 else list(array.dims))
        if len(long) > 1 and dim != long[0]:
            notes = (f"The samples lie along {dim!r}; dim= picks another dimension.",)
    others = [name for name in long if name != dim]
    array = array.squeeze([name for name in array.dims if name not in (dim, *others)])
    array = array.transpose(dim, *others)
    defaults = default_axes(array.shape[1:])
    axes = tuple(_axis(array, name, default) for name, default in zip(others, defaults))
    has_grid = any(name in array.coords for name in others)
    ids = array[dim].values if dim in array.coords else None
    return Field(array.data, axes, has_grid, ids, str(dim), notes, _covariates(array, dim))


def _covariates(array: Any, dim: str) -> Any:
    """The other coordinates along the samples; and for dates, their month and their year."""
    import pandas as pd

    along = (name for name, own in array.coords.items() if own.dims == (dim,) and name != dim)
    columns: dict[str, Any] = {str(name): array[name].values for name in along}
    if _has_dates(array, dim):
        dates = array[dim].dt
        if len(np.unique(dates.month)) > 1:
            columns.setdefault("month", pd.Categorical(dates.month.values, ordered=True))
        columns.setdefault("year", (dates.year + (dates.dayofyear - 1) / 366).values)
    return pd.DataFrame(columns) if columns else None


def _dim_of(array: Any, axis: Axis) -> str | None:
    """The dimension that has an axis's name, or that is a latitude or longitude as it is."""
    if axis.label in array.dims:
        return axis.label
    sphere = axis.sphere or _SPHERE.get(axis.label.lower())
    return next((dim for dim in array.dims if sphere and _sphere(array, dim) == sphere), None)


def arranged_like(array: Any, axes: tuple[Axis, ...]) -> Any:
    """New data with its samples first, then a dimension for each axis. One field is one sample."""
    named = [_dim_of(array, axis) for axis in axes]
    free = [dim for dim in array.dims if dim not in named and array.sizes[dim] > 1]
    single = [dim for dim in array.dims if dim not in (*named, *free)]
    if len(free) == named.count(None) + 1:
        dim = sample_dim(array, free)
        free.remove(dim)
    elif len(free) != named.count(None):
        raise ValueError(
            f"The data has the dimensions {list(array.dims)}, but the model needs "
            f"{[axis.label for axis in axes]} and one for the samples."
        )
    elif single:
        dim = next((dim for dim in single if _is_time(array, dim)), single[0])
    else:
        dim = "_sample"
        array = array.expand_dims(dim)
    return array.transpose(dim, *(name or free.pop(0) for name in named), ...)


def weights_on(weights: Any, axes: tuple[Axis, ...]) -> Any:
    """Weights with a dimension for each axis, at its points. Those they lack have length one."""
    weights = weights.squeeze()
    named = [_dim_of(weights, axis) for axis in axes]
    if not any(named) and weights.ndim == len(axes):  # the data's own axes have no names
        named = list(weights.dims)
    if unknown := [dim for dim in weights.dims if dim not in named]:
        raise ValueError(
            f"weights have the dimension {unknown[0]!r}, but the data has "
            f"{[axis.label for axis in axes]}."
        )
    for dim, axis in zip(named, axes):
        if dim is not None and dim in weights.coords:
            weights = weights.isel({dim: axis.positions_among(weights[dim].values, "weights")})
    shape = [weights.sizes.get(dim, 1) for dim in named]
    return np.asarray(weights.transpose(*filter(None, named))).reshape(shape)
