"""Forecasts of whole curves, with bands and a backtest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from eigencurve import families
from eigencurve.data import Curves
from eigencurve.data.checks import check_count, check_level
from eigencurve.data.intake import as_curves
from eigencurve.families.values import is_count
from eigencurve.fitting import fit
from eigencurve.forecasting.autoregression import first_target, ridge
from eigencurve.forecasting.bands import band_of
from eigencurve.forecasting.calendar import Calendar
from eigencurve.forecasting.screening import without_gross_errors
from eigencurve.forecasting.series import Series, Step
from eigencurve.model import Model
from eigencurve.model.model import refuse_model
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads

#: Small modes help a forecast, but each needs these many curves to be worth its coefficients.
_MOST_MODES, _CURVES_FOR_A_MODE = 12, 5
#: A regression needs these many periods with a known past.
_LEAST_TARGETS = 10
#: The backtest forecasts up to these many of the last periods, and at most a third of them.
_BACKTESTED = 30
#: The link between the seen and the unseen part drifts, so it is tested without these many periods
#: on each side.
_NEIGHBOURS = 3
#: These many curves tell whether the values are counts.
_EXAMPLES = 1000


@dataclass(frozen=True)
class Backtest:
    """Root mean square errors one step ahead, each forecast made from earlier periods alone."""

    periods: int
    error: float
    #: Of repeating the last curve, and the curve of one season before.
    last_curve_error: float
    last_season_error: float
    #: The share of the values that lay within their band.
    coverage: float


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """`fitted`, `lower` and `upper` have the shape (steps, *grid_shape); `ids` names the steps."""

    model: Model
    ids: Array
    fitted: Array
    lower: Array
    upper: Array
    level: float
    season: int
    #: None if the series is too short for one.
    backtest: Backtest | None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        span = self.ids[0] if len(self.ids) == 1 else f"{self.ids[0]} to {self.ids[-1]}"
        season = f", with a season of {self.season}" if self.season > 1 else ""
        lines = [f"Forecast of {span} from {self.model.n_curves:,} curves{season}"]
        if test := self.backtest:
            seasonal = f", and last season's {test.last_season_error:.3g}" if season else ""
            lines.append(
                f"One step ahead, over the last {test.periods} periods, its RMSE was "
                f"{test.error:.3g}; repeating the last curve gave {test.last_curve_error:.3g}"
                f"{seasonal}. Its {self.level:.0%} bands held {test.coverage:.0%} of the values."
            )
        else:
            lines.append("The series is too short for a backtest.")
        return "\n".join([*lines, *self.notes])


def forecast(
    data: Any,
    grid: Any = None,
    steps: int = 1,
    season: int | None = None,
    level: float = 0.95,
    *,
    family: str = "gaussian",
) -> Forecast:
    """The next curves of a series, with pointwise bands.

    Rows follow each other in time: by their ids if those are dates, so that periods may be missing.
    If the last curve breaks off, as today's load does, it is the first step, and what has been seen
    of it updates its forecast.

    Parameters
    ----------
    data : array of shape (n, *grid_shape), data frame or Curves
    grid
        As for `fit`.
    steps : int
        How many periods ahead.
    season : int, optional
        The periods in a season, or 1 for none. Dates give 7 for days, 5 for working days, 12 for
        months, and so on.
    family : "gaussian" or "lognormal"
        The second forecasts the logarithms, and takes them back. Counts need neither: their
        forecasts and bands stop at zero.

    Returns
    -------
    Forecast
        With `fitted`, `lower` and `upper` of shape (steps, *grid_shape).

    Examples
    --------
    >>> import eigencurve as ec
    >>> hours, days = np.arange(24), np.arange(70)[:, None]
    >>> load = np.sin(hours / 4) * (1 + (days % 7 == 0)) + np.cos(hours / 4 + days / 50)
    >>> ec.forecast(load, hours, steps=3, season=7).fitted.shape
    (3, 24)
    """
    refuse_model(data, "forecast")
    steps, level = check_count(steps, "steps"), check_level(level)
    chosen, curves = families.pointwise(family, "A forecast"), as_curves(data, grid, "A forecast")
    floor = 0 if _are_counts(curves) else -np.inf
    if len(np.unique(curves.roster.owners.astype(str))) not in (1, len(curves)):
        raise ValueError("A forecast needs one series; pick one subject's curves.")
    roster = curves.roster.with_design(None, True)
    calendar, notes = Calendar.of(roster), []
    if calendar.last is None and roster.names is not None:
        latest = roster.ids[roster.time_order[-1]]
        notes.append(f"The ids are no dates, so the rows are taken in order, with {latest} last.")
    if season is None and calendar.season < calendar.usual_season:
        notes.append(f"There are too few curves to use the season of {calendar.usual_season}.")
    season = calendar.season if season is None else check_count(season, "season")
    curves, periods, current = curves.take(roster.time_order), calendar.periods, None
    curves.roster = curves.roster.with_design(None, True)
    offsets, breaks_off = np.arange(1, steps + 1), _breaks_off(curves)
    curves, set_aside = without_gross_errors(cast(Curves, chosen.latent(curves)))
    notes += set_aside
    if breaks_off:
        current, curves, periods, offsets = curves[-1], curves[:-1], periods[:-1], offsets - 1
    horizons = offsets + calendar.periods[-1] - periods[-1]
    first = first_target(horizons[-1], season)
    if np.count_nonzero(periods >= first) < _LEAST_TARGETS:
        raise ValueError(
            f"A forecast with steps={steps} and season={season} needs at least "
            f"{first + _LEAST_TARGETS} curves, not {len(curves)}."
        )

    model = _fit(curves)
    shown_model = chosen.around(model)

    def shown(points: Array) -> Array:
        return np.maximum(shown_model.space.decode(points), floor)

    with blas_threads(1):
        series = Series.of(model, curves, periods, season)
        bands = [band_of(series.ahead(horizon), level) for horizon in horizons]
        if current is not None:
            bands = _updated(bands, series, horizons, current, level)
        backtest = _backtest(curves, periods, season, level, shown)
    fitted, width = model.domain.unflatten(np.array(bands).swapaxes(0, 1))
    if missing := np.count_nonzero(~series.seen):
        notes.append(
            f"{missing:,} periods are missing, and were filled from their neighbours."
            if missing > 1
            else "1 period is missing, and was filled from its neighbours."
        )
    if current is not None:
        notes.append("The first step completes the last curve, from what has been seen of it.")
    fitted, lower, upper = map(shown, (fitted, fitted - width, fitted + width))
    labels = calendar.labels(offsets)
    return Forecast(
        shown_model, labels, fitted, lower, upper, level, season, backtest, tuple(notes)
    )


def _are_counts(curves: Curves) -> bool:
    values = curves.rows.sample(_EXAMPLES)
    return bool(is_count(values[~np.isnan(values)]).all())


def _fit(curves: Curves) -> Model:
    count = max(min(_MOST_MODES, len(curves) // _CURVES_FOR_A_MODE), 1)
    return fit(curves, n_components=count, method="auto" if curves.variables else "dense")


def _breaks_off(curves: Curves) -> bool:
    """Whether the last curve ends before the one before it does."""
    if len(curves.axes) > 1 or curves.variables or len(curves) < 2:
        return False
    seen = ~np.isnan(curves.rows.read(slice(-2, None))[:, curves.axes[0].order])
    earlier, last = (np.flatnonzero(row).max(initial=-1) for row in seen)
    return bool(last < earlier)


def _updated(
    bands: list[tuple[Array, Array]], series: Series, horizons: Array, current: Curves, level: float
) -> list[tuple[Array, Array]]:
    """Regress the errors of past forecasts in the unseen part on those in the seen part.

    Later steps are forecast again from that completed curve, and keep their bands.
    """
    step = series.ahead(horizons[0])
    curve = current.rows.select(series.model.domain.cells).read()[0].astype(float)
    unseen, errors = np.isnan(curve), np.nan_to_num(step.errors)
    features = np.vstack([errors, curve - step.fitted])[:, ~unseen]
    predicted = ridge(features, errors[:, unseen], _NEIGHBOURS, shared=True)
    fitted, errors = step.fitted[unseen] + predicted[-1], step.errors[:, unseen] - predicted[:-1]
    left = Step(fitted, errors, 1, step.alike)
    width = np.zeros(len(curve))
    curve[unseen], width[unseen] = band_of(left, level)
    first = curve, width
    if horizons[0] > 1:  # the periods in between are unknown
        return [first, *bands[1:]]
    longer = series.followed_by(curve)
    later = [(longer.ahead(h).fitted, width) for h, (_, width) in enumerate(bands[1:], start=1)]
    return [first, *later]


def _backtest(
    curves: Curves, periods: Array, season: int, level: float, shown: Callable[[Array], Array]
) -> Backtest | None:
    """On the data's scale. The modes come from the curves before the first tested period."""
    usable = np.flatnonzero(periods >= first_target(1, season))[_LEAST_TARGETS:]
    tested = usable[-min(_BACKTESTED, len(periods) // 3) :]
    tested = tested[periods[tested] > periods[-1] - 2 * _BACKTESTED]
    if len(tested) < 3:
        return None
    series = Series.of(_fit(curves[: tested[0]]), curves, periods, season)
    errors, held = [], []
    for row, period in zip(tested, periods[tested]):
        fitted, width = band_of(series.until(period).ahead(1), level)
        actual, last = series.curve(period), series.curve(periods[row - 1])
        errors.append(
            shown(actual) - shown(np.array([fitted, last, series.curve(period - season)]))
        )
        held.append((np.abs(actual - fitted) <= width)[~np.isnan(actual)])
    ours, last_curve, last_season = np.sqrt(np.nanmean(np.square(errors), axis=(0, 2))).tolist()
    return Backtest(len(tested), ours, last_curve, last_season, float(np.concatenate(held).mean()))
