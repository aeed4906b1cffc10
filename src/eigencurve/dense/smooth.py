"""Smooth components, and eigenvalues freed of white noise, at a cost linear in the grid.

As in FACE (Xiao et al. 2016) the curves are first reduced to spline coordinates. A component is
an average over all curves, so it needs far less smoothing than a curve does: each is estimated
without bias, and then gets the penalty that suits its own noise.
"""

import math
from typing import NamedTuple

import numpy as np

from eigencurve.basis.smoother import MAX_SIZE, best_penalty
from eigencurve.data import Domain
from eigencurve.dense.complete import factor_rank
from eigencurve.dense.crossval import resolved
from eigencurve.dense.projection import (
    Projection,
    curve_shrinkage,
    estimate_noise,
    project_on_splines,
)
from eigencurve.model import Estimate, Selection
from eigencurve.model.assembly import NO_VARIATION
from eigencurve.model.integral import Integral, reference_lengths
from eigencurve.model.model import Refit, Refitter
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.eigen import Goal, modes_of_factor, nystroem_factor
from eigencurve.numerics.pca import principal_components
from eigencurve.numerics.threads import blas_threads

#: The search for real components starts with this many, and no more of them predict gaps.
_USUAL_RANK = 20
#: The largest eigenvalue of pure noise strays about this far beyond its edge.
_EDGE_MARGIN = 1.05
#: Mallows's Cp has 2 here. Kim and Gu's (2004) factor of 1.4 stops its spells of undersmoothing.
_COST_OF_FREEDOM = 2 * 1.4
#: A rough mode is held back by this power of the share of it that smoothing keeps...
_TILT_POWER = 4
#: ...but by at most this, in units of 1 / sqrt(n), the sampling error of a log eigenvalue.
_TILT_CAP = 4


class _Tuning(NamedTuple):
    """What is chosen from the sample, in its spline coordinates."""

    noise: float
    #: The share of each coordinate that smoothing a single curve would keep.
    shrink: Array
    #: Orthonormal directions that span the leading modes, of which `real` stand out of the noise.
    probes: Array
    real: int
    #: For each component, the share of each coordinate that its own penalty keeps.
    kept: Array
    favours_smooth: bool


@blas_threads(1)
def estimate_smooth(
    rows: Rows, space: Space, selection: Selection, penalty: float | None
) -> Estimate:
    weights = space.domain.weights
    selection = resolved(selection, rows, weights)
    sample = project_on_splines(rows, space.domain)
    tuning = _tuned(sample, selection, penalty)
    eigenvalues, basis = _modes(sample, tuning)
    mean, _ = _smooth_mean(sample, tuning.noise, penalty)

    real = tuning.real
    noise, variance = tuning.noise * sample.unit**2, sample.variance * sample.unit**2
    signal = variance - noise if real else variance  # of pure noise, no share is large
    total = max(float(signal @ weights), float(eigenvalues.sum()))
    rank = max(factor_rank(*rows.shape), min(real, _USUAL_RANK))
    predictors = np.sqrt(eigenvalues[:rank, None]) * basis[:rank]
    variance = np.maximum(variance, np.square(predictors).sum(axis=0) + noise)
    scorer = Integral(predictors, variance, reference_lengths(rows, mean, weights))
    basis = basis[: selection.count(eigenvalues, total)]
    return Estimate(
        space,
        mean,
        basis,
        eigenvalues,
        total,
        scorer,
        noise_variance=noise,
        stands_out=real > 0,
    )


@blas_threads(1)
def smooth_refitter(
    values: Array, domain: Domain, selection: Selection, penalty: float | None
) -> Refitter:
    """Resamples in spline coordinates, with the noise and the penalties of the whole sample."""
    sample = project_on_splines(Rows(values), domain)
    tuning = _tuned(sample, selection, penalty)
    mean, kept_of_mean = _smooth_mean(sample, tuning.noise, penalty)
    lengths = np.square(values - values.mean(axis=0)) @ domain.weights
    noise = tuning.noise * sample.unit**2 * domain.weights.sum() if tuning.real else 0.0

    @blas_threads(1)
    def refit(rows: Array) -> Refit:
        coordinates = sample.coordinates[rows]
        centre = coordinates.mean(axis=0)
        eigenvalues, basis = _modes(sample._replace(coordinates=coordinates - centre), tuning)
        shift = sample.splines.functions(kept_of_mean * centre[None])[0] * sample.unit
        total = max(float(lengths[rows].mean() - noise), float(eigenvalues.sum()))
        return Refit(Space(domain), mean + shift, basis, eigenvalues, total)

    return refit


def _tuned(sample: Projection, selection: Selection, penalty: float | None) -> _Tuning:
    noise = estimate_noise(sample)
    shrink = curve_shrinkage(sample, noise)
    probes, real = _probes(sample.coordinates, shrink, noise, selection.goal)
    factor, signal = _unbiased_factor(sample.coordinates, probes, noise)
    if not len(factor):
        raise ValueError("Nothing in the data varies more than its noise; fit it without smooth.")
    real = min(real, len(factor))
    count = max(real + selection.spare, selection.least)
    errors = noise * (1 + noise / signal) / (len(sample.coordinates) - 1)
    kept = [_kept(*pair, sample.splines.roughness, penalty) for pair in zip(factor[:count], errors)]
    return _Tuning(noise, shrink, probes, real, np.array(kept), penalty is None)


