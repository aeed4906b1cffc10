"""The conditional expectation of the missing cells of curves on a grid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.masks import Mask

#: Rows are filled in batches of about these many cells, or entries of their covariances.
BATCH_CELLS = 1_000_000


class GapBatch(NamedTuple):
    """Some rows with gaps: which `columns` are `missing`, and the posterior of each row's z."""

    rows: Array
    columns: Array
    missing: Mask
    scores: Array
    covariance: Array


def residual_variance(factor: Array, variance: Array) -> Array:
    """What the factor leaves at each cell, kept away from zero so that no cell is trusted fully."""
    left = np.maximum(variance - np.einsum("kj,kj->j", factor, factor), 0)
    share = max(0.1 * left.sum() / max(variance.sum(), 1e-320), 1e-10)
    return np.maximum(left, share * variance + 1e-12 * variance.mean() + 1e-320)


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
    height = max(2 * BATCH_CELLS // max(len(mean), rank**2), 1)
    for rows in np.split(gappy, range(height, len(gappy), height)) if len(gappy) else ():
        block, absent = values[rows], missing[rows]
        columns = np.flatnonzero(absent.any(axis=0))
        mask = Mask(absent if len(columns) == len(mean) else absent[:, columns])
        covariance = np.linalg.inv(full - mask.products(scaled[:, columns], scaled[:, columns]))
        centred = block - mean
        np.copyto(centred, 0, where=absent)
        scores = (covariance @ (centred @ (scaled / deviation).T)[..., None])[..., 0]
        np.add(np.matmul(scores, factor, out=centred), mean, out=block, where=absent)
        values[rows] = block
        yield GapBatch(rows, columns, mask, scores, covariance)


def filled(mean: Array, factor: Array, variance: Array, block: Array) -> Array:
    """A copy of the block without gaps."""
    block = block.astype(float)
    for _ in fill_gaps(block, np.isnan(block), mean, factor, variance):
        pass
    return block
