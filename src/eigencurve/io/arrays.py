"""Arrays on disk: .npy, Zarr and NetCDF."""

import importlib.util
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.data import Axis, Curves, xarrays
from eigencurve.data.tables.hints import Hints, Question
from eigencurve.io.extras import needed

_NETCDF = (".nc", ".nc4", ".cdf", ".netcdf")
#: A labelled array with more values is left on disk, if Dask is there to read it in blocks.
_MAX_LOADED = 30_000_000


def _is_zarr(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zarray", ".zgroup"))


def is_array(path: Path) -> bool:
    return path.suffix.lower() in (".npy", *_NETCDF) or _is_zarr(path)


def read_array(path: Path, hints: Hints) -> Curves:
    """`value` picks a variable, and `id` the dimension that counts the samples."""
    hints.refuse("to an array", "time", "cut", "table", "exclude", "where", "header", "delimiter")
    hints.refuse("to an array", "decimal", "dayfirst", "missing", "encoding", "sheet")
    if hints.layout != "rows":
        hints.refuse("to an array", "layout")
    if path.suffix.lower() in _NETCDF:
        needed("netCDF4", "formats", "Reading NetCDF")
        return _labelled(path, "netcdf4", hints.value, hints)
    if path.suffix.lower() == ".npy":
        hints.refuse("to an array", "id", "value")
        return Curves(_mapped(path))
    zarr = needed("zarr", "large", "Reading Zarr")
    node = zarr.open(path, mode="r")
    if isinstance(node, zarr.Array):
        if _has_dimensions(node) and _is_zarr(path.resolve().parent):
            return _labelled(path.resolve().parent, "zarr", path.resolve().name, hints)
        arrays = {path.name: node}
    else:
        arrays = dict(node.arrays())
        if arrays and all(map(_has_dimensions, arrays.values())):
            return _labelled(path, "zarr", hints.value, hints)
    hints.refuse("to an array without named dimensions", "id")
    return Curves(_variable(arrays, hints.value))


def _mapped(path: Path) -> Any:
    """np.load would take any other file for a pickle, and advise opening it unsafely."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise ValueError(f"The file is damaged, or is not an array of numbers: {error}") from error


def _has_dimensions(array: Any) -> bool:
    """Whether xarray wrote it, with fill values, packing and coordinates to decode."""
    named = getattr(array.metadata, "dimension_names", None) or "_ARRAY_DIMENSIONS" in array.attrs
    return bool(named) or not array.ndim


def _variable(arrays: Any, wanted: str | None) -> Any:
    names = [name for name in arrays if arrays[name].ndim > 1 and arrays[name].dtype.kind in "fiub"]
    if not names:
        raise ValueError("No variable has numbers on two or more dimensions, as curves do.")
    if wanted in names or (wanted is None and len(names) == 1):
        return arrays[wanted or names[0]]
    problem = "Which variable?" if wanted is None else f"There is no variable {wanted!r} of curves"
    raise Question.about(problem, "value", sorted(names))


def _opened(path: Path, engine: str) -> Any:
    """Times stay numbers if they make no dates: a climatology's year 0, or "months since"."""
    xarray = needed("xarray", "formats" if engine == "netcdf4" else "large", f"Reading {path.name}")
    options = {"consolidated": False} if engine == "zarr" else {}
    # Bounds and projections are then coordinates, and no candidates for the data.
    opened = partial(xarray.open_dataset, path, engine=engine, decode_coords="all", **options)
    try:
        return opened()
    except OSError as error:
        raise ValueError(f"The file is damaged, or cannot be opened: {error}.") from error
    except ValueError:
        return opened(decode_times=False)


def _undated(array: Any) -> list[str]:
    """A note for each time that was left as numbers."""
    units = {name: str(own.attrs.get("units")) for name, own in array.coords.items()}
    return [
        f"{name!r} kept as numbers in {unit!r}, as not all of the file's times make dates"
        for name, unit in units.items()
        if " since " in unit
    ]


def _labelled(path: Path, engine: str, variable: str | None, hints: Hints) -> Curves:
    dataset = _opened(path, engine)
    with dataset:
        array = _variable(dataset.data_vars, variable)
        if len(hints.id) > 1 or not set(hints.id) <= set(array.dims):
            raise Question.about("The id must be one of the dimensions", "id", array.dims)
        dim = hints.id[0] if hints.id else None
        if hints.fitted and dim is None:
            array = _arranged(array, hints.fitted)
            dim = array.dims[0]
        dim = dim or _samples(array)
        if array.size > _MAX_LOADED and importlib.util.find_spec("dask"):
            array = array.chunk({name: "auto" if name == dim else -1 for name in array.dims})
        else:
            array = array.load()
    curves = Curves(array, dim=dim)
    curves.origin = f"value from {array.name!r}, a sample for each {dim!r}"
    curves.notes += tuple(_undated(array))
    return curves


def _arranged(array: Any, fitted: tuple[Axis, ...]) -> Any:
    """For a model with a grid, by the names of the dimensions; for one without, in order."""
    if any(axis.label in array.dims or (axis.span != (0, 1) and not axis.names) for axis in fitted):
        return xarrays.arranged_like(array, fitted)
    return array.drop_vars(array.dims[1:], errors="ignore")


def _samples(array: Any) -> str:
    long = [name for name in array.dims if array.sizes[name] > 1]
    try:
        return xarrays.sample_dim(array, long if len(long) > 1 else list(array.dims))
    except ValueError as error:
        raise Question.about("Which dimension counts the samples?", "id", long) from error
