"""Tables with a row for each curve, a column for each curve, or a column for each variable."""

from typing import Any

import numpy as np
import pandas as pd

from eigencurve.data.axis import Axis
from eigencurve.data.checks import refuse_options
from eigencurve.data.curves import Curves
from eigencurve.data.tables import names
from eigencurve.data.tables.table import Column, Table, listed
from eigencurve.numerics import Array


def joined_labels(columns: list[Column], rows: Array | slice = slice(None)) -> Array:
    labels = columns[0].labels(rows)
    for column in columns[1:]:
        labels = np.char.add(np.char.add(labels, "_"), column.labels(rows))
    return labels


def covariates(columns: list[Column], rows: Array | slice = slice(None)) -> Any:
    named: dict[str, Any] = {}
    for column in columns:
        name = column.name or f"column {column.position + 1}"
        named[f"{name} ({column.position + 1})" if name in named else name] = column.covariate(rows)
    return pd.DataFrame(named) if named else None


def _is_unique(columns: list[Column]) -> bool:
    return len(np.unique(joined_labels(columns))) == len(columns[0].table)


def _row_ids(table: Table, others: list[Column]) -> list[Column]:
    """The columns that name each row. A repeated id is completed by its visit or its day."""
    if table.hints.id:
        return list(map(table.column, table.hints.id))
    named = [column for column in others if names.is_id(column)]
    leading = [
        c for c in others[:2] if c.kind != "number" or not c.name or names.names_time(c.name)
    ]
    leading = [c for c in leading if c.kind != "number" or not names.names_axis(c.name)]
    for column in named[:1]:
        later = [
            c for c in others if c.kind == "time" or names.names_time(c.name) or c in named[1:]
        ]
        pairs = (
            [column, other]
            for other in later
            if not names.names_axis(other.name) or other.kind == "time"
        )
        return next(filter(_is_unique, [[column], *pairs]), [column])
    return next(filter(_is_unique, [[column] for column in leading]), [])


def _curves(
    table: Table, columns: list[Column], points: list[Column], axis: Axis | None, label: str
) -> Curves:
    chosen = set(points)
    others = [column for column in columns if column not in chosen]
    ids = _row_ids(table, others)
    curves = Curves(
        table.matrix(points),
        axis,
        joined_labels(ids) if ids else None,
        covariates([column for column in others if [column] != ids]),
        value_label=label,
    )
    curves.headers = tuple(column.name for column in points) if table.has_header else None
    sources = [repr(column.name) if column.name else "the row names" for column in ids]
    curves.origin = f"id from {' and '.join(sources)}" if ids else ""
    return curves


def _measured(table: Table, columns: list[Column]) -> list[Column]:
    ids = list(map(table.column, table.hints.id))
    found = [c for c in columns if c.kind == "number" and c not in ids and not names.is_id(c)]
    if len(found) < 2:
        raise ValueError("The table has fewer than two columns of numbers, so it holds no curves.")
    return found


def without_grid(table: Table, columns: list[Column]) -> Curves:
    return _curves(table, columns, _measured(table, columns), None, "value")


def by_rows(table: Table, columns: list[Column]) -> Curves:
    refuse_options("to a table with a row for each curve", time=table.hints.time)
    runs = names.find_runs(table)
    if not runs and table.hints.value is None:
        return without_grid(table, columns)
    run = names.choose_run(runs, table.hints.value)
    return _curves(table, columns, run.columns, run.axis(), run.value_label)


def by_variables(table: Table, columns: list[Column]) -> Curves:
    refuse_options("to a table of variables", time=table.hints.time, value=table.hints.value)
    points = _measured(table, columns)
    return _curves(table, columns, points, Axis.variables([c.name for c in points]), "value")


def by_columns(table: Table, columns: list[Column]) -> Curves:
    hints = table.hints
    refuse_options(
        "to a table with a column for each curve", id=hints.id or None, value=hints.value
    )
    timed = (
        c for c in columns if c.kind == "time" or (names.names_time(c.name) and c.name.isalpha())
    )
    first = columns[0] if names.names_time(columns[0].name) else next(timed, columns[0])
    time = first if hints.time is None else table.column(hints.time)
    points, unit, *_ = time.times()
    if len(np.unique(points)) < len(points):
        raise ValueError(
            f"The time in column {time.name!r} repeats. For a long table set id; for a series with "
            "clock changes set cut."
        )
    marks = names.summaries([column.name for column in columns])
    summaries = [column for column, mark in zip(columns, marks) if mark and column is not time]
    curves = [column for column in columns if column is not time and column not in summaries]
    axis = Axis(points, time.name if table.has_header and time.name else "t", unit)
    ids = [column.name for column in curves] if table.has_header else None
    sample = Curves(np.ascontiguousarray(table.matrix(curves).T), axis, ids)
    sample.origin = f"{listed(summaries)} left out" if summaries else ""
    sample.notes = (f"The summary columns {listed(summaries)} are left out.",) if summaries else ()
    return sample
