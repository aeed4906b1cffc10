"""Gaps filled by EM on the grid itself, so that detail is kept."""

from typing import NamedTuple

import numpy as np

from eigencurve.dense.complete import factor_rank, signal_variances
from eigencurve.model.gaps import GapBatch, fill_gaps, gap_products, residual_variance
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import Shift, project
from eigencurve.numerics.eigen import EPSILON, Goal, nystroem_factor
from eigencurve.numerics.pca import principal_components
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads

_MAX_RANK, _SPARE = 60, 6
_MAX_STEPS = 500
_TOLERANCE = 4e-4


class Completion(NamedTuple):
    """Curves with their gaps filled, and the model that filled them."""

    observed: Array
    values: Array
    batches: list[GapBatch]
    factor: Array
    variance: Array
    converged: bool

    def hidden(self, functionals: Array) -> tuple[Array, Array]:
        """The covariance S that filling hides: functionals @ S, and the diagonal of S."""
        residual = residual_variance(self.factor, self.variance)
        product, diagonal = np.zeros(functionals.shape), np.zeros(len(residual))
        for _, columns, missing, covariance in self.batches:
            factor, own = self.factor[:, columns], functionals[:, columns]
            both = np.hstack([gap_products(missing, own, factor) @ covariance, covariance])
            summed = (missing.T @ both.reshape(len(both), -1)).reshape(
                len(columns), -1, len(factor)
            )
            spread = np.einsum("jak,kj->aj", summed, factor)
            noise = missing.sum(axis=0) * residual[columns]
            product[:, columns] += spread[: len(own)] + own * noise
            diagonal[columns] += np.einsum("kj,kj->j", spread[len(own) :], factor) + noise
        return product / (len(self.values) - 1), diagonal / (len(self.values) - 1)

    def plausible(self) -> Array:
        """The curves with each gap drawn from its distribution, for methods that measure noise."""
        generator, values = np.random.default_rng(0), self.values.copy()
        deviation = np.sqrt(residual_variance(self.factor, self.variance))
        for rows, columns, missing, covariance in self.batches:
            normals = generator.standard_normal((len(rows), len(self.factor), 1))
            draws = (np.linalg.cholesky(covariance) @ normals)[..., 0] @ self.factor[:, columns]
            draws += deviation[columns] * generator.standard_normal(missing.shape)
            values[np.ix_(rows, columns)] += missing * draws
        return values


def _signal(factor: Array, variance: Array, count: int) -> Array:
    """The rows of a factor that stand out of the noise, shrunk to what is signal."""
    sizes = np.square(factor).sum(axis=1)
    shares = signal_variances(sizes, variance.sum(), count, len(variance)) / sizes
    kept = (shares > 0.01) | (sizes == sizes.max())
    return factor[kept] * np.sqrt(shares[kept, None])


@blas_threads(1)
@progress("Filling gaps")
def complete(values: Array) -> Completion:
    """EM for the mean and covariance. Each M step is one step of subspace iteration.

    Noise belongs to the cells and not to the inner product, so quadrature plays no part here.
    """
    missing, (count, size) = np.isnan(values), values.shape
    origin = np.nanmean(values, axis=0)
    centred = np.where(missing, 0.0, values - origin)
    unit = max(np.abs(centred).max(), 1e-300)
    centred /= unit
    usual = factor_rank(count, size)
    most = max(min(_MAX_RANK, count // 3, size // 2), usual)
    start = principal_components(Rows(centred), np.ones(size), Goal(min(usual, 3)), estimates=usual)
    mean, variance, basis = start.mean, start.variance, start.components[:usual]
    if unit <= 8 * EPSILON * np.abs(origin).max() or not len(basis):
        return Completion(
            values, np.where(missing, origin, values), [], basis[:0], 0 * variance, True
        )

    factor = _signal(np.sqrt(start.eigenvalues[:usual, None]) * basis, variance, count)[:_SPARE]
    generator, rank = np.random.default_rng(0), 0
    for step in range(_MAX_STEPS):
        before = centred[missing]
        batches = list(fill_gaps(centred, missing, mean, factor, variance))
        state = Completion(values, centred, batches, factor, variance, True)
        change = np.sqrt(np.sum(np.square(centred[missing] - before)) / count / variance.sum())
        unexplained = np.sqrt(residual_variance(factor, variance).mean() / variance.mean())
        # Fills can drift for long within their own uncertainty, which changes nothing of use.
        grown, rank = len(factor) > rank, max(rank, len(factor))
        if not grown and change < _TOLERANCE * (1 + step / 25) * max(unexplained, 0.05):
            break
        mean = centred.mean(axis=0)
        # A few directions beyond the factor's let it grow as the fills improve.
        basis = basis[: min(len(factor) + _SPARE, most)]
        if lacking := min(len(factor) + _SPARE, most) - len(basis):
            # Random mixtures of the curves, in a way that their order does not affect.
            ranks = np.argsort(np.argsort(centred.sum(axis=1)))
            further = generator.standard_normal((lacking, count))[:, ranks] @ centred
            basis = np.linalg.qr(np.vstack([basis, further]).T).Q.T
        image, hidden_variance = state.hidden(basis)
        image += project(Rows(centred), Shift(mean), basis.T).T @ centred / (count - 1)
        variance = centred.var(axis=0, ddof=1) + hidden_variance
        whole = nystroem_factor(image, image @ basis.T, 1e-14)[0]
        _, roots, basis = np.linalg.svd(whole, full_matrices=False)
        factor = _signal(roots[:, None] * basis, variance, count)
    else:
        state = state._replace(converged=False)
    filled = np.where(missing, origin + unit * centred, values)
    return state._replace(
        values=filled, factor=state.factor * unit, variance=state.variance * unit**2
    )
