"""Unusual curves: among the others, against their limits, and where they differ."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eigencurve import diagnostics
from eigencurve.data import Axis, Domain
from eigencurve.data.intake import Sample
from eigencurve.diagnostics import Outliers
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, RED
from eigencurve.plot.samples import subjects

_NAMED = 3
#: Beyond this multiple of a limit, a linear scale would hide the usual curves.
_LINEAR_UP_TO = 5
#: A control chart has the whole of its axis for one measure, and bears this multiple.
_FAR_OUT = 20


def _mark(ax: Axes, found: Outliers, x: Array, y: Array, flagged: Array) -> None:
    """The lone curves among the `flagged`, the worst by name, and each group in its own colour."""
    for group in np.unique(found.group[flagged]):
        rows = flagged & (found.group == group)
        shade, marker = (canvas.colour(group + 1), "s") if group else (RED, "D")
        name = f"{f'group {group}' if group else 'flagged'} ({rows.sum():,})"
        ax.plot(x[rows], y[rows], marker, color=shade, markersize=4, label=name)
    for row in found.ranking[:_NAMED]:
        if flagged[row] and not found.group[row]:
            name = canvas.literal(found.ids[row])
            ax.annotate(name, (x[row], y[row]), (4, 2), textcoords="offset points", size="small")


def outliers(model: Model, data: Any, level: float = 0.99, ax: Axes | None = None) -> Axes:
    """Curves shaded by their score distance. Groups stand out, and lone outliers, by name.

    `data` is (n, m) curves or the visits of n subjects, training or new. `level` is as for
    `ec.outliers`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.outliers(model, heights)
    """
    sample, ax = model.conform(data), canvas.one_axes(ax)
    found = diagnostics.outliers(model, sample, level)
    domain = (
        model.domain
        if model.space.shows_data
        else replace(model.domain, value_label=sample.value_label)
    )
    rows = canvas.spread_out(len(sample))
    rows = rows[~found.flagged[rows]]
    steps = np.ceil(8 * found.distance[rows] / found.distance[rows].max(initial=1e-300))
    for step in np.unique(steps):
        subjects(
            ax, domain, sample, rows[steps == step], color=BLUE, lw=0.7, alpha=0.04 + 0.09 * step
        )
    grouped = found.group > 0
    for group in np.unique(found.group[grouped]):
        members, shade = np.flatnonzero(found.group == group), canvas.colour(group + 1)
        shown = members[canvas.spread_out(len(members))]
        subjects(ax, domain, sample, shown, f"group {group}", color=shade, lw=0.6, alpha=0.5)
    worst = found.ranking[~grouped[found.ranking]][: canvas.MAX_CURVES]
    subjects(ax, domain, sample, worst[3:], color=RED, lw=0.8)
    for row, dashes in zip(worst, ("-", "--", ":")):
        subjects(ax, domain, sample, np.array([row]), str(found.ids[row]), color=RED, ls=dashes)
    ax.set_title(f"Shaded by score distance; {found.flagged.sum():,} flagged")
    if found.flagged.any():
        canvas.legend(ax, title="most unusual")
    return ax


def distances(model: Model, data: Any, level: float = 0.99, ax: Axes | None = None) -> Axes:
    """Each curve's distance and residual, as multiples of its own limits.

    `data` is (n, m) curves or the visits of n subjects, training or new. `level` is as for
    `ec.outliers`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.distances(model, heights)
    """
    found, ax = diagnostics.outliers(model, data, level), canvas.one_axes(ax)
    x, y = found.distance / found.distance_limit, found.residual / found.residual_limit
    ax.plot(x[~found.flagged], y[~found.flagged], ".", color=BLUE, alpha=0.6, markersize=5)
    ax.axvline(1, color=GREY, ls="--", lw=1, label=f"{100 * level:g}% limits")
    ax.axhline(1, color=GREY, ls="--", lw=1)
    _mark(ax, found, x, y, found.flagged)
    for values, set_scale, side in ((x, ax.set_xscale, ax.xaxis), (y, ax.set_yscale, ax.yaxis)):
        if values.max() > _LINEAR_UP_TO:
            set_scale("symlog", linthresh=1, subs=range(2, 10))
            side.set_major_formatter("{x:g}")
    ax.set(xlabel="distance / limit", ylabel="residual / limit")
    ax.set(xlim=(0, 1.15 * max(x.max(), 1)), ylim=(0, 1.15 * max(y.max(), 1)))
    canvas.legend(ax)
    return ax


def control_chart(model: Model, data: Any, level: float = 0.99, axes: Any = None) -> Any:
    """The distances and the residuals in the order of the rows, as multiples of their limits.

    `data` is (n, m) curves or the visits of n subjects, training or new. `level` is as for
    `ec.outliers`. Returns axes of shape (2,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ec.plot.control_chart(model, heights).shape
    (2,)
    """
    sample = model.conform(data)
    found, dates = diagnostics.outliers(model, sample, level), sample.roster.dates
    time = Axis(np.arange(len(sample)), "row")
    if dates is not None and (np.diff(dates) >= 0).all():
        time = Axis(dates, "date", "date")
    column = canvas.panel_grid(axes, 2, 1, sharex=True)
    if axes is None:
        column[0, 0].figure.set_size_inches(8, 4.6)
    for ax, name in zip(column[:, 0], ("distance", "residual")):
        values = found.columns[name] / found.columns[f"{name}_limit"]
        ax.plot(time.points, values, color=BLUE, lw=0.7)
        ax.axhline(1, color=GREY, ls="--", lw=1, label=f"{100 * level:g}% limit")
        _mark(ax, found, time.points, values, values > 1)
        if values.max() > _FAR_OUT:
            ax.set_yscale("symlog", linthresh=2)
        ax.set(ylabel=f"{name} / limit", ylim=(0, None))
        canvas.legend(ax, beside=True)
    canvas.label(column[-1, 0].xaxis, time)
    return canvas.returned(column)


def contributions(
    model: Model, data: Any, curve: Any = None, level: float = 0.99, axes: Any = None
) -> Any:
    """Where one curve is unusual, with its bad cells.

    `curve` is a position or a text id; the default is the first of the ranking. Returns the axes;
    for several variables, an array with one for each.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.contributions(model, heights, curve=7)
    """
    sample = model.conform(data)
    found = diagnostics.outliers(model, sample, level)
    found = found.take(np.array([_position(sample, found, curve)]))
    values, bad = found.contributions, found.cells
    if values.ndim == 1:  # an entry for each visit
        visits = model.visits(sample.take(found.rows))
        domain = replace(
            model.domain, axes=(visits.axis(visits.times),), value_label="contribution"
        )
        row = canvas.panel_grid(axes, 1, 1)
        _draw_along(row[0, 0], domain, values, bad, stems=True)
    else:
        parts = canvas.parts_of(model.space.domain, np.concatenate([values, bad]))
        row = canvas.panel_grid(axes, 1, len(parts), sharey=all(len(p.axes) == 1 for p, _ in parts))
        for ax, (domain, (own, own_bad)) in zip(row[0], parts):
            label = f"contribution of {domain.value_label}" if len(parts) > 1 else "contribution"
            domain = replace(domain, value_label=label)
            if len(domain.axes) > 1:
                canvas.images(np.array([ax]), domain, own[None])
            else:
                _draw_along(ax, domain, own, own_bad > 0, stems=bool(domain.variables))
    title = f"{found.ids[0]}: {found.extremity[0]:.2f} times its limit"
    row[0, 0].set_title(canvas.literal(title))
    return canvas.returned(row)


def _position(sample: Sample, found: Outliers, curve: Any) -> int:
    if curve is None:
        return int(np.append(found.ranking, found.extremity.argmax())[0])
    if isinstance(curve, str):
        return int(sample.roster.rows_named(np.array([curve]))[0])
    if not isinstance(curve, int | np.integer) or not -len(sample) <= curve < len(sample):
        raise ValueError(
            f"curve must be a text id or a position below {len(sample)}, not {curve!r}."
        )
    return int(curve)


def _draw_along(ax: Axes, domain: Domain, values: Array, bad: Array, stems: bool) -> None:
    points = domain.axes[0].points
    if stems:
        ax.vlines(points, 0, values, color=BLUE, lw=1)
    look: dict[str, Any] = {"ls": "", "marker": "o", "markersize": 3} if stems else {}
    canvas.lines(ax, domain, values, color=BLUE, **look)
    ax.axhline(0, color=GREY, lw=0.6)
    if bad.any():
        ax.plot(points[bad], values[bad], "x", color=RED, label="bad value")
        canvas.legend(ax)
