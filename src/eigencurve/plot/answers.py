"""What the scores were used for: a regression, an effect or clusters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eigencurve.clustering import Clusters, labels_of
from eigencurve.data import SparseCurves
from eigencurve.data.intake import as_sample
from eigencurve.data.panes import slices
from eigencurve.model.adjustment import Effect
from eigencurve.model.sentences import cell_scales
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY
from eigencurve.plot.samples import sample_domain, subjects
from eigencurve.regression import Regression

#: More points only darken the cloud, and swell a vector file.
_MOST_POINTS = 5000


def coefficient(
    fit: Regression,
    level: float = 0.95,
    simultaneous: bool = False,
    ax: Any = None,
    *,
    at: Mapping[str, Any] | None = None,
) -> Any:
    """A regression's coefficient function with its band. `at` is as for `modes`.

    Returns the axes; for several variables, an array with one for each.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> fit = ec.regress(ec.fit(heights, age, 3), children["sex"])
    >>> ax = ec.plot.coefficient(fit, simultaneous=True)
    """
    space = fit.model.space
    band, scales = np.array(fit.band(level, simultaneous)), cell_scales(fit.model)
    parts = slices(space.domain, at)
    parts = [pane for pane in parts if pane.positions.size > 1] or parts
    row = canvas.panel_grid(ax, 1, len(parts))
    for panel, pane in zip(row[0], parts):
        beta, lower, upper = own = pane.of(band)
        domain = replace(pane.domain, value_label=f"effect per unit of {pane.label}")
        if pane.form == "image":
            canvas.images(np.array([panel]), domain, beta[None], signed=True)
        elif pane.form == "bars":
            own = own * pane.of(scales)
            unit = "SD" if (pane.of(scales) != 1).any() else "unit"
            label = f"effect of one {unit}, with {level:.0%} interval"
            canvas.bars(panel, replace(domain, value_label=label), own[0], own[1:])
        else:
            panel.axhline(0, color=GREY, lw=0.6)
            canvas.band(panel, domain.axes[0], lower, upper, BLUE)
            canvas.lines(panel, domain, beta, f"coefficient, with {level:.0%} band", color=BLUE)
            canvas.legend(panel)
    if ax is None:
        canvas.make_room_for_bars(row, [pane.domain for pane in parts])
    return canvas.returned(row)


def predictions(fit: Regression, ax: Axes | None = None) -> Axes:
    """A regression's response against its cross-validated predictions, or labels against theirs.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> ax = ec.plot.predictions(ec.regress(ec.fit(heights, age, 3), children["sex"]))
    """
    ax, observed = canvas.one_axes(ax), fit.observed
    if fit.label_names:
        observed = observed + np.random.default_rng(0).uniform(-0.25, 0.25, len(observed))
        ax.set_yticks([0, 1], [canvas.literal(name) for name in fit.label_names])
        ax.axvline(0.5, color=GREY, lw=1, ls="--")
    else:
        ax.axline((observed.mean(), observed.mean()), slope=1, color=GREY, lw=1, ls="--")
    rows = canvas.spread_out(len(observed), _MOST_POINTS)
    ax.scatter(fit.cv_predictions[rows], observed[rows], 16, BLUE, alpha=0.7, linewidths=0)
    ax.set_xlabel(canvas.literal(f"{fit.prediction_name}, cross-validated"))
    ax.set_ylabel(canvas.literal(f"observed {fit.response_name}"))
    ax.set_title(", ".join(f"{name} {held:.3g}" for name, (_, held) in fit.measures.items()))
    return ax


def effect(result: Effect, ax: Axes | None = None) -> Axes:
    """A covariate's effect on the mean, or each group's difference, with its simultaneous band.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> ax = ec.plot.effect(ec.compare(heights, children["sex"], grid=age))
    """
    ax, against = canvas.one_axes(ax), f" from {result.reference}" * bool(result.reference)
    label = f"difference{against} in {result.domain.value_label}"
    domain, title = replace(result.domain, value_label=label), f"simultaneous {result.level:.0%}"
    if domain.variables and len(result.terms) == 1:
        canvas.bars(ax, domain, result.estimate, np.array([result.lower, result.upper]))
        ax.set_title(canvas.literal(f"{result.terms[0]}, with {title} intervals", 60))
        return ax
    axis = domain.axes[0] if domain.variables else domain.curve_axis("A plot of an effect")
    rows = map(np.atleast_2d, (result.estimate, result.lower, result.upper))
    ax.axhline(0, color=GREY, lw=0.6)
    for k, (term, estimate, lower, upper) in enumerate(zip(result.terms, *rows)):
        canvas.band(ax, axis, lower, upper, canvas.colour(k))
        canvas.lines(ax, domain, estimate, term, color=canvas.colour(k))
    canvas.legend(ax, title=None if result.caveat else f"with {title} band", title_fontsize="small")
    return ax


def clusters(result: Clusters, data: Any, grid: Any = None, ax: Axes | None = None) -> Axes:
    """Curves coloured by cluster, with each cluster's centre.

    `data` is (n, m) curves or the visits of n subjects: those that were clustered.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ax = ec.plot.clusters(ec.clustering.kmeans_fd(heights, age, 2), heights, age)
    """
    sample, ax = as_sample(data, grid), canvas.one_axes(ax)
    labels, centres = labels_of(result, sample), result["centers"]
    domain, rows = sample_domain(sample), canvas.spread_out(len(sample))
    if isinstance(sample, SparseCurves):
        domain = replace(domain, axes=(sample.axis(result["grid"]),))
    for number, centre in enumerate(centres):
        shade, name = canvas.colour(number), f"{number} ({np.sum(labels == number):,} curves)"
        subjects(ax, domain, sample, rows[labels[rows] == number], color=shade, lw=0.5, alpha=0.3)
        canvas.lines(
            ax, domain, centre, name, color=shade, ls=canvas.dashes(number), lw=2.5, zorder=3
        )
    canvas.legend(ax, title="cluster")
    return ax
