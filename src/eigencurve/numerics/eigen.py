"""Leading eigenpairs of a covariance matrix, given whole or as an operator."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.noise import EvenNoise
from eigencurve.numerics.threads import blas_threads, cores

EPSILON = float(np.finfo(float).eps)
#: Eigenvalues are accurate relative to themselves down to this share of the first.
ACCURATE_RANGE = 1e-12
#: The relative error at which an eigenvalue is accepted.
TOLERANCE = 5e-11
_MAX_PASSES = 2000
#: From this side on, a square matrix is worth BLAS's own threads.
THREADED_SIDE = 700


@dataclass(frozen=True)
class Goal:
    """Which eigenpairs are wanted: the first `count`, or fewer if they reach `share`.

    A share stands for at `least` so many, and for none that lie in the `noise`.
    """

    count: int
    share: float = math.inf
    least: int = 1
    noise: EvenNoise | None = None

    @property
    def is_count(self) -> bool:
        return self.share > 1

    def wanted(self, values: Array, total: float) -> int:
        """How many are needed; more than `values` holds if those are not enough."""
        if self.is_count:
            return self.count
        reached = int(np.searchsorted(np.cumsum(values), self.share * total * (1 - 1e-12))) + 1
        wanted = min(self.count, max(reached, self.least))
        return self.noise.limit(wanted, values, total) if self.noise else wanted

    def after(self, modes: int, share: float) -> "Goal":
        """What is still wanted once some are settled: that `share` of the rest."""
        noise = self.noise.after(modes) if self.noise else None
        return Goal(self.count - modes, share, self.least - modes, noise)


def leading_eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """At least `count` eigenvalues of a symmetric matrix, descending, and vectors as columns."""
    size = len(matrix)
    if size <= 128:
        values, vectors = np.linalg.eigh(matrix)
        return values[::-1], vectors[:, ::-1]
    values = np.empty(0)
    if count <= size // 5:
        from scipy.linalg import eigh

        with blas_threads(1 if size < THREADED_SIDE else cores()):
            top = (size - count, size - 1)
            values, vectors = eigh(matrix, subset_by_index=top, check_finite=False)
    if len(values) < count:  # LAPACK's bisection can also lose eigenvalues that are exactly tied
        with blas_threads(1 if size < THREADED_SIDE else cores()):
            values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def wanted_eigenpairs(gram: Array, goal: Goal, estimates: int) -> tuple[Array, Array]:
    """The eigenpairs that the goal asks for and the next, or `estimates` if that is more.

    Where the spectrum falls quickly, subspace iteration finds the wanted ones in a fraction of
    LAPACK's time; the others are then approximate.
    """
    size, total = len(gram), gram.trace()
    count = max(goal.count + 2 if goal.is_count else 12, estimates)
    width = max(count, goal.count + 10 if goal.is_count else 20)
    if size >= 4 * width and total > 0:
        block, steps, unit = _random_block(size, width), 3, gram / total
        for _ in range(3):
            for _ in range(steps):
                block = np.linalg.qr(unit @ (unit @ block)).Q
            image = unit @ block
            values, rotation = leading_eigenpairs(block.T @ image, width)
            wanted = goal.wanted(values, 1.0)
            if wanted > width:
                return leading_eigenpairs(gram, size)
            if wanted >= width - 1 or values[wanted - 1] < 1.5 * abs(values[-1]) + 1e-7:
                break
            block = block @ rotation
            residuals = image @ rotation[:, :wanted] - block[:, :wanted] * values[:wanted]
            excess = np.abs(residuals).max() * math.sqrt(size) / (1e-8 * values[wanted - 1])
            if excess <= 1:
                return values * total, block
            gain = 2 * math.log(values[wanted - 1] / max(values[-1], 1e-16))
            steps = math.ceil(math.log(excess) / gain)
            if steps > size // 12:
                break
    # Reducing the matrix is most of the work, so further pairs are nearly free.
    values, vectors = leading_eigenpairs(gram, max(count, min(2 * count, size // 8)))
    if len(values) < size and goal.wanted(values, total) >= len(values):
        return leading_eigenpairs(gram, size)
    return values, vectors


@lru_cache(maxsize=2)
def _random_block(size: int, width: int) -> Array:
    return np.random.default_rng(0).standard_normal((size, width))


def spectral(function: Callable[[Array], Array], matrix: Array) -> Array:
    """The symmetric matrix with a function applied to its ascending eigenvalues."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * function(values) @ vectors.T


def positive_part(matrix: Array) -> Array:
    """The nearest covariance matrix."""
    return spectral(lambda values: np.maximum(values, 0), matrix)


def symmetric_root(matrix: Array) -> Array:
    """The square root of a covariance matrix; negative eigenvalues count as zero."""
    return spectral(lambda values: np.sqrt(np.maximum(values, 0)), matrix)


