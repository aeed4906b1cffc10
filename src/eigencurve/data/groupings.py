"""A covariate as a figure shows it: groups in their natural order, or numbers."""

import calendar
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from eigencurve.data.arrays import as_column, blanks, first_seen
from eigencurve.data.labels import as_days
from eigencurve.numerics import Array

MISSING = "(missing)"
#: More colours and symbols than these cannot be told apart.
MOST_GROUPS = 12
_DAYS_IN_A_YEAR = 365.2425
_CALENDARS = (
    ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
    tuple(name.lower() for name in calendar.month_name[1:]),
    ("spring", "summer", "autumn", "fall", "winter"),
    ("none", "low", "mild", "medium", "moderate", "high", "severe"),
)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Either `levels`, with a code for each curve in `values`; or numbers, NaN where missing."""

    name: str
    values: Array
    levels: tuple[str, ...] | None = None

    @classmethod
    def of(cls, name: str, column: Any, most: int = MOST_GROUPS) -> Self:
        """Beyond `most` distinct values, numbers stay numbers, and the rarest labels are merged."""
        cells = as_column(column)
        codes = first_seen(cells.astype(str))[0]
        distinct = cells[np.unique(codes, return_index=True)[1]]
        known = np.flatnonzero(~blanks(distinct))
        numbers = _as_numbers(distinct[known])
        if numbers is not None and len(known) > most:
            table = np.full(len(distinct), np.nan)
            table[known] = numbers
            return cls(name, table[codes])
        texts = np.array([_written(name, cell, numbers) for cell in distinct], object)
        kept = known[_order(texts[known], numbers, column)]
        merged = []
        if len(kept) > most:
            commonest = np.argsort(-np.bincount(codes)[kept], kind="stable")[: most - 1]
            merged = [f"{len(kept) - len(commonest):,} others"]
            kept = kept[np.sort(commonest)]
        levels = (*texts[kept], *merged, *[MISSING] * (len(known) < len(distinct)))
        ranks = np.full(len(distinct), len(levels) - 1)
        ranks[known], ranks[kept] = len(kept), np.arange(len(kept))
        return cls(name, ranks[codes], levels)

    @property
    def is_known(self) -> Array:
        if self.levels is None:
            return np.isfinite(self.values)
        return np.array([level != MISSING for level in self.levels])[self.values]

    @property
    def is_constant(self) -> bool:
        return self.levels is not None and len(self.levels) == 1

    @property
    def is_merged(self) -> bool:
        return any(re.fullmatch(r"[\d,]+ others", level) for level in self.levels or ())

    def take(self, rows: Array) -> "Grouping":
        return Grouping(self.name, self.values[rows], self.levels)


def groupings(table: Any) -> list[Grouping]:
    """One for each column of a frame or a mapping."""
    names = () if table is None else getattr(table, "columns", table)
    return [Grouping.of(str(name), table[name]) for name in names]


def _as_numbers(cells: Array) -> Array | None:
    """Numbers as they are, and dates as years. Text is never a number: 007 is a label."""
    if (days := as_days(cells)) is not None:
        return 1970 + days / _DAYS_IN_A_YEAR
    if cells.dtype.kind == "m":
        return cells / np.timedelta64(1, "D")
    if cells.dtype.kind in "fiu" or all(isinstance(c, int | float | np.number) for c in cells):
        return cells.astype(float)
    return None


def _written(name: str, cell: Any, numbers: Array | None) -> str:
    if isinstance(cell, np.datetime64):
        return str(np.datetime_as_string(cell, "auto"))
    if isinstance(cell, bool) or not isinstance(cell, int | float | np.integer | np.floating):
        return str(cell)
    are_months = numbers is not None and np.isin(numbers, range(1, 13)).all()
    if name.lower() == "month" and are_months and cell in range(1, 13):
        return f"{cell:g} ({calendar.month_abbr[int(cell)]})"
    return str(cell).removesuffix(".0")


def _order(texts: Array, numbers: Array | None, column: Any) -> Array:
    """A category's own order, or that of numbers, of the calendar, or of "week 2, week 10"."""
    categories = getattr(getattr(column, "dtype", None), "categories", None)
    if numbers is not None:
        return np.argsort(numbers)
    # An unordered category in the alphabet's order was only sorted by pandas.
    if categories is not None and (column.dtype.ordered or not categories.is_monotonic_increasing):
        own = [str(level) for level in categories]
        return np.argsort([own.index(text) for text in texts])
    words = [text.lower().rstrip(".") for text in texts]
    for names in _CALENDARS:
        places = [[at for at, full in enumerate(names) if full.startswith(word)] for word in words]
        if all(len(found) == 1 for found in places) and min(map(len, words), default=0) > 1:
            return np.argsort([found[0] for found in places], kind="stable")
    return np.array(sorted(range(len(words)), key=lambda at: _natural(words[at])), int)


def _natural(text: str) -> list[Any]:
    """Words and numbers in turn. A hyphen is a minus only at the start of a word."""
    pieces = re.split(r"((?:(?<!\S)-)?\d+(?:\.\d+)?)", text)
    return [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
