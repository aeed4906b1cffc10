"""Axes, colours, and how a function on any domain is drawn."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from eigencurve.data import Axis, Domain
from eigencurve.data.arrays import evenly
from eigencurve.data.panes import aspect, is_picture, slices
from eigencurve.model import Model
from eigencurve.model.summary import percent
from eigencurve.numerics import Array

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, RED = PALETTE[:2]
INK, GREY = "#222222", "#8a8a8a"
#: Cells without a value, which white would pass off as zero.
_BLANK = "#cccccc"
#: A legend with more entries would cover much of its panel.
_MOST_INSIDE = 6
#: More curves only darken a figure.
MAX_CURVES = 300
#: Of more variables, only the largest get a bar.
MAX_BARS = 25
#: More names than these would overlap along an axis.
_MOST_TICKS = 30
MARKERS, _DASHES = "os^Dv", ("-", "--", ":", "-.")
#: The letters in a line of an axis's label or a legend, and of a tick or a colour bar.
_LABEL_LETTERS, _TICK_LETTERS = 34, 30


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def dashes(index: int) -> str:
    """Tells lines apart once the colours repeat."""
    return _DASHES[index // len(PALETTE) % len(_DASHES)]


def literal(text: object, letters: int = _LABEL_LETTERS) -> str:
    """Users' text, wrapped, and kept from being read as mathematics."""
    return textwrap.fill(str(text), letters).replace("$", r"\$")


def entry(text: object) -> str:
    """For a legend, which would take a label that starts with _ for a hidden one."""
    text = literal(text)
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text


def mode_title(model: Model, k: int) -> str:
    return f"Mode {k + 1} ({percent(model.explained_variance_ratio[k])})"


def panel_grid(axes: Any, rows: int, columns: int, **options: Any) -> Array:
    """A (rows, columns) array of axes: the given ones, or those of a new figure."""
    if axes is None:
        size = (6.0, 4.0) if rows * columns == 1 else (3.4 * columns + 0.5, 2.9 * rows + 0.3)
        axes = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)[1]
        for ax in np.ravel(axes):
            ax.spines[["top", "right"]].set_visible(False)
    if np.size(axes) != rows * columns:
        raise ValueError(f"This plot needs {rows * columns} axes, but got {np.size(axes)}.")
    return np.reshape(axes, (rows, columns))


def one_axes(ax: Axes | None) -> Axes:
    return panel_grid(ax, 1, 1)[0, 0]


def returned(axes: Array) -> Any:
    return axes.item() if axes.size == 1 else axes.squeeze()


def parts_of(
    domain: Domain, values: Array, at: Mapping[str, Any] | None = None
) -> list[tuple[Domain, Array]]:
    """What each panel shows, with its share of the values. A volume is cut `at` these points."""
    return [(pane.domain, pane.of(values)) for pane in slices(domain, at)]


def label(side: Any, axis: Axis) -> None:
    """Name one side of a plot, and tick it as dates, clock times or variables."""
    side.set_label_text(literal(axis.label))
    if axis.names:
        step = math.ceil(len(axis) / _MOST_TICKS)
        side.set_ticks(axis.points[::step], [literal(n, _TICK_LETTERS) for n in axis.names[::step]])
        if side.axis_name == "x":
            plt.setp(side.get_ticklabels(), rotation=40, ha="right", rotation_mode="anchor")
    elif axis.unit == "date":
        locator = matplotlib.dates.AutoDateLocator(minticks=3, maxticks=7)
        side.set_major_locator(locator)
        side.set_major_formatter(matplotlib.dates.ConciseDateFormatter(locator))
    elif axis.unit == "clock":
        side.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 6, 10]))
        side.set_major_formatter(FuncFormatter(lambda hours, _: axis.show(np.array([hours]))[0]))


def _with_breaks(axis: Axis, values: Array) -> Array:
    """Values along the ascending axis, with NaN in each hole so that no line crosses it."""
    starts = axis.breaks(np.sort(axis.points))
    return np.insert(values[..., axis.order].astype(float), starts, np.nan, axis=-1)


def lines(ax: Axes, domain: Domain, values: Array, name: str | None = None, **style: Any) -> None:
    """Draw one curve or many, with a single entry in the legend."""
    if len(domain.axes) != 1:
        raise ValueError("This plot draws curves; see surfaces with plot.modes or plot.components.")
    axis = domain.axes[0]
    if axis.names and len(axis) <= 40:
        style = {"marker": "o", "markersize": 3, **style}
    points, curves = _with_breaks(axis, axis.points), _with_breaks(axis, np.atleast_2d(values))
    drawn = ax.plot(points, curves.T, **style)
    if name and drawn:
        drawn[0].set_label(entry(name))
    label(ax.xaxis, axis)
    ax.set_ylabel(literal(domain.value_label))


