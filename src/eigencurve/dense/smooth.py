"""Smooth components, and eigenvalues freed of white noise, at a cost linear in the grid.

As in FACE (Xiao et al. 2016) the curves are first reduced to spline coordinates. A component is
an average over all curves, so it needs far less smoothing than a curve does: each is estimated
without bias, and then gets the penalty that suits its own noise.
"""

import math
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from eigencurve.basis.smoother import MAX_SIZE, Smoother, best_penalty, gcv_penalty
from eigencurve.data import Domain
from eigencurve.dense.complete import NO_VARIATION, factor_rank
from eigencurve.model import Model, Selection, assemble
from eigencurve.model.scoring import Integral, reference_lengths
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import NotFinite, Shift, project
from eigencurve.numerics.eigen import Goal
from eigencurve.numerics.pca import principal_components
from eigencurve.numerics.threads import blas_threads

_TILT_POWER = 4
_TILT_CAP = 4  # in units of 1 / sqrt(n), the sampling error of a log eigenvalue


@dataclass(frozen=True, eq=False)
class _Product:
    """A smoother along each axis. Masked cells borrow the value of the `nearest` cell in use."""

    domain: Domain
    directions: list[Array]
    roughness: Array
    nearest: Array | None

    def _along_axes(self, values: Array, matrices: list[Array]) -> Array:
        values = values.reshape(len(values), *map(len, matrices))
        for matrix in matrices:
            values = np.moveaxis(values, 1, -1) @ matrix
        return values.reshape(len(values), -1)

    def coordinates(self, flat: Array) -> Array:
        return self._along_axes(
            flat if self.nearest is None else flat[:, self.nearest], self.directions
        )

    def functions(self, coordinates: Array) -> Array:
        full = self._along_axes(coordinates, [matrix.T for matrix in self.directions])
        return full if self.domain.cells is None else full[:, self.domain.cells]


