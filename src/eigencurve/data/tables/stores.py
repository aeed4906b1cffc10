"""Where a table's cells are kept."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map

#: Columns are turned into rows in blocks of about this size, which stay in the processor's cache.
_BLOCK_CELLS, _MIN_BLOCK_ROWS = 500_000, 500


class Store(Protocol):
    n_rows: int
    #: For each column, whether it is known to have nothing but numbers and gaps.
    holds_numbers: list[bool]
    #: Whether columns of labels come as codes that count them in order of appearance.
    is_coded: bool

    def cells(self, position: int) -> Any:
        """A column as a chunked Arrow array: of numbers, if it holds numbers."""

    def written(self, position: int) -> Any:
        """A column as the file spells it, in which 007 is not 7."""

    def matrix(self, positions: list[int], rows: Array | None) -> Array:
        """These rows, or all, of columns that hold numbers. Unless it is new, it is read-only."""


def is_numeric(kind: Any) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind)


class ArrowStore:
    """An Arrow table. If it was parsed from text, `reread` gives a column's own spelling."""

    def __init__(self, data: Any, reread: Callable[[int], Any] | None = None) -> None:
        self.data, self.reread, self.n_rows = data, reread, data.num_rows
        self.holds_numbers = list(map(is_numeric, data.schema.types))
        self.is_coded = reread is not None

    def cells(self, position: int) -> Any:
        return self.data.column(position)

    def written(self, position: int) -> Any:
        if self.reread and self.holds_numbers[position]:
            return self.reread(position)
        return self.cells(position)

    def matrix(self, positions: list[int], rows: Array | None) -> Array:
        data = self.data.select(positions)
        data = data if rows is None else data.take(rows)
        block_rows = max(_BLOCK_CELLS // len(positions), _MIN_BLOCK_ROWS)
        return as_matrix(data.to_batches(block_rows), len(positions))


class FrameStore(ArrowStore):
    """The columns of a pandas frame, after those of its index. Its floats are lent, not copied."""

    def __init__(self, data: Any, frame: Any) -> None:
        super().__init__(data)
        self.frame, self.first = frame, data.num_columns - frame.shape[1]

    def matrix(self, positions: list[int], rows: Array | None) -> Array:
        own = np.array(positions) - self.first
        if rows is None and own[0] >= 0 and (np.diff(own) == 1).all():
            run = self.frame.iloc[:, own[0] : own[-1] + 1]
            if all(kind in (np.float64, np.float32) for kind in set(run.dtypes)):
                lent = run.to_numpy().view()
                lent.flags.writeable = False
                return lent
        return super().matrix(positions, rows)


def as_matrix(batches: Sequence[Any], width: int) -> Array:
    starts = np.cumsum([0, *map(len, batches)])
    out = np.empty((starts[-1], width))

    def copy(at: int) -> None:
        if len(batches[at]):
            block = batches[at].to_tensor(null_to_nan=True, row_major=False).to_numpy()
            out[starts[at] : starts[at + 1]] = block

    parallel_map(copy, range(len(batches)))
    return out
