"""The rows and columns of a table that are in use: those that the user asks for, without
row numbers and summaries."""

import itertools

import numpy as np
import pyarrow as pa

from eigencurve.data import labels
from eigencurve.data.tables import cells, names
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.table import Table, counted, listed
from eigencurve.numerics import Array

#: A table ends in no more summaries than these: a mean, a spread, extremes and totals.
_MAX_SUMMARIES = 8
#: A plate has no more rows than these above its wells: a cycle, a time, a temperature, a gas.
_MAX_CONDITIONS = 6
_NO_TIME = "0:00:00"
#: What R and pandas call the column of row names that they write.
_ROW_NAMES = ("", "Unnamed: 0", "rownames")


def steered(table: Table) -> Table:
    if not len(table):
        raise ValueError("The table has no rows of data.")
    unnamed = (c for c in table.columns if not c.name or (not table.has_header and c.position < 3))
    table = table.without_columns([column for column in unnamed if column.is_empty])
    table = _without_conditions(_without_padding(_without_summaries(table)))
    for name, values in table.hints.where.items():
        if table.find(name) or name not in table.hints.optional:
            table = _where(table.column(name), values)
    return _without_row_numbers(_without_excluded(table))


def _without_summaries(table: Table) -> Table:
    """Last rows that sum up the others are no curves."""
    if not table.columns or (first := table.columns[0]).holds_numbers:
        return table
    codes, text = first.coded
    last_codes = codes[max(len(table) - _MAX_SUMMARIES, 2) :]
    last = text.take(last_codes).to_pylist()
    count = sum(itertools.takewhile(bool, reversed(names.summaries(last))))
    if not count or np.count_nonzero(codes == codes[-1]) > 1:
        return table
    note = f"{', '.join(map(repr, last[-count:]))} left out, as a summary of the rows above"
    return table.without_rows(np.arange(len(table)) >= len(table) - count, note)


def _without_padding(table: Table) -> Table:
    """A run that was stopped early is filled up with the time 0:00:00, and no readings."""
    if len(table.columns) < 3:
        return table
    padded = list(itertools.takewhile(lambda c: c.name == _NO_TIME, reversed(table.columns)))
    if empty := [column for column in padded if column.gaps()[-1] and column.gaps().mean() > 0.5]:
        return table.without_columns(empty).noting(f"{counted(len(empty), 'empty time')} left out")
    for clock in (column for column in table.columns[:2] if column.is_clock):
        unread = (clock.labels() == _NO_TIME) & table.columns[-1].gaps()
        unread = np.logical_and.accumulate(unread[::-1])[::-1]
        return table.without_rows(unread, f"{counted(unread.sum(), 'empty time')} left out")
    return table


def _without_conditions(table: Table) -> Table:
    """Rows above a plate's wells, such as its temperature, are no curves."""
    if not table.columns or (first := table.columns[0]).kind != "text":
        return table
    leading = first.coded[1][:_MAX_CONDITIONS].to_pylist()
    above = list(itertools.takewhile(lambda name: names.names_condition(name, True), leading))
    if not 0 < len(above) < len(leading) or not names.names_well(leading[len(above)]):
        return table
    note = f"{', '.join(map(repr, above))} left out, as no curves"
    return table.without_rows(first.coded[0] < len(above), note)


def _matches(column: Column, values: tuple[str, ...]) -> Array:
    """As written, or else as numbers, so that 0 finds 0.0 but 7 does not find 007 beside it."""
    found = np.zeros(len(column.table), bool)
    is_measured = column.kind == "number" and not column.is_whole
    for value, number in zip(values, cells.numbers_in(values)):
        own = np.zeros(len(found), bool)
        if not is_measured:
            codes, text = column.coded
            spelling = {"True": "1", "False": "0"}.get(value, value) if column.is_whole else value
            own = codes == text.index(pa.scalar(spelling, text.type)).as_py()
        found |= own if own.any() else column.parsed() == number
    return found


def _where(column: Column, values: tuple[str, ...]) -> Table:
    kept, wanted = _matches(column, values), " or ".join(values)
    if not kept.any():
        has = labels.listed(column.coded[1].to_pylist())
        raise ValueError(f"No row has {wanted} in the column {column.name!r}, which has {has}.")
    note = f"{counted(np.sum(~kept), 'row')} left out where {column.name!r} is not {wanted}"
    return column.table.without_rows(~kept, note)


def _without_excluded(table: Table) -> Table:
    """A name that no column has may be that of a row."""
    wanted, optional = (table.spelled_out(x) for x in (table.hints.exclude, table.hints.optional))
    for name in (name for name in wanted if not table.find(name)):
        rows = table.columns[0].labels() == name
        if not rows.any() and name not in optional:
            table.column(name)  # names the columns that there are
        table = table.without_rows(rows, f"{counted(rows.sum(), 'row')} excluded ({name!r})")
    excluded = [column for name in wanted for column in table.find(name)]
    if len(set(excluded)) == len(table.columns):
        raise ValueError("The table has no columns of data.")
    if not excluded:
        return table
    note = f"{counted(len(excluded), 'column')} excluded ({listed(excluded)})"
    return table.without_columns(excluded).noting(note)


def counts_rows(column: Column) -> bool:
    """Whether a column just counts the rows, from 0 or from 1."""
    if not column.is_whole:
        return False
    numbers = column.parsed()
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _without_row_numbers(table: Table) -> Table:
    first, *rest = table.columns
    if first.name not in _ROW_NAMES or not first.is_whole or first.has_words():
        return table
    if table.hints.layout == "columns" and not table.hints.time:
        # They are the grid, unless another column is.
        is_needless = any(c.kind == "time" or names.names_axis(c.name) for c in rest[:1])
    else:
        has_roles = any(names.names_id(c.name) or names.names_time(c.name) for c in rest[:4])
        is_needless = has_roles or counts_rows(first)
    return table.without_columns([first]) if is_needless else table
