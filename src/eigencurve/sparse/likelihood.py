"""The Gaussian likelihood of visits, with its gradient and its average information.

Time is scaled to [0, 1]. With splines b, a subject's visit at time t is

    b(t)'m + spread(t) (b(t)'F z + rough u(t)) + noise,

where z is standard normal, u is a unit Ornstein-Uhlenbeck process, and the logarithm of the
noise variance is a smooth function of time.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from eigencurve.basis.bases import psplines
from eigencurve.basis.smoother import Smoother
from eigencurve.data import SparseCurves
from eigencurve.model.process import Process, decay_between
from eigencurve.numerics import Array, kalman, quadrature
from eigencurve.numerics.blocks import Sums, add_sums
from eigencurve.numerics.threads import parallel_map

#: Functions are tabulated here, and are linear in between.
POINTS = np.linspace(0, 1, 513)
WEIGHTS = quadrature.trapezoid(POINTS)
REACH = 0.25
_NOISE_SHAPES = 4
_LEAST_NOISE = 1e-5  # below this, the fit would chase the error of its own splines
_BATCH = 3000


@dataclass(frozen=True, eq=False)
class Design:
    """Orthonormal `splines`, smoothest first, and the `spread` that scales the variation."""

    splines: Array
    roughness: Array
    periodic: bool
    spread: Array | None = None

    @classmethod
    def of(cls, size: int, order: int, periodic: bool) -> Self:
        smoother = Smoother.of(psplines(size, order, periodic), POINTS, WEIGHTS)
        roughness = smoother.roughness / smoother.roughness[smoother.basis.nullity]
        return cls(smoother.directions, roughness, periodic)

    @property
    def scale(self) -> Array:
        return np.ones(len(POINTS)) if self.spread is None else self.spread

    @property
    def factor_splines(self) -> Array:
        return self.splines * self.scale[:, None]

    @property
    def noise_shapes(self) -> Array:
        """The terms of the log noise variance: a constant first, then those that are penalised."""
        if self.periodic:
            waves = np.exp(2j * np.pi * np.outer(POINTS, [1, 2]))
            return np.column_stack([np.ones(len(POINTS)), waves.view(float)])
        return np.polynomial.legendre.legvander(2 * POINTS - 1, _NOISE_SHAPES)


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

    @property
    def vector(self) -> Array:
        """All but the mean, ordered as the gradient is: F by columns, noise, rough part."""
        return np.r_[self.factor.T.ravel(), self.noise, [] if self.rough is None else self.rough]

    def moved(self, mean_step: Array, step: Array) -> "Parameters":
        ends = np.cumsum([self.factor.size, len(self.noise)])
        factor, noise, rough = np.split(self.vector + step, ends)
        factor = factor.reshape(self.rank, -1).T
        return Parameters(self.mean + mean_step, factor, noise, rough[0] if len(rough) else None)

    def process(self, design: Design) -> Process:
        rough = 0.0 if self.rough is None else np.exp(self.rough / 2)
        noise = np.exp(np.minimum(design.noise_shapes @ self.noise, 30)) + _LEAST_NOISE
        return Process(
            POINTS,
            design.splines @ self.mean,
            design.factor_splines @ self.factor,
            rough * design.scale,
            noise * design.scale**2,
            REACH,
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


class _Batch(NamedTuple):
    starts: Array
    positions: Array
    decay: Array
    values: Array
    informs: bool


class Likelihood:
    """Of subjects in shuffled order: with many, the first few give the information matrix."""

    def __init__(self, visits: SparseCurves) -> None:
        self.subjects, self.visits = len(visits), len(visits.times)
        size = _BATCH if self.visits < 100_000 else 3 * _BATCH
        size = (
            -(-self.visits // (2 * -(-self.visits // (2 * size)))) if self.visits > size else size
        )
        enough = max(4 * _BATCH, self.visits // 10)
        self._batches = [
            _Batch(
                part.starts,
                part.times * (len(POINTS) - 1),
                decay_between(part.times, REACH),
                part.values,
                number * size < enough,
            )
            for number, part in enumerate(visits.batches(size))
        ]
        informing = sum(len(batch.values) for batch in self._batches if batch.informs)
        self._scale = self.visits / informing

    def __call__(self, design: Design, parameters: Parameters) -> Evaluation:
        process, size = parameters.process(design), len(design.roughness)
        splines = (
            [design.splines] if design.spread is None else [design.splines, design.factor_splines]
        )
        free = 1 - _LEAST_NOISE * design.scale**2 / process.noise
        tables = (
            np.column_stack([*splines, process.mean]),
            np.column_stack([process.factor, process.rough]),
            np.column_stack([process.noise, free[:, None] * design.noise_shapes]),
        )
        task = partial(_batch_sums, tables, parameters)
        sums = add_sums(parallel_map(task, self._batches))
        log_determinant, cross, observed, noise_gradient, all_noise, information = sums
        factor, squares = parameters.factor, cross[-1, -1]
        expected = cross[-1 - size : -1, -1 - size : -1]
        pull = (observed - expected) @ factor
        gradient = [pull.T.ravel(), noise_gradient]
        if parameters.rough is not None:
            # Scaling all three parts alike has a known derivative; the rough part's is the rest.
            gradient.append([(squares - self.visits - np.vdot(factor, pull)) / 2 - all_noise])
        return Evaluation(
            float(log_determinant + squares) / 2,
            cross[:size, -1],
            cross[:size, :size],
            np.concatenate(gradient),
            information * self._scale,
            observed,
            expected,
        )


def _batch_sums(tables: tuple[Array, ...], parameters: Parameters, batch: _Batch) -> Sums:
    """With a = V^-1 r, the information about i and j is (V_i a)' V^-1 (V_j a) / 2."""
    columns, loadings, shapes = (
        kalman.look_up(np.ascontiguousarray(t), batch.positions) for t in tables
    )
    noise, shapes = shapes[:, 0].copy(), shapes[:, 1:]
    columns[:, -1] = residuals = batch.values - columns[:, -1]
    factorised = kalman.Filter(batch.starts, loadings, batch.decay, noise)
    white, own = factorised.whiten(columns), slice(-1 - len(parameters.factor), -1)
    innovations = white[:, -1].copy()
    pulls = np.ascontiguousarray(kalman.subject_sums(batch.starts, innovations, white)[:, own])
    solved, diagonal = factorised.solve(innovations)
    pressure, count = noise * (solved**2 - diagonal) / 2, len(parameters.vector)
    information = np.zeros((count, count))
    if batch.informs:
        scores, splines = pulls @ parameters.factor, np.ascontiguousarray(white[:, own])
        variances = (noise * solved)[:, None] * shapes
        if parameters.rough is not None:
            smooth = np.einsum(
                "jk,jk->j", loadings[:, :-1], scores.repeat(np.diff(batch.starts), 0)
            )
            variances = np.column_stack([variances, residuals - smooth - noise * solved])
        factors = kalman.factor_effects(
            batch.starts, splines, splines @ parameters.factor, pulls, scores
        )
        factors, variances = factors.reshape(len(noise), -1), factorised.whiten(variances)
        mixed = variances.T @ factors
        information = (
            np.block([[factors.T @ factors, mixed.T], [mixed, variances.T @ variances]]) / 2
        )
    return [
        np.array(np.log(factorised.variances).sum()),
        white.T @ white,
        pulls.T @ pulls,
        pressure @ shapes,
        np.array(pressure.sum()),
        information,
    ]
