"""Functional PCA of one variable, by the method that suits how it was observed."""

import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data import Axis, Curves, Domain, SparseCurves
from eigencurve.data.arrays import check_choice, check_nonnegative, refuse_options
from eigencurve.data.intake import as_sample, two_or_more
from eigencurve.fitting.grid import fit_on_grid
from eigencurve.fitting.variables import pca
from eigencurve.fitting.visits import fit_visits
from eigencurve.model import Model, Selection
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums

METHODS = ("auto", "dense", "likelihood", "pace")
_DETAILED = 60
_DEFAULT_POINTS, _MAX_SHARED_POINTS = 101, 500
_MAX_TABLE_CELLS = 500_000_000


def fit(
    data: Any,
    grid: Any = None,
    n_components: int | float | str | None = None,
    smooth: bool | float = False,
    periodic: bool | float = False,
    method: str = "auto",
    *,
    quadrature: str = "auto",
    weights: Any = None,
    bandwidth: Any = None,
) -> Model:
    """Functional PCA of curves, surfaces or sparse visits.

    Parameters
    ----------
    data : array of shape (n, *grid_shape), data frame, Curves or SparseCurves
        NaN marks a point that was not observed.
    grid : array, or a tuple with one array for each axis, optional
        The default is evenly spaced on [0, 1]. For visits, where results are evaluated.
    n_components : int, share of variance in (0, 1), "elbow" or "cv", optional
        The default is 95%, or for sparse data the rank that the likelihood supports.
        A count above the rank gives the rank.
    smooth : bool or float
        Smooth the components and take the noise out of the eigenvalues. A number sets the penalty.
    periodic : bool or float
        The curves are cycles. A number sets the period.
    method : {"auto", "dense", "likelihood", "pace"}
        "auto" keeps complete, nearly complete or detailed curves on their grid ("dense"), and fits
        others by penalised likelihood. "pace" is the estimator of Yao, Mueller and Wang (2005).
    quadrature : {"auto", "trapezoid"}
    weights : array that broadcasts to grid_shape, optional
        The inner product's own weights, such as areas, in place of the quadrature.
    bandwidth : number, pair or "cv", optional
        For "pace": of the mean and the covariance. The default is 5% and 10% of the range.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.fit(heights, age, n_components=2).explained_variance_ratio.round(3)
    array([0.81 , 0.135])
    """
    check_choice(method, "method", METHODS)
    selection = Selection.of(n_components)
    if not isinstance(smooth, bool | np.bool_):
        check_nonnegative(smooth, "smooth")
    smooth, periodic = (bool(x) if isinstance(x, np.bool_) else x for x in (smooth, periodic))
    if method != "pace":
        refuse_options("unless method='pace'", bandwidth=bandwidth)
    options = _Options(selection, smooth, periodic, method, quadrature, weights, bandwidth)
    sample = two_or_more(as_sample(data, grid))
    if isinstance(sample, Curves) and sample.axes[0].names:
        changed = {"method": method != "auto", "quadrature": quadrature != "auto"}
        refuse_options(
            "to named variables", smooth=smooth, periodic=periodic, weights=weights, **changed
        )
        return pca(sample, n_components)
    model = (
        _fit_curves(sample, options)
        if isinstance(sample, Curves)
        else _fit_long(sample, grid, options)
    )
    return replace(model, reading=dict(sample.reading)) if sample.reading else model


class _Options(NamedTuple):
    selection: Selection
    smooth: bool | float
    periodic: bool | float
    method: str
    quadrature: str
    weights: Any
    bandwidth: Any


def _suits_a_grid(counts: Array, points: int) -> bool:
    """Whether curves with these numbers of observations are better fitted on the grid itself."""
    missing = points - counts.mean()
    # On a short grid splines lose no detail, and they bridge gaps better.
    few = missing <= max((0.2 if points >= 30 else 0.02) * points, 2.5 / len(counts))
    return bool(few or np.median(counts) >= _DETAILED)


