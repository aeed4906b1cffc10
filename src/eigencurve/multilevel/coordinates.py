"""What each curve says about its coordinates on the modes of the whole sample."""

from functools import partial
from typing import NamedTuple

import numpy as np

from eigencurve.data import Curves, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import Shift, project

#: The noise is measured on at most these many curves and cells, and on no fewer than eight curves.
_EXAMPLES, _EXAMPLE_CELLS = 400, 1_000_000
#: Each cell's noise leans on the average as if on these many curves, so none is trusted fully.
_PRIOR_CURVES = 10
#: Noise has at least this share of the variance, so that the precisions can be inverted.
_LEAST_NOISE = 1e-8
#: Fine detail would be extrapolated too boldly across a gap. So a curve has at least this multiple
#: of its variance as noise, times the share of it that is missing.
_RIDGE = 1
#: Curves that share one table of the modes' products.
_BATCH = 256


class Measurements(NamedTuple):
    """A complete curve gives its `coordinates`, with the covariance `error`.

    The `partial` rows give less: their log likelihood is c'pull - c'Hc / 2 for coordinates c and
    the `precision` H. Their rows of `coordinates` are zero.
    """

    coordinates: Array
    error: Array
    partial: Array
    precisions: Array
    pulls: Array


def noise_of(total: Model, sample: Sample) -> Array:
    """The variance at each cell that the modes leave."""
    floor = _LEAST_NOISE * total.total_variance / total.domain.weights.sum()
    if isinstance(sample, SparseCurves):
        process = total.scorer.predictor(total).estimate.at(total.domain.compact().axes[0].points)
        left = process.variance - total.eigenvalues @ np.square(total.basis)
        return process.noise + np.maximum(left, floor)
    count = max(min(_EXAMPLES, _EXAMPLE_CELLS // total.domain.size), 8)
    rows, examples = sample.rows.select(total.domain.cells).few(count)
    squares = np.square(examples.read() - total.centre - total.scores[rows] @ total.basis)
    average = np.nanmean(squares) + floor
    seen = np.count_nonzero(~np.isnan(squares), axis=0)
    shape = (np.nansum(squares, axis=0) / average + _PRIOR_CURVES) / (seen + _PRIOR_CURVES)
    # The modes took their share of the noise with them.
    cells = total.domain.size
    return shape * max(average * cells / max(cells - total.n_components, 1), total.noise_variance)


def measure(total: Model, noise: Array, sample: Sample) -> Measurements:
    """In units of the sample's standard deviation, for a sample in the form that `total` fits."""
    basis = total.basis * np.sqrt(total.total_variance)
    if isinstance(sample, Curves):
        return _on_grid(total, basis, noise, sample)
    return _at_visits(total, basis, noise, sample)


def _on_grid(total: Model, basis: Array, noise: Array, curves: Curves) -> Measurements:
    """Weighted least squares. A curve with gaps shows as NaN, and is measured again."""
    rows, weighted = curves.rows.select(total.domain.cells), basis / noise
    error = np.linalg.inv(weighted @ basis.T)
    coordinates = project(rows, Shift(total.centre), weighted.T @ error)
    gappy, rank = np.flatnonzero(~np.isfinite(coordinates[:, 0])), len(basis)
    found = np.empty((0, rank + 1, rank))
    if len(gappy):
        variance = total.eigenvalues @ np.square(total.basis)
        task = partial(_gappy_task, total.centre, basis, noise, variance)
        found = Rows(rows.read(gappy)).sweep(task, (rank + 1) * rank, _BATCH)[1]
        found = found.reshape(len(gappy), rank + 1, rank)
        if not np.isfinite(found).all() or not found[:, 1:].any(axis=(1, 2)).all():
            curves.count_gaps()  # names the infinite value, or the empty curve
        coordinates[gappy] = 0
    return Measurements(coordinates, error, gappy, found[:, 1:], found[:, 0])


@np.errstate(invalid="ignore")
def _gappy_task(
    centre: Array, basis: Array, noise: Array, variance: Array, block: Array
) -> tuple[Sums, Array]:
    seen = ~np.isnan(block)
    weights = seen / np.maximum(noise, _RIDGE * (1 - seen.mean(axis=1, keepdims=True)) * variance)
    pulls = np.where(seen, block - centre, 0) * weights @ basis.T
    precisions = (basis * weights[:, None]) @ basis.T
    return [], np.hstack([pulls, precisions.reshape(len(block), -1)])


def _at_visits(total: Model, basis: Array, noise: Array, visits: SparseCurves) -> Measurements:
    axis, rank = total.domain.compact().axes[0], len(basis)
    table = np.vstack([total.centre, noise, basis])
    mean, variance, *shapes = axis.interpolate(table, visits.times.clip(*axis.span))
    weighted = np.array(shapes) * ~total.scorer.discounted(visits) / variance
    sums = partial(np.add.reduceat, indices=visits.starts[:-1], axis=1)
    pulls = sums(weighted * (visits.values - mean)).T
    precisions = np.stack([sums(weighted * shape).T for shape in shapes], axis=1)
    none = np.zeros((rank, rank))  # a curve seen everywhere would be known exactly
    return Measurements(np.zeros_like(pulls), none, np.arange(len(visits)), precisions, pulls)
