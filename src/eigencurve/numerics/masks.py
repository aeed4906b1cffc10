"""Products with a matrix of zeros and ones, which are quick if the ones come in runs."""

from functools import cached_property
from typing import Any

import numpy as np

from eigencurve.numerics import Array

#: Runs pay if fewer than this share of the cells start or end one, among at least so many cells.
_FEW_EDGES, _LEAST_CELLS = 0.03, 100_000


class Mask:
    """A sum over a run of cells is the difference of two cumulative sums."""

    def __init__(self, cells: Array) -> None:
        self.cells = cells

    @cached_property
    def _edges(self) -> Any:
        """A sparse matrix with -1 where a run starts and 1 just after its end; None if no gain."""
        if self.cells.size < _LEAST_CELLS:
            return None
        padded = np.pad(self.cells, ((0, 0), (1, 1)))
        changes = padded[:, 1:] != padded[:, :-1]
        if np.count_nonzero(changes) > _FEW_EDGES * changes.size:
            return None
        from scipy.sparse import csr_array

        places = np.divmod(np.flatnonzero(changes), changes.shape[1])
        return csr_array((np.resize([-1.0, 1.0], len(places[0])), places), changes.shape)

    @cached_property
    def _numbers(self) -> Array:
        return self.cells.astype(float)

    def along_rows(self, table: Array) -> Array:
        """cells @ table."""
        if self._edges is None:
            return self._numbers @ table
        running = np.zeros((len(table) + 1, table.shape[1]))
        np.cumsum(table, axis=0, out=running[1:])
        return self._edges @ running

    def along_columns(self, table: Array) -> Array:
        """cells.T @ table."""
        if self._edges is None:
            return self._numbers.T @ table
        steps = (self._edges.T @ -table)[:-1]
        return np.cumsum(steps, axis=0, out=steps)

    def products(self, left: Array, right: Array) -> Array:
        """For each row, the sum of outer(left[:, j], right[:, j]) over its cells j."""
        if len(self.cells) < min(len(left), len(right)):
            return (left * self.cells[:, None, :]) @ right.T
        pairs = left.T[:, :, None] * right.T[:, None, :]
        sums = self.along_rows(pairs.reshape(len(pairs), len(left) * len(right)))
        return sums.reshape(len(self.cells), len(left), len(right))
