"""What a model found: its modes, components, eigenvalues and covariance."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eigencurve.data import Domain
from eigencurve.data.checks import check_count, check_nonnegative
from eigencurve.data.panes import slices
from eigencurve.model import Model
from eigencurve.model.reach import reaches
from eigencurve.model.sentences import cell_scales, mode_sentence
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK, RED
from eigencurve.uncertainty import Bootstrap

_SENTENCE_LETTERS, _LINE_INCHES = 38, 0.17


def _leading(model: Model, n_components: int | None, default: int) -> Model:
    if not model.n_components:
        raise ValueError("The model has no modes to draw.")
    return model.truncate(
        default if n_components is None else check_count(n_components, "n_components")
    )


def _check(bands: Bootstrap | None, model: Model) -> None:
    count = model.n_components
    if bands is not None and not np.array_equal(bands.model.basis[:count], model.basis):
        raise ValueError("bands must come from ec.bootstrap of this same model.")


def modes(
    model: Model,
    n_components: int | None = None,
    alpha: float | None = None,
    family: bool = False,
    axes: Any = None,
    bands: Bootstrap | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    describe: bool = False,
) -> Any:
    """The mean plus and minus `alpha` standard deviations of each mode, a column for each.

    `alpha` is 2, or less if a mode on a log scale would pass every subject's curve.
    With `family`, every curve in between is drawn too. The default is up to three modes.
    `bands`, from `ec.bootstrap`, shades the uncertainty of the outer curves. With `describe`, a
    sentence under each title says what the mode means.

    Each variable has a row of panels. A table's variables are sorted bars of their change at
    +alpha, in their own standard deviations if they were scaled. A surface has three rows: its
    departure from the mean at -alpha, the mean, and its departure at +alpha. A volume is cut
    through its middle, or `at` a point such as {"depth": 30}.

    Returns axes of shape (rows, modes), less any side of length one.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> [ax.get_title() for ax in ec.plot.modes(model, 2)]
    ['Mode 1 (81.0%)', 'Mode 2 (13.5%)']
    """
    _check(bands, model)
    model = _leading(model, n_components, 3)
    alpha = float(reaches(model).min()) if alpha is None else alpha
    alphas = np.linspace(-1, 1, 21 if family else 3) * check_nonnegative(alpha, "alpha")
    parts, shapes, scales = slices(model.domain, at), model.modes(alphas), cell_scales(model)
    limits = (
        None if bands is None else np.array(bands.modes([-alpha, alpha], model.n_components)[1:])
    )
    heights = [3 if pane.form == "image" else 1 for pane in parts]
    has_bars = any(pane.form == "bars" for pane in parts)
    grid = canvas.panel_grid(axes, sum(heights), model.n_components, sharey=not has_bars and "row")
    for pane, rows in zip(parts, np.split(grid, np.cumsum(heights)[:-1])):
        domain, own = pane.domain, pane.of(shapes)
        ends = None if limits is None else pane.of(limits)
        if pane.form == "bars":
            _loadings(rows[0], domain, own, ends, pane.of(scales), alpha)
            continue
        if pane.form == "image":
            _surface_modes(rows, domain, own[:, [0, len(alphas) // 2, -1]], alpha)
        elif family:
            _families(rows[0], domain, own, alphas)
        else:
            _extremes(rows[0], domain, own, alpha)
        if ends is not None and pane.form == "line":
            for k, side in np.ndindex(ends.shape[1:3]):
                lower, upper = ends[:, k, side]
                canvas.band(rows[0, k], domain.axes[0], lower, upper, (BLUE, RED)[side])
        for ax in rows[:, 1:].flat:
            ax.set_ylabel("")
    _one_legend(grid)
    sentences = _sentences(model) if describe else [""] * model.n_components
    for k, ax in enumerate(grid[0]):
        lines = filter(None, [canvas.mode_title(model, k), sentences[k], ax.get_title()])
        ax.set_title("\n".join(lines), **({"size": "medium"} if describe else {}))
    if axes is None:
        canvas.make_room_for_bars(grid, [pane.domain for pane in parts])
        figure, added = grid[0, 0].figure, max(ax.get_title().count("\n") for ax in grid[0])
        figure.set_figheight(figure.get_figheight() + describe * added * _LINE_INCHES)
    return canvas.returned(grid)


def _one_legend(grid: Array) -> None:
    """Rows are drawn alike, so several share one, beside the first."""
    rows = [row for row in grid if row[0].get_legend_handles_labels()[0]]
    if len(rows) == 1:
        canvas.legend(rows[0][0])
    elif rows:
        canvas.legend(rows[0][-1], beside=True)


def _sentences(model: Model) -> list[str]:
    """Wrapped to the same number of lines, so that the titles above them are level."""
    modes = range(model.n_components)
    texts = [canvas.literal(mode_sentence(model, k), _SENTENCE_LETTERS) for k in modes]
    most = max(text.count("\n") for text in texts)
    return [text + "\n" * (most - text.count("\n")) for text in texts]


def _loadings(
    row: Array, domain: Domain, shapes: Array, limits: Array | None, scales: Array, alpha: float
) -> None:
    """`shapes` is (modes, alphas, variables), and `limits` is (2, modes, 2, variables)."""
    unit = ", in SDs of each variable" if (scales != 1).any() else ""
    domain = replace(domain, value_label=f"change at +{alpha:g} SD{unit}")
    mean = shapes[0, shapes.shape[1] // 2]
    for k, ax in enumerate(row):
        ends = None if limits is None else (limits[:, k, 1] - mean) / scales
        canvas.bars(ax, domain, (shapes[k, -1] - mean) / scales, ends)


def _extremes(row: Array, domain: Domain, shapes: Array, alpha: float) -> None:
    for ax, (minus, mean, plus) in zip(row, shapes):
        canvas.lines(ax, domain, plus, f"+{alpha:g} SD", color=RED)
        canvas.lines(ax, domain, mean, "mean", color=INK, lw=1)
        canvas.lines(ax, domain, minus, f"\N{MINUS SIGN}{alpha:g} SD", color=BLUE, ls="--")


def _families(row: Array, domain: Domain, shapes: Array, alphas: Array) -> None:
    scale = ScalarMappable(Normalize(alphas[0], alphas[-1]), "coolwarm")
    for ax, members in zip(row, shapes):
        for member, shade in zip(members, scale.to_rgba(alphas)):
            canvas.lines(ax, domain, member, color=shade, lw=1.1, marker="")
        canvas.lines(ax, domain, members[len(alphas) // 2], color=INK, lw=1)
    row[0].figure.colorbar(scale, ax=list(row), label="standard deviations from the mean")


def _surface_modes(rows: Array, domain: Domain, shapes: Array, alpha: float) -> None:
    less = replace(domain, value_label=f"{domain.value_label}, less the mean")
    minus, mean, plus = shapes.swapaxes(0, 1)
    canvas.images(rows[0], less, minus - mean, signed=True)
    canvas.images(rows[1], domain, mean)
    canvas.images(rows[2], less, plus - mean, signed=True)
    for row, title in zip(rows, (f"\N{MINUS SIGN}{alpha:g} SD", "mean", f"+{alpha:g} SD")):
        for ax in row:
            ax.set_title(title)


def components(
    model: Model,
    n_components: int | None = None,
    ax: Any = None,
    bands: Bootstrap | None = None,
    *,
    at: Mapping[str, Any] | None = None,
) -> Any:
    """The leading components (up to four by default): one panel of curves, or an image each.

    `at` is as for `modes`. Returns the axes, or an array of them if there are several panels.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.components(model)
    """
    _check(bands, model)
    model = _leading(model, n_components, 4)
    layers = np.array([model.components] if bands is None else bands.components)
    parts = canvas.parts_of(model.space.domain, layers[:, : model.n_components], at)
    parts = [(domain, values) for domain, values in parts if domain.shape != (1,)] or parts
    widths = [1 if len(domain.axes) == 1 else model.n_components for domain, _ in parts]
    row = canvas.panel_grid(ax, 1, sum(widths))[0]
    is_named = len(parts) > 1 or len(model.space.domain.axes) > 2
    titles = [canvas.mode_title(model, k) for k in range(model.n_components)]
    for (domain, (values, *limits)), panels in zip(parts, np.split(row, np.cumsum(widths)[:-1])):
        name = f"component ({domain.value_label})" if is_named else "component"
        domain = replace(domain, value_label=name)
        if len(domain.axes) > 1:
            canvas.images(panels, domain, values, signed=True)
            for panel, title in zip(panels, titles):
                panel.set_title(title)
            continue
        panels[0].axhline(0, color=GREY, lw=0.6)
        for k, component in enumerate(values):
            canvas.lines(panels[0], domain, component, titles[k], color=canvas.colour(k))
            if limits:
                canvas.band(panels[0], domain.axes[0], limits[0][k], limits[1][k], canvas.colour(k))
        canvas.legend(panels[0])
    return canvas.returned(row)


def scree(model: Model, ax: Axes | None = None, bands: Bootstrap | None = None) -> Axes:
    """Each mode's share of the total variance, with its interval, and the cumulative share.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.scree(model, bands=ec.bootstrap(model, heights, draws=100))
    """
    _check(bands, model)
    ax, shares = canvas.one_axes(ax), model.explained_variance_ratio
    ranks = np.arange(1, len(shares) + 1)
    ax.bar(ranks, shares, color=BLUE, label="each mode")
    if bands is not None:
        lower, upper = np.array(bands.explained_variance_ratio[1:])[:, : len(ranks)]
        ax.vlines(ranks, lower, upper, color=INK, label=f"{bands.level:.0%} interval")
    ax.plot(ranks, shares.cumsum(), "o-", color=RED, markersize=4, label="cumulative")
    ax.set(xlabel="mode", ylabel="share of variance", ylim=(0, 1.04))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(ax, loc="center right")
    return ax


def covariance(model: Model, ax: Axes | None = None) -> Axes:
    """The covariance surface that the kept components describe.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ax = ec.plot.covariance(model)
    """
    if len(model.space.domain.axes) != 1:
        raise ValueError("A covariance surface needs one variable along one axis.")
    ax, surface = canvas.one_axes(ax), model.covariance()
    square = Domain(model.space.domain.axes * 2, np.empty(0), "covariance")
    canvas.images(np.array([ax]), square, surface[None], signed=bool(np.nanmin(surface) < 0))
    ax.set(aspect="auto", box_aspect=1)
    return ax