def band(ax: Axes, axis: Axis, lower: Array, upper: Array, color: str) -> None:
    limits = _with_breaks(axis, np.array([axis.points, lower, upper]))
    ax.fill_between(limits[0], limits[1], limits[2], color=color, alpha=0.2, lw=0)


def _with_blank_cells(axis: Axis, values: Array, along: int) -> tuple[Array, Array]:
    """The ascending points and their values, with a blank cell just inside each end of a hole."""
    points = np.sort(axis.points)
    starts = axis.breaks(points)
    step = np.diff(points).min() if len(starts) else 0
    inside = np.column_stack([points[starts - 1] + step, points[starts] - step]).ravel()
    places = starts.repeat(2)
    return np.insert(points, places, inside), np.insert(values, places, np.nan, along)


def bars(ax: Axes, domain: Domain, values: Array, limits: Array | None = None) -> None:
    """Named variables, sorted by their value; with `limits`, a lower and an upper one each."""
    names, sizes = domain.variables or (), np.abs(np.nan_to_num(values))
    shown = np.argsort(-sizes, kind="stable")[:MAX_BARS]
    shown = shown[np.argsort(values[shown], kind="stable")]
    rows, ticks = np.arange(len(shown)), [literal(names[at], _TICK_LETTERS) for at in shown]
    ax.barh(rows, values[shown], color=np.where(values[shown] < 0, BLUE, RED))
    if limits is not None:
        ax.hlines(rows, *limits[:, shown], color=INK, lw=1)
    ax.axvline(0, color=GREY, lw=0.6)
    ax.set_yticks(rows, ticks, size="small")
    ax.set(xlabel=literal(domain.value_label, _TICK_LETTERS), ylim=(-0.6, len(shown) - 0.4))
    if len(shown) < len(names):
        ax.set_ylabel(f"the {len(shown)} largest of {len(names):,} variables")


def make_room_for_bars(axes: Array, domains: list[Domain]) -> None:
    """Enlarge a new figure, so that each bar has room for its name."""
    figure = axes.flat[0].figure
    for names in filter(None, (domain.variables for domain in domains)):
        lines = max(literal(name, _TICK_LETTERS).count("\n") + 1 for name in names)
        letters = min(max(map(len, names)), _TICK_LETTERS)
        rows, columns = axes.shape
        needed = (
            columns * (2.4 + 0.075 * letters),
            rows * (1.2 + 0.17 * lines * min(len(names), MAX_BARS)),
        )
        figure.set_size_inches(np.maximum(figure.get_size_inches(), needed))


def images(axes: Array, domain: Domain, surfaces: Array, signed: bool = False) -> None:
    """Surfaces on one colour scale, in their true proportions if their axes have the same unit."""
    rows, columns = domain.axes
    surfaces = surfaces[:, rows.order][:, :, columns.order]
    low, high = np.nanmin(surfaces), np.nanmax(surfaces)
    if signed:
        low, high = -max(-low, high), max(-low, high)
    style = {"vmin": low, "vmax": high, "cmap": "RdBu_r" if signed else "viridis"}
    y, surfaces = _with_blank_cells(rows, surfaces, 1)
    x, surfaces = _with_blank_cells(columns, surfaces, 2)
    for ax, surface in zip(axes, surfaces):
        mesh = ax.pcolormesh(x, y, surface, shading="nearest", rasterized=True, **style)
        label(ax.xaxis, columns)
        label(ax.yaxis, rows)
        ax.set(aspect=aspect(rows, columns) or "auto", facecolor=_BLANK)
        ax.yaxis.set_inverted(is_picture(rows))
    name = literal(domain.value_label, _TICK_LETTERS)
    axes[0].figure.colorbar(mesh, ax=list(axes), label=name, shrink=0.8)


def legend(ax: Axes, beside: bool = False, **options: Any) -> None:
    """A long one always stands `beside` the axes, where it hides nothing."""
    entries = len(ax.get_legend_handles_labels()[0])
    if not entries:
        return
    if beside or entries > _MOST_INSIDE:
        options = {"loc": "upper left", "bbox_to_anchor": (1, 1), **options}
    drawn = ax.legend(fontsize="small", edgecolor="#dddddd", framealpha=0.6, **options)
    for handle in drawn.legend_handles:
        if handle is not None:
            handle.set_alpha(1)


def spread_out(count: int, most: int = MAX_CURVES) -> Array:
    return evenly(count, most)
