"""Sums over the rows that share a code."""

import numpy as np

from eigencurve.numerics import Array


def sums_by(codes: Array, values: Array) -> Array:
    """A row for each code from 0 to the largest. Rows that stand alone are not copied."""
    from scipy.sparse import csr_array

    if np.array_equal(codes, np.arange(len(codes))):
        return values
    shape = (codes.max() + 1, len(codes))
    members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), shape)
    return (members @ values.reshape(len(codes), -1)).reshape(shape[0], *values.shape[1:])
