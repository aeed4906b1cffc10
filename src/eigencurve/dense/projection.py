"""A sample in spline coordinates, and the white noise that shows in the roughest of them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from eigencurve.basis.smoother import gcv_penalty
from eigencurve.data import Domain
from eigencurve.dense.splines import SplineCoordinates
from eigencurve.model.assembly import NO_VARIATION
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import NotFinite, Shift

#: The splines are chosen on at most these many curves and cells, and on no fewer than eight curves.
_EXAMPLES, _EXAMPLE_CELLS = 200, 2_000_000


class Projection(NamedTuple):
    """The sample in multiples of `unit`: centred spline `coordinates`, and each cell's moments."""

    splines: SplineCoordinates
    unit: float
    coordinates: Array
    mean: Array
    variance: Array
    examples: Array


def project_on_splines(rows: Rows, domain: Domain) -> Projection:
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
    return Projection(splines, unit, coordinates, origin / unit + sums / count, variance, examples)


@np.errstate(all="ignore")
def _project_block(splines: SplineCoordinates, shift: Shift, block: Array) -> tuple[Sums, Array]:
    block = shift(block)
    return [block.sum(axis=0), np.einsum("ij,ij->j", block, block)], splines.coordinates(block)


def estimate_noise(sample: Projection) -> float:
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


def curve_shrinkage(sample: Projection, noise: float) -> Array:
    """The share of each coordinate that smoothing a single curve would keep."""
    roughness, points = sample.splines.roughness, sample.splines.points
    power = sample.coordinates.var(axis=0, ddof=1)
    beyond_splines = noise * (points - len(power))
    return 1 / (1 + gcv_penalty(roughness, power, beyond_splines, points) * roughness)
