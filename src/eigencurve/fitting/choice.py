"""Which method suits how the curves were observed, and the domain that it runs on."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data import Axis, Curves, Domain, SparseCurves
from eigencurve.data.checks import check_nonnegative, refuse_options
from eigencurve.data.intake import Sample
from eigencurve.dense.assessment import schedule_of
from eigencurve.dense.methods import Dense, OnGrid, Smooth, locate_gaps
from eigencurve.fitting import contest
from eigencurve.model import Method, Model, Selection
from eigencurve.model.assembly import Trial
from eigencurve.model.schedule import Schedule
from eigencurve.numerics import Array
from eigencurve.numerics.centred import NotFinite
from eigencurve.robust import robustly
from eigencurve.sparse.clock import POINTS, Clock
from eigencurve.sparse.methods import Likelihood, Pace

#: Curves with these many points show their own detail, which splines could lose.
_DETAILED = 60
#: A fit on the grid that fails its check is tried with splines, up to these many values; one that
#: is only outdone by interpolation, up to these many, which take a few seconds.
_MAX_SECOND_TRY, _MAX_RIVAL = 200_000, 8000
#: Results follow the clock of the visits if one even step would span this share of it.
_CROWDED_STEP = 0.08
#: On a grid that curves share, some curve has both points of at least this share of the steps.
_LINKED_SHARE = 0.75
_DEFAULT_POINTS, _MAX_SHARED_POINTS = 101, 500
_MAX_TABLE_CELLS = 500_000_000
#: How a table was observed is judged from these many cells, or these many curves.
_EXAMPLE_CELLS, _LEAST_EXAMPLES = 2_000_000, 1000
#: Splines need the visits in memory, so a larger table that lies outside it stays on its grid.
_MAX_LOADED_CELLS = 100_000_000
#: A robust fit takes visits that fill this share of a table.
_HALF = 0.5


class Request(NamedTuple):
    """The options of `ec.fit`."""

    selection: Selection
    smooth: bool | float = False
    periodic: bool | float = False
    method: str = "auto"
    quadrature: str = "auto"
    weights: Any = None
    bandwidth: Any = None
    robust: bool = False

    @property
    def names_sparse_method(self) -> bool:
        return self.method in ("likelihood", "pace")

    @property
    def suits_splines(self) -> bool:
        """Whether no option is set that only a fit on the grid has."""
        return isinstance(self.smooth, bool) and self.selection.rule != "cv"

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
    seen = gaps < len(curves)
    bridged = _bridged(domain, seen, request)

    def on_grid() -> Trial:
        return request.on_grid().trial_with_gaps(curves, bridged, request.selection, gaps)

    if request.method != "auto" or not domain.is_curve or not gaps[seen].any():
        return on_grid().accept()
    observed = int((len(curves) - gaps).sum())
    values = curves.rows.sample(max(_EXAMPLE_CELLS // domain.size, _LEAST_EXAMPLES))
    too_many = not curves.rows.in_memory and len(curves) * domain.size > _MAX_LOADED_CELLS
    if too_many or np.nanmin(values) == np.nanmax(values):
        return on_grid().accept()
    splines_domain = domain.without(bridged.axes)
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    lacks_pairs = request.suits_splines and schedule_of(values, domain.axes[0]).lacks_pairs
    if lacks_pairs or not _suits_a_grid(counts, int(seen.sum())):
        return _splines_first(SparseCurves.from_curves(curves), splines_domain, request, on_grid)
    grid = on_grid()
    affordable = observed <= (_MAX_RIVAL if grid.is_sound else _MAX_SECOND_TRY)
    if (grid.outdone or not grid.is_sound) and request.suits_splines and affordable:
        splines = Likelihood().trial(curves, splines_domain, request.selection)
        return (splines if splines.is_sound else grid).accept()
    return grid.accept()


def fit_robustly(sample: Sample, grid: Any, request: Request) -> Model:
    """On the grid, where a cell can be compared with the same cell of other curves."""
    if request.names_sparse_method:
        reason = f"with method={request.method!r}, since cells are compared on a shared grid"
        refuse_options(reason, robust=True)
    curves = sample if isinstance(sample, Curves) else _robust_table(sample, grid, request)
    domain = curves.domain(request.periodic, request.quadrature, request.weights)
    if np.isnan(curves.rows.sample(1)).any():  # a point that no curve has is missing in any one
        domain = _bridged(domain, curves.count_gaps() < len(curves), request)
    return robustly(request.on_grid(), request.robust).fit(curves, domain, request.selection)


def _robust_table(visits: SparseCurves, grid: Any, request: Request) -> Curves:
    visits, axis = _on_one_cycle(visits, grid, request)
    seen = len(visits.times) / (len(visits) * len(visits.distinct_times))
    table = _as_table(visits, axis, request._replace(method="dense") if seen >= _HALF else request)
    if table is None:
        raise ValueError(
            "robust does not apply to sparse visits, which are too few to show a bad curve. Their "
            "fit discounts gross errors by itself, and ec.outliers finds unusual subjects."
        )
    return table


def _splines_first(
    visits: SparseCurves, domain: Domain, request: Request, on_grid: Callable[[], Trial]
) -> Model:
    """The likelihood's fit, unless the visits share a grid and the fit on that predicts better."""
    request.for_visits()  # refuses the options that do not apply
    axis = domain.axes[0]
    shared = contest.shares_a_grid(visits, axis)
    if shared and contest.grid_goes_first(visits, axis):
        grid = on_grid()
        if grid.is_sound and not (grid.outdone and len(visits.times) <= _MAX_RIVAL):
            return grid.accept()
    splines = Likelihood().trial(visits, domain, request.selection)
    rivals = shared and contest.worth_a_contest(visits, axis, splines)
    if rivals and contest.grid_predicts_better(visits, axis, splines):
        return on_grid().accept()
    return splines.accept()


