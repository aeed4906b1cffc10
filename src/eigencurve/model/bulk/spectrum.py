"""All the modes of a few curves, and what they would be without each curve in turn."""

from typing import NamedTuple, Self

import numpy as np

from eigencurve.model.limits import ROUNDING
from eigencurve.numerics import Array
from eigencurve.numerics.noise import EvenNoise

#: Leaving a curve out is solved exactly on these many axes beyond the wanted ones.
_SPARE = 5


class Spectrum(NamedTuple):
    """`scores` has a column for each of the descending `eigenvalues`, however small."""

    mean: Array
    centred: Array
    eigenvalues: Array
    scores: Array

    @classmethod
    def of(cls, values: Array, weights: Array) -> Self:
        mean = values.mean(axis=0)
        centred = values - mean
        rows, wide = centred * np.sqrt(weights), len(values) < len(weights)
        squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
        squares, vectors = np.maximum(squares[::-1], 0), vectors[:, ::-1]
        scores = vectors * np.sqrt(squares) if wide else rows @ vectors
        return cls(mean, centred, squares / (len(values) - 1), scores)

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.eigenvalues > ROUNDING))

    def components(self, count: int) -> Array:
        squares = np.maximum(self.eigenvalues[:count, None], ROUNDING) * (len(self.scores) - 1)
        return self.scores[:, :count].T @ self.centred / squares

    def beyond_noise(self, most: int, weights: Array) -> int:
        """How many of the first `most` modes independent noise could not give; at least one."""
        noise = EvenNoise(len(self.scores) - 1, len(weights), weights.max() / weights.mean())
        most = max(min(most, self.rank), 1)
        counts = range(most, 0, -1)
        total = float(self.eigenvalues.sum())
        return next(k for k in counts if noise.limit(k, self.eigenvalues[: k + 1], total) == k)

    def held_out(self, count: int) -> tuple[Array, Array]:
        """Each curve's squared distance and residual under 1..count modes of all the others.

        Without the curve y the sum of squares is S - g y y', and y lies g y from the mean, where
        g = n / (n - 1). The curve's own direction stands for all the axes after the leading ones.
        """
        size, head = len(self.scores), count + _SPARE
        gain, squares = size / (size - 1), self.eigenvalues * (size - 1)
        tail = np.square(self.scores[:, head:])
        lengths = tail.sum(axis=1)
        curves = np.column_stack([self.scores[:, :head], np.sqrt(lengths)])
        leading = np.tile(squares[:head], (size, 1))
        diagonal = np.column_stack([leading, tail @ squares[head:] / (lengths + 1e-300)])
        scatter = diagonal[:, None] * np.eye(curves.shape[1])
        scatter -= gain * curves[:, :, None] * curves[:, None]
        values, vectors = np.linalg.eigh(scatter)
        projected = np.square(gain * (curves[:, None] @ vectors)[:, 0])  # the smallest axis first
        variances = np.maximum(values / max(size - 2, 1), ROUNDING)
        distance = (projected / variances)[:, ::-1].cumsum(axis=1)
        return distance[:, :count], projected.cumsum(axis=1)[:, ::-1][:, 1 : count + 1]
