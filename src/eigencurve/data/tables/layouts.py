"""Which layout a table has. Where two are plausible, the user is asked."""

import numpy as np

from eigencurve.data.tables import headers, names, roles
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.long_roles import id_columns
from eigencurve.data.tables.runs import Run, are_wells, find_runs, likely_run
from eigencurve.data.tables.steering import counts_rows
from eigencurve.data.tables.table import Table

#: With fewer rows, a column is in order too often by chance to be worth a question.
_MIN_ORDERED_ROWS = 9
#: With no more rows or values than these, a column named as an axis but out of order is a variable.
_FEW_ROWS, _FEW_VALUES = 5, 3
#: A single column of more numbers than this is a series, and not one curve.
_MAX_CURVE_ROWS = 2000
#: Time runs on within subjects if this share of its steps go forward.
_FORWARD_SHARE = 0.95


def layout_of(table: Table, runs: list[Run]) -> str:
    hints = table.hints
    if hints.cut is not None and hints.layout in (None, "columns"):
        return "series"
    if hints.layout:
        return hints.layout
    if hints.time:
        return _with_given_time(table)
    if hints.value and table.find(hints.value):
        return _long_or_series(table)
    numeric = [column for column in table.columns if column.kind == "number"]
    run = likely_run(runs, len(numeric) - (table.columns[0].kind == "number"))
    if not run and len(roles.date_columns(table.columns)) > 1 and not is_long(table):
        return "series"
    if not hints.id and (layout := _led_by_time(table, run, are_wells(runs))):
        return layout
    if run:
        return "rows"
    if is_long(table):
        return "long"
    return "variables" if table.has_header else "rows"


def _with_given_time(table: Table) -> str:
    hints = table.hints
    if hints.id or roles.has_no_time(table):
        return "long" if hints.id else "columns"
    time = roles.given_time(table)
    repeats = len(time) > 1 or time[0].n_distinct < len(table)
    return _long_or_series(table) if hints.value or (repeats and id_columns(table)) else "columns"


def _long_or_series(table: Table) -> str:
    """Dates without subjects are one series."""
    ids, parts = id_columns(table), roles.date_columns(table.columns)
    is_dated = parts or any(column.kind == "time" for column in table.columns)
    has_subjects = table.hints.id or (ids and ids[0] not in parts)
    return "series" if is_dated and not has_subjects else "long"


def _led_by_time(table: Table, run: Run | None, has_wells: bool) -> str | None:
    """The layout of a table in which one column is time and the others are values, if it is one."""
    run = None if has_wells else run  # wells name curves, though H1 looks like an hour
    members = set(run.columns if run else ())
    others = [column for column in table.columns if column not in members]
    time = roles.time_among(others) or table.columns[0]
    if time in members or names.names_id(time.name):
        return None
    is_timed = time.kind == "time" or (table.has_header and names.names_time(time.name))
    labels = [c for c in others if c.kind == "text" or (names.is_id(c) and c is not time)]
    n_values = sum(column.kind == "number" and column is not time for column in table.columns)
    # Plainly, time comes first and only numbers follow. Any other table needs more evidence.
    is_plain = time is table.columns[0] and not labels
    has_grid_above = run is not None and (run.is_timed or run.is_bare)
    if not is_plain and (has_grid_above or not is_timed or _has_ids(labels, n_values)):
        return None
    if not roles.is_ordered(time):
        if is_plain and not has_grid_above and n_values > _FEW_VALUES and _is_shuffled_axis(time):
            problem = f"The column {time.name!r} could be a time axis out of order, or a variable"
            raise Question.about(problem, "layout", ["columns", "rows", "variables"])
        return None
    if n_values == 1 and (is_plain or time.kind == "time" or _is_axis(time)):
        return "series" if len(table) > _MAX_CURVE_ROWS or time.kind == "time" else "columns"
    if has_wells:
        return "columns"
    if not (is_plain or run or _has_only_notes(time, labels)):
        return _ask(time, "variables") if len(table) >= _MIN_ORDERED_ROWS else None
    return _by_named_time(time, run) if is_timed else _by_ordered_numbers(time, run)


