"""What a model found: its modes, components, eigenvalues and covariance."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, PercentFormatter

from eigencurve.data import Domain
from eigencurve.data.checks import check_count, check_nonnegative
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, GREY, INK, RED
from eigencurve.uncertainty import Bootstrap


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
    alpha: float = 2.0,
    family: bool = False,
    axes: Any = None,
    bands: Bootstrap | None = None,
) -> Any:
    """The mean plus and minus `alpha` standard deviations of each mode, a column for each.

    With `family`, every curve in between is drawn too. Each variable has a row of panels, and a
    surface has three rows: minus, the mean, and plus. The default is up to three modes.
    `bands`, from `ec.bootstrap`, shades the uncertainty of the outer curves.
    """
    _check(bands, model)
    model = _leading(model, n_components, 3)
    alphas = np.linspace(-1, 1, 21 if family else 3) * check_nonnegative(alpha, "alpha")
    parts = list(canvas.parts_of(model.domain, model.modes(alphas)))
    heights = [1 if len(domain.axes) == 1 else 3 for domain, _ in parts]
    grid = canvas.panel_grid(axes, sum(heights), model.n_components, sharey="row")
    for (domain, shapes), rows in zip(parts, np.split(grid, np.cumsum(heights)[:-1])):
        if len(domain.axes) > 1:
            _surface_modes(rows, domain, shapes[:, [0, len(alphas) // 2, -1]], alpha)
        elif family:
            _families(rows[0], domain, shapes, alphas)
        else:
            _extremes(rows[0], domain, shapes, alpha)
        for ax in rows[:, 1:].flat:
            ax.set_ylabel("")
    if bands is not None:
        limits = np.array(bands.modes([-alpha, alpha], model.n_components)[1:])
        for (domain, (lower, upper)), row in zip(
            canvas.parts_of(model.domain, limits), grid[np.cumsum(heights) - 1]
        ):
            for k, side in np.ndindex(lower.shape[:2]) if len(domain.axes) == 1 else ():
                canvas.band(
                    row[k], domain.axes[0], lower[k, side], upper[k, side], (BLUE, RED)[side]
                )
    for k, ax in enumerate(grid[0]):
        ax.set_title(f"{canvas.mode_title(model, k)}\n{ax.get_title()}".strip())
    return canvas.returned(grid)


def _extremes(row: Array, domain: Domain, shapes: Array, alpha: float) -> None:
    for ax, (minus, mean, plus) in zip(row, shapes):
        canvas.lines(ax, domain, plus, f"+{alpha:g} SD", color=RED)
        canvas.lines(ax, domain, mean, "mean", color=INK, lw=1)
        canvas.lines(ax, domain, minus, f"\N{MINUS SIGN}{alpha:g} SD", color=BLUE, ls="--")
    canvas.legend(row[0])


def _families(row: Array, domain: Domain, shapes: Array, alphas: Array) -> None:
    scale = ScalarMappable(Normalize(alphas[0], alphas[-1]), "coolwarm")
    for ax, members in zip(row, shapes):
        for member, shade in zip(members, scale.to_rgba(alphas)):
            canvas.lines(ax, domain, member, color=shade, lw=1.1, marker="")
        canvas.lines(ax, domain, members[len(alphas) // 2], color=INK, lw=1)
    row[0].figure.colorbar(scale, ax=list(row), label="standard deviations from the mean")


def _surface_modes(rows: Array, domain: Domain, shapes: Array, alpha: float) -> None:
    canvas.images(rows.T.ravel(), domain, shapes.reshape(-1, *domain.shape))
    for row, title in zip(rows, (f"\N{MINUS SIGN}{alpha:g} SD", "mean", f"+{alpha:g} SD")):
        for ax in row:
            ax.set_title(title)


def components(
    model: Model, n_components: int | None = None, ax: Any = None, bands: Bootstrap | None = None
) -> Any:
    """The leading components (up to four by default): one panel of curves, or an image each."""
    _check(bands, model)
    model = _leading(model, n_components, 4)
    layers = np.array([model.components] if bands is None else bands.components)
    parts = list(canvas.parts_of(model.space.domain, layers[:, : model.n_components]))
    parts = [(domain, values) for domain, values in parts if domain.size > 1]
    widths = [1 if len(domain.axes) == 1 else model.n_components for domain, _ in parts]
    row = canvas.panel_grid(ax, 1, sum(widths))[0]
    titles = [canvas.mode_title(model, k) for k in range(model.n_components)]
    for (domain, (values, *limits)), panels in zip(parts, np.split(row, np.cumsum(widths)[:-1])):
        name = f"component ({domain.value_label})" if len(parts) > 1 else "component"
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
    """Each mode's share of the total variance, with its interval, and the cumulative share."""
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
    """The covariance surface that the kept components describe."""
    if len(model.space.domain.axes) != 1:
        raise ValueError("A covariance surface needs one variable along one axis.")
    ax, surface = canvas.one_axes(ax), model.covariance()
    square = Domain(model.space.domain.axes * 2, np.empty(0), "covariance")
    canvas.images(np.array([ax]), square, surface[None], signed=bool(np.nanmin(surface) < 0))
    ax.set_box_aspect(1)
    return ax
