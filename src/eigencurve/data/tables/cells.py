"""What the text of a cell means: a number, a time, or nothing."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from eigencurve.data.axis import Unit, as_times
from eigencurve.numerics import Array

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "null", "none", "nat", "<na>", "missing", "#n/a", "#div/0!"),
    *("-", "--", ".", "?", "\N{EN DASH}", "\N{EM DASH}"),
)
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_CLOCK = re.compile(r"(\d{1,3}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)
_DATE = re.compile(
    r"\d{4}-\d\d$|\d{1,4}([-/.])(\d\d?|[a-z]{3,9})\1\d{1,4}|"
    r"(\d\d? [a-z]{3,9}|[a-z]{3,9}\.? \d\d?),? \d{4}",
    re.IGNORECASE,
)
_OFFSET = r"(?<=\d:\d\d)((?::\d\d)?(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"


def looks_numeric(cell: str) -> bool:
    return bool(
        re.fullmatch(
            r"[+\-\u2212]?(\d([\d.,]|[' \u00a0\u202f]\d{3})*|[.,]\d+)([eE][+-]?\d+)?", cell.strip()
        )
    )


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """Judged by numbers that can be read only one way, which 1,234 cannot."""
    votes, doubtful, hinted = {".": 0, ",": 0}, None, "."
    for cell in map(str.strip, filter(looks_numeric, cells)):
        if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell):
            doubtful = cell if ("." if delimiter == ";" else ",") in cell else doubtful
            hinted = "," if delimiter == ";" and "," in cell else hinted
        elif (marks := re.findall("[.,]", cell)) and marks.count(marks[-1]) == 1:
            votes[marks[-1]] += 1
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if doubtful is not None:
        raise ValueError(f"{doubtful!r} may have decimals or thousands; set decimal to ',' or '.'.")
    return hinted


def parse_numbers(text: Any, decimal: str, missing: tuple[str, ...]) -> tuple[Array, Array]:
    """The numbers in an array of text, and where it has words instead. Both give NaN."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(text.fill_null("")))
    absent = pc.is_in(text, pa.array([*MISSING, *(word.lower() for word in missing)]))
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    groups = "[.' \u00a0\u202f]" if decimal == "," else "[,' \u00a0\u202f]"
    grouped = pc.match_substring_regex(
        text, rf"^[+-]?[1-9]\d{{0,2}}({groups}\d{{3}})+([{decimal}]\d*)?$"
    )
    if pc.any(grouped).as_py():
        text = pc.if_else(grouped, pc.replace_substring_regex(text, groups, ""), text)
    text = pc.replace_substring(text, ",", ".") if decimal == "," else text
    valid = pc.and_not(pc.match_substring_regex(text, _NUMBER), absent)
    numbers = pc.cast(pc.if_else(valid, text, "nan"), pa.float64())
    return np.asarray(numbers), ~np.asarray(pc.or_(valid, absent))


class Times(NamedTuple):
    """`wall` is what the local clock showed; it differs from `points` only with a time zone."""

    points: Array
    unit: Unit
    wall: Array
    dayfirst: bool | None = None


def looks_like_time(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell) or _DATE.match(cell))


def parse_times(labels: list[str], dayfirst: bool | None) -> Times:
    """Clock times as hours, or dates and timestamps as days. What is neither gives NaN."""
    if _CLOCK.fullmatch(labels[0]):
        hours = np.array([_hours(label) for label in labels])
        return Times(hours, "clock", hours)
    text = pd.Series(labels, dtype="string")
    local = text.str.replace(_OFFSET, r"\1", regex=True) if re.search(_OFFSET, labels[0]) else text
    # 24:00 is the midnight that ends a day.
    late = local.str.contains(r"[ T]24:00").to_numpy(bool)
    local = local.str.replace(r"([ T])24:00", r"\g<1>00:00", regex=True) if late.any() else local
    stamps, dayfirst = _dates(local, dayfirst)
    wall = _days(stamps) + late
    if local is text or late.any():
        return Times(wall, "date", wall, dayfirst)
    return Times(
        _days(
            pd.to_datetime(
                text, format="mixed" if "/" in labels[0] else "ISO8601", utc=True, errors="coerce"
            ).dt.tz_localize(None)
        ),
        "date",
        wall,
    )


def _hours(label: str) -> float:
    if not (parts := _CLOCK.fullmatch(label)):
        return np.nan
    hour, half = int(parts[1]), (parts[4] or "").lower()
    return (
        (hour % 12 + 12 * (half == "pm") if half else hour)
        + int(parts[2]) / 60
        + float(parts[3] or 0) / 3600
    )


def _days(stamps: Any) -> Array:
    known = stamps.notna().to_numpy()
    days = np.full(len(known), np.nan)
    days[known] = as_times(stamps.to_numpy()[known], "The time")[0]
    return days


def _dates(text: Any, dayfirst: bool | None) -> tuple[Any, bool | None]:
    """The timestamps, and whether days came first if that mattered."""
    if re.match(r"\d{4}-|\d{8}$", text[0]):
        return pd.to_datetime(text, format="ISO8601", errors="coerce"), None
    parts = text.str.extract(r"^(\d\d?)([-/.])(\d\d?)\2(\d{2,4})(.*)$")
    if parts[0].isna().all():
        return pd.to_datetime(text, format="mixed", errors="coerce"), None
    first, second = parts[0].astype(float), parts[2].astype(float)
    if dayfirst is None:
        dayfirst = bool(first.max() > 12 or (second.max() <= 12 and parts[1][0] == "."))
        if not dayfirst and second.max() <= 12 and (first != second).any():
            raise ValueError(
                f"The date {text[(first != second).idxmax()]!r} could have its day or its month "
                "first; set dayfirst."
            )
    month, day = (parts[2], parts[0]) if dayfirst else (parts[0], parts[2])
    valid = month.astype(float) <= 12
    month_first = (month + "/" + day + "/" + parts[3] + parts[4]).where(valid)
    return pd.to_datetime(month_first, format="mixed", errors="coerce"), dayfirst
