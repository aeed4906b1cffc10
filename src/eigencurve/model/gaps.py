"""The conditional expectation of the missing cells of curves on a grid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array


class GapBatch(NamedTuple):
    """Some rows with gaps: which `columns` are `missing`, and each row's factor covariance."""

    rows: Array
    columns: Array
    missing: Array
    covariance: Array


def residual_variance(factor: Array, variance: Array) -> Array:
    """What the factor leaves at each cell, kept away from zero so that no cell is trusted fully."""
    left = np.maximum(variance - np.einsum("kj,kj->j", factor, factor), 0)
    share = max(0.1 * left.sum() / max(variance.sum(), 1e-320), 1e-10)
    return np.maximum(left, share * variance + 1e-12 * variance.mean() + 1e-320)


def gap_products(missing: Array, left: Array, right: Array) -> Array:
    """For each row, the sum of outer(left[:, j], right[:, j]) over its missing cells j."""
    if len(missing) < min(len(left), len(right)):
        return (left * missing[:, None, :]) @ right.T
    pairs = (left[:, None, :] * right).reshape(len(left) * len(right), missing.shape[1])
    return (missing @ pairs.T).reshape(len(missing), len(left), len(right))


def fill_gaps(
    values: Array, missing: Array, mean: Array, factor: Array, variance: Array
) -> Iterator[GapBatch]:
    """Fill the missing cells in place, under x = mean + z @ factor + independent noise.

    Given the observed cells o, z has the precision I + F_o D_o^-1 F_o'.
    """
    deviation = np.sqrt(residual_variance(factor, variance))
    scaled, rank = factor / deviation, len(factor)
    full = np.eye(rank) + scaled @ scaled.T
    gappy = np.flatnonzero(missing.any(axis=1))
    height = max(min(2_000_000 // len(mean), 2_000_000 // max(rank, 1) ** 2), 1)
    for rows in np.split(gappy, range(height, len(gappy), height)) if len(gappy) else ():
        columns = np.flatnonzero(missing[rows].any(axis=0))
        absent = missing[np.ix_(rows, columns)].astype(float)
        lost = gap_products(absent, scaled[:, columns], scaled[:, columns])
        covariance = np.linalg.inv(full - lost)
        evidence = np.where(missing[rows], 0, (values[rows] - mean) / deviation) @ scaled.T
        expected = mean + (covariance @ evidence[..., None])[..., 0] @ factor
        values[rows] = np.where(missing[rows], expected, values[rows])
        yield GapBatch(rows, columns, absent, covariance)
