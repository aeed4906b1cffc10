"""A matrix read as blocks of rows, so that no step needs a copy of the whole."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map, shares

Sums: TypeAlias = list[Array]
#: Maps a block to fresh arrays that are summed over all blocks, and to an output per row.
Task: TypeAlias = Callable[[Array], tuple[Sums, Array | None]]

CACHE_CELLS = 120_000  # a block, its shifted copy and the factors fit in a 2 MB cache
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


@dataclass(frozen=True)
class Rows:
    """The rows of an array, each flattened and cut down to `columns` and divided by `scale`."""

    values: Any
    columns: Array | None = None
    scale: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        count = self.values.shape[0]
        return count, self.values.size // count if self.columns is None else len(self.columns)

    @property
    def in_memory(self) -> bool:
        """Whether a pass is cheap and columns can be read as easily as rows."""
        return type(self.values) is np.ndarray and self.scale is None

    def select(self, columns: Array | None) -> Self:
        return replace(self, columns=columns)

    def divided(self, scale: Array) -> Self:
        return replace(self, scale=scale)

    def read(self, rows: slice | Array = slice(None)) -> Array:
        block = np.asarray(self.values[rows])
        block = block.reshape(len(block), math.prod(block.shape[1:]))
        if self.columns is not None:
            block = block.take(self.columns, axis=1)
        return block if self.scale is None else block / self.scale

    def every(self, step: int) -> Self:
        return replace(self, values=self.values[::step]) if step > 1 else self

    def sample(self, count: int) -> Array:
        """At most `count` rows, spread over the matrix."""
        return self.read(slice(None, None, -(-self.shape[0] // count)))

    def sweep(
        self, task: Task, width: int = 0, height: int = 0, threads: bool = True
    ) -> tuple[Sums, Array]:
        """Run a task on every block. Return its sums, and its `width` outputs for each row."""
        count, size = self.shape
        height = height or max(CACHE_CELLS // size, min(32, count // 50), 1)
        if count <= height and count * size < _THREAD_CELLS:
            sums, output = task(self.read())
            return sums, np.empty((count, 0)) if output is None else output
        outputs = np.empty((count, width))

        def run(share: range) -> Iterator[Sums]:
            for start in share[::height]:
                rows = slice(start, min(start + height, share.stop))
                sums, output = task(self.read(rows))
                if output is not None:
                    outputs[rows] = output
                yield sums
                del sums

        parts = shares(count, least=-(-_THREAD_CELLS // size) if threads else count)
        return add_sums(parallel_map(lambda share: add_sums(run(share)), parts)), outputs
