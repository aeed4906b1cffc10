"""What users pass, as NumPy arrays."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.blocks import unmasked


def is_frame(data: object) -> bool:
    return hasattr(data, "columns")


def is_stored(values: Any) -> bool:
    """Whether this is an array of numbers on disk or on a cluster, to be read in blocks."""
    lazy = isinstance(values, np.memmap) or getattr(values, "chunks", None) is not None
    if not (lazy and hasattr(values, "dtype") and values.dtype.kind in "fiub"):
        return False
    if np.isnan(values.shape).any():
        raise ValueError("The array's size is unknown; call its compute_chunk_sizes() first.")
    return True


def as_numbers(values: Any, name: str) -> Array:
    """A real array, not copied if it already is one. Masked and missing entries become NaN."""
    if isinstance(values, str | os.PathLike):
        raise ValueError(
            f"{name} must be numbers, not the text {str(values)!r}; ec.read opens files."
        )
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass a dense array, with NaN for gaps.")
    try:
        array = unmasked(values)
    except ValueError as error:
        raise ValueError(
            f"{name} has rows that differ in length; pad them with NaN, or use SparseCurves."
        ) from error
    if array.dtype.kind in "iub" or (array.dtype.kind == "f" and 4 <= array.itemsize <= 8):
        return array
    if array.dtype.kind in "cmM":
        raise ValueError(f"{name} must be real numbers, not {array.dtype}.")
    try:
        if hasattr(values, "isna"):
            array = np.where(values.isna(), np.nan, array)
        return array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers: {error}.") from error


def finite_vector(values: Any, name: str, length: int | None = None) -> Array:
    """A float vector without NaN or infinity; `length` is the number of curves it must match."""
    vector = as_numbers(values, name).astype(float)
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {vector.shape}.")
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} has {len(vector)} values for {length} curves; give one for each.")
    if not np.isfinite(vector).all():
        at = int(np.argmin(np.isfinite(vector)))
        shown = "NaN" if np.isnan(vector[at]) else "an infinite value"
        raise ValueError(f"{name} has {shown} at position {at}; correct it or remove it.")
    return vector


def as_column(values: Any) -> Array:
    """Numbers, dates or labels. Masked entries become NaN, NaT or None."""
    column = np.asanyarray(values)
    if not isinstance(column, np.ma.MaskedArray):
        return np.asarray(column)
    if column.dtype.kind in "fiub":
        return unmasked(column)
    blank = np.array("NaT", column.dtype) if column.dtype.kind in "mM" else np.array(None)
    return np.where(np.ma.getmaskarray(column), blank, column.data)


def named_columns(table: Any) -> dict[str, Array]:
    """The columns of a data frame or a mapping."""
    if table is None:
        return {}
    names = table.keys() if isinstance(table, Mapping) else table.columns
    return {str(name): as_column(table[name]) for name in names}


def evenly(count: int, most: int) -> Array:
    """At most `most` of `count` positions, evenly spread from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def is_absent(label: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "NaT", "<NA>"))


def first_seen(labels: Array) -> tuple[Array, Array]:
    """A code for each label, and the distinct labels in the order that they first appear."""
    if labels.dtype.kind == "O":
        seen: dict[Any, int] = {}
        codes = np.fromiter((seen.setdefault(label, len(seen)) for label in labels), np.intp)
        return codes, np.fromiter(seen, object)
    # Rows usually come grouped, so only the first of each run is sorted.
    heads = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    distinct, first, codes = np.unique(labels[heads], return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[codes].repeat(np.diff(heads, append=len(labels))), distinct[order]


def blanks(cells: Array) -> Array:
    """Which cells are NaN, None, NA or empty text."""
    if cells.dtype.kind in "fiub":
        return np.isnan(cells)
    return np.array([is_absent(cell) or not str(cell).strip() for cell in cells], bool)
