"""The values of either kind of sample: checking them, and changing each one."""

from collections.abc import Callable

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.intake import Sample
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums, unmasked

#: From about here on every float is a whole number.
_ALL_WHOLE = 1e15


def is_count(values: Array) -> Array:
    return (values >= 0) & (values == np.floor(values)) & (values < _ALL_WHOLE)


def require(sample: Sample, allowed: Callable[[Array], Array], family: str, advice: str) -> None:
    """Refuse the first value that is neither `allowed` nor missing."""

    def first_wrong(block: Array) -> tuple[Sums, Array]:
        wrong = ~(allowed(block) | np.isnan(block))
        first = block[np.arange(len(block)), wrong.argmax(axis=1)]
        return [], np.where(wrong.any(axis=1), first, np.nan)[:, None]

    if isinstance(sample, Curves):
        found, owners = sample.rows.sweep(first_wrong, 1)[1][:, 0], np.arange(len(sample))
    else:
        found, owners = first_wrong(sample.values[:, None])[1][:, 0], sample.subjects
    if len(wrong := np.flatnonzero(~np.isnan(found))):
        raise ValueError(
            f"Curve {sample.ids[owners[wrong[0]]]} has the value {found[wrong[0]]:g}, but "
            f"family={family!r} {advice}"
        )


def largest(sample: Sample) -> float:
    def of_rows(block: Array) -> tuple[Sums, Array]:
        return [], np.fmax.reduce(block, axis=1, keepdims=True)

    values = sample.rows.sweep(of_rows, 1)[1] if isinstance(sample, Curves) else sample.values
    return float(np.nanmax(values))


def mapped(sample: Sample, function: Callable[[Array], Array]) -> Sample:
    """With a function applied to each value. A Dask array stays one."""
    if not isinstance(sample, Curves):
        return sample.with_visits(sample.times, function(sample.values))
    values = sample.values if hasattr(sample.values, "dask") else unmasked(sample.values)
    return sample.with_values(function(values.astype(float, copy=False)))
