"""Every curve of a sample held to its bulk: which are usual, and which of their cells are bad."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import Curves
from eigencurve.model.bulk.bulk import Bulk
from eigencurve.model.bulk.search import Members, find_members
from eigencurve.model.limits import Measures
from eigencurve.model.reference import example_count, scattered
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import CACHE_CELLS, Rows, Sums
from eigencurve.numerics.threads import parallel_map

#: Refitting a block's few bad curves takes many small steps, which larger blocks share.
_BLOCK_CELLS = 2 * CACHE_CELLS
#: These many of a curve's cells tell it from the others.
_MARKED_CELLS = 16


class Sifted(NamedTuple):
    space: Space
    members: Members
    bulk: Bulk
    usual: Array
    #: The bad cells: their rows, their flat positions, and the values that should stand there.
    rows: Array
    cells: Array
    repairs: Array

    @classmethod
    def of(cls, curves: Curves, space: Space) -> Self:
        domain = space.domain
        points = space.encode(curves.rows.select(domain.cells))
        examples = points.read(_example_rows(points))
        _refuse_faults(curves, examples)
        members = find_members(examples, space)
        bulk, height = members.bulk(0), _height(space)
        task = partial(_sift_block, bulk, points, height)
        measures, *others = zip(*parallel_map(task, range(0, len(curves), height)))
        repairable, rows, cells, repairs = map(np.concatenate, others)
        joined = Measures.joined(measures)
        _refuse_faults(curves, joined.marks)
        usual = repairable & bulk.held_out.admits(joined)
        units = _units(space)
        repairs = (bulk.origin * units)[cells] + (bulk.unit * units)[cells] * repairs
        cells = cells if domain.cells is None else domain.cells[cells]
        return cls(space, members, bulk, usual, rows, cells, repairs)

    def repaired(self, curves: Curves, chosen: Array) -> Curves:
        """A copy of the curves that a mask chooses, with their bad cells replaced."""
        rows, own = np.flatnonzero(chosen), chosen[self.rows]
        values = np.empty((len(rows), *curves.values.shape[1:]))

        def copy(first: int) -> None:
            values[first : first + height] = curves.values[rows[first : first + height]]

        height = _height(self.space)
        parallel_map(copy, range(0, len(rows), height))
        positions = (chosen.cumsum() - 1)[self.rows[own]]
        values.reshape(len(rows), -1)[positions, self.cells[own]] = self.repairs[own]
        taken = curves.with_values(values)
        taken.roster = curves.roster.take(rows)
        return taken

    def is_in(self, space: Space) -> bool:
        """Whether that space has the same cells, in the same units."""
        return np.array_equal(_units(self.space), _units(space))


def _example_rows(points: Rows) -> Array:
    """They are picked by their values, so that the order of the rows does not matter."""
    count, size = points.shape
    if count <= example_count(size):
        return np.arange(count)
    marks = points.sweep(_mark_task, 1)[1][:, 0]
    return np.argsort(marks)[scattered(count, example_count(size))]


@np.errstate(all="ignore")
def _mark_task(block: Array) -> tuple[Sums, Array]:
    step = block.shape[1] // _MARKED_CELLS + 1
    return [], np.nansum(block[:, ::step], axis=1, keepdims=True)


def _refuse_faults(curves: Curves, numbers: Array) -> None:
    """Name an infinite value, if these numbers from the curves suggest one."""
    if not np.isfinite(numbers).all():
        curves.count_gaps()


def _height(space: Space) -> int:
    return max(_BLOCK_CELLS // space.domain.size, 1)


def _units(space: Space) -> Array:
    return space.decode(np.ones(space.domain.size))


@np.errstate(all="ignore")
def _sift_block(
    bulk: Bulk, points: Rows, height: int, first: int
) -> tuple[Measures, Array, Array, Array, Array]:
    curves = bulk.clean(points.read(slice(first, first + height)))
    measures = bulk.modes.measure(curves, bulk.rank)[0]
    rows, cells = np.divmod(np.flatnonzero(curves.bad), points.shape[1])
    return measures, curves.is_repairable, first + rows, cells, curves.values[rows, cells]
