"""Spline coordinates for curves, surfaces and volumes: a smoother along each axis in turn."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from eigencurve.basis.smoother import Smoother
from eigencurve.data import Axis, Domain
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.eigen import Goal
from eigencurve.numerics.pca import principal_components

#: The splines start from this many, shared among the axes, and double until they miss no detail.
_FIRST_SIZE = 64
#: Whether they do is judged on these many leading components, and lines of cells along an axis.
_COMPONENTS, _FIBRES = 3, 500


@dataclass(frozen=True, eq=False)
class SplineCoordinates:
    """Orthonormal `directions` for each axis, and the `roughness` of each product of them.

    Masked cells borrow the value of the `nearest` cell in use.
    """

    domain: Domain
    directions: list[Array]
    roughness: Array
    nearest: Array | None

    @classmethod
    def suited(cls, domain: Domain, examples: Array, mean: Array) -> Self:
        """Fine enough for some centred curves, their mean and their leading components."""
        nearest = _nearest_cells(domain)
        if nearest is not None:
            examples, mean = examples[:, nearest], mean[nearest]
        # The mean and the leading components show detail that is too faint for a single curve.
        leading = principal_components(Rows(examples), np.ones(len(mean)), Goal(_COMPONENTS))
        groups = [examples, *leading.components[:_COMPONENTS], mean]
        directions, roughness = zip(
            *(
                _along(axis, [_fibres(group, domain.shape, position) for group in groups], domain)
                for position, axis in enumerate(domain.axes)
            )
        )
        return cls(domain, list(directions), reduce(np.add.outer, roughness).ravel(), nearest)

    @property
    def points(self) -> int:
        return math.prod(self.domain.shape)

    def _along_axes(self, values: Array, matrices: list[Array]) -> Array:
        values = values.reshape(len(values), *map(len, matrices))
        for matrix in matrices:
            values = np.moveaxis(values, 1, -1) @ matrix
        return values.reshape(len(values), -1)

    def coordinates(self, flat: Array) -> Array:
        return self._along_axes(
            flat if self.nearest is None else flat[:, self.nearest], self.directions
        )

    def functions(self, coordinates: Array) -> Array:
        full = self._along_axes(coordinates, [matrix.T for matrix in self.directions])
        return full if self.domain.cells is None else full[:, self.domain.cells]


def _nearest_cells(domain: Domain) -> Array | None:
    if domain.cells is None:
        return None
    from scipy.ndimage import distance_transform_edt

    cells = domain.unflatten(np.arange(domain.size), fill=-1)
    source = distance_transform_edt(cells < 0, return_distances=False, return_indices=True)
    return cells[tuple(source)].ravel()


def _fibres(flat: Array, shape: tuple[int, ...], position: int) -> Array:
    """Some of the lines of cells that run along one axis."""
    fibres = np.moveaxis(flat.reshape(-1, *shape), position + 1, -1).reshape(-1, shape[position])
    return fibres[:: math.ceil(len(fibres) / _FIBRES)]


def _along(axis: Axis, groups: list[Array], domain: Domain) -> tuple[Array, Array]:
    """One axis's directions and their roughness. Channels have no order, and are not smoothed."""
    if axis.names:
        return np.eye(len(axis)), np.zeros(len(axis))
    order = 3 if len(axis) >= 8 else 2  # the third derivative needs eight points
    smoother = Smoother.suited(axis, groups, order, _FIRST_SIZE // len(domain.axes))
    return smoother.directions, smoother.roughness * len(axis)
