"""Which layout a table has. Where two readings are both likely, the user is asked."""

import itertools

import numpy as np

from eigencurve.data.checks import check_choice, refuse_options
from eigencurve.data.curves import Curves
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.tables import long, names, wide
from eigencurve.data.tables.table import Column, Table

_LAYOUTS = {
    "rows": (wide.by_rows, "a row for each curve"),
    "columns": (wide.by_columns, "a column for each curve"),
    "long": (long.by_observations, "a long table"),
    "series": (long.by_periods, "a series cut into periods"),
    "variables": (wide.by_variables, "a column for each variable"),
}


def interpret(table: Table) -> Curves | SparseCurves:
    """The sample in a table; its `origin` says how it was found."""
    if not len(table):
        raise ValueError("The table has no rows of data.")
    table, total = _without_total(table)
    columns = [column for column in table.columns if column.name or not column.is_empty]
    if columns[0].name in ("", "Unnamed: 0", "rownames") and _is_row_number(columns[0]):
        rest = columns[1:]
        if any(names.names_id(c.name) or names.names_time(c.name) for c in rest[:4]) or _counts(
            columns[0]
        ):
            columns = rest
    layout = table.hints.layout or _guess(table, columns)
    check_choice(layout, "layout", _LAYOUTS)
    if layout != "series":
        refuse_options(f"to the layout {layout!r}", cut=table.hints.cut)
    build, description = _LAYOUTS[layout]
    sample = build(table, columns)
    sample.origin = ", ".join(filter(None, [description, sample.origin, total]))
    sample.notes += (f"The table ends in summaries: {total}.",) if total else ()
    sample.reading = {"layout": layout, **sample.reading}
    return sample


def is_long(table: Table) -> bool:
    """Whether a table has named ids that repeat, and no run of columns that could be a curve."""
    runs, named = names.find_runs(table), any(map(names.is_id, table.columns))
    return named and not (runs and len(runs[0].columns) >= 3) and _is_long(table, table.columns)


def _without_total(table: Table) -> tuple[Table, str]:
    """Last rows that sum up the others are no curves."""
    first, count = table.columns[0], len(table)
    if first.is_typed_number or table.stream:
        return table, ""
    cells = [str(cell) for cell in table.data.column(0).slice(max(count - 8, 2)).to_pylist()]
    count_last = sum(itertools.takewhile(bool, reversed(names.summaries(cells))))
    last = cells[::-1][:count_last]
    if not last or np.count_nonzero(first.labels() == last[0].strip()) > 1:
        return table, ""
    return table.head(count - len(last)), f"{', '.join(map(repr, reversed(last)))} left out"


def _is_row_number(column: Column) -> bool:
    return bool(np.char.isdigit(column.coded_labels[1]).all())


def _counts(column: Column) -> bool:
    """Whether the column just counts the rows, from 0 or from 1."""
    if column.kind != "number" or not _is_row_number(column):
        return False
    numbers = column.numbers()
    return bool(numbers[0] <= 1 and (np.diff(numbers) == 1).all())


def _is_ordered(column: Column) -> bool:
    """Whether the column could be a grid. Clock changes put timestamps a little out of order."""
    if column.kind == "text" or len(column.table) < 3:
        return False
    if column.kind == "time":
        return len(column.coded_labels[1]) > 0.99 * len(column.table)
    steps = np.diff(column.parsed()[0])
    steps = steps[np.isfinite(steps)]  # a bad cell is reported once the layout is known
    return len(steps) > len(column.table) / 2 and bool((steps > 0).all() or (steps < 0).all())


def _ambiguous(first: Column) -> ValueError:
    return ValueError(
        f"The column {first.name!r} could be the time axis, or belong to a curve in each row; "
        "set layout to 'columns' or 'rows'."
    )


