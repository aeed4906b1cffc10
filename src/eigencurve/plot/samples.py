"""The sample itself: its curves, their scores, and how well a model rebuilds them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eigencurve.data import Axis, Domain, SparseCurves
from eigencurve.data.arrays import as_column, first_seen
from eigencurve.data.checks import check_count
from eigencurve.data.intake import Sample, as_sample
from eigencurve.data.subjects import name_of
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK, PALETTE

_MARKERS = "os^Dv"
_MAX_LEVELS = 20


def subjects(
    ax: Axes, domain: Domain, sample: Sample, rows: Array, name: str | None = None, **style: Any
) -> None:
    """Draw some curves as they were observed."""
    if not isinstance(sample, SparseCurves):
        canvas.lines(ax, domain, sample.rows.read(rows), name, **style)
    elif len(rows):
        chosen = sample.take(rows)
        pairs = np.insert([chosen.times, chosen.values], chosen.starts[1:-1], np.nan, axis=1)
        ax.plot(*pairs, **{"marker": ".", "markersize": 3, "label": name, **style})
        canvas.label(ax.xaxis, domain.axes[0])
        ax.set_ylabel(canvas.literal(domain.value_label))


def sample_domain(sample: Sample) -> Domain:
    if isinstance(sample, SparseCurves):
        axes: tuple[Axis, ...] = (sample.axis(sample.times[:0]),)
    else:
        axes = tuple(axis.with_holes() for axis in sample.axes)
    return Domain(axes, np.empty(0), sample.value_label)


def curves(data: Any, grid: Any = None, ax: Axes | None = None) -> Axes:
    """The curves with their mean, or each subject's visits joined up. At most 300 are drawn."""
    sample, ax = as_sample(data, grid), canvas.one_axes(ax)
    domain, rows = sample_domain(sample), canvas.spread_out(len(sample))
    name = (
        f"{len(rows)} curves"
        if len(rows) == len(sample)
        else f"{len(rows)} of {len(sample):,} curves"
    )
    subjects(ax, domain, sample, rows, name, color=BLUE, lw=0.6, alpha=0.35)
    if not isinstance(sample, SparseCurves):
        mean = np.ma.masked_invalid(sample.rows.read()).mean(axis=0).filled(np.nan)
        canvas.lines(ax, domain, mean, "mean", color=INK, lw=2)
    canvas.legend(ax)
    return ax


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
    if color is None:
        ax.scatter(x, y, color=BLUE, **style)
        return ax
    labels = as_column(model.roster.column_of(color, "color"))
    title = canvas.literal(name_of(color, ""))
    if labels.shape != x.shape:
        raise ValueError(
            f"color needs a value for each of the {len(x)} curves, such as meta['sex']."
        )
    numeric = labels.dtype.kind in "fiu"
    codes, levels = first_seen(labels.astype(str))
    if numeric and len(levels) > len(PALETTE):
        ax.figure.colorbar(
            ax.scatter(x, y, c=labels, plotnonfinite=True, **style), ax=ax, label=title
        )
        return ax
    if len(levels) > _MAX_LEVELS:
        raise ValueError(
            f"color has {len(levels)} labels; at most {_MAX_LEVELS} can be told apart."
        )
    for rank, code in enumerate(np.argsort(levels.astype(float) if numeric else levels)):
        look = {"color": canvas.colour(rank), "marker": _MARKERS[rank % len(_MARKERS)], **style}
        ax.scatter(x[codes == code], y[codes == code], label=canvas.literal(levels[code]), **look)
    canvas.legend(ax, title=title)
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
