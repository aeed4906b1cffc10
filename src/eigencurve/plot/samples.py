"""The sample itself: its curves, their scores, and how well a model rebuilds them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from eigencurve.data import Axis, Domain, SparseCurves, labels
from eigencurve.data.arrays import named_columns
from eigencurve.data.checks import check_count
from eigencurve.data.groupings import MISSING, Grouping
from eigencurve.data.intake import Sample, as_sample
from eigencurve.data.subjects import Subjects, name_of
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK, MARKERS, PALETTE

_MAX_LEVELS, _MAX_ARROWS = 20, 12
#: The longest arrow's share of the cloud of scores, and a line of text's share of the axes.
_ARROW_REACH, _LINE_SHARE = 0.8, 0.045


def subjects(
    ax: Axes, domain: Domain, sample: Sample, rows: Array, name: str | None = None, **style: Any
) -> None:
    """Draw some curves as they were observed."""
    if not isinstance(sample, SparseCurves):
        canvas.lines(ax, domain, sample.rows.read(rows), name, **style)
    elif len(rows):
        chosen = sample.take(rows)
        pairs = np.insert([chosen.times, chosen.values], chosen.starts[1:-1], np.nan, axis=1)
        ax.plot(
            *pairs,
            **{"marker": ".", "markersize": 3, "label": name and canvas.entry(name), **style},
        )
        canvas.label(ax.xaxis, domain.axes[0])
        ax.set_ylabel(canvas.literal(domain.value_label))


def sample_domain(sample: Sample) -> Domain:
    if isinstance(sample, SparseCurves):
        axes: tuple[Axis, ...] = (sample.axis(sample.times[:0]),)
    else:
        axes = tuple(axis.with_holes() for axis in sample.axes)
    return Domain(axes, np.empty(0), sample.value_label)


def curves(data: Any, grid: Any = None, ax: Axes | None = None, *, color: Any = None) -> Axes:
    """The curves with their mean, or each subject's visits joined up. At most 300 are drawn.

    `color` is a label or a number for each curve, or the name of a covariate. Each group then has
    its own mean.
    """
    sample, ax = as_sample(data, grid), canvas.one_axes(ax)
    domain, rows = sample_domain(sample), canvas.spread_out(len(sample))
    some = "" if len(rows) == len(sample) else f"{len(rows)} of "
    drawn, thin = f"{some}{len(sample):,} curves", {"lw": 0.6, "alpha": 0.35}
    by = None if color is None else _grouping(sample.roster, color)
    if by is not None and by.levels is not None:
        for code, (name, look) in enumerate(_groups(by)):
            members, style = np.flatnonzero(by.values == code), {"color": look["color"]}
            shown = np.intersect1d(rows, members) if np.isin(members, rows).any() else members[:1]
            has_mean = not isinstance(sample, SparseCurves)
            subjects(ax, domain, sample, shown, None if has_mean else name, **style, **thin)
            _mean(ax, domain, sample.take(members), name, ls=canvas.dashes(code), **style)
        canvas.legend(ax, title=canvas.literal(by.name + f" ({drawn})" * bool(some)))
        return ax
    if by is None:
        subjects(ax, domain, sample, rows, drawn, color=BLUE, **thin)
    else:
        scale = ScalarMappable(Normalize(np.nanmin(by.values), np.nanmax(by.values)), "viridis")
        for row in rows[by.is_known[rows]]:
            shade = scale.to_rgba(by.values[row])
            subjects(ax, domain, sample, np.array([row]), color=shade, lw=0.7, alpha=0.7)
        subjects(ax, domain, sample, rows[~by.is_known[rows]], MISSING, color=GREY, ls=":", lw=0.7)
        name = by.name + f" ({drawn})" * bool(some)
        ax.figure.colorbar(scale, ax=ax, label=canvas.literal(name))
    _mean(ax, domain, sample, "mean", color=INK)
    canvas.legend(ax)
    return ax


def _mean(ax: Axes, domain: Domain, sample: Sample, name: str, **style: Any) -> None:
    """Visits have none without a model."""
    if not isinstance(sample, SparseCurves):
        mean = np.ma.masked_invalid(sample.rows.read()).mean(axis=0).filled(np.nan)
        canvas.lines(ax, domain, mean, name, lw=2, zorder=3, **style)


def _grouping(roster: Subjects, color: Any) -> Grouping:
    if isinstance(color, Grouping):
        return color
    name = name_of(color, "")
    if isinstance(color, str):
        if color not in (names := named_columns(roster.covariates)):
            has = f"the data has {labels.listed(names)}" if names else "pass the column itself"
            raise ValueError(f"color names no covariate here: {color!r}; {has}.")
        name, color = color, roster.covariates[color]
    column = roster.column_of(color, "color")
    if np.shape(column) != (roster.count,):
        raise ValueError(
            f"color needs a value for each of the {roster.count} curves, such as meta['sex']."
        )
    by = Grouping.of(name, column, len(PALETTE))
    return by if by.levels is None else Grouping.of(name, column, _MAX_LEVELS)


def _groups(by: Grouping) -> list[tuple[str, dict[str, Any]]]:
    """Each level's entry in the legend, with its colour and marker."""
    return [
        (level, {"color": GREY, "marker": "X"})
        if level == MISSING
        else (level, {"color": canvas.colour(code), "marker": MARKERS[code % len(MARKERS)]})
        for code, level in enumerate(by.levels or ())
    ]


