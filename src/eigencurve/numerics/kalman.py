"""Products with the inverse covariance of each subject's visits, in time linear in the visits.

Visit j of a subject is h_j . x_j + e_j. The state x holds independent standard normal factors
and, last, a unit Ornstein-Uhlenbeck process that shrinks by `decay[j]` from the visit before.
With V = L L' the covariance of the visits, the Kalman filter applies L^-1.
"""

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.jit import kernel


@kernel
def filter_gains(starts: Array, loadings: Array, decay: Array, noise: Array) -> tuple[Array, Array]:
    """Gains g = P h / f and innovation variances f = h'P h + noise; then P -= f g g'."""
    count, size = loadings.shape
    gains, variances = np.empty((count, size)), np.empty(count)
    state, last = np.empty((size, size)), size - 1
    for subject in range(len(starts) - 1):
        for a in range(size):
            for b in range(size):
                state[a, b] = a == b
        for j in range(starts[subject], starts[subject + 1]):
            for a in range(size):
                state[a, last] *= decay[j]
                state[last, a] *= decay[j]
            state[last, last] += 1 - decay[j] ** 2
            signal = 0.0
            for a in range(size):
                total = 0.0
                for b in range(size):
                    total += state[a, b] * loadings[j, b]
                gains[j, a] = total
                signal += total * loadings[j, a]
            variances[j] = max(signal, 0.0) + noise[j]
            precision = 1 / variances[j]
            for a in range(size):
                for b in range(size):
                    state[a, b] -= gains[j, a] * gains[j, b] * precision
            for a in range(size):
                gains[j, a] *= precision
    return gains, variances


@kernel
def whiten(
    starts: Array, loadings: Array, decay: Array, gains: Array, variances: Array, columns: Array
) -> Array:
    """L^-1 columns: the innovations v = y - h'x over their deviation; then x += g v."""
    size, width = loadings.shape[1], columns.shape[1]
    out, state = np.empty(columns.shape), np.empty((size, width))
    for subject in range(len(starts) - 1):
        state.fill(0.0)
        for j in range(starts[subject], starts[subject + 1]):
            for c in range(width):
                state[size - 1, c] *= decay[j]
                out[j, c] = columns[j, c]
            for a in range(size):
                loading = loadings[j, a]
                for c in range(width):
                    out[j, c] -= loading * state[a, c]
            for a in range(size):
                gain = gains[j, a]
                for c in range(width):
                    state[a, c] += gain * out[j, c]
            scale = 1 / np.sqrt(variances[j])
            for c in range(width):
                out[j, c] *= scale
    return out


@kernel
def smooth(
    starts: Array, loadings: Array, decay: Array, gains: Array, variances: Array, white: Array
) -> tuple[Array, Array]:
    """V^-1 y and the diagonal of V^-1, from white = L^-1 y, by the disturbance smoother.

    Backwards, in Durbin and Koopman's notation:
    u = v / f - g'r, d = 1 / f + g'N g, r += h u, N += d h h' - h g'N - N g h'.
    """
    count, size = loadings.shape
    solved, diagonal = np.empty(count), np.empty(count)
    r, n, n_gain = np.empty(size), np.empty((size, size)), np.empty(size)
    for subject in range(len(starts) - 1):
        r.fill(0.0)
        n.fill(0.0)
        for j in range(starts[subject + 1] - 1, starts[subject] - 1, -1):
            u, d = white[j] / np.sqrt(variances[j]), 1 / variances[j]
            for a in range(size):
                total = 0.0
                for b in range(size):
                    total += n[a, b] * gains[j, b]
                n_gain[a] = total
                u -= gains[j, a] * r[a]
                d += gains[j, a] * total
            solved[j], diagonal[j] = u, d
            for a in range(size):
                h = loadings[j, a]
                r[a] += h * u
                for b in range(size):
                    n[a, b] += (d * h - n_gain[a]) * loadings[j, b] - h * n_gain[b]
            r[size - 1] *= decay[j]
            for a in range(size):
                n[a, size - 1] *= decay[j]
                n[size - 1, a] *= decay[j]
    return solved, diagonal


@kernel
def subject_sums(starts: Array, weights: Array, columns: Array) -> Array:
    """The sum of weights[j] * columns[j] over each subject's visits."""
    sums = np.zeros((len(starts) - 1, columns.shape[1]))
    for subject in range(len(starts) - 1):
        for j in range(starts[subject], starts[subject + 1]):
            for c in range(columns.shape[1]):
                sums[subject, c] += weights[j] * columns[j, c]
    return sums


@kernel
def look_up(table: Array, left: Array, part: Array) -> Array:
    """A table's rows at a `Bracket`. The likelihood's every step needs this, so it is compiled."""
    out = np.empty((len(left), table.shape[1]))
    for j in range(len(left)):
        row = left[j]
        for c in range(table.shape[1]):
            out[j, c] = table[row, c] + part[j] * (table[row + 1, c] - table[row, c])
    return out


@kernel
def factor_effects(
    starts: Array, white: Array, shapes: Array, projected: Array, scores: Array
) -> Array:
    """A visit's response to coefficient (k, a): white[a] scores[k] + shapes[k] projected[a]."""
    size, rank = projected.shape[1], scores.shape[1]
    out = np.empty((len(white), rank, size))
    for subject in range(len(starts) - 1):
        for j in range(starts[subject], starts[subject + 1]):
            for k in range(rank):
                score, shape = scores[subject, k], shapes[j, k]
                for a in range(size):
                    out[j, k, a] = white[j, a] * score + shape * projected[subject, a]
    return out


class Filter:
    """The covariance V of every subject's visits, factorised."""

    def __init__(self, starts: Array, loadings: Array, decay: Array, noise: Array) -> None:
        gains, self.variances = filter_gains(starts, loadings, decay, noise)
        self.starts, self._parts = starts, (starts, loadings, decay, gains, self.variances)

    def whiten(self, columns: Array) -> Array:
        matrix = np.ascontiguousarray(columns.reshape(len(columns), -1))
        return whiten(*self._parts, matrix).reshape(columns.shape)

    def solve(self, white: Array) -> tuple[Array, Array]:
        return smooth(*self._parts, white)
