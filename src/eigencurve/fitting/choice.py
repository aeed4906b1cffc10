"""Which method suits how the curves were observed, and the domain that it runs on."""

import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data import Axis, Curves, Domain, SparseCurves
from eigencurve.data.checks import check_nonnegative, refuse_options
from eigencurve.dense.methods import Dense, OnGrid, Smooth, locate_gaps
from eigencurve.model import Method, Model, Selection
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums
from eigencurve.numerics.centred import NotFinite
from eigencurve.sparse.methods import Likelihood, Pace

_DETAILED = 60
_DEFAULT_POINTS, _MAX_SHARED_POINTS = 101, 500
_MAX_TABLE_CELLS = 500_000_000


class Request(NamedTuple):
    """The options of `ec.fit`."""

    selection: Selection
    smooth: bool | float
    periodic: bool | float
    method: str
    quadrature: str
    weights: Any
    bandwidth: Any

    @property
    def names_sparse_method(self) -> bool:
        return self.method in ("likelihood", "pace")

    def on_grid(self) -> OnGrid:
        if self.smooth is False:
            return Dense()
        return Smooth(None if self.smooth is True else float(self.smooth))

    def for_visits(self) -> Method:
        if self.smooth is not True:  # a fit to visits is always smooth
            refuse_options(
                "to visits, whose smoothness is chosen from the data", smooth=self.smooth
            )
        method = Pace(self.bandwidth) if self.method == "pace" else Likelihood()
        method.allow(periodic=self.periodic)
        return method


def _suits_a_grid(counts: Array, points: int) -> bool:
    """Whether curves with these numbers of observations are better fitted on the grid itself."""
    missing = points - counts.mean()
    # On a short grid splines lose no detail, and they bridge gaps better.
    few = missing <= max((0.2 if points >= 30 else 0.02) * points, 2.5 / len(counts))
    return bool(few or np.median(counts) >= _DETAILED)


def fit_curves(curves: Curves, request: Request) -> Model:
    domain = curves.domain(request.periodic, request.quadrature, request.weights)
    if request.names_sparse_method:
        return request.for_visits().fit(curves, domain, request.selection)
    try:
        return request.on_grid().fit_complete(curves, domain, request.selection)
    except NotFinite:
        gaps = locate_gaps(curves)
    if domain.is_curve:
        seen = gaps < len(curves)
        if request.method == "auto" and _is_sparse(curves, int(seen.sum())):
            return request.for_visits().fit(curves, domain, request.selection)
        if request.weights is None:
            domain = _bridged(domain, seen, request.quadrature)
    return request.on_grid().fit_with_gaps(curves, domain, request.selection, gaps)


def _is_sparse(curves: Curves, points: int) -> bool:
    counts = curves.rows.sweep(_count_observed, 1)[1]
    if _suits_a_grid(counts, points):
        return False
    values = curves.rows.read()
    return bool(np.nanmin(values) < np.nanmax(values))


def _bridged(domain: Domain, seen: Array, quadrature: str) -> Domain:
    """The quadrature bridges points that no curve has, as it would if they were left out."""
    if seen.all() or seen.sum() < 2:
        return domain
    weights = domain.weights.copy()
    weights[seen] = domain.masked(seen).compact().axes[0].weights(quadrature)
    return replace(domain, weights=weights)


def _count_observed(block: Array) -> tuple[Sums, Array]:
    return [], np.sum(~np.isnan(block), axis=1, keepdims=True)


def fit_visits(visits: SparseCurves, grid: Any, request: Request) -> Model:
    span, period = np.ptp(visits.times), request.periodic
    if not span:
        raise ValueError("Every visit is at the same time, so there are no curves to fit.")
    if not isinstance(period, bool) and span > check_nonnegative(period, "periodic") > 0:
        visits = visits.with_visits(visits.times % period, visits.values)
    axis = None if grid is None else visits.axis(Axis.of(grid).points)
    table = _as_table(visits, axis, request)
    if table is None:
        return request.for_visits().fit(
            visits, _visit_domain(visits, axis, request), request.selection
        )
    model = fit_curves(table, request._replace(method="dense"))
    if (visits.is_on(table.axes[0]) | visits.is_detailed(table.axes[0])).all():
        return model
    return replace(model, scores=model.transform(visits))


def _as_table(visits: SparseCurves, axis: Axis | None, request: Request) -> Curves | None:
    """The visits as curves on a grid, if that is the better way to fit them."""
    if request.names_sparse_method:
        return None
    times, counts = visits.distinct_times, visits.counts
    own_grid = visits.steps.all() and (axis is None or visits.is_on(axis).all())
    if request.method == "auto" and not _suits_a_grid(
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


def _visit_domain(visits: SparseCurves, axis: Axis | None, request: Request) -> Domain:
    """By default, results are given at the visit times if subjects share them, or else evenly."""
    times = visits.distinct_times
    if axis is None:
        shared = len(times) <= min(_MAX_SHARED_POINTS, len(visits.times) / 3)
        axis = visits.axis(times if shared else np.linspace(times[0], times[-1], _DEFAULT_POINTS))
    if request.periodic is not False:
        axis = axis.with_period(request.periodic)
    return Domain.of((axis,), visits.value_label, request.quadrature, request.weights)
