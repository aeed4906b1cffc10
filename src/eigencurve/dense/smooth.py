"""Smooth components, and eigenvalues freed of white noise, at a cost linear in the grid.

As in FACE (Xiao et al. 2016) the curves are first reduced to spline coordinates. A component is
an average over all curves, so it needs far less smoothing than a curve does: each is estimated
without bias, and then gets the penalty that suits its own noise.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from eigencurve.basis.smoother import MAX_SIZE, best_penalty, gcv_penalty
from eigencurve.data import Domain
from eigencurve.dense.complete import factor_rank
from eigencurve.dense.crossval import resolved
from eigencurve.dense.splines import SplineCoordinates
from eigencurve.model import Estimate, Selection
from eigencurve.model.assembly import NO_VARIATION
from eigencurve.model.integral import Integral, reference_lengths
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import NotFinite, Shift
from eigencurve.numerics.eigen import Goal, nystroem_factor
from eigencurve.numerics.pca import principal_components
from eigencurve.numerics.threads import blas_threads

#: The splines are chosen on at most these many curves and cells, and on no fewer than eight curves.
_EXAMPLES, _EXAMPLE_CELLS = 200, 2_000_000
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


class _Projection(NamedTuple):
    """The sample in multiples of `unit`: centred spline `coordinates`, and each cell's moments."""

    splines: SplineCoordinates
    unit: float
    coordinates: Array
    mean: Array
    variance: Array
    examples: Array


class _Factor(NamedTuple):
    """F'F estimates the covariance. Its first `real` rows stand out of the noise."""

    rows: Array
    #: The variance of the error in each coordinate of a row.
    errors: Array
    real: int


@blas_threads(1)
def estimate_smooth(
    rows: Rows, space: Space, selection: Selection, penalty: float | None
) -> Estimate:
    weights = space.domain.weights
    selection = resolved(selection, rows, weights)
    sample = _project(rows, space.domain)
    noise = _estimate_noise(sample)
    shrink = _curve_shrinkage(sample, noise)
    factor = _estimate_factor(sample.coordinates, shrink, noise, selection.goal)
    count = max(factor.real + selection.spare, selection.least)
    eigenvalues, basis = _smooth_components(sample, factor, count, penalty)
    if penalty is None and factor.real > 1:
        real = slice(factor.real)
        eigenvalues[real], basis[real] = _favour_smooth(
            sample, eigenvalues[real], basis[real], shrink
        )
    mean = _smooth_mean(sample, noise, penalty)

    noise, variance = noise * sample.unit**2, sample.variance * sample.unit**2
    signal = variance - noise if factor.real else variance  # of pure noise, no share is large
    total = max(float(signal @ weights), float(eigenvalues.sum()))
    rank = max(factor_rank(*rows.shape), min(factor.real, _USUAL_RANK))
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
        stands_out=factor.real > 0,
    )


