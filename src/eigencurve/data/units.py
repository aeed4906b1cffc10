"""The units that the label of an axis can name."""

import re

_SPELLINGS = {
    "ms": "msec",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "w": "wk wks week weeks",
    "month": "months",
    "year": "yr yrs years",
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


def unit_of(label: str) -> str | None:
    """The unit in a label such as "min" or "age (years)", in one spelling."""
    bracketed = re.search(r"[(\[](.*)[)\]]$", label)
    return _UNITS.get((bracketed[1] if bracketed else label).strip().lower())
