"""Local linear estimates of the mean and the covariance, from visits binned on a lattice."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.numerics import Array


def _kernel(at: Array, points: Array, bandwidth: float) -> tuple[Array, Array]:
    """Gaussian weights, each row scaled to a largest of 1, and the distances in bandwidths."""
    distance = (points - at[:, None]) / bandwidth
    squares = np.square(distance)
    return np.exp(np.maximum(squares.min(axis=1, keepdims=True) - squares, -500) / 2), distance


def _intercepts(normal: list[list[Array]], right: list[Array], ridge: float) -> Array:
    """The first coefficient of many small regressions. The ridge acts on the slopes alone."""
    scale = np.maximum(normal[0][0], 1e-300)[..., None]
    matrix = np.moveaxis(np.array(normal), (0, 1), (-2, -1)) / scale[..., None]
    matrix[..., 0, 0] += 1e-14
    for slope in range(1, len(right)):
        # Over two standard deviations from the nearby data, a line would extrapolate wildly.
        offset = np.abs(matrix[..., 0, slope])
        spread = np.sqrt(np.maximum(matrix[..., slope, slope] - offset**2, 0))
        matrix[..., slope, slope] += ridge + np.maximum(offset - 2 * spread, 0) ** 2
    vector = np.moveaxis(np.array(right), 0, -1) / scale
    return np.linalg.solve(matrix, vector[..., None])[..., 0, 0]


@dataclass(frozen=True, eq=False)
class Binned:
    """Counts and sums, at each of the `points` (1-D) or each pair of them (2-D)."""

    points: Array
    counts: Array
    sums: Array

    def __sub__(self, other: Self) -> "Binned":
        return Binned(
            self.points, np.maximum(self.counts - other.counts, 0), self.sums - other.sums
        )

    def smooth(self, at: Array, bandwidth: float, ridge: float = 1e-8) -> Array:
        """The local linear fit at these times, or at each pair of them."""
        weights, distance = _kernel(at, self.points, bandwidth)
        k = [weights, weights * distance, weights * distance**2]
        if self.counts.ndim == 1:
            s = [power @ self.counts for power in k]
            return _intercepts([s[:2], s[1:]], [power @ self.sums for power in k[:2]], ridge)
        terms = [(0, 0), (1, 0), (0, 1)]
        left = [power @ self.counts for power in k]
        normal = [[left[a + c] @ k[b + d].T for c, d in terms] for a, b in terms]
        return _intercepts(normal, [k[a] @ self.sums @ k[b].T for a, b in terms], ridge)

    def ridge_line(self, at: Array, bandwidth: float) -> Array:
        """The surface on its diagonal, fitted as linear along it and quadratic across it."""
        across = np.square((self.points[:, None] - self.points) / bandwidth) / 2
        heights = []
        for weights, distance in zip(*_kernel(at, self.points, bandwidth)):
            terms = [np.ones_like(across), across, distance[:, None] + distance]
            local = [term * np.outer(weights, weights) for term in terms]
            normal = [[np.sum(a * b * self.counts) for b in terms] for a in local]
            heights.append(_intercepts(normal, [np.sum(a * self.sums) for a in local], 1e-8))
        return np.array(heights)

    def error(self, fitted: Array) -> float:
        """The squared error of values fitted at the points, up to a constant."""
        return float(np.sum(fitted * (self.counts * fitted - 2 * self.sums)))


class Lattice:
    """The distinct visit times or, if they are too many, the nearest of `most` even points."""

    def __init__(self, times: Array, most: int) -> None:
        points = np.unique(times)
        self.points = points if len(points) <= most else np.linspace(points[0], points[-1], most)

    def cells(self, times: Array) -> Array:
        return np.searchsorted((self.points[1:] + self.points[:-1]) / 2, times)

    def singles(self, times: Array, values: Array) -> Binned:
        cells, size = self.cells(times), len(self.points)
        counts = np.bincount(cells, minlength=size).astype(float)
        return Binned(self.points, counts, np.bincount(cells, values, size))

    def pairs(self, visits: SparseCurves) -> Binned:
        """Products of two different visits of one subject. No pair is ever formed."""
        from scipy.sparse import csr_array

        cells, size = self.cells(visits.times), len(self.points)

        def products(values: Array) -> Array:
            table = csr_array((values, cells, visits.starts), shape=(len(visits), size), copy=True)
            return (table.T @ table).toarray() - np.diag(np.bincount(cells, values**2, size))

        return Binned(self.points, products(np.ones(len(cells))), products(visits.values))
