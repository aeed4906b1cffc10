"""The Gaussian likelihood of visits, with its gradient and its average information.

Time is scaled to [0, 1]. With splines b, a subject's visit at time t is

    b(t)'m + spread(t) (b(t)'F z + rough u(t)) + noise,

where z is standard normal, u is a unit Ornstein-Uhlenbeck process, and the logarithm of the
noise variance is a smooth function of time.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from eigencurve.basis.bases import psplines
from eigencurve.basis.smoother import Smoother
from eigencurve.data import SparseCurves
from eigencurve.model.process import Process, decay_between
from eigencurve.numerics import Array, kalman, quadrature
from eigencurve.numerics.blocks import Sums, add_sums
from eigencurve.numerics.interpolation import Bracket, bracket
from eigencurve.numerics.threads import parallel_map
from eigencurve.sparse.clock import POINTS

WEIGHTS = quadrature.trapezoid(POINTS)
#: Of the rough part. Visits hardly tell it apart from the size of that part, so it is fixed.
CORRELATION_LENGTH = 0.25
#: Of the polynomial for the log noise variance.
_NOISE_DEGREE = 4
_LEAST_NOISE = 1e-5  # below this, the fit would chase the error of its own splines
#: Visits in a batch: its arrays fit in the cache. Large samples take three times as many.
_BATCH, _LARGE_SAMPLE = 3000, 100_000
#: The information only steers the steps, so this share of the visits, or four batches, will do.
_INFORMING_SHARE = 0.1


class Splines(NamedTuple):
    """Orthonormal functions on `POINTS`, smoothest first."""

    functions: Array
    roughness: Array


@lru_cache(maxsize=16)
def splines_of(size: int, order: int, periodic: bool) -> Splines:
    smoother = Smoother.of(psplines(size, order, periodic), POINTS, WEIGHTS)
    return Splines(
        smoother.directions, smoother.roughness / smoother.roughness[smoother.basis.nullity]
    )


@dataclass(frozen=True, eq=False)
class Design:
    """The splines of the factor and of the mean, and the `spread` that scales the variation."""

    splines: Array
    roughness: Array
    mean_splines: Array
    mean_roughness: Array
    periodic: bool
    spread: Array | None = None

    @classmethod
    def of(cls, size: int, order: int, periodic: bool, mean_size: int | None = None) -> Self:
        factor, mean = (splines_of(count, order, periodic) for count in (size, mean_size or size))
        return cls(*factor, *mean, periodic)

    @cached_property
    def scale(self) -> Array:
        return np.ones(len(POINTS)) if self.spread is None else self.spread

    @cached_property
    def factor_splines(self) -> Array:
        return self.splines * self.scale[:, None]

    @cached_property
    def noise_shapes(self) -> Array:
        """The terms of the log noise variance: a constant first, then those that are penalised."""
        if self.periodic:
            waves = np.exp(2j * np.pi * np.outer(POINTS, [1, 2]))
            return np.column_stack([np.ones(len(POINTS)), waves.view(float)])
        return np.polynomial.legendre.legvander(2 * POINTS - 1, _NOISE_DEGREE)


@dataclass(frozen=True, eq=False)
class Parameters:
    """m, F, the coefficients of the log noise variance, and log(rough^2) or None."""

    mean: Array
    factor: Array
    noise: Array
    rough: float | None

    @property
    def rank(self) -> int:
        return self.factor.shape[1]

    @cached_property
    def vector(self) -> Array:
        """All but the mean, ordered as the gradient is: F by columns, noise, rough part."""
        rough = [] if self.rough is None else [self.rough]
        return np.concatenate([self.factor.T.ravel(), self.noise, rough])

    def moved(self, mean_step: Array, step: Array) -> "Parameters":
        vector, end = self.vector + step, self.factor.size
        factor, others = vector[:end].reshape(self.rank, -1).T, vector[end:]
        noise, rough = others[: len(self.noise)], others[len(self.noise) :]
        return Parameters(self.mean + mean_step, factor, noise, rough[0] if len(rough) else None)

    def process(self, design: Design) -> Process:
        rough = 0.0 if self.rough is None else np.exp(self.rough / 2)
        noise = np.exp(np.minimum(design.noise_shapes @ self.noise, 30)) + _LEAST_NOISE
        return Process(
            POINTS,
            design.mean_splines @ self.mean,
            design.factor_splines @ self.factor,
            rough * design.scale,
            noise * design.scale**2,
            CORRELATION_LENGTH,
        )


class Evaluation(NamedTuple):
    """Minus the log-likelihood, and the derivatives of the log-likelihood."""

    loss: float
    mean_gradient: Array
    mean_information: Array
    gradient: Array
    information: Array
    #: A new column f of F would add f' (observed - expected) f / 2 to the log-likelihood.
    observed: Array
    expected: Array
    #: The sum of B'V^-1 r over the subjects; F' times this is that of their expected z.
    projected_residuals: Array


class _Batch(NamedTuple):
    starts: Array
    times: Bracket
    decay: Array
    values: Array
    informs: bool


class _Tables(NamedTuple):
    """Functions of time, in the groups that are looked up together."""

    #: The mean's splines; the factor's, if they differ; and last the mean.
    columns: Array
    #: The factor, and last the rough part.
    loadings: Array
    #: The noise variance, then the derivatives of its logarithm.
    noise: Array


def even_batch_size(visits: int, most: int) -> int:
    """The size that splits the visits into an even number of equal batches, for two threads."""
    if visits <= most:
        return most
    return math.ceil(visits / (2 * math.ceil(visits / (2 * most))))


class Likelihood:
    """Of subjects in shuffled order: with many, the first few give the information matrix."""

    def __init__(self, visits: SparseCurves) -> None:
        self.subjects, self.visits = len(visits), len(visits.times)
        size = even_batch_size(self.visits, _BATCH if self.visits < _LARGE_SAMPLE else 3 * _BATCH)
        enough = max(4 * _BATCH, int(_INFORMING_SHARE * self.visits))
        self._batches = [
            _Batch(
                part.starts,
                bracket(POINTS, part.times),
                decay_between(part.times, CORRELATION_LENGTH),
                part.values,
                informs=number * size < enough,
            )
            for number, part in enumerate(visits.batches(size))
        ]
        informing = sum(len(batch.values) for batch in self._batches if batch.informs)
        self._information_scale = self.visits / informing

    def __call__(self, design: Design, parameters: Parameters) -> Evaluation:
        task = partial(_batch_sums, _tabulate(design, parameters), parameters)
        sums = add_sums(parallel_map(task, self._batches))
        log_determinant, products, observed, noise_gradient, noise_scale_gradient, information = (
            sums
        )
        size = len(design.roughness)
        mean, factor = slice(len(parameters.mean)), slice(-1 - size, -1)
        squares, expected = products[-1, -1], products[factor, factor]
        factor_gradient = (observed - expected) @ parameters.factor
        gradient = [factor_gradient.T.ravel(), noise_gradient]
        if parameters.rough is not None:
            # Scaling all three parts alike has a known derivative; the rough part's is the rest.
            whole_scale_gradient = (squares - self.visits) / 2
            factor_scale_gradient = np.vdot(parameters.factor, factor_gradient) / 2
            gradient.append([whole_scale_gradient - factor_scale_gradient - noise_scale_gradient])
        return Evaluation(
            loss=float(log_determinant + squares) / 2,
            mean_gradient=products[mean, -1],
            mean_information=products[mean, mean],
            gradient=np.concatenate(gradient),
            information=information * self._information_scale,
            observed=observed,
            expected=expected,
            projected_residuals=products[factor, -1],
        )


def _tabulate(design: Design, parameters: Parameters) -> _Tables:
    process = parameters.process(design)
    shared = design.spread is None and design.splines is design.mean_splines
    splines = [design.splines] if shared else [design.mean_splines, design.factor_splines]
    above_floor = 1 - _LEAST_NOISE * design.scale**2 / process.noise
    tables = (
        [*splines, process.mean],
        [process.factor, process.rough],
        [process.noise, above_floor[:, None] * design.noise_shapes],
    )
    return _Tables(*(np.ascontiguousarray(np.column_stack(table)) for table in tables))


def _batch_sums(tables: _Tables, parameters: Parameters, batch: _Batch) -> Sums:
    """With V = L L' the covariance of a subject's visits, r their residuals and B the splines."""
    columns, loadings, noise_terms = (kalman.look_up(table, *batch.times) for table in tables)
    noise, noise_shapes = noise_terms[:, 0].copy(), noise_terms[:, 1:]
    columns[:, -1] = residuals = batch.values - columns[:, -1]
    factorised = kalman.Filter(batch.starts, loadings, batch.decay, noise)
    white = factorised.whiten(columns)  # L^-1 [B, r]
    innovations = white[:, -1].copy()
    white_splines = np.ascontiguousarray(white[:, -1 - len(parameters.factor) : -1])
    projected_residuals = kalman.subject_sums(batch.starts, innovations, white_splines)  # B'V^-1 r
    solved, inverse_diagonal = factorised.solve(innovations)  # V^-1 r, and the diagonal of V^-1
    noise_score = noise * (solved**2 - inverse_diagonal) / 2  # for each visit's log noise variance

    information = np.zeros((len(parameters.vector),) * 2)
    if batch.informs:
        # The average information about parameters i and j is e_i' V^-1 e_j / 2, where e_i is the
        # effect (dV / di) V^-1 r.
        scores = projected_residuals @ parameters.factor
        expected_noise = noise * solved
        variance_effects = expected_noise[:, None] * noise_shapes
        if parameters.rough is not None:
            own_scores = scores.repeat(np.diff(batch.starts), axis=0)
            expected_smooth = np.einsum("jk,jk->j", loadings[:, :-1], own_scores)
            expected_rough = residuals - expected_smooth - expected_noise
            variance_effects = np.column_stack([variance_effects, expected_rough])
        white_factor = white_splines @ parameters.factor
        factor_effects = kalman.factor_effects(
            batch.starts, white_splines, white_factor, projected_residuals, scores
        )
        effects = factor_effects.reshape(len(noise), -1), factorised.whiten(variance_effects)
        information = _cross_products(*effects) / 2
    return [
        np.array(np.log(factorised.variances).sum()),
        white.T @ white,
        projected_residuals.T @ projected_residuals,
        noise_score @ noise_shapes,
        np.array(noise_score.sum()),
        information,
    ]


def _cross_products(left: Array, right: Array) -> Array:
    """Of [left, right] with itself, without the cost of joining them."""
    mixed = right.T @ left
    return np.vstack([np.hstack([left.T @ left, mixed.T]), np.hstack([mixed, right.T @ right])])
