"""The one parser of dates and clock times. A column is read as a whole, since one date often
shows which way round the others are."""

import calendar
import datetime
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from eigencurve.data.axis import Unit
from eigencurve.data.tables.hints import Question
from eigencurve.numerics import Array

MONTHS = {"sept": 9} | {
    name.lower(): number
    for names in (calendar.month_abbr, calendar.month_name)
    for number, name in enumerate(names)
    if number
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?:\d{4}|\d\d)"
#: Each way to write a date, by the order of its fields. In "??y", the day or the month is first.
_DATES = [
    ("ymd", r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"),
    ("??y", rf"(\d\d?)[-/.](\d\d?)[-/.]({_YEAR})"),
    ("dmy", rf"(\d\d?)\.?[-/ ]?({_MONTH})[-/, ]*({_YEAR})"),
    ("mdy", rf"({_MONTH})[-/ ](\d\d?)[-/, ]+({_YEAR})"),
    ("ymd", rf"(\d{{4}})[-/ ]({_MONTH})[-/ ](\d\d?)"),
    ("ym", r"(\d{4})(?:-|-?m)(0[1-9]|1[0-2])"),
    ("my", rf"({_MONTH})[-/ ](\d{{4}})"),
    ("yq", r"(\d{4})[- ]?q([1-4])"),
]
#: Only the name of its column tells this from a number.
COMPACT_DATE = r"((?:18|19|20|21)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_DATE = _WEEKDAY + "(?:" + "|".join(pattern for _, pattern in _DATES) + ")"
_CLOCK = r"(\d{1,3}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?"
#: An offset, or the end of an interval; then the name of a zone, which the offset makes needless.
_AFTER_CLOCK = (
    r" ?(z|utc|gmt)? ?(?:([+-]) ?(\d\d?):?(\d\d)?(?::\d\d)?|- .*:\d\d)?"
    r" ?(?:[(\[].*[)\]]|[a-z]{1,3}t)?"
)
_TIME = rf"^(?:{_DATE}|(?:(?:{_DATE}|{COMPACT_DATE})[ t,_]+)?{_CLOCK}{_AFTER_CLOCK})$"
_DATE_AND_CLOCK = r"(?s)^(?P<date>(?:[^:]*[ t,_])??)(?P<clock>\d+:.*)$|^(?P<alone>.*)$"
_EPOCH = datetime.date(1970, 1, 1).toordinal()
#: The last of some two-digit years is taken to lie in the century that starts here.
_FIRST_SHORT_YEAR = 1950


class Times(NamedTuple):
    """`wall` is what the local clock showed; it differs from `points` only with a time zone."""

    points: Array
    unit: Unit
    wall: Array
    dayfirst: bool | None = None
    #: Whether midnight is written 24:00, as the end of a day, and never 00:00.
    ends_days: bool = False


def are_times(lower: Any) -> Array:
    """Which cells in an Arrow array of lower-case text are written as times."""
    found = np.array(pc.match_substring_regex(lower, r"\d[-/.:mq]\d|\d\d\d\d|[a-z][-/ ]?\d\d$"))
    if found.any():  # the full pattern is slow to compile
        found[found] = np.asarray(pc.match_substring_regex(lower.filter(found), _TIME))
    return found


def parse(text: Any, dayfirst: bool | None) -> Times:
    """Clock times as hours, or dates and timestamps as days. What is neither gives NaN."""
    parts = pc.extract_regex(pc.utf8_lower(text), _DATE_AND_CLOCK)
    has_clock = np.asarray(pc.not_equal(parts.field("clock"), ""))
    date_text = pc.if_else(has_clock, parts.field("date"), parts.field("alone"))
    dates, clocks = pc.dictionary_encode(date_text), pc.dictionary_encode(parts.field("clock"))
    hours, offsets = _clocks(clocks.dictionary.to_pylist())[:, np.asarray(clocks.indices)]
    ends_days = bool((hours == 24).any() and not (hours == 0).any())
    is_dated = np.asarray(pc.not_equal(date_text, ""))
    if np.sum(has_clock & ~is_dated) > np.sum(is_dated):
        hours = np.where(has_clock & ~is_dated, hours, np.nan)
        return Times(hours, "clock", hours, None, ends_days)
    days, dayfirst = _days(dates.dictionary.to_pylist(), dayfirst)
    wall = days[np.asarray(dates.indices)] + hours / 24
    return Times(wall - offsets / 24, "date", wall, dayfirst, ends_days)


def _clocks(labels: list[str]) -> Array:
    """The hours that each label shows, and its offset from universal time."""
    pattern = re.compile(_CLOCK + _AFTER_CLOCK)
    hours, offsets = np.zeros((2, len(labels)))
    for at, label in enumerate(labels):
        if not (parts := pattern.fullmatch(label)):
            hours[at] = np.nan if label else 0
            continue
        hour, minute, second, half, _, sign, offset_hours, offset_minutes = parts.groups("")
        whole = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        hours[at] = whole + int(minute) / 60 + float(second.replace(",", ".") or 0) / 3600
        if sign:
            offsets[at] = int(f"{sign}1") * (int(offset_hours) + int(offset_minutes or 0) / 60)
    # In 05:00-06:00, an interval's end moves with its start; an offset stays where it is.
    lengths = np.round((-offsets - hours) % 24, 6)
    are_intervals = (offsets <= 0).all() and len(np.unique(lengths)) < len(np.unique(offsets))
    return np.array([hours, np.zeros(len(labels)) if are_intervals else offsets])


def _days(labels: list[str], dayfirst: bool | None) -> tuple[Array, bool | None]:
    """Days since 1970, and whether days came first if that mattered."""
    forms = [
        (order, re.compile(rf"{_WEEKDAY}{pattern}[ t,_]*"))
        for order, pattern in [*_DATES, ("ymd", COMPACT_DATE)]
    ]
    found: dict[int, tuple[str, list[int]]] = {}
    for at, label in enumerate(labels):
        for order, form in forms:
            if parts := form.fullmatch(label):
                found[at] = order, [_field(part) for part in parts.groups()]
                break
    unsettled = {labels[at]: fields for at, (order, fields) in found.items() if "?" in order}
    if not unsettled:
        dayfirst = None
    elif dayfirst is None:
        dayfirst = _is_day_first(unsettled)
    dates = {
        at: dict(zip(order.replace("??", "dm" if dayfirst else "md"), fields))
        for at, (order, fields) in found.items()
    }
    centuries = _full_years({date["y"] for date in dates.values() if date["y"] < 100})
    days = np.full(len(labels), np.nan)
    for at, date in dates.items():
        month = 3 * date["q"] - 2 if "q" in date else date["m"]
        days[at] = day_number(centuries.get(date["y"], date["y"]), month, date.get("d", 1))
    return days, dayfirst


def _field(text: str) -> int:
    return int(text) if text.isdigit() else MONTHS.get(text.rstrip("."), 0)


def day_number(year: int, month: int, day: int) -> float:
    """Days since 1970, or NaN if there is no such date."""
    try:
        return datetime.date(year, month, day).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return np.nan


def _is_day_first(dates: dict[str, list[int]]) -> bool:
    first, second, _ = np.transpose(list(dates.values()))
    if first.max() <= 12 and second.max() <= 12 and (first != second).any():
        label = list(dates)[np.argmax(first != second)].strip(" t,_")
        problem = f"The date {label!r} could have its day or its month first"
        raise Question.about(problem, "dayfirst", [True, False])
    return bool(first.max() > 12)


def _full_years(short: set[int]) -> dict[int, int]:
    """Two-digit years, laid in the shortest span that holds them: 60 to 90, or 98 to 03."""
    if not short:
        return {}
    years = sorted(short)
    last = years[np.argmax(np.diff(years, append=years[0] + 100))]
    last_in_full = _FIRST_SHORT_YEAR + (last - _FIRST_SHORT_YEAR) % 100
    return {year: last_in_full - (last - year) % 100 for year in years}