def _fit_curves(curves: Curves, options: _Options) -> Model:
    domain = curves.domain(options.periodic, options.quadrature, options.weights)
    if options.method in ("likelihood", "pace"):
        return _fit_visits(SparseCurves.from_curves(curves), domain, options)

    def with_gaps(gaps: Array) -> Model | None:
        if not domain.is_curve:
            return None
        seen, counts = gaps < len(curves), curves.rows.sweep(_count_observed, 1)[1]
        sparse = options.method == "auto" and not _suits_a_grid(counts, int(seen.sum()))
        if sparse and np.nanmin(curves.values) < np.nanmax(curves.values):
            return _fit_visits(SparseCurves.from_curves(curves), domain, options)
        if seen.all() or seen.sum() < 2 or options.weights is not None:
            return None
        # The quadrature bridges points that no curve has, as it would if they were left out.
        weights = domain.weights.copy()
        weights[seen] = domain.masked(seen).compact().axes[0].weights(options.quadrature)
        bridged = Space(replace(domain, weights=weights))
        return fit_on_grid(curves, bridged, options.selection, options.smooth)

    return fit_on_grid(curves, Space(domain), options.selection, options.smooth, with_gaps)


def _count_observed(block: Array) -> tuple[Sums, Array]:
    return [], np.sum(~np.isnan(block), axis=1, keepdims=True)


def _fit_long(visits: SparseCurves, grid: Any, options: _Options) -> Model:
    span, period = np.ptp(visits.times), options.periodic
    if not span:
        raise ValueError("Every visit is at the same time, so there are no curves to fit.")
    if not isinstance(period, bool) and span > check_nonnegative(period, "periodic") > 0:
        visits = visits.with_visits(visits.times % period, visits.values)
    axis = None if grid is None else visits.axis(Axis.of(grid).points)
    table = _as_table(visits, axis, options)
    if table is None:
        return _fit_visits(visits, _visit_domain(visits, axis, options), options)
    model = _fit_curves(table, options._replace(method="dense"))
    if (visits.is_on(table.axes[0]) | visits.is_detailed(table.axes[0])).all():
        return model
    return replace(model, scores=model.transform(visits))


def _as_table(visits: SparseCurves, axis: Axis | None, options: _Options) -> Curves | None:
    """The visits as curves on a grid, if that is the better way to fit them."""
    if options.method in ("likelihood", "pace"):
        return None
    times, counts = visits.distinct_times, visits.counts
    own_grid = visits.steps.all() and (axis is None or visits.is_on(axis).all())
    if options.method == "auto" and not _suits_a_grid(
        counts, len(times) if own_grid else sys.maxsize
    ):
        return None
    shared = len(times) <= min(4 * counts.max(), max(len(visits.times) / 2, counts.max()))
    if axis is None:
        even = np.linspace(0, 1, max(int(np.median(counts)), 2))
        axis = visits.axis(times if shared else np.unique(np.quantile(visits.times, even)))
    if len(axis) * len(visits) > _MAX_TABLE_CELLS:
        raise ValueError(f"A table of these visits would have over {_MAX_TABLE_CELLS:,} cells.")
    return visits.resampled(axis)


def _visit_domain(visits: SparseCurves, axis: Axis | None, options: _Options) -> Domain:
    """By default, results are given at the visit times if subjects share them, or else evenly."""
    times = visits.distinct_times
    if axis is None:
        shared = len(times) <= min(_MAX_SHARED_POINTS, len(visits.times) / 3)
        axis = visits.axis(times if shared else np.linspace(times[0], times[-1], _DEFAULT_POINTS))
    if options.periodic is not False:
        axis = axis.with_period(options.periodic)
    return Domain.of((axis,), visits.value_label, options.quadrature, options.weights)


def _fit_visits(visits: SparseCurves, domain: Domain, options: _Options) -> Model:
    if options.smooth is not True:
        refuse_options("to visits, whose smoothness is chosen from the data", smooth=options.smooth)
    return fit_visits(visits, domain, options.selection, options.method, options.bandwidth)
