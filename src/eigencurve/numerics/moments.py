"""The standard deviation of each column, in one pass over rows that may have gaps."""

from functools import partial

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.eigen import EPSILON

#: These many rows give each column an origin and a unit in which its squares lose no digits.
_EXAMPLES = 32
#: Values within these many powers of ten of 1 can be squared as they are.
_SAFE_DIGITS = 100


@np.errstate(all="ignore")
def deviations(rows: Rows) -> Array:
    """Of the observed values: zero for a constant column, and NaN for an empty one."""
    examples = rows.sample(_EXAMPLES).astype(float)
    origin = np.fmin.reduce(examples, axis=0)
    if np.isnan(origin).any():
        origin = np.where(np.isnan(origin), _any_values(rows), origin)
    unit = np.fmax(np.fmax.reduce(examples - origin, axis=0), EPSILON * np.abs(origin))
    unit[~(unit > 0)] = unit[unit > 0].max(initial=0) or 1.0
    if np.abs(np.log10(unit)).max() < _SAFE_DIGITS:
        unit = None
    (counts, sums, squares), _ = rows.sweep(partial(_moments, origin, unit))
    variance = np.maximum(squares - sums**2 / counts, 0) / np.maximum(counts - 1, 1)
    spread = np.sqrt(variance) * (1 if unit is None else unit)
    return np.where(spread <= 2 * EPSILON * np.abs(origin), 0, spread)


def _any_values(rows: Rows) -> Array:
    """Roughly each column's mean."""
    (counts, sums, _), _ = rows.sweep(partial(_moments, 0.0, None))
    return sums / counts


@np.errstate(all="ignore")
def _moments(origin: Array | float, unit: Array | None, block: Array) -> tuple[Sums, None]:
    block = np.subtract(block, origin, dtype=float)
    if unit is not None:
        block /= unit
    ones = np.ones(len(block))
    counts, sums = np.full(block.shape[1], len(block)), ones @ block
    if np.isnan(sums).any():
        missing = np.isnan(block)
        np.copyto(block, 0, where=missing)
        counts, sums = counts - missing.sum(axis=0), ones @ block
    return [counts, sums, np.einsum("ij,ij->j", block, block)], None