def _project(rows: Rows, domain: Domain) -> _Projection:
    """The one pass over the data."""
    count, size = rows.shape
    examples = rows.sample(max(min(_EXAMPLES, _EXAMPLE_CELLS // size), 8)).astype(float)
    if not np.isfinite(examples).all():
        raise NotFinite
    origin = examples.mean(axis=0)
    unit = float(np.abs(examples - origin).max()) or 1.0
    shift = Shift(origin, 1 / unit)
    examples = shift(examples)
    splines = SplineCoordinates.suited(domain, examples, origin)
    task = partial(_project_block, splines, shift)
    (sums, squares), coordinates = rows.sweep(task, len(splines.roughness))
    if not np.isfinite(squares).all():
        raise NotFinite
    variance = (squares - sums**2 / count) / (count - 1)
    if unit**2 * variance.max() <= (1e-15 * np.abs(origin).max()) ** 2:
        raise ValueError(NO_VARIATION)
    coordinates -= coordinates.mean(axis=0)
    return _Projection(splines, unit, coordinates, origin / unit + sums / count, variance, examples)


@np.errstate(all="ignore")
def _project_block(splines: SplineCoordinates, shift: Shift, block: Array) -> tuple[Sums, Array]:
    block = shift(block)
    return [block.sum(axis=0), np.einsum("ij,ij->j", block, block)], splines.coordinates(block)


def _estimate_noise(sample: _Projection) -> float:
    """The variance per dimension in the roughest third of the space, splines and beyond."""
    splines = sample.splines
    edge = np.sort(splines.roughness)[: 2 * splines.points // 3][-1]
    smoothest = np.flatnonzero(splines.roughness <= edge)
    rough_dimensions = splines.points - len(smoothest)
    if splines.nearest is None:
        smooth_variance = sample.coordinates[:, smoothest].var(axis=0, ddof=1).sum()
        return max(float(sample.variance.sum() - smooth_variance), 0.0) / rough_dimensions
    # Borrowed cells spoil that difference, so the residuals of the examples are measured instead.
    smooth = np.zeros((len(sample.examples), len(splines.roughness)))
    smooth[:, smoothest] = splines.coordinates(sample.examples)[:, smoothest]
    residuals = sample.examples - splines.functions(smooth)
    return float(residuals.var(axis=0, ddof=1).mean()) * splines.points / rough_dimensions


def _curve_shrinkage(sample: _Projection, noise: float) -> Array:
    """The share of each coordinate that smoothing a single curve would keep."""
    roughness, points = sample.splines.roughness, sample.splines.points
    power = sample.coordinates.var(axis=0, ddof=1)
    beyond_splines = noise * (points - len(power))
    return 1 / (1 + gcv_penalty(roughness, power, beyond_splines, points) * roughness)


def _estimate_factor(coordinates: Array, shrink: Array, noise: float, goal: Goal) -> _Factor:
    """Unless a count is wanted, the rank grows until it holds every real component."""
    rank = max(goal.count, _USUAL_RANK) if goal.is_count else _USUAL_RANK
    factor = _unbiased_factor(coordinates, shrink, noise, rank)
    while not goal.is_count and factor.real >= rank and rank < min(coordinates.shape):
        rank *= 3
        factor = _unbiased_factor(coordinates, shrink, noise, rank)
    if not len(factor.rows):
        raise ValueError("Nothing in the data varies more than its noise; fit it without smooth.")
    return factor


def _unbiased_factor(coordinates: Array, shrink: Array, noise: float, rank: int) -> _Factor:
    """The Nystroem factor of the covariance less the noise, along the smoothed curves' modes."""
    count = len(coordinates)
    pilot = principal_components(Rows(coordinates * shrink), np.ones(len(shrink)), Goal(rank))
    probes = pilot.components[: pilot.scores.shape[1]] * shrink
    probes = np.linalg.qr(probes.T).Q.T
    image = (coordinates @ probes.T).T @ coordinates / (count - 1) - noise * probes
    factor, signal = nystroem_factor(image, image @ probes.T, 1e-13)
    # Pure noise gives eigenvalues up to the Marchenko-Pastur edge.
    edge = noise * (1 + math.sqrt(np.square(shrink).sum() / (count - 1))) ** 2
    real = int(np.count_nonzero(pilot.eigenvalues > _EDGE_MARGIN * edge))
    return _Factor(factor, noise * (1 + noise / signal) / (count - 1), min(real, len(signal)))


def _smooth_components(
    sample: _Projection, factor: _Factor, count: int, penalty: float | None
) -> tuple[Array, Array]:
    """Smooth each row of the factor by itself, then make them orthonormal on the grid."""
    splines, root = sample.splines, np.sqrt(sample.splines.domain.weights)
    rows = factor.rows[:count]
    smoothed = [_denoise(*pair, splines.roughness, penalty) for pair in zip(rows, factor.errors)]
    functions = splines.functions(np.array(smoothed))
    _, singular, vectors = np.linalg.svd(functions * root, full_matrices=False)
    positive = singular > 1e-10 * singular[0]
    return np.square(singular[positive] * sample.unit), vectors[positive] / root


def _denoise(values: Array, noise: float, roughness: Array, penalty: float | None) -> Array:
    """Shrink coordinates that carry this much noise; by default, to the least estimated error."""
    if penalty is None:
        squares = np.square(values)
        # Noise that curves share does not average out; it shows in the roughest coordinates.
        roughest = float(np.mean(squares[roughness >= np.sort(roughness)[-(len(roughness) // 4)]]))
        noise = roughest if roughest > 2 * noise else noise

        def risk(shrink: Array) -> Array:
            return np.square(1 - shrink) @ squares + _COST_OF_FREEDOM * noise * shrink.sum(axis=1)

        penalty = best_penalty(roughness, risk)
    return values / (1 + penalty * roughness)


def _favour_smooth(
    sample: _Projection, eigenvalues: Array, basis: Array, shrink: Array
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


def _smooth_mean(sample: _Projection, noise: float, penalty: float | None) -> Array:
    """What the splines miss of the mean is noise, unless their number reached its limit."""
    splines, level = sample.splines, sample.mean.mean()
    noise /= len(sample.coordinates)
    coordinates = splines.coordinates((sample.mean - level)[None])
    missed = sample.mean - level - splines.functions(coordinates)[0]
    share_beyond = 1 - coordinates.size / splines.points
    if max(matrix.shape[1] for matrix in splines.directions) >= MAX_SIZE - 2:
        level = level + missed
    elif share_beyond > 0.25:  # enough dimensions to measure the noise that the curves share
        noise = max(noise, np.mean(np.square(missed)) / share_beyond)
    smoothed = _denoise(coordinates[0], noise, splines.roughness, penalty)
    return (level + splines.functions(smoothed[None])[0]) * sample.unit
