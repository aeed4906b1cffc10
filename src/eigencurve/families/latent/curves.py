"""The fitted latent process, and each subject's curve under it, with a band."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NoReturn

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.data.arrays import evenly
from eigencurve.data.intake import Sample
from eigencurve.families.latent.cells import blocks_of
from eigencurve.families.latent.detail import Detail
from eigencurve.families.latent.posterior import Loadings, Posterior, flat
from eigencurve.families.latent.response import Response
from eigencurve.families.links import refuse_derivative
from eigencurve.model.process import Process
from eigencurve.model.trajectories import Interval, Predictor
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample
from eigencurve.numerics.threads import parallel_map

#: Simulated paths for a simultaneous band, and the points that a smooth path needs.
_PATHS, _PATH_POINTS = 2000, 101


@dataclass(frozen=True, eq=False)
class LatentCurves:
    """x(t) = functions(t) @ coefficients @ (1, z), seen through a response at a lattice."""

    response: Response
    lattice: Array
    #: A column for each spline, at the ascending `points`.
    points: Array
    functions: Array
    coefficients: Array
    #: Changes to the coefficients that the data would also allow: (draws, splines, 1 + rank).
    moves: Array
    #: A further term of the mean, at the lattice.
    detail: Detail | None = None

    def splines(self, times: Array) -> Array:
        return resample(self.functions.T, self.points, times).T

    def table(self, times: Array) -> Array:
        """The mean, and then the factor's columns."""
        table = self.splines(times) @ self.coefficients
        if self.detail is not None:
            table[:, 0] += np.interp(times, self.lattice, self.detail.values)
        return table

    def detail_variance(self, times: Array) -> Array:
        if self.detail is None:
            return np.zeros(len(times))
        return np.interp(times, self.lattice, self.detail.variances)

    @property
    def loadings(self) -> Loadings:
        return Loadings(self.response, self.table(self.lattice))

    def posterior(self, sample: Sample) -> Posterior:
        return Posterior.joined(
            parallel_map(self.loadings.posterior, blocks_of(sample, self.lattice))
        )

    def predictor(self) -> "LatentPredictor":
        table, nothing = self.table(self.points), np.zeros(len(self.points))
        process = Process(self.points, table[:, 0], table[:, 1:], nothing, nothing)
        return LatentPredictor(process, [], curves=self)


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentPredictor(Predictor):
    """A curve's error is that of its scores, and that of the mean and the factor given those."""

    curves: LatentCurves

    def differentiated(self, order: int) -> NoReturn:
        refuse_derivative()

    def predict(
        self, visits: SparseCurves, grid: Array, level: float | None, simultaneous: bool
    ) -> tuple[Array, Array]:
        """On the latent scale. Each half-width is stacked on its standard deviation."""
        posterior, table = self.curves.posterior(visits), self.curves.table(grid)
        lifted = posterior.lifted
        fitted = lifted @ table.T
        moves = self.curves.splines(grid) @ self.curves.moves / np.sqrt(len(self.curves.moves))
        variance = flat(posterior.covariances) @ Loadings(self.curves.response, table).products.T
        squares = np.einsum("dtk,dtl->tkl", moves, moves)
        variance += flat(lifted[:, :, None] * lifted[:, None]) @ flat(squares).T
        variance += (of_detail := self.curves.detail_variance(grid))
        deviation = np.sqrt(np.maximum(variance, 0))
        quantile: Array | float = np.nan if level is None else _normal_quantile(level)
        if level and simultaneous and not self.noise_is_curve:
            some = np.argsort(grid)[evenly(len(grid), _PATH_POINTS)]
            largest = _largest_errors(
                posterior, table[some, 1:], moves[:, some], of_detail[some], level
            )
            quantile = np.maximum(largest, quantile)[:, None]
        return fitted, np.array([quantile * deviation, deviation])

    def band(
        self, fitted: Array, width: Array, level: float | None, simultaneous: bool
    ) -> Interval:
        """A measurement's limits are values that it can have, so they hold more than the level."""
        response, (width, deviation) = self.curves.response, width
        limits = map(response.link.inverse, (fitted - width, fitted + width))
        band = Interval(response.predicted(fitted, deviation), *limits)
        if level is None or not self.noise_is_curve:
            return band
        known = ~np.isnan(fitted)
        latent, deviation = fitted[known], deviation[known]
        tail = (1 - level ** (1 / fitted.shape[1] if simultaneous else 1)) / 2  # Sidak's
        band.lower[known] = response.quantile(tail, latent, deviation)
        band.upper[known] = response.quantile(1 - tail, latent, deviation)
        return band


def _normal_quantile(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def _largest_errors(
    posterior: Posterior, factor: Array, moves: Array, of_detail: Array, level: float
) -> Array:
    """The quantile of each subject's largest standardised error, by simulation."""
    generator = np.random.default_rng(0)
    normals = generator.standard_normal((_PATHS, factor.shape[1] + len(moves)))
    detail = generator.standard_normal((_PATHS, len(factor))) * np.sqrt(of_detail)
    quantiles = []
    for lifted, covariance in zip(posterior.lifted, posterior.covariances):
        root = np.vstack([(factor @ np.linalg.cholesky(covariance)).T, moves @ lifted])
        errors = (normals @ root + detail) / np.sqrt(np.square(root).sum(axis=0) + of_detail)
        quantiles.append(np.quantile(np.abs(errors).max(axis=1), level))
    return np.array(quantiles)
