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
#: An effect on visits starts with more splines by the root of its visits, within these limits.
_VISITS_FOR_A_SPLINE, _FEWEST_SPLINES, _MOST_SPLINES = 40, 4, 12
#: It is refined only while each spline keeps these many visits.
_LEAST_VISITS = 15
#: Chance lowers the deviance by one for each coefficient. BIC's price would miss a sharp effect
#: that the working covariance has taken for a mode.
_PRICE = 4
#: With this share of their table seen, subjects come at the same times.
_MOSTLY_SEEN = 0.5
#: Beyond these many coefficients, or entries of the units' leverages, a fit takes many seconds.
_MOST_COEFFICIENTS, _MOST_LEVERAGES = 120, 20_000_000


class _Basis(NamedTuple):
    """A column for each function."""

    at_visits: Array
    at_points: Array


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
    axis = pooled.domain.axes[0]
    is_table = _fills_a_table(fitted) and fitted.is_on(axis).all() and fitted.steps.all()
    if is_table and not _is_affordable(len(fitted.distinct_times), design, units):
        return on_grid(pooled, fitted.to_curves(axis), design, units, shares)
    return at_visits(pooled, fitted, design, units, shares)


def _fills_a_table(visits: SparseCurves) -> bool:
    return len(visits.times) >= _MOSTLY_SEEN * len(visits) * len(visits.distinct_times)


def _is_affordable(functions: int, design: Array, units: Array) -> bool:
    """Each unit's leverage is a square matrix, with a row for each term and function."""
    size = functions * design.shape[1]
    return bool(size <= _MOST_COEFFICIENTS and (units.max() + 1) * size**2 <= _MOST_LEVERAGES)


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
    """Generalised least squares, with the model's covariance as the working one.

    A penalty would shrink a difference. So there is none, and the basis is only as fine as the
    data clearly asks.
    """
    process, axis = model.scorer.predictor(model).estimate, model.domain.compact().axes[0]
    roots, terms = np.sqrt(shares)[visits.subjects], design[visits.subjects]

    def whitened(basis: _Basis, doubt: Array) -> tuple[Array, Array]:
        _, factorised, residuals = process.observe(visits, doubt)
        rows = (terms * roots[:, None])[:, :, None] * basis.at_visits[:, None]
        return factorised.whiten(rows.reshape(len(rows), -1)), residuals * roots

    bases = _bases(visits, axis, design, units)
    doubt = process.doubt(visits)
    if doubt.any():  # a sharp effect also looks like gross errors, until it is taken out
        rows, residuals = whitened(bases[-1], np.zeros(len(doubt)))
        table = _solved(rows, residuals)[0].reshape(design.shape[1], -1)
        left = visits.values - np.einsum("va,av->v", terms, table @ bases[-1].at_visits.T)
        doubt = np.minimum(doubt, process.doubt(visits.with_visits(visits.times, left)))
    basis = min(bases, key=lambda each: _solved(*whitened(each, doubt))[1])
    return on_splines(*whitened(basis, doubt), units[visits.subjects], basis.at_points)


def _solved(rows: Array, residuals: Array) -> tuple[Array, float]:
    """The coefficients of least squares, and their deviance plus the price of having them."""
    coefficients = np.linalg.lstsq(rows.T @ rows, rows.T @ residuals, 1e-10)[0]
    count, squares = len(rows), np.square(residuals - rows @ coefficients).sum()
    return coefficients, count * np.log(squares + 1e-300) + _PRICE * rows.shape[1]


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


def _bases(visits: SparseCurves, axis: Axis, design: Array, units: Array) -> list[_Basis]:
    """Ever finer ones. Where most subjects come at the same times, each time has its own effect."""
    times, share = visits.distinct_times, len(visits.times) / design.shape[1]
    if _fills_a_table(visits) and _is_affordable(len(times), design, units):
        own = np.eye(len(times))
        between = [np.interp(axis.points, times, row, period=axis.period) for row in own]
        return [_Basis(own[np.searchsorted(times, visits.times)], np.transpose(between))]
    count = int(np.sqrt(share / _VISITS_FOR_A_SPLINE)) + 3
    counts = [int(np.clip(count, _FEWEST_SPLINES, _MOST_SPLINES))]
    while (finer := 2 * counts[-1]) <= min(share / _LEAST_VISITS, len(times)):
        if not _is_affordable(finer, design, units):
            break
        counts.append(finer)
    return [_splines(visits, axis, count) for count in counts]


def _splines(visits: SparseCurves, axis: Axis, count: int) -> _Basis:
    """Knots follow the visits, so that each spline has some."""
    start, length = axis.span[0], axis.period or np.ptp(axis.span)
    own, points = (((t - start) / length).clip(0, 1) for t in (visits.times, axis.points))
    basis = splines(own, count, 2, axis.period is not None)
    return _Basis(basis.evaluate(own, 0), basis.evaluate(points, 0))
