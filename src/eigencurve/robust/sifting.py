"""Every curve of a sample held to its bulk: which are usual, and which of their cells are bad."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import Curves
from eigencurve.model.bulk.bulk import Bulk
from eigencurve.model.bulk.search import Members, find_members
from eigencurve.model.reference import example_count, scattered
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import CACHE_CELLS, Rows
from eigencurve.numerics.threads import parallel_map


class Sifted(NamedTuple):
    space: Space
    members: Members
    usual: Array
    #: The bad cells of the usual curves: their rows in the sample, their flat cells, and the
    #: values that should stand there.
    rows: Array
    cells: Array
    repairs: Array

    @classmethod
    def of(cls, curves: Curves, space: Space) -> Self:
        domain = space.domain
        points = space.encode(curves.rows.select(domain.cells))
        examples = points.read(scattered(len(curves), example_count(domain.size)))
        if not np.isfinite(examples).all():
            curves.count_gaps()  # refuses infinite values and empty curves
        members = find_members(examples, domain.weights)
        height = max(CACHE_CELLS // 2 // domain.size, 1)
        task = partial(_sift_block, members.bulk(0), space, points, height)
        usual, rows, cells, repairs = map(
            np.concatenate, zip(*parallel_map(task, range(0, len(curves), height)))
        )
        cells = cells if domain.cells is None else domain.cells[cells]
        return cls(space, members, usual, rows, cells, repairs)

    def usual_curves(self, curves: Curves) -> Curves:
        taken = curves.take(np.flatnonzero(self.usual))
        values = np.ascontiguousarray(taken.values, float if len(self.rows) else None)
        positions = self.usual.cumsum() - 1
        values.reshape(len(values), -1)[positions[self.rows], self.cells] = self.repairs
        return taken.with_values(values)

    def is_in(self, space: Space) -> bool:
        """Whether that space has the same cells, in the same units."""
        own, other = (each.decode(np.ones(each.domain.size)) for each in (self.space, space))
        return np.array_equal(own, other)


@np.errstate(all="ignore")
def _sift_block(bulk: Bulk, space: Space, points: Rows, height: int, first: int) -> list[Array]:
    curves = bulk.clean(points.read(slice(first, first + height)))
    usual = bulk.admits(curves)
    rows, cells = np.divmod(np.flatnonzero(curves.bad & usual[:, None]), points.shape[1])
    repairs = bulk.origin[cells] + bulk.unit * curves.values[rows, cells]
    return [usual, first + rows, cells, repairs * space.decode(np.ones(points.shape[1]))[cells]]
