"""One plot as a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from eigencurve.io.atomic import replacing


def save_picture(draw: Callable[[Any], Any], path: Path) -> None:
    """`draw` takes the axes."""
    from matplotlib.figure import Figure

    figure = Figure((8, 4), layout="constrained")
    draw(figure.add_subplot())
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:] or "png")
