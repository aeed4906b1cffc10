"""Gaps filled on the grid itself, so that detail is kept."""

import zlib
from functools import partial
from typing import NamedTuple

import numpy as np

from eigencurve.data import Axis
from eigencurve.dense.calibration import Calibration, calibrate
from eigencurve.dense.loadings import Factors
from eigencurve.dense.revision import factors_of, pilot_of, revised
from eigencurve.model.gaps import BATCH_CELLS, fill_gaps, filled
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads


class Completion(NamedTuple):
    """Curves with gaps, and the model that fills them."""

    observed: Rows
    #: All of them, or enough to judge the model by.
    examples: Array
    factors: Factors
    calibration: Calibration

    def expected(self) -> Rows:
        return self.observed.filled(partial(filled, *self.factors[:3]))

    def plausible(self) -> Rows:
        """The curves with each gap drawn from its distribution, for methods that measure noise."""
        return self.observed.filled(partial(_drawn, self.factors))

    def resampled(self, rows: Array) -> "Completion":
        """Each point is regressed on the scores afresh, so one step follows the resample."""
        observed = Rows(self.observed.read(rows))
        factors, _ = revised(observed, self.factors, self.calibration.ridge)
        return self._replace(observed=observed, factors=factors)

    def covariance(self, mean: Array, functionals: Array, weights: Array) -> tuple[Array, float]:
        """The expected covariance of these functionals, and the variance that filling hides."""
        count, size = self.observed.shape
        task = partial(_covariance_sums, self.factors, mean, functionals, weights)
        height = max(BATCH_CELLS // max(size, functionals.shape[0] ** 2), 1)
        (products, gaps, hidden), _ = self.observed.sweep(task, height=height)
        noise = gaps * self.factors.noise
        products += functionals * noise @ functionals.T
        return products / (count - 1), float(hidden + noise @ weights) / (count - 1)


def _covariance_sums(
    factors: Factors, mean: Array, functionals: Array, weights: Array, block: Array
) -> tuple[Sums, None]:
    """Of the filled curves, and of the factors' uncertain part in their gaps."""
    block, missing = block.astype(float), np.isnan(block)
    products, hidden = np.zeros((len(functionals),) * 2), np.zeros(())
    for _, columns, mask, _, covariance in fill_gaps(block, missing, *factors[:3]):
        factor = factors.factor[:, columns]
        effects = mask.products(functionals[:, columns], factor)
        products += np.tensordot(effects @ covariance, effects, ([0, 2], [0, 2]))
        hidden += np.vdot(mask.products(factor * weights[columns], factor), covariance)
    block -= mean
    scores = block @ functionals.T
    return [products + scores.T @ scores, missing.sum(axis=0), hidden], None


def _drawn(factors: Factors, block: Array) -> Array:
    """The gaps themselves seed the draws, so that each pass over a block sees the same ones."""
    block, missing = block.astype(float), np.isnan(block)
    generator = np.random.default_rng(zlib.crc32(np.packbits(missing).tobytes()))
    deviation = np.sqrt(factors.noise)
    for rows, columns, mask, scores, covariance in fill_gaps(block, missing, *factors[:3]):
        normals = generator.standard_normal((*scores.shape, 1))
        smooth = (np.linalg.cholesky(covariance) @ normals)[..., 0] @ factors.factor[:, columns]
        curves, points = np.nonzero(mask.cells)
        noise = deviation[columns[points]] * generator.standard_normal(len(points))
        block[rows[curves], columns[points]] += smooth[curves, points] + noise
    return block


@blas_threads(1)
@progress("Filling gaps")
def complete(rows: Rows, axis: Axis | None = None) -> Completion:
    """Noise belongs to the cells and not to the inner product, so quadrature plays no part here.

    Curves, which have an `axis`, are first tried on further gaps.
    """
    pilot, calibration = pilot_of(rows), Calibration()
    if axis is not None:
        calibration = calibrate(pilot, axis.order, np.sort(axis.points))
    return Completion(rows, pilot, factors_of(rows, pilot, calibration.ridge), calibration)
