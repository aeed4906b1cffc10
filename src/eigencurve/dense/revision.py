"""A factor model of many curves: found on a few, and revised by EM steps over them all."""

import math
from functools import partial

import numpy as np

from eigencurve.dense.factors import fit_factors
from eigencurve.dense.loadings import (
    CLOSE_ENOUGH,
    Factors,
    Moments,
    design_products,
    regress_points,
    summarised,
)
from eigencurve.model.gaps import BATCH_CELLS, residual_variance
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.masks import Mask

#: The pilot has about these many cells; but these many curves show any factor that fills can use.
_PILOT_CELLS, _PILOT_CURVES = 800_000, 500
#: Tables of few curves are fitted whole up to this size. A pilot is never larger than the second.
_MAX_WHOLE_CELLS, _MAX_PILOT_CELLS = 100_000_000, 12_000_000
_LEAST_CURVES = 30
#: Each step holds a matrix of the factors' products for each point, with these many entries in all.
_MAX_ENTRIES = 12_000_000
#: A step that moved the loadings by under this many of their standard errors leaves less than one.
_SETTLED, _MAX_STEPS = 4, 12


def pilot_of(rows: Rows) -> Array:
    """All the rows, or enough of them. Each point that some of these lack stays NaN there."""
    count, size = rows.shape
    enough = max(_PILOT_CELLS // size, _PILOT_CURVES)
    if count <= 2 * enough and count * size <= _MAX_WHOLE_CELLS:
        return rows.read().astype(float, copy=False)
    step = math.ceil(count / min(enough, max(_MAX_PILOT_CELLS // size, _LEAST_CURVES)))
    return rows.read(slice(None, None, step)).astype(float)


def factors_of(rows: Rows, pilot: Array, ridge: float) -> Factors:
    if len(pilot) == rows.shape[0]:
        return fit_factors(pilot, ridge)
    factors = _on_every_point(pilot, ridge)
    if not factors.variance.any():
        factors = factors._replace(variance=np.ones(len(factors.mean)))
    for _ in range(_MAX_STEPS):
        factors, movement = revised(rows, factors, ridge)
        if movement < _SETTLED:
            return factors
    return factors._replace(converged=False)


def _on_every_point(pilot: Array, ridge: float) -> Factors:
    """A point that the pilot lacks starts as a typical one, which says nothing about the scores."""
    seen = np.isfinite(pilot).sum(axis=0) > 0
    most = max(math.isqrt(_MAX_ENTRIES // len(seen)) - 1, 2)
    found = fit_factors(pilot if seen.all() else pilot[:, seen], ridge, most=most)
    mean, variance = (np.full(len(seen), np.median(each)) for each in (found.mean, found.variance))
    factor = np.zeros((len(found.factor), len(seen)))
    mean[seen], factor[:, seen], variance[seen] = found.mean, found.factor, found.variance
    return Factors(mean, factor, variance, 0 * variance, 0 * variance)


def revised(rows: Rows, factors: Factors, ridge: float) -> tuple[Factors, float]:
    """One EM step, in each point's own deviations; and how many standard errors it moved by."""
    (count, size), unit = rows.shape, np.sqrt(factors.variance)
    factor = factors.factor / unit
    noise = residual_variance(factors.factor, factors.variance) / factors.variance
    task = partial(_moments, factors.mean, unit, factor, noise)
    (total, *sums), _ = rows.sweep(task, height=max(BATCH_CELLS // size, len(factor), 1))
    moments, average = Moments(*sums), total / count
    prior = factor @ factor.T / size + 1e-12 * np.eye(len(factor))
    found = regress_points(moments, prior, noise, np.exp(np.log(noise).mean()), ridge)

    uncertainty = found.covariances.reshape(size, -1) @ average
    second = average.reshape(len(factor) + 1, -1)
    centre = second[0, 1:]
    spread = (second[1:, 1:] - np.outer(centre, centre)) * count / (count - 1)
    found.means[:, 0] += found.means[:, 1:] @ centre
    new = summarised(found, uncertainty, spread, moments.counts, count)
    # Only what the step did to the span of the factor changes the fills.
    change = found.means - np.column_stack([np.zeros(size), factor.T])
    change -= factor.T @ np.linalg.lstsq(factor.T, change)[0]
    errors = np.maximum(uncertainty, CLOSE_ENOUGH / count)
    movement = math.sqrt(np.mean(np.square(change).sum(axis=1) / errors))
    return new.in_units(factors.mean, unit), movement


def _moments(
    mean: Array, unit: Array, factor: Array, noise: Array, block: Array
) -> tuple[Sums, None]:
    """The sum of E[d d'] over the curves, and then the `Moments`."""
    values = block - mean
    values /= unit
    missing = np.isnan(values)
    np.copyto(values, 0, where=missing)
    seen, weighted = Mask(~missing), factor / noise
    covariances = np.linalg.inv(np.eye(len(factor)) + seen.products(weighted, factor))
    scores = (covariances @ (values @ weighted.T)[..., None])[..., 0]
    design, products = design_products(scores, covariances)
    grams, squares = seen.along_columns(products), np.einsum("ij,ij->j", values, values)
    return [products.sum(axis=0), grams, values.T @ design, squares, grams[:, 0].round()], None