def likely_run(table: Table, numeric: int) -> names.Run | None:
    """The run of columns that is likely to hold curves, given how many columns are numeric."""
    runs = names.find_runs(table)
    if not runs or len(runs[0].columns) < 3:
        return None
    run = runs[0]
    if run.is_bare or run.is_timed:
        return run
    if 2 * sum(len(each.columns) for each in runs) < numeric:
        return None
    # A few unevenly numbered columns among others, such as IL2, IL4, IL10 and CRP, are variables.
    few = len(runs) == 1 and len(run.columns) < min(12, numeric)
    return None if few and np.ptp(np.diff(run.axis().points)) >= 1e-9 else run


def _guess(table: Table, columns: list[Column]) -> str:
    hints, first = table.hints, columns[0]
    if hints.cut is not None:
        return "series"
    if hints.time is not None:
        repeats = len(table.column(hints.time).coded_labels[1]) < len(table)
        return (
            "long"
            if hints.id or hints.value or (repeats and long.id_columns(table, columns))
            else "columns"
        )
    numeric = [column for column in columns[1:] if column.kind == "number"]
    run = likely_run(table, len(numeric))
    if hints.value and any(column.name.casefold() == hints.value.casefold() for column in columns):
        return "long"
    if len(columns) == 3 and first.kind == columns[1].kind == "time":
        return "series"
    could_lead = not (hints.id or names.names_id(first.name) or (run and first in run.columns))
    could_lead = could_lead and len(numeric) == len(columns) - 1
    if could_lead and (layout := _led_by_time(table, first, run, len(numeric))):
        return layout
    if run:
        return "rows"
    if _is_long(table, columns):
        return "long"
    return "variables" if table.has_header else "rows"


def _led_by_time(table: Table, first: Column, run: names.Run | None, others: int) -> str | None:
    """The layout of a table of numbers, if its first column is time."""
    timed = first.kind == "time" or (table.has_header and names.names_time(first.name))
    if first.kind == "time":
        surely_axis = first.times().unit == "clock"
    else:
        surely_axis = names.names_axis(first.name) and len(first.name) > 1
    if run and run.is_timed and not surely_axis:
        return None
    if not _is_ordered(first):
        shuffled_axis = timed and names.names_axis(first.name) and len(table) > 5 and others > 3
        if shuffled_axis and not (run and run.is_bare) and len(first.coded_labels[1]) == len(table):
            raise ValueError(
                f"The column {first.name!r} could be a time axis that is out of order, or one "
                "variable; set layout to 'columns', 'rows' or 'variables'."
            )
        return None
    if run and run.is_timed and first.name.lower().startswith("age"):
        raise _ambiguous(first)
    if others == 1:
        return "series" if len(table) > 2000 or first.kind == "time" else "columns"
    if timed and (surely_axis or first.name.lower() in ("t", "x") or not (run and run.is_bare)):
        return "columns"
    steps = np.diff(first.times().points)
    even = np.ptp(steps) <= 0.02 * np.abs(steps).max()
    if _counts(first) and not timed and table.has_header:
        return None
    if even and not _counts(first) and not (run and run.is_bare):
        return "columns"
    if timed or (len(table) > 8 and not (run and run.is_bare and not even)):
        raise _ambiguous(first)
    return None


def _is_long(table: Table, columns: list[Column]) -> bool:
    if not (ids := long.id_columns(table, columns)):
        return False
    rest = [column for column in columns if column not in ids]
    timed = [c for c in rest if c.kind == "time" or (table.has_header and names.names_time(c.name))]
    if table.hints.id or names.names_id(ids[0].name):
        return (len(ids) > 1 or len(ids[0].coded_labels[1]) < len(table)) and (
            bool(timed) or len(rest) == 2
        )
    # Labels that are not named as ids may be mere groups, unless time runs on within each.
    codes = ids[0].coded_labels[0]
    order = np.argsort(codes, kind="stable")
    for time in timed or rest[:1] * (len(rest) == 2):
        if time.kind != "text":
            steps = np.diff(time.times().points[order])[np.diff(codes[order]) == 0]
            if (steps > 0).mean() > 0.95 or len(time.coded_labels[1]) * (codes.max() + 1) == len(
                table
            ):
                return True
    return False
