"""Step 3: which columns are the id, the time, the values and the covariates. `layouts` finds
how the table is laid out, and `wide_roles` or `long_roles` then hand out the roles."""

import functools
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from eigencurve.data.tables import headers, names
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.groups import Groups
from eigencurve.data.tables.runs import Run
from eigencurve.data.tables.table import Table, counted
from eigencurve.numerics import Array

#: Clock changes repeat a few timestamps of a series.
_DISTINCT_STAMPS = 0.99
#: Readings at least hourly, for over two days, fill these many rows.
_MONITORED_ROWS = 48
#: An hour in days, with room for a clock that runs slow.
_HOURLY = 1 / 23
#: What `time` is set to if no column is the time.
NO_TIME = "none"


@dataclass(frozen=True, eq=False)
class Roles:
    table: Table
    layout: str
    values: list[Column]
    ids: list[Column] = field(default_factory=list)
    #: One column, or the parts of a date.
    time: list[Column] = field(default_factory=list)
    covariates: list[Column] = field(default_factory=list)
    #: The values, if their names are the grid.
    run: Run | None = None
    #: The rows of each id, if it has several.
    groups: Groups | None = None

    @cached_property
    def unused(self) -> list[Column]:
        used = {*self.values, *self.ids, *self.time, *self.covariates}
        return [column for column in self.table.columns if column not in used]

    @property
    def subjects(self) -> str | None:
        """The first of several id columns, if it names people and the others their occasions."""
        if len(self.ids) > 1 and names.is_id(self.ids[0]) and self.ids[0] in self.covariates:
            return self.ids[0].name
        return None


def has_no_time(table: Table) -> bool:
    return table.hints.time == (NO_TIME,) and not table.find(NO_TIME)


def is_ordered(column: Column) -> bool:
    """Whether the column could be a grid."""
    if column.kind == "text" or len(column.table) < 3:
        return False
    if column.kind == "time":
        return column.n_distinct > _DISTINCT_STAMPS * np.sum(~column.gaps())
    numbers = column.parsed()
    numbers = numbers[~np.isnan(numbers)]  # a bad cell is reported once the layout is known
    return 2 * len(numbers) > len(column.table) and headers.is_ordered(numbers)


def is_monitored(time: Column, subjects: Array | None = None) -> bool:
    """Whether these are a device's readings, day after day. Their days are likely the curves."""
    if time.kind != "time" or time.is_clock or len(time.table) < _MONITORED_ROWS:
        return False
    points = time.times.points
    if time.times.unit != "date" or not 0 < np.nanmedian(np.abs(np.diff(points))) <= _HOURLY:
        return False
    own = points if subjects is None else points[subjects == np.bincount(subjects).argmax()]
    return bool(np.nanmax(own) - np.nanmin(own) > 2)


def given_time(table: Table) -> list[Column]:
    """The columns that `time` names. Each curve may have its own copy of one."""
    wanted = table.spelled_out(table.hints.time)
    return [(table.find(name) or [table.column(name)])[0] for name in wanted]


def time_among(columns: list[Column]) -> Column | None:
    """The first column, if it is named as a time; or else the first that is clearly one."""
    if columns and columns[0].position == 0 and names.names_time(columns[0].name):
        return columns[0]
    named = (c for c in columns if not re.search(r"\d$", c.name) and names.names_time(c.name))
    return next((c for c in columns if c.kind == "time"), None) or next(named, None)


def stem(name: str) -> str:
    return re.sub(r"\d+", "", name)


def with_time(table: Table, time: list[Column]) -> Table:
    """Without the rows that have none of these times, such as a device's settings."""
    if not time:
        return table
    lacking = functools.reduce(np.logical_and, [column.gaps() for column in time])
    count = np.count_nonzero(lacking)
    return table.without_rows(lacking, f"{counted(count, 'row')} without a time left out")


def date_columns(columns: list[Column]) -> list[Column]:
    """A date and its clock time; or a year, a month, a day and so on; or else nothing."""
    stamped = [column for column in columns if column.kind == "time"]
    if len(stamped) == 2 and stamped[0].is_clock != stamped[1].is_clock:
        return sorted(stamped, key=lambda column: column.is_clock)
    short = [c for c in columns if c.name.isalpha() and c.kind == "number"]
    parts: list[Column] = []
    for pattern in names.DATE_PARTS:
        found = [c for c in short if re.fullmatch(pattern, c.name.lower()) and c not in parts]
        if not found:
            break
        parts.append(found[0])
    return parts if len(parts) > 2 else []
