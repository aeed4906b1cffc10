"""The pieces that a page is made of: sections, tables, and the axes and colours of points."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from eigencurve.data.groupings import Grouping
from eigencurve.model.view import Section
from eigencurve.numerics import Array
from eigencurve.report.charts import Drawing, drawing

#: From a million millions on, an exponent is easier to read than a row of zeros.
_LONGEST = 1e12


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Part:
    """A section of the page. Beside its `plots` of points stands the picked curve."""

    name: str
    title: str
    hint: str
    findings: Sequence[str] = ()
    drawings: Sequence[Drawing] = ()
    tables: Sequence[Table] = ()
    plots: Sequence[dict[str, Any]] = ()
    #: Shown under the picked curve.
    with_picked: Sequence[Drawing] = ()
    #: Rows that can be picked, in the columns of the list of outliers.
    listing: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, section: Section) -> Self:
        drawings = [drawing(chart) for chart in section.charts]
        return cls(section.name, section.title, section.hint, section.findings, drawings)

    @property
    def numbers(self) -> dict[str, Any]:
        """What the script needs of it."""
        names = ("drawings", "plots", "with_picked", "listing")
        return {name: getattr(self, name) for name in names}


def measure(label: str, values: Array) -> dict[str, Any]:
    """An axis of a plot of points."""
    return {"label": label, "unit": "number", "values": values}


def colouring(grouping: Grouping, rows: Array) -> dict[str, Any]:
    """Groups are counted over the whole sample."""
    content = {"name": grouping.name, "values": grouping.values[rows], "levels": grouping.levels}
    if grouping.levels is None:
        return content
    return content | {"counts": np.bincount(grouping.values, minlength=len(grouping.levels))}


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits: 3,719,900 rather than 3.7199e+06."""
    if not np.isfinite(value):
        return "unknown"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.12g}" if abs(rounded) < _LONGEST else f"{rounded:.{digits}g}"
