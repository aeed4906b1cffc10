"""Regression of curves on covariates, with each independent unit's influence on the estimate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigencurve.basis.bases import splines
from eigencurve.data import Axis, Curves, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.groups import sums_by

#: A unit keeps at least this share of its residual, however much it pulls the fit to itself.
_LEAST_LEFT = 0.05
#: A share that is one but for rounding.
_ALL = 0.999
#: An effect on visits has a spline for each of these many visits of a term, within these limits.
_VISITS_FOR_A_SPLINE, _FEWEST_SPLINES, _MOST_SPLINES = 40, 4, 12


class Influence(NamedTuple):
    """For one contrast of the coefficients; both have a row for each unit and a column for each
    cell. The sum of squares of `moves` is the contrast's variance."""

    moves: Array
    #: What each unit would add to that variance if all varied alike. One column stands for all.
    loads: Array
    #: False at a cell where the contrast rests on one unit or none, as when a group lacks it.
    known: Array


class Estimated(NamedTuple):
    #: A row for each column of the design.
    coefficients: Array
    influence: Callable[[Array], Influence]


def by_least_squares(
    pooled: Model, sample: Sample, design: Array, units: Array, shares: Array
) -> Estimated:
    fitted = pooled.scorer.as_fitted(pooled, pooled.conform(sample))
    if isinstance(fitted, Curves):
        return on_grid(pooled, fitted, design, units, shares)
    return at_visits(pooled, fitted, design, units, shares)


def on_grid(model: Model, curves: Curves, design: Array, units: Array, shares: Array) -> Estimated:
    """Least squares at each point, weighted by `shares`, on the curves that have it.

    Residuals are enlarged for their leverage, as by Bell and McCaffrey (2002).
    """
    values = curves.rows.select(model.domain.cells).read() - model.flat_mean
    values *= np.sqrt(shares)[:, None]
    design = design * np.sqrt(shares)[:, None]
    gaps, size = np.isnan(values), design.shape[1]
    seen = ~gaps if gaps.any() else np.ones((len(values), 1), bool)
    np.copyto(values, 0, where=gaps)
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    grams = (seen.T @ products).reshape(-1, size, size)
    inverses = np.linalg.pinv(grams, 1e-10, hermitian=True)
    coefficients = (inverses @ (values.T @ design)[..., None])[..., 0].T
    values -= design @ coefficients

    def influence(contrast: Array) -> Influence:
        weights = design @ (inverses @ contrast).T * seen
        loads = sums_by(units, np.square(weights))
        pulls = np.array([sums_by(units, weights * column[:, None]) for column in design.T])
        leverage = np.einsum("auj,jab,buj->uj", pulls, inverses, pulls) / (loads + 1e-300)
        moves = sums_by(units, weights * values)
        moves /= np.sqrt(np.maximum(1 - leverage, _LEAST_LEFT))
        is_estimable = (
            np.abs((grams @ inverses) @ contrast - contrast).max(axis=1)
            < 1e-6 * np.abs(contrast).max()
        )
        return Influence(moves, loads, is_estimable & (leverage.max(axis=0) < _ALL))

    return Estimated(coefficients, influence)


def at_visits(
    model: Model, visits: SparseCurves, design: Array, units: Array, shares: Array
) -> Estimated:
    """Generalised least squares on splines, with the model's covariance as the working one.

    They have no penalty, which would shrink a difference, so their number suits the data.
    """
    process, axis = model.scorer.predictor(model).estimate, model.domain.compact().axes[0]
    _, factorised, residuals = process.observe(visits, process.doubt(visits))
    at_times, at_points = _splines(visits, axis, design.shape[1])
    residuals = residuals * np.sqrt(shares)[visits.subjects]
    design = design * np.sqrt(shares)[:, None]
    rows = design[visits.subjects, :, None] * at_times[:, None]
    rows = factorised.whiten(rows.reshape(len(rows), -1))
    return on_splines(rows, residuals, units[visits.subjects], at_points)


def on_splines(rows: Array, residuals: Array, owners: Array, at_points: Array) -> Estimated:
    """From whitened rows, each of one unit, with a column for each term and spline."""
    values, vectors = np.linalg.eigh(rows.T @ rows)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-10 * values[-1]))
    rows = rows @ whitening
    effects = rows.T @ residuals
    residuals = residuals - rows @ effects
    scores = sums_by(owners, rows * residuals[:, None])
    leverages = np.stack([sums_by(owners, rows * column[:, None]) for column in rows.T], axis=1)
    shares, axes = np.linalg.eigh(leverages)
    enlarged = (scores[:, None] @ axes)[:, 0] / np.sqrt(np.maximum(1 - shares, _LEAST_LEFT))
    scores = (axes @ enlarged[..., None])[..., 0]
    readout = at_points @ whitening.reshape(-1, at_points.shape[1], len(whitening))

    def influence(contrast: Array) -> Influence:
        functionals = np.tensordot(contrast, readout, 1)
        squares = functionals[:, :, None] * functionals[:, None]
        loads = leverages.reshape(len(scores), -1) @ squares.reshape(len(squares), -1).T
        is_estimable = loads.sum(axis=0) > _ALL * np.square(functionals).sum(axis=1)
        return Influence(scores @ functionals.T, np.maximum(loads, 0), is_estimable)

    return Estimated(readout @ effects, influence)


def _splines(visits: SparseCurves, axis: Axis, terms: int) -> tuple[Array, Array]:
    """At the visits and at the grid. Knots follow the visits, so that each spline has some."""
    count = int(np.sqrt(len(visits.times) / terms / _VISITS_FOR_A_SPLINE)) + 3
    count = np.clip(count, _FEWEST_SPLINES, _MOST_SPLINES)
    start, length = axis.span[0], axis.period or np.ptp(axis.span)
    own, points = (((t - start) / length).clip(0, 1) for t in (visits.times, axis.points))
    basis = splines(own, int(count), 2, axis.period is not None)
    return basis.evaluate(own, 0), basis.evaluate(points, 0)