def _modes(sample: Projection, tuning: _Tuning) -> tuple[Array, Array]:
    """Smooth each row of the factor by itself, then make them orthonormal on the grid."""
    factor = _unbiased_factor(sample.coordinates, tuning.probes, tuning.noise)[0]
    count = min(len(factor), len(tuning.kept))
    if not count:
        raise ValueError(NO_VARIATION)
    functions = sample.splines.functions(factor[:count] * tuning.kept[:count])
    deviations, basis = modes_of_factor(functions, sample.splines.domain.weights, cut=1e-10)
    eigenvalues = np.square(deviations * sample.unit)
    if tuning.favours_smooth and tuning.real > 1:
        real = slice(tuning.real)
        eigenvalues[real], basis[real] = _favour_smooth(
            sample, eigenvalues[real], basis[real], tuning.shrink
        )
    return eigenvalues, basis


def _probes(coordinates: Array, shrink: Array, noise: float, goal: Goal) -> tuple[Array, int]:
    """From the smoothed curves' modes. Unless a count is wanted, they hold every real one."""
    rank = max(goal.count, _USUAL_RANK) if goal.is_count else _USUAL_RANK
    # Pure noise gives eigenvalues up to the Marchenko-Pastur edge.
    edge = noise * (1 + math.sqrt(np.square(shrink).sum() / (len(coordinates) - 1))) ** 2
    while True:
        pilot = principal_components(Rows(coordinates * shrink), np.ones(len(shrink)), Goal(rank))
        directions = pilot.components[: pilot.scores.shape[1]] * shrink
        real = min(int(np.count_nonzero(pilot.eigenvalues > _EDGE_MARGIN * edge)), len(directions))
        if goal.is_count or real < rank or rank >= min(coordinates.shape):
            return np.linalg.qr(directions.T).Q.T, real
        rank *= 3


def _unbiased_factor(coordinates: Array, probes: Array, noise: float) -> tuple[Array, Array]:
    """The Nystroem factor F of the covariance less the noise, F'F, and each row's variance."""
    image = (coordinates @ probes.T).T @ coordinates / (len(coordinates) - 1) - noise * probes
    return nystroem_factor(image, image @ probes.T, 1e-13)


def _kept(values: Array, noise: float, roughness: Array, penalty: float | None) -> Array:
    """The share to keep of coordinates with this much noise; by default, for the least error."""
    if penalty is None:
        squares = np.square(values)
        # Noise that curves share does not average out; it shows in the roughest coordinates.
        roughest = float(np.mean(squares[roughness >= np.sort(roughness)[-(len(roughness) // 4)]]))
        noise = roughest if roughest > 2 * noise else noise

        def risk(shrink: Array) -> Array:
            return np.square(1 - shrink) @ squares + _COST_OF_FREEDOM * noise * shrink.sum(axis=1)

        penalty = best_penalty(roughness, risk)
    return 1 / (1 + penalty * roughness)


def _favour_smooth(
    sample: Projection, eigenvalues: Array, basis: Array, shrink: Array
) -> tuple[Array, Array]:
    """Turn modes of similar variance so that the smoother comes first (after Silverman 1996).

    Each eigenvalue is tilted against its neighbour by no more than sampling error, and not at all
    for noise-free curves. The variances along the turned modes are kept in order.
    """
    from scipy.optimize import isotonic_regression

    modes = sample.splines.coordinates(basis)
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    smoother = np.eye(len(modes)) - modes * (1 - shrink) @ modes.T
    kept, axes = np.linalg.eigh(smoother)
    steps = _TILT_POWER * np.diff(np.log(np.maximum(kept, 1e-9)))
    steps = np.minimum(steps, _TILT_CAP / math.sqrt(len(sample.coordinates)))
    tilt = axes * np.exp(np.r_[0, steps.cumsum()] - steps.sum()) @ axes.T
    rotation = np.linalg.svd(tilt * np.sqrt(eigenvalues)).U
    return isotonic_regression(eigenvalues @ rotation**2, increasing=False).x, rotation.T @ basis


def _smooth_mean(sample: Projection, noise: float, penalty: float | None) -> tuple[Array, Array]:
    """The mean, and the share of each coordinate that it keeps.

    What the splines miss of it is noise, unless their number reached its limit.
    """
    splines, level = sample.splines, sample.mean.mean()
    noise /= len(sample.coordinates)
    coordinates = splines.coordinates((sample.mean - level)[None])
    missed = sample.mean - level - splines.functions(coordinates)[0]
    share_beyond = 1 - coordinates.size / splines.points
    if max(matrix.shape[1] for matrix in splines.directions) >= MAX_SIZE - 2:
        level = level + missed
    elif share_beyond > 0.25:  # enough dimensions to measure the noise that the curves share
        noise = max(noise, np.mean(np.square(missed)) / share_beyond)
    kept = _kept(coordinates[0], noise, splines.roughness, penalty)
    return (level + splines.functions(kept * coordinates)[0]) * sample.unit, kept
