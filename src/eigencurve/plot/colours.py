"""What the option `color` means: groups with a look each, or a scale of numbers."""

from typing import Any

import numpy as np

from eigencurve.data import labels
from eigencurve.data.arrays import named_columns
from eigencurve.data.groupings import MISSING, Grouping
from eigencurve.data.subjects import Subjects, name_of
from eigencurve.plot import canvas
from eigencurve.plot.canvas import GREY, MARKERS, PALETTE

#: Labels are told apart up to these many, by colour and marker together.
_MAX_LEVELS = 20


def grouping(roster: Subjects, color: Any) -> Grouping:
    if isinstance(color, Grouping):
        return color
    name = name_of(color, "")
    if isinstance(color, str):
        if color not in (names := named_columns(roster.covariates)):
            has = f"the data has {labels.listed(names)}" if names else "pass the column itself"
            raise ValueError(f"color names no covariate here: {color!r}; {has}.")
        name, color = color, roster.covariates[color]
    column = roster.column_of(color, "color")
    if np.shape(column) != (roster.count,):
        raise ValueError(
            f"color needs a value for each of the {roster.count} curves, such as meta['sex']."
        )
    by = Grouping.of(name, column, len(PALETTE))
    return by if by.levels is None else Grouping.of(name, column, _MAX_LEVELS)


def looks(by: Grouping) -> list[tuple[str, dict[str, Any]]]:
    """Each level's entry in the legend, with its colour and marker."""
    return [
        (level, {"color": GREY, "marker": "X"})
        if level == MISSING
        else (level, {"color": canvas.colour(code), "marker": MARKERS[code % len(MARKERS)]})
        for code, level in enumerate(by.levels or ())
    ]
