"""An alignment: the curves before and after, and the warps between them."""

from dataclasses import replace
from typing import Any

from eigencurve.alignment import Alignment, JointAlignment
from eigencurve.plot import canvas
from eigencurve.plot.canvas import BLUE, INK, RED


def alignment(result: Alignment | JointAlignment, axes: Any = None) -> Any:
    """The original curves, their warps and the aligned curves, with the split of the variance.

    Returns axes of shape (3,); for several channels, (channels, 3).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.plot.alignment(ec.align(heights[:10], age)).shape
    (3,)
    """
    if isinstance(result, JointAlignment):
        rows = canvas.panel_grid(axes, len(result.channels), 3)
        for channel, own in zip(result.channels.values(), rows):
            alignment(channel, own)
        return rows
    before, between, after = row = canvas.panel_grid(axes, 1, 3)[0]
    domain, rows = result.curves.domain(), canvas.spread_out(len(result.warps))
    style: dict[str, Any] = {"lw": 0.6, "alpha": 0.45}
    canvas.lines(before, domain, result.curves.values[rows], color=BLUE, **style)
    times = replace(domain, value_label=f"own {domain.axes[0].label}")
    canvas.lines(between, times, result.warps[rows], color=RED, **style)
    canvas.lines(between, times, result.grid, color=INK, lw=1, ls="--")
    canvas.lines(after, domain, result.aligned[rows], color=BLUE, **style)
    canvas.lines(after, domain, result.mean, "Karcher mean", color=INK, lw=2)
    canvas.legend(after)
    share = result.phase_share
    before.set_title("Original curves")
    between.set_title(f"Warps (phase share {share:.0%})")
    after.set_title("Aligned curves")
    return row
