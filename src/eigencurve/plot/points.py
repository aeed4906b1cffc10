"""A point for each curve, at its scores."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eigencurve.data.checks import check_count
from eigencurve.data.groupings import MISSING
from eigencurve.model import Model
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK
from eigencurve.plot.colours import grouping, looks

#: The names of more arrows would run into each other.
_MAX_ARROWS = 12
#: The longest arrow's share of the cloud of scores, and a line of text's share of the axes.
_ARROW_REACH, _LINE_SHARE = 0.8, 0.045


def scores(
    model: Model, color: Any = None, modes: tuple[int, int] = (1, 2), ax: Axes | None = None
) -> Axes:
    """Two modes' scores against each other, coloured by a label or a number for each curve.

    A model with one component has its scores drawn against the row number.

    `color` has the shape (n,), and `modes` are counted from 1.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> ec.plot.scores(ec.fit(heights, age, 2), children["sex"]).get_xlabel()
    'Mode 1 (81.0%) score'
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
    by = None if color is None else grouping(model.roster, color)
    if by is None:
        ax.scatter(x, y, color=BLUE, **style)
    elif by.levels is None:
        known = by.is_known
        points = ax.scatter(x[known], y[known], c=by.values[known], **style)
        ax.figure.colorbar(points, ax=ax, label=canvas.literal(by.name))
        if not known.all():
            ax.scatter(x[~known], y[~known], color=GREY, marker="X", label=MISSING, **style)
    else:
        for code, (name, look) in enumerate(looks(by)):
            own = by.values == code
            ax.scatter(x[own], y[own], label=canvas.entry(name), **look, **style)
    if len(rows := model.scorer.left_out_rows):
        ax.plot(x[rows], y[rows], "x", color=INK, markersize=7, label="left out of the fit")
    canvas.legend(ax, title=canvas.literal(by.name if by and by.levels else ""))
    return ax


def biplot(
    model: Model, color: Any = None, modes: tuple[int, int] = (1, 2), ax: Axes | None = None
) -> Axes:
    """The scores of a table, with an arrow to where each variable is high: the 12 longest.

    `color` and `modes` are as for `scores`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> meat = ec.datasets.load_tecator()[2]
    >>> ax = ec.plot.biplot(ec.pca(meat[["moisture", "fat", "protein"]], 2, scale=True))
    """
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
