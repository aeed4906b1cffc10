"""Sparse data: where pairs of visits fall, and each subject's predicted curve."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from eigencurve.data import SparseCurves
from eigencurve.data.intake import as_sample
from eigencurve.model import Model
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK
from eigencurve.sparse.moments import Lattice


def design(data: Any, grid: Any = None, ax: Axes | None = None) -> Axes:
    """How many subjects were seen at each pair of times. Where it is blank, none was.

    `data` is visits, or (n, m) curves with gaps.

    Examples
    --------
    >>> import eigencurve as ec
    >>> ax = ec.plot.design(ec.datasets.load_pbc())
    """
    sample, ax = as_sample(data, grid), canvas.one_axes(ax)
    visits = sample if isinstance(sample, SparseCurves) else SparseCurves.from_curves(sample)
    pairs = Lattice(visits.times, 64).pairs(visits)
    counts, scale = np.ma.masked_equal(pairs.counts, 0), LogNorm(1, max(pairs.counts.max(), 10))
    mesh = ax.pcolormesh(pairs.points, pairs.points, counts, norm=scale, cmap="viridis_r")
    ax.figure.colorbar(mesh, ax=ax, label="pairs of visits")
    for side in (ax.xaxis, ax.yaxis):
        canvas.label(side, visits.axis(pairs.points))
    ax.set_box_aspect(1)
    return ax


def trajectories(
    model: Model,
    data: Any,
    rows: Any = None,
    level: float = 0.95,
    simultaneous: bool = False,
    axes: Any = None,
    *,
    noise: bool | None = None,
    derivative: int = 0,
) -> Any:
    """A panel for each of six subjects, or of those at the `rows`: visits, prediction and band.

    `noise` and `derivative` are as for `Model.trajectories`.

    Returns axes of shape (rows, columns), less any side of length one.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> visits = ec.simulation.sparsify(heights, age, noise=1)
    >>> ec.plot.trajectories(model, visits, rows=[0, 1]).shape
    (2,)
    """
    if model.domain.parts:
        raise ValueError("This plot draws one variable: use model[name].")
    visits = model.visits(data)
    visits = visits[canvas.spread_out(len(visits), 6) if rows is None else rows]
    axis = model.domain.axes[0]
    fine = replace(axis, points=np.linspace(*axis.span, max(len(axis), 101)))
    found = model.trajectories(
        visits, fine.points, level, simultaneous, noise=noise, derivative=derivative
    )
    columns = next(count for count in (3, 4, 2, 5, 1) if len(visits) % count == 0)
    grid = canvas.panel_grid(axes, len(visits) // columns, columns, sharey=True)
    label = ("{}", "slope of {}", "acceleration of {}")[derivative].format(model.domain.value_label)
    domain = replace(model.domain, axes=(fine,), value_label=label)
    for at, ax in enumerate(grid.flat):
        if derivative:
            ax.axhline(0, color=GREY, lw=0.6)
        else:
            canvas.lines(ax, model.domain, model.mean, "mean", color=GREY, lw=1, ls="--")
            ax.plot(*visits.subject(at), "o", color=INK, markersize=4, label="visits", zorder=3)
        canvas.band(ax, fine, found.lower[at], found.upper[at], BLUE)
        canvas.lines(ax, domain, found.fitted[at], f"prediction, {level:.0%} band", color=BLUE)
        ax.set_title(f"Subject {canvas.literal(found.ids[at])}")
    for ax in grid[:, 1:].flat:
        ax.set_ylabel("")
    canvas.legend(grid[0, 0])
    return canvas.returned(grid)
