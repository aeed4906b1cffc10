"""A time that is spread over several columns."""

import numpy as np

from eigencurve.data.tables import times
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.table import listed
from eigencurve.data.tables.times import Times
from eigencurve.numerics import Array

#: Hours, minutes and seconds.
_PARTS_OF_A_DAY = (24, 24 * 60, 24 * 60 * 60)


def times_of(columns: list[Column]) -> Times:
    """One column's times; or a date, as one column or as a year, a month and a day, followed by a
    clock time, as one column or as hours, minutes and seconds."""
    if len(columns) == 1:
        return columns[0].times
    clocks = [column for column in columns if column.is_clock]
    rest = [column for column in columns if column not in clocks]
    if rest and rest[0].kind == "time":
        days, dayfirst, rest = rest[0].times.wall, rest[0].times.dayfirst, rest[1:]
    elif len(rest) > 1:
        days, dayfirst, rest = _days(rest[:3]), None, rest[3:]
    else:
        raise ValueError(f"The columns {listed(columns)} hold no date.")
    if len(rest) + len(_PARTS_OF_A_DAY) * len(clocks) > len(_PARTS_OF_A_DAY):
        raise ValueError(f"The columns {listed(columns)} hold more than a date and a clock time.")
    for column, parts in zip(clocks + rest, _PARTS_OF_A_DAY):
        days = days + column.times.points / parts
    hours = next((column.times.points for column in clocks + rest), np.zeros(1))
    return Times(
        days, "date", days, dayfirst, ends_days=bool(hours.min() > 0 and hours.max() == 24)
    )


def _days(columns: list[Column]) -> Array:
    """From a year, a month and a day; a year and a month; or a year and a day of that year."""
    year, month, *day = map(_whole_numbers, columns)
    ones = np.ones_like(year)
    later = month - 1 if not day and month.max() > 12 else 0 * ones
    fields = np.column_stack([year, ones if later.any() else month, day[0] if day else ones])
    distinct, codes = np.unique(fields, axis=0, return_inverse=True)
    days = np.array([times.day_number(*date) for date in distinct.tolist()])[codes.ravel()] + later
    if np.isnan(days).any():
        row = int(np.isnan(days).argmax())
        where = f"Row {columns[0].table.line(row)} has {'-'.join(map(str, fields[row]))}"
        raise ValueError(f"{where} in {listed(columns)}, which is not a date; correct it.")
    return days


def _whole_numbers(column: Column) -> Array:
    if column.kind == "text":  # the names of months
        return np.array([times.MONTHS.get(label.lower(), 0) for label in column.labels()])
    return column.times.points.astype(np.int64)
