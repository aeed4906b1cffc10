"""Gaps filled on the grid itself, so that detail is kept."""

from typing import NamedTuple

import numpy as np

from eigencurve.data import Axis
from eigencurve.dense.calibration import Calibration, calibrate
from eigencurve.dense.factors import fit_factors
from eigencurve.model.gaps import GapBatch, fill_gaps, gap_products, residual_variance
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads


class Completion(NamedTuple):
    """Curves with their gaps filled, and the model that filled them."""

    observed: Array
    values: Array
    batches: list[GapBatch]
    factor: Array
    variance: Array
    #: For bands; see `Factors`.
    allowance: Array
    converged: bool
    calibration: Calibration = Calibration()

    def hidden(self, functionals: Array) -> tuple[Array, Array]:
        """The covariance S that filling hides: functionals @ S, and the diagonal of S."""
        residual = residual_variance(self.factor, self.variance)
        product, diagonal = np.zeros(functionals.shape), np.zeros(len(residual))
        for _, columns, missing, covariance in self.batches:
            factor, own = self.factor[:, columns], functionals[:, columns]
            both = np.hstack([gap_products(missing, own, factor) @ covariance, covariance])
            summed = missing.T @ both.reshape(len(both), -1)
            summed = summed.reshape(len(columns), *both.shape[1:])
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


@blas_threads(1)
@progress("Filling gaps")
def complete(values: Array, axis: Axis | None = None) -> Completion:
    """Noise belongs to the cells and not to the inner product, so quadrature plays no part here.

    Curves, which have an `axis`, are first tried on further gaps.
    """
    calibration = Calibration()
    if axis is not None:
        calibration = calibrate(values, axis.order, np.sort(axis.points))
    mean, factor, variance, allowance, converged = fit_factors(values, calibration.ridge)
    filled, missing = values.copy(), np.isnan(values)
    if not variance.any():
        return Completion(
            values, np.where(missing, mean, values), [], factor, variance, allowance, True
        )
    batches = list(fill_gaps(filled, missing, mean, factor, variance))
    return Completion(values, filled, batches, factor, variance, allowance, converged, calibration)
