"""A matrix read as blocks of rows, so that no step needs a copy of the whole."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import cores, parallel_map, shares

Sums: TypeAlias = list[Array]
#: Maps a block to fresh arrays that are summed over all blocks, and to an output per row.
Task: TypeAlias = Callable[[Array], tuple[Sums, Array | None]]

CACHE_CELLS = 120_000  # a block, its shifted copy and the factors fit in a 2 MB cache
_SLAB_CELLS = 16_000_000
_FILLING_CELLS, _MAX_FILLED_CELLS = 500_000, 20_000_000
_THREAD_CELLS = 150_000  # below this, starting a thread costs more than it saves


def add_sums(terms: Iterable[Sums]) -> Sums:
    """Add lists of arrays, entry by entry, into the first."""
    remaining = iter(terms)
    total = next(remaining)
    for term in remaining:
        for running, addend in zip(total, term):
            running += addend
        del term
    return total


def _as_it_is(block: Array) -> tuple[Sums, Array]:
    return [], block


def unmasked(values: Any) -> Array:
    """Any array in memory, with NaN where it is masked: np.asarray would show what lies beneath."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, list | tuple) and has_mask(values):
        return np.array([unmasked(row) for row in values])
    array = np.asanyarray(values.compute() if hasattr(values, "dask") else values)
    if hasattr(array, "mask"):
        return np.ma.filled(array.astype(float), np.nan)
    return np.asarray(array)


def has_mask(rows: Any) -> bool:
    """Whether this is a masked array or netCDF4 variable, or nested lists that hold one."""
    if not isinstance(rows, list | tuple):
        return hasattr(rows, "mask") and not callable(rows.mask)  # pandas has such a method
    return bool(rows) and not np.isscalar(rows[0]) and any(map(has_mask, rows))


@dataclass(frozen=True)
class Rows:
    """The rows of an array, each flattened and cut down to `columns` and divided by `scale`.

    The array is in memory, a memory map, a Zarr array or a Dask array.
    """

    values: Any
    columns: Array | None = None
    scale: Array | None = None
    #: Fills the gaps of each block that is read. It is worth its set-up only on a large one.
    fill: Callable[[Array], Array] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        count, *grid_shape = self.values.shape
        return count, math.prod(grid_shape) if self.columns is None else len(self.columns)

    @property
    def in_memory(self) -> bool:
        return type(self.values) is np.ndarray

    @property
    def has_columns(self) -> bool:
        """Whether columns can be read about as easily as rows."""
        return isinstance(self.values, np.ndarray) and self.fill is None

    def select(self, columns: Array | None) -> Self:
        return replace(self, columns=columns)

    def divided(self, scale: Array) -> Self:
        return replace(self, scale=scale)

    def filled(self, fill: Callable[[Array], Array]) -> "Rows":
        """Few rows are filled once; many, again in each pass."""
        rows = replace(self, fill=fill)
        if math.prod(self.shape) > _MAX_FILLED_CELLS:
            return rows
        return Rows(rows.sweep(_as_it_is, self.shape[1])[1])

    def read(self, rows: slice | Array = slice(None)) -> Array:
        block = unmasked(self.values[rows])
        block = block.reshape(len(block), math.prod(block.shape[1:]))
        if self.columns is not None:
            block = block.take(self.columns, axis=1)
        block = block if self.scale is None else block / self.scale
        return block if self.fill is None else self.fill(block)

    def few(self, count: int) -> tuple[Array, Self]:
        """At most `count` rows spread over the matrix, with their numbers."""
        total = self.shape[0]
        if isinstance(self.values, np.ndarray):
            step = math.ceil(total / count)
            some = self if step == 1 else replace(self, values=self.values[::step])
            return np.arange(0, total, step), some
        # Chunked arrays are read a chunk at a time, so the rows come in two runs.
        runs = [
            slice(at, min(at + max(count // 2, 1), stop))
            for at, stop in ((0, total // 2), (total // 2, total))
        ]
        values = np.concatenate([unmasked(self.values[run]) for run in runs])
        return np.r_[runs[0], runs[1]], replace(self, values=values)

    def sample(self, count: int) -> Array:
        return self.few(count)[1].read()

    def sweep(
        self, task: Task, width: int = 0, height: int = 0, threads: bool = True
    ) -> tuple[Sums, Array]:
        """Run a task on every block. Return its sums, and its `width` outputs for each row."""
        count, size = self.shape
        height = height or max(CACHE_CELLS // size, min(32, count // 50), 1)
        height = height if self.fill is None else max(height, _FILLING_CELLS // size)
        if hasattr(self.values, "dask"):
            from eigencurve.numerics.cluster import sweep_chunks

            return sweep_chunks(
                self.values, partial(replace(self, values=None)._on_chunk, task, width, height)
            )
        if count <= height and count * size < _THREAD_CELLS:
            sums, output = task(self.read())
            return sums, np.empty((count, 0)) if output is None else output
        outputs, slab = np.empty((count, width)), self._slab_height(height)

        def run(share: range) -> Iterator[Sums]:
            for first in range(share.start * slab, share.stop * slab, slab):
                held = replace(self, values=self.values[first : first + slab])
                for start in range(0, len(held.values), height):
                    sums, output = task(held.read(slice(start, start + height)))
                    if output is not None:
                        outputs[first + start :][: len(output)] = output
                    yield sums
                    del sums
                advance(len(held.values))

        slabs = -(-count // slab)
        parts = shares(slabs, least=-(-_THREAD_CELLS // (size * slab)) if threads else slabs)
        with progress("A pass over the data", count) as advance:
            return add_sums(parallel_map(lambda share: add_sums(run(share)), parts)), outputs

    def _slab_height(self, height: int) -> int:
        """How many rows to fetch at once: whole chunks of a chunked array, if they are not huge."""
        count, size = self.shape
        if isinstance(self.values, np.ndarray):
            return min(height * -(-count // (64 * height)), -(-count // cores()))
        chunk = self.values.chunks[0]
        return max(min(chunk * -(-_SLAB_CELLS // (8 * chunk * size)), _SLAB_CELLS // size), 1)

    def _on_chunk(self, task: Task, width: int, height: int, chunk: Array) -> tuple[Sums, Array]:
        return replace(self, values=chunk).sweep(task, width, height, threads=False)


@dataclass(frozen=True)
class SideBySide:
    """Several matrices as one stored array, of which only the rows that are asked for are read."""

    parts: Sequence[Rows]
    #: For each part: the row that each of the whole's has there, if that is not the same.
    orders: Sequence[Array | None]
    count: int

    dtype = np.dtype(float)

    def __len__(self) -> int:
        return self.count

    @property
    def shape(self) -> tuple[int, int]:
        return self.count, sum(part.shape[1] for part in self.parts)

    @property
    def chunks(self) -> tuple[int, int]:
        heights = [np.ravel(getattr(part.values, "chunks", [1])[0])[0] for part in self.parts]
        return int(max(heights)), self.shape[1]

    def __getitem__(self, rows: slice | Array) -> Array:
        pairs = zip(self.parts, self.orders)
        return np.hstack([part.read(rows if at is None else at[rows]) for part, at in pairs])

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self[:]
