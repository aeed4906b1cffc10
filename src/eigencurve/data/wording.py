"""What to call the rows of a sample, and the places on an axis."""

import math
import re
from collections.abc import Sequence

import numpy as np

from eigencurve.data.axis import Axis
from eigencurve.data.domain import Domain
from eigencurve.data.intake import Sample
from eigencurve.data.panes import is_map, panes
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.subjects import Subjects
from eigencurve.data.units import unit_of
from eigencurve.numerics import Array

#: Words that can name a column of ids.
_THINGS = re.compile(
    r"(patient|subject|participant|person|child|infant|athlete|animal|mouse|fly|plant|cell|gene|"
    r"sample|specimen|spectrum|batch|trial|stride|scan|image|station|site|sensor|meter|household|"
    r"customer|country|city|region|state|firm|day|week|month|year)s?([_ .]?(id|name|no|number))?",
    re.IGNORECASE,
)
_PLURALS = {"child": "children", "person": "people", "mouse": "mice", "spectrum": "spectra"}
#: The least and the most days in each period.
_PERIODS = {"day": (0.95, 1.05), "week": (6.9, 7.1), "month": (28, 31), "year": (360, 366)}
#: A place is written to about this share of its axis.
_RESOLUTION = 0.02


def plural(noun: str) -> str:
    if noun in _PLURALS:
        return _PLURALS[noun]
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if re.search(r"(s|x|ch|sh)$", noun) else "s")


def noun_of(sample: Sample, domain: Domain, otherwise: str | None = None) -> str:
    """What one row is: by the name of its id, by the step between dates, or by its shape."""
    roster = sample.roster
    sources = [roster.label, *re.findall(r"id from '([^']*)'(?! and)", sample.origin)]
    named = [found[1].lower() for name in sources if (found := _THINGS.fullmatch(name))]
    if otherwise:
        return named[0] if named else otherwise
    if (cut := sample.reading.get("cut")) in _PERIODS:
        return str(cut)
    is_repeated = not roster.dependence.is_independent and time_axis(roster) is None
    if named and not (is_repeated and roster.groups is None):
        return named[0]
    if roster.dates is not None and len(steps := np.diff(np.unique(roster.dates))):
        for period, (least, most) in _PERIODS.items():
            if least <= np.median(steps) <= most:
                return period
    if isinstance(sample, SparseCurves) and not is_repeated:
        return "subject"
    pane = panes(domain)[0]
    if domain.parts or pane.form == "bars":
        return "sample"
    if pane.form == "line":
        return "curve"
    return "volume" if pane.further else "map" if is_map(pane.axes[0]) else "image"


def time_axis(roster: Subjects) -> Axis | None:
    """When each row was, if they are one series: by date, by period, or by their order."""
    is_series = roster.serial or (roster.serial is None and roster.dates is not None)
    if not is_series or len(np.unique(roster.owners.astype(str))) not in (1, roster.count):
        return None
    if roster.dates is not None and not hasattr(roster.ids[0], "calendar"):
        return Axis(roster.dates, "date", "date")
    if roster.periods is not None:
        return Axis(
            roster.periods.astype(float), "period" if roster.label == "id" else roster.label
        )
    return Axis(roster.time_order.argsort().astype(float), "row")


def listing(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def point_text(axis: Axis, point: float) -> str:
    """With no more digits than a glance at a figure would give."""
    step = _RESOLUTION * np.ptp(axis.points)
    is_short = axis.unit == "number" and point in axis.points and float(f"{point:.4g}") == point
    if axis.names or is_short or not step:
        return axis.show(np.array([point]))[0]
    steps = {
        "clock": (1, 1 / 4, 1 / 60, 1 / 3600, 1 / 3_600_000),
        "date": (1, 1 / 24, 1 / 1440, 1 / 86400, 1 / 86_400_000),
        "number": (10.0 ** math.floor(math.log10(step)),),
    }[axis.unit]
    step = next((each for each in steps if each <= step), steps[-1])
    if axis.unit == "number" and _are_whole(axis.points):
        step = 1
    return axis.show(np.array([round(point / step) * step + 0.0]))[0]


def _are_whole(points: Array) -> bool:
    return bool((points == points.round()).all())


def place(axis: Axis, *points: float) -> str:
    """A point or a stretch, as in "age 13", "850 to 900 nm" or "19:00"."""
    return on_axis(axis, " to ".join(point_text(axis, point) for point in points))


def on_axis(axis: Axis, text: str) -> str:
    """A number with the name or the unit of its axis."""
    if axis.unit != "number":
        return text
    if bracketed := re.fullmatch(r"(.*?) ?[(\[](.+)[)\]]", axis.label):
        return f"age {text}" if bracketed.groups() == ("age", "years") else f"{text} {bracketed[2]}"
    word = axis.label.lower()
    if unit_of(word) and word not in ("day", "week", "month", "year", "hour", "y"):
        return f"{text} {axis.label}"
    if re.fullmatch(r"\w+s (since|after|from) .*", word):
        return f"{text} {axis.label}"
    word = re.sub(r"^(day|week|month|hour) of .*", r"\1", axis.label)
    return f"{word} {text}" if word.isalpha() and len(word) > 2 else f"{word} = {text}"