def _is_axis(time: Column) -> bool:
    """A clock or a wavelength is surely an axis. A date or a year may as well name a row."""
    return time.is_clock if time.kind == "time" else names.names_axis(time.name)


def _is_shuffled_axis(time: Column) -> bool:
    is_distinct = time.n_distinct == len(time.table) > _FEW_ROWS
    return is_distinct and time.table.has_header and names.names_axis(time.name)


def _has_only_notes(time: Column, labels: list[Column]) -> bool:
    """Whether time leads, and the text only annotates it: a phase beside a clock, odd remarks."""
    if time is not time.table.columns[0]:
        return False
    return _is_axis(time) or all(label.gaps().any() for label in labels)


def _has_ids(labels: list[Column], n_values: int) -> bool:
    """Whether some labels name subjects, and are not just notes beside columns of curves."""
    varying = [column for column in labels if column.n_distinct > 1]
    if any(names.is_id(column) or column.n_distinct == len(column.table) for column in varying):
        return True
    return bool(labels) and n_values == 1 and is_long(labels[0].table)


def _by_named_time(time: Column, run: Run | None) -> str | None:
    """The header of the other columns may be a grid too."""
    is_axis = _is_axis(time)
    if run and run.is_timed:
        if not is_axis or len(time.name) == 1:
            return None
        return _ask(time, "rows") if time.name.lower().startswith("age") else "columns"
    return _ask(time, "rows") if run and run.is_bare and not is_axis else "columns"


def _by_ordered_numbers(first: Column, run: Run | None) -> str | None:
    """Even steps suggest an axis, unless they count the rows or the header is a grid too."""
    table, numbers = first.table, first.parsed()
    is_even, is_bare = headers.is_even(numbers[~np.isnan(numbers)]), bool(run and run.is_bare)
    if (run and run.is_timed) or (counts_rows(first) and table.has_header):
        return None
    if is_even and not is_bare and not counts_rows(first):
        return "columns"
    if len(table) >= _MIN_ORDERED_ROWS and (is_even or not is_bare):
        return _ask(first, "rows" if run or not table.has_header else "variables")
    return None


def _ask(column: Column, other: str) -> str:
    problem = f"The column {column.name!r} could be the time axis, or describe each row"
    choices = [{"layout": "columns"}, {"layout": other}]
    if roles.is_monitored(column):
        problem, choices = f"{problem}, or run on day after day", [{"cut": "day"}, *choices]
    raise Question(problem, choices)


def is_long(table: Table) -> bool:
    """Whether some ids repeat, with time running on within each."""
    if not (ids := id_columns(table)):
        return False
    rest = [column for column in table.columns if column not in ids and column.kind != "text"]
    timed = [c for c in rest if c.kind == "time" or (table.has_header and names.names_time(c.name))]
    is_pair = len(table.columns) - len(ids) == 2
    if table.hints.id or names.names_id(ids[0].name):
        repeats = len(ids) > 1 or ids[0].n_distinct < len(table)
        return repeats and (bool(timed) or is_pair)
    if len(parts := roles.date_columns(table.columns)) > 2 and ids[0] in parts:
        return False
    # Labels that are not named as ids may be mere groups.
    return any(_runs_within(time, ids[0]) for time in timed or rest[:1] * is_pair)


def _runs_within(time: Column, label: Column) -> bool:
    if time.n_distinct * label.n_distinct == len(time.table):
        return True
    codes = label.coded[0]
    order = np.argsort(codes, kind="stable")
    points = time.times.points if time.kind == "time" else time.parsed()
    steps = np.diff(points[order])[np.diff(codes[order]) == 0]
    return bool(np.sum(steps > 0) > _FORWARD_SHARE * np.sum(~np.isnan(steps)))


def has_subjects(table: Table) -> bool:
    """Whether a table has named ids that repeat, and no run of columns that could be a curve."""
    if not any(map(names.is_id, table.columns)):
        return False
    return not any(len(run.columns) > 2 for run in find_runs(table)) and is_long(table)