def _product_for(domain: Domain, examples: Array, origin: Array) -> _Product:
    nearest = None
    if domain.cells is not None:
        from scipy.ndimage import distance_transform_edt

        cells = domain.unflatten(np.arange(domain.size), fill=-1)
        source = distance_transform_edt(cells < 0, return_distances=False, return_indices=True)
        nearest = cells[tuple(source)].ravel()
        examples = examples[:, nearest]
    # The mean and the leading components show detail that is too faint for a single curve.
    leading = principal_components(Rows(examples), np.ones(examples.shape[1]), Goal(3))
    averages = np.vstack([leading.components[:3], origin if nearest is None else origin[nearest]])
    smoothers = []
    for position, axis in enumerate(domain.axes, start=1):
        fibres = [
            np.moveaxis(group.reshape(-1, *domain.shape), position, -1).reshape(-1, len(axis))
            for group in (examples, *averages)
        ]
        order, start = 3 if len(axis) >= 8 else 2, 64 // len(domain.axes)
        smoothers.append(
            Smoother.suited(axis, [each[:: -(-len(each) // 500)] for each in fibres], order, start)
        )
    roughness = reduce(np.add.outer, [each.roughness * len(each.directions) for each in smoothers])
    return _Product(domain, [each.directions for each in smoothers], roughness.ravel(), nearest)


@np.errstate(all="ignore")
def _reduce(product: _Product, shift: Shift, block: Array) -> tuple[Sums, Array]:
    block = shift(block)
    return [block.sum(axis=0), np.einsum("ij,ij->j", block, block)], product.coordinates(block)


def _noise_variance(product: _Product, coordinates: Array, variance: Array, rows: Array) -> float:
    """The variance per dimension in the roughest third of the space, splines and beyond."""
    points = math.prod(product.domain.shape)
    kept = np.argsort(product.roughness, kind="stable")[: 2 * points // 3]
    if product.nearest is None:
        left = variance.sum() - coordinates[:, kept].var(axis=0, ddof=1).sum()
        return max(float(left), 0.0) / (points - len(kept))
    smooth = np.zeros((len(rows), coordinates.shape[1]))
    smooth[:, kept] = product.coordinates(rows)[:, kept]
    return float(
        (rows - product.functions(smooth)).var(axis=0, ddof=1).mean() / (1 - len(kept) / points)
    )


def _unbiased_factor(
    coordinates: Array, shrink: Array, noise: float, rank: int
) -> tuple[Array, Array, int]:
    """A factor F of the covariance less the noise, the noise in its rows, and how many are real.

    With C that covariance and P the smoothed curves' leading directions, F = (P'C P)^-1/2 P'C.
    """
    count = len(coordinates)
    pilot = principal_components(Rows(coordinates * shrink), np.ones(len(shrink)), Goal(rank))
    probes = pilot.components[: pilot.scores.shape[1]] * shrink
    probes = np.linalg.qr(probes.T).Q.T
    image = (coordinates @ probes.T).T @ coordinates / (count - 1) - noise * probes
    signal, rotation = np.linalg.eigh(image @ probes.T)
    positive = np.flatnonzero(signal > 1e-13 * np.abs(signal).max(initial=0))[::-1]
    signal = signal[positive]
    factor = (rotation[:, positive] / np.sqrt(signal)).T @ image
    # Pure noise gives eigenvalues up to the Marchenko-Pastur edge.
    edge = noise * (1 + math.sqrt(np.square(shrink).sum() / (count - 1))) ** 2
    real = int(np.count_nonzero(pilot.eigenvalues > 1.05 * edge))
    return factor, noise * (1 + noise / signal) / (count - 1), min(real, len(signal))


def _rough_power(coordinates: Array, roughness: Array) -> float:
    return float(np.mean(np.square(coordinates[np.argsort(roughness)[-(len(roughness) // 4) :]])))


def _denoise(values: Array, noise: float, roughness: Array, penalty: float | None) -> Array:
    """Shrink coordinates that carry this much noise; by default, to the least estimated error."""
    if penalty is None:
        squares = np.square(values)
        # Noise that curves share does not average out; it shows in the roughest coordinates.
        own = _rough_power(values, roughness)
        noise = own if own > 2 * noise else noise
        penalty = best_penalty(
            roughness, lambda d: np.square(1 - d) @ squares + 2.8 * noise * d.sum(1)
        )
    return values / (1 + penalty * roughness)


def _favour_smooth(eigenvalues: Array, retained: Array, count: int) -> tuple[Array, Array]:
    """Turn modes of similar variance so that the smoother comes first (after Silverman 1996).

    `retained` is the curves' smoother in the basis of the modes. It tilts each eigenvalue against
    its neighbour by no more than sampling error, and not at all for noise-free curves.
    Returns the variance along each turned mode, kept in order, and the rotation.
    """
    from scipy.optimize import isotonic_regression

    kept, axes = np.linalg.eigh(retained)
    steps = np.minimum(
        _TILT_POWER * np.diff(np.log(np.maximum(kept, 1e-9))), _TILT_CAP / math.sqrt(count)
    )
    tilt = axes * np.exp(np.r_[0, steps.cumsum()] - steps.sum()) @ axes.T
    rotation = np.linalg.svd(tilt * np.sqrt(eigenvalues)).U
    return isotonic_regression(eigenvalues @ rotation**2, increasing=False).x, rotation


def _smooth_mean(product: _Product, mean: Array, noise: float, penalty: float | None) -> Array:
    """What the splines miss of the mean is noise, unless their number reached its limit."""
    level = mean.mean()
    own = product.coordinates((mean - level)[None])
    missed = mean - level - product.functions(own)[0]
    if max(matrix.shape[1] for matrix in product.directions) >= MAX_SIZE - 2:
        level = level + missed
    elif (freedom := 1 - own.size / math.prod(product.domain.shape)) > 0.25:
        noise = max(noise, np.mean(np.square(missed)) / freedom)
    return level + product.functions(_denoise(own[0], noise, product.roughness, penalty)[None])[0]


@blas_threads(1)
def fit_smooth(
    rows: Rows, domain: Domain, selection: Selection, penalty: float | None, **parts: Any
) -> Model:
    count, size = rows.shape
    examples = rows.sample(max(min(200, 2_000_000 // size), 8)).astype(float)
    if not np.isfinite(examples).all():
        raise NotFinite
    origin = examples.mean(axis=0)
    unit = float(np.abs(examples - origin).max()) or 1.0
    shift = Shift(origin, 1 / unit)
    product = _product_for(domain, shift(examples), origin)
    roughness = product.roughness
    (sums, squares), coordinates = rows.sweep(partial(_reduce, product, shift), len(roughness))
    if not np.isfinite(squares).all():
        raise NotFinite
    variance = (squares - sums**2 / count) / (count - 1)
    if unit**2 * variance.max() <= (1e-15 * np.abs(origin).max()) ** 2:
        raise ValueError(NO_VARIATION)
    coordinates -= coordinates.mean(axis=0)
    noise = _noise_variance(product, coordinates, variance, shift(examples))

    power, points = coordinates.var(axis=0, ddof=1), math.prod(domain.shape)
    shrink = 1 / (
        1 + gcv_penalty(roughness, power, noise * (points - len(power)), points) * roughness
    )
    counted = selection.goal.share > 1
    rank = max(selection.goal.count if counted else 0, 20)
    while True:
        factor, errors, real = _unbiased_factor(coordinates, shrink, noise, rank)
        if real < rank or counted or rank >= min(coordinates.shape):
            break
        rank *= 3
    if not len(factor):
        raise ValueError("Nothing in the data varies more than its noise; fit it without smooth.")
    keep = max(real, 1, selection.goal.count if counted and selection.rule is None else 0)
    smoothed = [
        _denoise(row, error, roughness, penalty) for row, error in zip(factor[:keep], errors)
    ]
    root = np.sqrt(domain.weights)
    _, singular, vectors = np.linalg.svd(
        product.functions(np.array(smoothed)) * root, full_matrices=False
    )
    positive = singular > 1e-10 * singular[0]
    eigenvalues, basis = np.square(singular[positive] * unit), vectors[positive] / root
    if penalty is None and real > 1:
        lead = slice(min(real, len(basis)))
        own = product.coordinates(basis[lead])
        own /= np.linalg.norm(own, axis=1, keepdims=True)
        retained = np.eye(len(own)) - own * (1 - shrink) @ own.T
        eigenvalues[lead], rotation = _favour_smooth(eigenvalues[lead], retained, count)
        basis[lead] = rotation.T @ basis[lead]

    mean = _smooth_mean(product, origin / unit + sums / count, noise / count, penalty) * unit
    total = max(float((variance - noise) @ domain.weights) * unit**2, float(eigenvalues.sum()))
    predictors = (np.sqrt(eigenvalues)[:, None] * basis)[
        : max(factor_rank(count, size), min(real, 20))
    ]
    cells = np.maximum(variance, np.square(predictors / unit).sum(axis=0) + noise) * unit**2
    scorer = Integral(predictors, cells, reference_lengths(rows, mean, domain.weights))
    parts.update(centre=mean, scorer=scorer, noise_variance=noise * unit**2)
    model = assemble(Space(domain), selection, eigenvalues, basis, total, **parts)
    return replace(model, scores=project(rows, Shift(mean), model.dual().T))
