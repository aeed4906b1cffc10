"""The sample itself: its curves, and how well a model rebuilds them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from eigencurve.data import Axis, Domain, SparseCurves
from eigencurve.data.groupings import MISSING
from eigencurve.data.intake import Sample, as_sample
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK
from eigencurve.plot.colours import grouping, looks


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

    `data` is (n, m) curves or the visits of n subjects, and `grid` is (m,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> ax = ec.plot.curves(heights, age, color=children["sex"])
    """
    sample, ax = as_sample(data, grid), canvas.one_axes(ax)
    domain, rows = sample_domain(sample), canvas.spread_out(len(sample))
    some = "" if len(rows) == len(sample) else f"{len(rows)} of "
    drawn, thin = f"{some}{len(sample):,} curves", {"lw": 0.6, "alpha": 0.35}
    by = None if color is None else grouping(sample.roster, color)
    if by is not None and by.levels is not None:
        for code, (name, look) in enumerate(looks(by)):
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


def reconstruction(model: Model, data: Any, rows: Any = None, ax: Axes | None = None) -> Axes:
    """Observed points with their reconstructions, for three curves or those at the `rows`.

    `data` is (n, m) curves or the visits of n subjects.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.reconstruction(model, heights, rows=[0, 50])
    """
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
