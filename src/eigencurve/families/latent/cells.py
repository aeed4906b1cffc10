"""Observations gathered at a lattice of times, in blocks of subjects.

Observations that share a latent value tell no more than their total does. So tables, gaps and
visits all become totals at a limited number of times, and products with them are dense ones.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import Axis, Curves, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.numerics import Array

#: A block has about these many observed cells, which stay in the cache, among at most these many.
_SEEN_CELLS, _ALL_CELLS = 20_000, 200_000
#: With fewer subjects in a block, its sums at each time would outweigh its cells.
_LEAST_HEIGHT = 32


class Block(NamedTuple):
    """Some subjects by all the lattice's times. The vectors have an entry for each cell `seen`."""

    shape: tuple[int, int]
    seen: Array | slice
    totals: Array
    exposures: Array
    #: The part of each latent value that covariates account for.
    offsets: Array

    @classmethod
    def of(cls, totals: Array, exposures: Array, offsets: Array | float) -> Self:
        seen = slice(None) if exposures.all() else np.flatnonzero(exposures)
        tables = totals, exposures, np.broadcast_to(offsets, totals.shape)
        return cls(totals.shape, seen, *(table.ravel()[seen] for table in tables))

    def take(self, rows: Array) -> Self:
        vectors = self.totals, self.exposures, self.offsets
        return self.of(*(self.table(values)[rows] for values in vectors))

    def pick(self, table: Array) -> Array:
        return table.ravel()[self.seen]

    def table(self, values: Array) -> Array:
        """With zero where nothing was seen."""
        if isinstance(self.seen, slice):
            return values.reshape(self.shape)
        table = np.zeros(self.shape)
        table.ravel()[self.seen] = values
        return table


def blocks_of(sample: Sample, lattice: Array) -> list[Block]:
    """Each observation counts at the nearest time of the lattice."""
    count = len(sample)
    seen = len(lattice) if isinstance(sample, Curves) else min(sample.counts.mean(), len(lattice))
    height = max(int(min(_SEEN_CELLS / seen, _ALL_CELLS / len(lattice))), _LEAST_HEIGHT)
    parts = [slice(first, min(first + height, count)) for first in range(0, count, height)]
    if isinstance(sample, Curves):
        tables = _tables_of_curves(sample, lattice, parts)
    else:
        tables = _tables_of_visits(sample, lattice, parts)
    if sample.offset is None:
        return [Block.of(*each, 0.0) for each in tables]
    terms, effects = sample.offset.terms(sample), sample.offset.at(lattice)
    return [Block.of(*each, terms[rows] @ effects) for each, rows in zip(tables, parts)]


def by_block(blocks: list[Block], values: Array) -> list[Array]:
    """Rows for all subjects, as those of each block."""
    return np.split(values, np.cumsum([block.shape[0] for block in blocks[:-1]], dtype=int))


def _tables_of_curves(
    curves: Curves, lattice: Array, parts: list[slice]
) -> Iterator[tuple[Array, Array]]:
    from scipy.sparse import csr_array

    points = curves.axes[0].points
    places = np.arange(len(points)), Axis(lattice).nearest(points)[0]
    members = csr_array((np.ones(len(points)), places), (len(points), len(lattice)))
    for rows in parts:
        values = curves.rows.read(rows).astype(float, copy=False)
        if (missing := np.isnan(values)).any():
            yield np.where(missing, 0, values) @ members, ~missing @ members
        else:
            yield values @ members, np.tile(members.sum(axis=0), (len(values), 1))


def _tables_of_visits(
    visits: SparseCurves, lattice: Array, parts: list[slice]
) -> Iterator[tuple[Array, Array]]:
    places, owners = Axis(lattice).nearest(visits.times)[0], visits.subjects
    for rows in parts:
        own, count = slice(*visits.starts[[rows.start, rows.stop]]), rows.stop - rows.start
        cells = (owners[own] - rows.start) * len(lattice) + places[own]
        totals = np.bincount(cells, visits.values[own], count * len(lattice))
        exposures = np.bincount(cells, minlength=count * len(lattice)).astype(float)
        yield totals.reshape(count, -1), exposures.reshape(count, -1)
