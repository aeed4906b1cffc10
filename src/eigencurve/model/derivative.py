"""The derivative of a process, which visits predict just as they do the process itself.

The rough part has no derivative, and its prediction has a kink at each visit. So its slope is that
of a local polynomial over a stretch of time, which is smooth and has a variance of its own.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigencurve.basis import smooth
from eigencurve.data import Axis
from eigencurve.model.process import Process
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample

#: Deviations of the Gaussian kernel, as shares of the process's clock. The first only bridges the
#: steps of a table. The second is a third of the rough part's correlation length.
_NARROW, _WIDE = 0.01, 0.08
#: The rough part is summed over every so many points of its table.
_STRIDE = 4


def local_derivative(points: Array, order: int, width: float) -> Array:
    """The matrix that takes values at the points to the derivative of their local polynomial."""
    shares = np.linspace(0, 1, len(points))
    roots = np.exp(-np.square((shares[:, None] - shares) / width) / 4)
    reach = width * np.gradient(points, shares)
    offsets = (points - points[:, None]) / reach[:, None]
    design = roots[..., None] * offsets[..., None] ** np.arange(order + 2)
    coefficient = np.linalg.pinv(design)[:, order] * roots
    return coefficient * (math.factorial(order) / reach**order)[:, None]


def smoothed_derivative(functions: Array, axis: Axis, order: int, times: Array) -> Array:
    """Of functions that were estimated point by point. Each gets the penalty that suits it."""
    grid, period = replace(axis, period=None), axis.period or False
    return np.array(
        [smooth(f, grid, derivative=order, at=times, periodic=period) for f in functions]
    )


@dataclass(frozen=True, eq=False)
class Derivative:
    """D(t) = mean(t) + factor(t) . z + the slope of the rough part, with the process's own z."""

    points: Array
    mean: Array
    factor: Array
    #: Between these times: the covariance of the rough part (rows) with its slope (columns), and
    #: that of the slope with itself.
    knots: Array
    cross: Array
    own: Array

    @classmethod
    def of_each(cls, processes: list[Process], order: int, grid: Axis | None) -> list["Derivative"]:
        """The processes share their points. `grid` is that of a pointwise estimate."""
        points = processes[0].points
        knots = points[np.r_[0 : len(points) - 1 : _STRIDE, -1]]
        narrow = local_derivative(points, order, _NARROW) if grid is None else None
        wide = local_derivative(knots, order, _WIDE) if processes[0].rough.any() else None

        def of(process: Process) -> Derivative:
            source = process if grid is None else process.at(grid.points)
            functions = np.column_stack([source.mean, source.factor])
            if grid is None:
                slopes = narrow @ functions
            else:
                slopes = smoothed_derivative(functions.T, grid, order, points).T
            if wide is None:
                nothing = np.zeros((2, 2))
                return cls(points, slopes[:, 0], slopes[:, 1:], points[[0, -1]], nothing, nothing)
            rough = process.at(knots)
            cross = rough.rough_covariance(rough) @ wide.T
            return cls(points, slopes[:, 0], slopes[:, 1:], knots, cross, wide @ cross)

        return [of(process) for process in processes]

    def at(self, times: Array) -> Self:
        mean, factor = (resample(each, self.points, times) for each in (self.mean, self.factor.T))
        return replace(self, points=times, mean=mean, factor=factor.T)

    def _between(self, table: Array, times: Array) -> Array:
        return resample(resample(table, self.knots, self.points).T, self.knots, times).T

    @property
    def variance(self) -> Array:
        rough = np.interp(self.points, self.knots, self.own.diagonal())
        return np.square(self.factor).sum(axis=1) + rough

    @property
    def prior(self) -> Array:
        """The covariance between its own points."""
        return self.factor @ self.factor.T + self._between(self.own, self.points)

    def rough_covariance(self, seen: Process) -> Array:
        """A row for each point of `seen`."""
        return self._between(self.cross, seen.points)
