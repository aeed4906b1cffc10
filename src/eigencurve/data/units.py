"""The units that the label of an axis can name."""

import re

import numpy as np

from eigencurve.numerics import Array

_SPELLINGS = {
    "ms": "msec",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "w": "wk wks week weeks",
    "month": "mo mos months",
    "year": "y yr yrs years",
    "nm": "",
    "um": "\N{MICRO SIGN}m \N{GREEK SMALL LETTER MU}m",
    "mm": "",
    "cm": "",
    "km": "",
    "cm-1": "1/cm",
    "hz": "",
    "khz": "",
}
_UNITS = {word: unit for unit, others in _SPELLINGS.items() for word in (unit, *others.split())}

_YEAR = 365.25 * 86400
_SECONDS = {"ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_SECONDS |= {"month": _YEAR / 12, "year": _YEAR}


def unit_of(label: str) -> str | None:
    """The unit in a label such as "min" or "age (years)", in one spelling."""
    bracketed = re.search(r"[(\[](.*)[)\]]$", label)
    return _UNITS.get((bracketed[1] if bracketed else label).strip().lower())


def is_duration(unit: str) -> bool:
    return unit.lower() == "m" or unit_of(unit) in _SECONDS


def seconds_in(durations: list[str]) -> Array:
    """The length of each unit. An m is a minute beside hours or seconds, and otherwise a month."""
    units = {spelling: unit_of(spelling) for spelling in set(durations)}
    short = "min" if {"s", "h"} & set(units.values()) else "month"
    return np.array([_SECONDS[units[spelling] or short] for spelling in durations])