def _bridged(domain: Domain, seen: Array, request: Request) -> Domain:
    """The quadrature treats points that no curve has as it would if they were left out."""
    if seen.all() or seen.sum() < 2 or not domain.is_curve or request.weights is not None:
        return domain
    compact = Domain.of(domain.masked(seen).compact().axes, quadrature=request.quadrature)
    weights = domain.weights.copy()
    weights[seen] = compact.weights
    axis = replace(domain.axes[0], holes=compact.axes[0].holes)
    return replace(domain, axes=(axis,), weights=weights)


def _on_one_cycle(
    visits: SparseCurves, grid: Any, request: Request
) -> tuple[SparseCurves, Axis | None]:
    """The visits, folded if they span several periods, and the axis that was asked for."""
    span, period = np.ptp(visits.times), request.periodic
    if not span:
        raise ValueError("Every visit is at the same time, so there are no curves to fit.")
    if not isinstance(period, bool) and span > check_nonnegative(period, "periodic") > 0:
        visits = visits.with_visits(visits.times % period, visits.values)
    return visits, None if grid is None else visits.axis(Axis.of(grid).points)


def placed(sample: Sample, grid: Any, request: Request) -> tuple[Sample, Domain]:
    """The sample with the domain of its results, for a method that takes it in either form."""
    if isinstance(sample, Curves):
        return sample, sample.domain(request.periodic, request.quadrature, request.weights)
    visits, axis = _on_one_cycle(sample, grid, request)
    return visits, _visit_domain(visits, axis, request)


def fit_visits(visits: SparseCurves, grid: Any, request: Request) -> Model:
    visits, axis = _on_one_cycle(visits, grid, request)
    table = _as_table(visits, axis, request)
    if table is None:
        domain = _visit_domain(visits, axis, request)
        if request.names_sparse_method:
            return request.for_visits().fit(visits, domain, request.selection)

        def on_grid() -> Trial:
            curves = visits.to_curves(domain.axes[0])
            gaps = curves.count_gaps()
            bridged = _bridged(domain, gaps < len(curves), request)
            return request.on_grid().trial_with_gaps(curves, bridged, request.selection, gaps)

        return _splines_first(visits, domain, request, on_grid)
    on_own_grid = visits.steps.all() and visits.is_on(table.axes[0]).all()
    model = fit_curves(table, request if on_own_grid else request._replace(method="dense"))
    if (visits.is_on(table.axes[0]) | visits.is_detailed(table.axes[0])).all():
        return model
    return replace(model, scores=model.transform(visits))


def _as_table(visits: SparseCurves, axis: Axis | None, request: Request) -> Curves | None:
    """The visits as curves on a grid, if that is the better way to fit them."""
    if request.names_sparse_method:
        return None
    times, counts = visits.distinct_times, visits.counts
    own_grid = visits.steps.all() and (axis is None or visits.is_on(axis).all())
    if request.method == "auto":
        if not _suits_a_grid(counts, len(times) if own_grid else sys.maxsize):
            return None
        if request.suits_splines and Schedule.of(visits).lacks_pairs:
            return None
    shared = len(times) <= min(4 * counts.max(), max(len(visits.times) / 2, counts.max()))
    if axis is None and shared and (usual := _usual_grid(visits)) is not None:
        axis = visits.axis(usual)
    if axis is None:
        even = np.linspace(0, 1, max(int(np.median(counts)), 2))
        axis = visits.axis(times if shared else np.unique(np.quantile(visits.times, even)))
    if len(axis) * len(visits) > _MAX_TABLE_CELLS:
        raise ValueError(f"A table of these visits would have over {_MAX_TABLE_CELLS:,} cells.")
    return visits.resampled(axis)


def _usual_grid(visits: SparseCurves) -> Array | None:
    """If detailed curves lie on grids that interleave, the grid that most of them share.

    On the union of such grids, no curve would link a point to its neighbour.
    """
    times = visits.distinct_times
    places = np.searchsorted(times, visits.times)
    is_link = np.diff(places) == 1
    is_link[visits.starts[1:-1] - 1] = False
    linked = len(np.unique(places[:-1][is_link]))
    if np.median(visits.counts) < _DETAILED or linked >= _LINKED_SHARE * len(times):
        return None
    company = np.add.reduceat(np.bincount(places)[places], visits.starts[:-1])
    usual = visits.subject(int(company.argmax()))[0]
    return np.union1d(usual, times[(times < usual[0]) | (times > usual[-1])])


def _visit_domain(visits: SparseCurves, axis: Axis | None, request: Request) -> Domain:
    """By default, results are given at the visit times if subjects share them, or else at 101."""
    times = visits.distinct_times
    if axis is None:
        shared = len(times) <= min(_MAX_SHARED_POINTS, len(visits.times) / 3)
        axis = visits.axis(times if shared else _default_points(visits, request))
    if request.periodic is not False:
        axis = axis.with_period(request.periodic)
    return Domain.of((axis,), visits.value_label, request.quadrature, request.weights)


def _default_points(visits: SparseCurves, request: Request) -> Array:
    """Even points, unless they would step over an early peak that the visits crowd around."""
    even = np.linspace(visits.times.min(), visits.times.max(), _DEFAULT_POINTS)
    clock = None if request.periodic else Clock.even(even[0], even[-1]).following(visits)
    if clock is None or np.diff(clock.read(even)).max() < _CROWDED_STEP:
        return even
    return np.interp(np.linspace(0, 1, _DEFAULT_POINTS), POINTS, clock.times)