def modes_of_factor(factor: Array, weights: Array, cut: float = 1e-7) -> tuple[Array, Array]:
    """The modes of the covariance F'F: their deviations, and rows orthonormal under `weights`.

    Those with under `cut` of the first deviation are rounding error, and are left out.
    """
    root = np.sqrt(weights)
    _, deviations, vectors = np.linalg.svd(factor * root, full_matrices=False)
    real = deviations > cut * deviations[0]
    return deviations[real], vectors[real] / root


def positive_inverse(matrix: Array) -> Array:
    """The inverse of a positive definite matrix, by Cholesky's method from its upper triangle."""
    from scipy.linalg.lapack import dpotrf, dpotri

    factor, failed = dpotrf(matrix)
    if failed:
        raise ArithmeticError("The fit's information matrix is not positive definite.")
    upper = dpotri(factor)[0]
    return upper + np.triu(upper, 1).T


def nystroem_factor(image: Array, inner: Array, cut: float) -> tuple[Array, Array]:
    """F = (P C P')^-1/2 P C, from `image` = P C and `inner` = P C P'; and the eigenvalues of
    `inner` that go with its rows, descending.

    F'F agrees with C along the probes P, and claims no more variance than C has anywhere.
    Directions with under `cut` of the largest eigenvalue are left out.
    """
    values, vectors = np.linalg.eigh(inner)
    real = np.flatnonzero(values > cut * np.abs(values).max(initial=0))[::-1]
    return (vectors[:, real] / np.sqrt(values[real])).T @ image, values[real]


def orthonormalise(block: Array, against: Array | None = None) -> Array:
    """An orthonormal basis for the columns of `block`, less their part in `against`."""
    for _ in range(2):
        if against is not None:
            block = block - against @ (against.T @ block)
        block = block / np.maximum(np.sqrt(np.einsum("ij,ij->j", block, block)), 1e-300)
        values, vectors = np.linalg.eigh(block.T @ block)
        independent = values > 1e-13
        block = block @ (vectors[:, independent] / np.sqrt(values[independent]))
    return block


def passes_to_gain(factor: float, value: float, edge: float) -> float:
    """Krylov steps that shrink an eigenvalue's error by `factor`, the rest lying below `edge`."""
    separation = max(value / max(edge, EPSILON * value) - 1, 1e-6)
    return math.log(factor) / (4 * math.asinh(math.sqrt(separation)))


class Krylov:
    """Block Lanczos with full reorthogonalisation and thick restarts.

    Each `extend` applies the operator once, to a block; `values` are then the Ritz values.
    """

    def __init__(self, apply: Callable[[Array], Array], start: Array, max_basis: int) -> None:
        self._apply, self._max_basis = apply, max_basis
        self.width = start.shape[1]
        self.basis = self._images = start[:, :0]
        self.passes, self.restarted = 0, False
        self.extend(start)

    def extend(self, directions: Array) -> None:
        if self.passes == _MAX_PASSES:
            raise ArithmeticError(f"The eigensolver did not converge in {_MAX_PASSES} passes.")
        if self.basis.shape[1] + self.width > max(self._max_basis, 3 * self.width):
            best = self.rotation[:, : max(self._max_basis // 2, 2 * self.width)]
            self.basis, self._images, self.restarted = self.basis @ best, self._images @ best, True
        block = orthonormalise(directions, self.basis)
        self.basis = np.hstack([self.basis, block])
        self._images = np.hstack([self._images, self._apply(block)])
        values, rotation = np.linalg.eigh(self.basis.T @ self._images)
        self.values: Array = values[::-1]
        self.rotation: Array = np.ascontiguousarray(rotation[:, ::-1])
        self.passes += 1

    def residuals(self) -> Array:
        """C v - theta v for the leading block of Ritz pairs."""
        top = self.rotation[:, : self.width]
        return self._images @ top - self.basis @ (top * self.values[: self.width])

    def passes_left(self, residuals: Array, count: int, wanted: int) -> float:
        """Zero once the first `count` pairs have converged; until then, a forecast.

        A Ritz value is within min(r, r^2 / gap) of its eigenvalue. That error is held against
        the smallest wanted value, since deflation passes it on to the later ones.
        """
        norms = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        values, edge = self.values[:count], max(self.values[len(norms) - 1], 0.0)
        gaps = np.maximum(values - edge - norms[-1], 1e-300)
        errors = norms[:count] ** 2 / np.maximum(gaps, norms[:count])
        errors[norms[:count] < 50 * EPSILON * values[0]] = 0
        smallest = self.values[min(wanted, len(self.values)) - 1]
        excess = errors.max() / (TOLERANCE * max(smallest, ACCURATE_RANGE * values[0]))
        return 0 if excess <= 1 else passes_to_gain(excess, values[-1], edge)