def scores(
    model: Model, color: Any = None, modes: tuple[int, int] = (1, 2), ax: Axes | None = None
) -> Axes:
    """Two modes' scores against each other, coloured by a label or a number for each curve.

    A model with one component has its scores drawn against the row number.
    """
    model.require_scores("A score plot")
    ax = canvas.one_axes(ax)
    if model.n_components == 1 and modes == (1, 2):
        x, y = np.arange(len(model.scores)), model.scores[:, 0]
        ax.set(xlabel="row", ylabel=f"{canvas.mode_title(model, 0)} score")
    else:
        first, second = (check_count(mode, "A mode") - 1 for mode in modes)
        if max(first, second) >= model.n_components:
            raise ValueError(f"modes={modes}, but the model has {model.n_components}.")
        x, y = model.scores[:, first], model.scores[:, second]
        ax.set_xlabel(f"{canvas.mode_title(model, first)} score")
        ax.set_ylabel(f"{canvas.mode_title(model, second)} score")
        ax.axvline(0, color=GREY, lw=0.6)
    ax.axhline(0, color=GREY, lw=0.6)
    style: dict[str, Any] = {
        "alpha": 0.75,
        "s": 24 if len(x) < 2000 else 4,
        "lw": 0,
        "rasterized": len(x) > 5000,
    }
    by = None if color is None else _grouping(model.roster, color)
    if by is None:
        ax.scatter(x, y, color=BLUE, **style)
    elif by.levels is None:
        known = by.is_known
        points = ax.scatter(x[known], y[known], c=by.values[known], **style)
        ax.figure.colorbar(points, ax=ax, label=canvas.literal(by.name))
        if not known.all():
            ax.scatter(x[~known], y[~known], color=GREY, marker="X", label=MISSING, **style)
    else:
        for code, (name, look) in enumerate(_groups(by)):
            own = by.values == code
            ax.scatter(x[own], y[own], label=canvas.entry(name), **look, **style)
    if len(rows := model.scorer.left_out_rows):
        ax.plot(x[rows], y[rows], "x", color=INK, markersize=7, label="left out of the fit")
    canvas.legend(ax, title=canvas.literal(by.name if by and by.levels else ""))
    return ax


def biplot(
    model: Model, color: Any = None, modes: tuple[int, int] = (1, 2), ax: Axes | None = None
) -> Axes:
    """The scores of a table, with an arrow to where each variable is high: the 12 longest."""
    if not (names := model.space.domain.variables):
        raise ValueError("A biplot needs a table's variables; for curves, use plot.scores.")
    if model.n_components < 2:
        raise ValueError("A biplot needs two modes, but the model has one; use plot.modes.")
    ax, pair = scores(model, color, modes, ax), np.array(modes) - 1
    loadings = (model.components * np.sqrt(model.eigenvalues)[:, None])[pair].T
    longest = np.argsort(-np.hypot(*loadings.T), kind="stable")[:_MAX_ARROWS]
    reach = np.abs(model.scores[:, pair]).max(axis=0) / np.abs(loadings[longest]).max(axis=0)
    tips = _ARROW_REACH * reach.min() * loadings
    ax.update_datalim(1.3 * tips[longest])
    ax.autoscale_view()
    line, lowest = _LINE_SHARE * np.ptp(ax.get_ylim()), {"left": np.inf, "right": np.inf}
    for at in longest[np.argsort(-tips[longest, 1])]:
        ax.annotate("", tips[at], (0, 0), arrowprops={"arrowstyle": "->", "color": INK, "lw": 0.8})
        # Labels on one side are kept a line apart, from the top down.
        name, side = canvas.literal(names[at], 18), "left" if tips[at, 0] >= 0 else "right"
        half = line * (name.count("\n") + 1) / 2
        height = min(tips[at, 1], lowest[side] - half)
        ax.text(tips[at, 0], height, name, ha=side, va="center", size="small")
        lowest[side] = height - half
    if len(longest) < len(names):
        ax.set_title(f"Arrows for {len(longest)} of {len(names):,} variables")
    return ax


def reconstruction(model: Model, data: Any, rows: Any = None, ax: Axes | None = None) -> Axes:
    """Observed points with their reconstructions, for three curves or those at the `rows`."""
    if not model.space.shows_data:
        raise ValueError("A horizontal model rebuilds warps, not curves; use kind='joint'.")
    sample, ax = model.conform(data), canvas.one_axes(ax)
    chosen = sample[canvas.spread_out(len(sample), 3) if rows is None else rows]
    for at, fitted in enumerate(model.reconstruct(chosen)):
        shade = canvas.colour(at)
        subjects(
            ax, model.domain, chosen, np.array([at]), color=shade, ls="", marker="o", markersize=3
        )
        canvas.lines(ax, model.domain, fitted, str(chosen.ids[at]), color=shade, marker="")
    ax.set_title(f"Observed points and their {model.n_components}-mode reconstructions")
    canvas.legend(ax, title="curve")
    return ax
