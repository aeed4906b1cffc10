"""The roles in a table with a row or a column for each curve."""

import numpy as np

from eigencurve.data.tables import headers, names
from eigencurve.data.tables.column import SAMPLE_ROWS, Column
from eigencurve.data.tables.groups import is_unique
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.roles import (
    NO_TIME,
    Roles,
    date_columns,
    given_time,
    has_no_time,
    is_ordered,
    stem,
    time_among,
    with_time,
)
from eigencurve.data.tables.runs import Run, choose_run
from eigencurve.data.tables.table import Table

#: With fewer rows, a column is unique or whole too often by chance.
_MIN_ROWS = 5
#: A table without a header starts with at most this many labels: a record type, an id, a class.
_MAX_LEADING = 3
#: Conditions are few beside the curves; more such names are the curves' own.
_MAX_CONDITION_SHARE = 0.34


def of_rows(table: Table, runs: list[Run], layout: str = "rows") -> Roles:
    """A row for each curve, or for each sample of variables."""
    table.hints.refuse(f"to the layout {layout!r}", "time", *["value"] * (layout == "variables"))
    has_run = layout == "rows" and (runs or table.hints.value is not None)
    run = choose_run(runs, table.hints.value) if has_run else None
    values = run.columns if run else _measured(table)
    chosen = set(values)
    others = [column for column in table.columns if column not in chosen]
    ids = table.named(table.hints.id) or _row_ids(others)
    covariates = [column for column in others if [column] != ids]
    return Roles(table, layout, values, ids, covariates=covariates, run=run)


def _measured(table: Table) -> list[Column]:
    ids = table.named(table.hints.id) + table.find(table.hints.subjects or "none")
    found = [column for column in table.columns if column.kind == "number" and column not in ids]
    found = [c for c in found if not names.is_id(c)] if table.has_header else _unlabelled(found)
    if len(found) < 2:
        raise ValueError("The table has fewer than two columns of numbers, so it holds no curves.")
    return found


def _unlabelled(numeric: list[Column]) -> list[Column]:
    """Without a header, a curve is the longest stretch of numeric columns, less any classes or
    ids that it starts with: dates, or whole numbers that vary before fractions."""
    if not numeric:
        return []
    table, positions = numeric[0].table, np.array([column.position for column in numeric])
    labels = [column.position for column in table.columns if column.kind != "number"]
    stretch = np.searchsorted(labels, positions)
    numeric = [numeric[at] for at in np.flatnonzero(stretch == np.bincount(stretch).argmax())]
    if table.hints.fitted:  # the model knows how many points a curve has
        extra = len(numeric) - len(table.hints.fitted[0])
        are_labels = 0 < extra <= _MAX_LEADING and all(c.is_whole for c in numeric[:extra])
        return numeric[extra:] if are_labels else numeric
    if dated := [at for at, c in enumerate(numeric[:_MAX_LEADING]) if c.has_compact_dates]:
        return numeric[dated[-1] + 1 :]
    whole = [column.is_whole for column in numeric[: 3 * _MAX_LEADING]]
    count = [*whole, False].index(False)
    if len(table) < _MIN_ROWS or count > _MAX_LEADING or any(whole[count:]):
        return numeric
    varying = [at for at in range(count) if numeric[at].n_distinct > 1]
    return numeric[varying[-1] + 1 :] if varying and len(numeric) - count > 2 else numeric


def _row_ids(others: list[Column]) -> list[Column]:
    """The columns that name each row. A repeated id is completed by its visit or its day."""
    if not others:
        return []
    table = others[0].table
    if named := [column for column in others if names.is_id(column)]:
        visits = [c for c in others if c in named[1:] or _names_occasion(c)]
        choices = [named[:1], *([named[0], visit] for visit in visits)]
        return next(filter(is_unique, choices), named[:1])
    leading = others if len(table) >= _MIN_ROWS else others[:2]
    is_unnamed = not table.has_header and len(table) >= _MIN_ROWS
    labels = [c for c in leading if c.kind != "number" or (c in others[:2] and not c.name)]
    labels += [c for c in others[:2] if c.kind == "number" and (is_unnamed or _names_occasion(c))]
    labels.sort(key=lambda column: column.position)
    choices = [[column] for column in labels if "" not in column.labels()]
    together = [column for column in leading if column.kind != "number"][:2]
    return next(filter(is_unique, [*choices, *[together] * (len(together) > 1)]), [])


def _names_occasion(column: Column) -> bool:
    is_calendar = names.names_time(column.name) and not names.names_axis(column.name)
    return column.kind == "time" or is_calendar


def of_columns(table: Table) -> Roles:
    """A column for each curve, beside the time."""
    table.hints.refuse("to a table with a column for each curve", "id", "value")
    if not has_no_time(table):
        table = with_time(table, _axis_columns(table))
    time = [] if has_no_time(table) else _axis_columns(table)
    summaries = names.summaries([column.name for column in table.columns])
    values = [
        column
        for column, is_summary in zip(table.columns, summaries)
        if column.kind == "number" and column not in time and not is_summary
    ]
    copies = [column for column in values if time and column.name == time[0].name != ""]
    if any(not np.array_equal(c.parsed(), time[0].parsed(), equal_nan=True) for c in copies):
        raise ValueError(
            f"The columns named {time[0].name!r} differ, so the curves have no shared grid; save "
            "them as a long table, or as a folder with a file for each."
        )
    values = [column for column in values if column not in copies]
    has_wells = bool(values) and names.names_well(values[-1].name)
    conditions = {column for column in values if names.names_condition(column.name, has_wells)}
    if len(conditions) <= _MAX_CONDITION_SHARE * len(values):
        values = [column for column in values if column not in conditions]
    if not values:
        raise ValueError("The table has no column of numbers beside the time.")
    return Roles(table, "columns", values, time=time)


def _axis_columns(table: Table) -> list[Column]:
    if table.hints.time:
        return given_time(table)
    if len(parts := date_columns(table.columns)) > 1:
        return parts
    time, corner = time_among(table.columns), table.columns[0]
    if corner.kind != "text" and not corner.name:
        return [corner]
    if time and (time is corner or time.kind == "time" or is_ordered(time)):
        return [time]
    first, *rest = [column for column in table.columns if column.kind == "number"] or table.columns
    numbers = first.parsed()
    if table.has_header:
        is_like_others = any(stem(first.name) == stem(column.name) for column in rest[:1])
        is_axis = is_ordered(first) and not is_like_others
    else:
        curves = np.array([column.parsed() for column in rest[:SAMPLE_ROWS]])
        is_short_and_even = len(numbers) > 2 and headers.is_even(numbers)
        is_axis = len(rest) == 1 or bool(is_short_and_even or headers.is_grid(numbers, curves))
    if not is_axis:
        problem = f"The column {first.name!r} could be the time axis, or a curve like the others"
        raise Question.about(problem, "time", [first.name, NO_TIME])
    return [first]
