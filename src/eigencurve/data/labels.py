"""Finding ids among the labels of a table, however each side spells them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eigencurve.numerics import Array

_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(\.0*)?")
_DATE = re.compile(r"\d{4}-(0\d|1[0-2])(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?)?")
_ZONED_DATE = re.compile(rf"({_DATE.pattern})([+-]\d\d:\d\d)?")
_MIDNIGHT = "0000-01-01T00:00:00.000000000"
_NAMED_IN_A_MESSAGE = 5


def counts_rows(index: Any) -> bool:
    """Whether a pandas index is the unnamed 0, 1, ..., n - 1, which labels nothing."""
    unnamed_integers = not any(index.names) and index.dtype.kind in "iu"
    return unnamed_integers and np.array_equal(index, np.arange(len(index)))


def ids_of(frame: Any) -> Any:
    """A frame's index, if it has one that says more than the row number."""
    return frame.index if hasattr(frame, "iloc") and not counts_rows(frame.index) else None


def headers_of(frame: Any) -> tuple[str, ...] | None:
    """The names of a frame's columns, unless pandas or polars only numbered them."""
    columns = frame.columns
    if hasattr(frame, "iloc") and type(columns).__name__ == "RangeIndex" and counts_rows(columns):
        return None
    names = tuple(str(name[-1] if isinstance(name, tuple) else name).strip() for name in columns)
    return None if names == tuple(f"column_{at}" for at in range(len(names))) else names


def as_text(labels: Any) -> list[str]:
    """Labels as written. The levels of a MultiIndex are joined as `ec.read` joins id columns."""
    if getattr(labels, "nlevels", 1) > 1:
        return ["_".join(map(str, levels)) for levels in labels]
    return np.asarray(labels).astype(str).tolist()


def _plain(label: str) -> str:
    """One spelling for 12, 12.0 and 0012, and one for a date and its midnight."""
    label = label.strip()
    if number := _WHOLE_NUMBER.fullmatch(label):
        return str(int(number[1]))
    if _DATE.fullmatch(label):
        return label.replace(" ", "T") + _MIDNIGHT[len(label) :]
    return label


def as_days(ids: Array) -> Array | None:
    """Days since 1970, if every id is a date: as a timestamp, a period or ISO text."""
    if ids.dtype.kind == "M":
        return (ids - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    if ids.dtype.kind not in "OUT" or not len(ids):
        return None
    if hasattr(ids[0], "calendar"):  # cftime
        return np.array([date.toordinal(fractional=True) for date in ids])
    if hasattr(ids[0], "start_time"):  # periods
        ids = np.array([period.start_time for period in ids])
    if not _DATE.match(str(ids[0])):
        return None
    dates = [_ZONED_DATE.fullmatch(label) for label in as_text(ids)]
    try:
        return as_days(np.array([date[1] for date in dates], "M8[us]")) if all(dates) else None  # type: ignore[index]
    except ValueError:  # 2020-02-31 only looks like one
        return None


def listed(labels: Iterable[str], show: Callable[[str], str] = repr) -> str:
    distinct = list(dict.fromkeys(labels))
    shown = ", ".join(map(show, distinct[:_NAMED_IN_A_MESSAGE]))
    more = len(distinct) - _NAMED_IN_A_MESSAGE
    return f"{shown} and {more:,} more" if more > 0 else shown


def spelled_alike(ids: list[str], labels: list[str]) -> tuple[list[str], list[str]]:
    """Both as written if that finds every id; else plainly, unless that merges 007 with 7."""
    if set(ids) <= set(labels):
        return ids, labels
    plain = list(map(_plain, ids))
    if len(set(plain)) < len(set(ids)):
        return ids, labels
    return plain, list(map(_plain, labels))


def find(ids: Any, labels: Any, what: str) -> Array:
    """The position of each id among the labels of `what`, which may have others too."""
    written = as_text(ids)
    wanted, offered = spelled_alike(written, as_text(labels))
    if wanted == offered:  # this also pairs off ids that repeat
        return np.arange(len(wanted))
    rows = Counter(offered)
    if absent := [name for name, key in zip(written, wanted) if not rows[key]]:
        raise ValueError(
            f"{what} is matched to the curves by id, but has no row for {listed(absent)}; its "
            f"labels are {listed(as_text(labels))}. Correct them, or leave out those curves. To "
            "match by position instead, pass a plain array."
        )
    if repeated := [name for name, key in zip(written, wanted) if rows[key] > 1]:
        raise ValueError(
            f"{what} has several rows for {listed(repeated)}. Give one row for each id, or a row "
            "for each curve in the curves' order."
        )
    positions = {key: position for position, key in enumerate(offered)}
    return np.array([positions[key] for key in wanted], dtype=np.intp)
