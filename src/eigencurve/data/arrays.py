"""What users pass, as NumPy arrays; and the checks that many functions share."""

import os
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from eigencurve.numerics import Array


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
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    if isinstance(values, str | os.PathLike):
        raise ValueError(
            f"{name} must be numbers, not the text {str(values)!r}; ec.read opens files."
        )
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass a dense array, with NaN for gaps.")
    try:
        array = np.asarray(values)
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


def named_columns(table: Any) -> dict[str, Array]:
    """The columns of a data frame or a mapping."""
    if table is None:
        return {}
    names = table.keys() if isinstance(table, Mapping) else table.columns
    return {str(name): np.asarray(table[name]) for name in names}


def check_meta(meta: Any, count: int) -> None:
    for name, column in named_columns(meta).items():
        if len(column) != count:
            raise ValueError(f"meta[{name!r}] has {len(column)} rows for {count} curves.")


def evenly(count: int, most: int) -> Array:
    """At most `most` of `count` positions, evenly spread from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def is_absent(label: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "NaT", "<NA>"))


def in_order_of(ids: Array | None, table: Any) -> Any:
    """A pandas series or frame whose index holds exactly these ids, put in their order."""
    if ids is None or not hasattr(table, "iloc") or type(table.index).__name__ == "RangeIndex":
        return table
    places = {str(label): at for at, label in enumerate(table.index)}
    wanted = list(map(str, ids))
    if len(places) == len(table) == len(wanted) and places.keys() == set(wanted):
        return table.iloc[[places[name] for name in wanted]]
    return table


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


class Subjects:
    """What curves and visits share: they can be indexed by subject, also by scikit-learn."""

    meta: Any
    names: Any
    #: How the sample was found in a file or a table.
    origin: str = ""
    #: The options of `ec.read` that find it there again.
    reading: Mapping[str, Any] = {}

    def __len__(self) -> int:
        raise NotImplementedError

    def take(self, index: Array) -> Self:
        """The subjects at these positions, without covariates."""
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, key: Any) -> Self:
        """The subjects that positions, a slice, a mask or text ids pick."""
        if not isinstance(key, tuple) and np.asarray(key).dtype.kind == "U":
            places = {
                str(name): at for at, name in enumerate(() if self.names is None else self.names)
            }
            key = [places[name] for name in np.atleast_1d(key).tolist()]
        rows = np.atleast_1d(np.arange(len(self))[key])
        taken = self.take(rows)
        if hasattr(self.meta, "iloc"):
            taken.meta = self.meta.iloc[rows]
        elif self.meta is not None:
            taken.meta = {name: column[rows] for name, column in named_columns(self.meta).items()}
        return taken


def check_count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_nonnegative(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a number of at least 0, not {value!r}.")
    return float(value)


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def refuse_options(reason: str, **options: Any) -> None:
    """Refuse each option that was set although it does not apply."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise ValueError(f"{name} does not apply {reason}; leave it out.")
