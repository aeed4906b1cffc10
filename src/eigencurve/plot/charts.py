"""A method's own charts, which the report shows too."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eigencurve.data.panes import Pane, slices
from eigencurve.model.view import Chart, Layer, Section
from eigencurve.numerics import Array
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, INK

_STYLES: dict[str, dict[str, Any]] = {
    "faint": {"color": BLUE, "lw": 0.6, "alpha": 0.4},
    "mean": {"color": INK, "lw": 1.5, "ls": "--"},
}


def section(shown: Section, axes: Any = None) -> Any:
    """A panel for each chart and variable; of a surface, for each layer too."""
    panels = [
        (chart, pane, layers)
        for chart in shown.charts
        for pane in slices(chart.domain)
        for layers in (
            [[each] for each in chart.layers] if pane.form == "image" else [chart.layers]
        )
    ]
    row = canvas.panel_grid(axes, 1, len(panels))
    for ax, (chart, pane, layers) in zip(row[0], panels):
        _draw(ax, chart, pane, list(layers))
    return canvas.returned(row)


def _draw(ax: Axes, chart: Chart, pane: Pane, layers: list[Layer]) -> None:
    domain = replace(pane.domain, value_label=chart.quantity.replace("{}", pane.label))
    values: list[Array] = [pane.of(np.asarray(layer.values)) for layer in layers]
    if pane.form == "image":
        canvas.images(np.array([ax]), domain, values[0][None], chart.is_signed)
        ax.set_title(canvas.literal(layers[0].name), size="medium")
        return
    for at, (layer, own) in enumerate(zip(layers, values)):
        style = _STYLES.get(layer.style, {"color": canvas.colour(at), "ls": canvas.dashes(at)})
        canvas.lines(ax, domain, own, layer.name, **style)
    ax.set_title(canvas.literal(chart.title, 32), size="medium")
    canvas.legend(ax)
