"""A series of curves: its scores over time, and its forecast."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eigencurve.data import Axis
from eigencurve.data.checks import check_count
from eigencurve.data.wording import time_axis
from eigencurve.forecasting import Forecast
from eigencurve.model import Model
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY
from eigencurve.plot.samples import subjects

_RECENT = 7


def series(model: Model, n_components: int = 3, axes: Any = None) -> Any:
    """The leading scores over time, a panel for each: by date, by period, or else by row.

    Returns axes of shape (n_components,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> days = ec.Curves(ec.simulation.simulate(60, range(24), seed=0), serial=True)
    >>> ec.plot.series(ec.fit(days, n_components=2)).shape
    (2,)
    """
    model.require_scores("A plot of scores over time")
    count = min(check_count(n_components, "n_components"), model.n_components)
    order = model.roster.time_order
    time = time_axis(model.roster.with_design(None, True))
    time = time or Axis(order.argsort().astype(float), "row")
    column = canvas.panel_grid(axes, count, 1, sharex=True)
    if axes is None:
        column[0, 0].figure.set_size_inches(8, 1 + 1.6 * count)
    for k, ax in enumerate(column[:, 0]):
        ax.axhline(0, color=GREY, lw=0.6)
        ax.plot(time.points[order], model.scores[order, k], color=BLUE, lw=0.9)
        ax.set_ylabel(canvas.mode_title(model, k))
    canvas.label(column[-1, 0].xaxis, time)
    return canvas.returned(column)


def forecast(result: Forecast, data: Any = None, ax: Axes | None = None) -> Axes:
    """Each step's forecast, with the first one's band; behind them, the latest curves of `data`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> days = ec.Curves(ec.simulation.simulate(60, range(24), seed=0), serial=True)
    >>> ax = ec.plot.forecast(ec.forecast(days, steps=2), days)
    """
    ax, domain = canvas.one_axes(ax), result.model.domain
    axis = domain.curve_axis("A plot of a forecast")
    if data is not None:
        sample = result.model.conform(data)
        latest = sample[sample.roster.time_order[-_RECENT:]]
        subjects(ax, domain, latest, np.arange(len(latest)), "latest curves", color=GREY, lw=0.6)
    canvas.band(ax, axis, result.lower[0], result.upper[0], BLUE)
    for step, (name, fitted) in enumerate(zip(result.ids, result.fitted)):
        label = f"{name}, with {result.level:.0%} band" if step == 0 else name
        canvas.lines(ax, domain, fitted, label, color=canvas.colour(step), lw=1 if step else 2)
    canvas.legend(ax, beside=True)
    return ax
