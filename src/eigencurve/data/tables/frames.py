"""pandas and polars frames as tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from eigencurve.data import labels
from eigencurve.data.curves import Curves
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.subjects import Subjects, unnamed_index
from eigencurve.data.tables import names, wide
from eigencurve.data.tables.layouts import interpret, is_long, likely_run
from eigencurve.data.tables.table import Hints, Table, listed

#: A long table has an id, a time and some values and covariates: a wider frame is not searched.
_MAX_LONG_COLUMNS = 30
#: Fewer numbered columns among others, such as a1, a2, a3 and b, are just features.
_CLEAR_RUN = 12


def from_frame(frame: Any, hints: Hints) -> Table:
    """A pandas index that says more than the row number becomes the first column."""
    headers = labels.headers_of(frame) if not isinstance(frame, pa.Table) else frame.column_names
    if not isinstance(frame, pd.DataFrame):
        data = pa.table(frame) if not hasattr(frame, "to_arrow") else frame.to_arrow()
        return Table(data, data.column_names, hints, has_header=headers is not None)
    titles = list(headers or map(str, frame.columns))
    columns = [column for _, column in frame.items()]
    index = _periods_as_dates(frame.index)
    grid_in_index = hints.layout == "columns" and not (hints.time or names.names_time(titles[0]))
    if unnamed_index(frame) is None or (grid_in_index and not labels.counts_rows(index)):
        default = "time" if index.dtype.kind in "fmM" or grid_in_index else "id"
        titles = [str(name or default) for name in index.names] + titles
        columns = [index.get_level_values(at) for at in range(index.nlevels)] + columns
    arrays = [
        pa.array(column.astype("string") if column.dtype.kind == "O" else column)
        for column in map(_periods_as_dates, columns)
    ]
    arrays = [array.cast(pa.int8()) if array.type == pa.bool_() else array for array in arrays]
    data = pa.table(arrays, names=[str(at) for at in range(len(arrays))])
    return Table(data, titles, hints, headers is not None, hints.decimal or ".")


def _periods_as_dates(column: Any) -> Any:
    is_period = isinstance(column.dtype, pd.PeriodDtype)
    return pd.PeriodIndex(column).to_timestamp() if is_period else column


def _with_index(sample: Curves | SparseCurves, frame: Any) -> Curves | SparseCurves:
    """Where a row is a curve, the index names those that no column does."""
    if not isinstance(frame, pd.DataFrame) or len(sample) != len(frame):
        return sample
    if sample.reading.get("layout", "rows") in ("rows", "variables"):
        subjects = sample.roster
        dated = isinstance(frame.index, pd.PeriodIndex | pd.DatetimeIndex)
        if subjects.names is None or (
            dated and subjects.names[0].startswith(str(frame.index.year[0]))
        ):
            ids = frame.index.astype(str) if dated else labels.ids_of(frame)
            subjects = replace(Subjects.of(len(frame), ids), covariates=subjects.covariates)
        sample.roster = replace(subjects, index=unnamed_index(frame))
    return sample


def read_frame(frame: Any, hints: Hints) -> Curves | SparseCurves:
    return _with_index(interpret(from_frame(frame, hints)), frame)


def sample_of(
    frame: Any, width: int | None, layout: str | None, like: Mapping[str, Any]
) -> Curves | SparseCurves:
    """A frame that was passed as data. A frame of `width` columns holds nothing but curves.

    A long table is read `like` an earlier one, if it has the same columns.
    """
    table = from_frame(frame, Hints(layout))
    roles = (like["time"], like["value"], *like["id"]) if like.get("layout") == "long" else ()
    if roles and set(roles) <= set(table.names):
        time, value, *ids = roles
        table.hints = Hints("long", tuple(ids), time, value, dayfirst=like.get("dayfirst"))
        return interpret(table)
    points = table.columns[-frame.shape[1] :]
    indexed, as_variables = len(table.columns) > len(points), layout == "variables"
    if (
        not as_variables
        and len(points) <= _MAX_LONG_COLUMNS
        and table.has_header
        and is_long(table)
    ):
        if layout:
            raise ValueError(
                "This is a long table, with several rows for each subject; pass ec.read(table)."
            )
        return interpret(table)
    plain = len(points) == width or not (table.has_header or indexed or as_variables)
    if plain and all(column.kind == "number" for column in points):
        curves = Curves(table.matrix(points), ids=table.columns[0].labels() if indexed else None)
        curves.headers = labels.headers_of(frame)
        curves.reading = {"layout": "rows"} if table.has_header else {}
        return _with_index(curves, frame)
    return _with_index(_every_number(table) if layout == "rows" else interpret(table), frame)


def _every_number(table: Table) -> Curves:
    """For an estimator every row is a curve, and only a clear grid sets other numbers aside."""
    numbers = [c for c in table.columns if c.kind == "number" and not names.is_id(c)]
    run = likely_run(table, len(numbers))
    if (
        run
        and not (run.is_bare or run.is_timed)
        and len(run.columns) < min(_CLEAR_RUN, len(numbers))
    ):
        run = None
    curves = wide.by_rows(table, table.columns) if run else wide.without_grid(table, table.columns)
    curves.reading, used = {"layout": "rows"}, set(curves.headers or ())
    aside = [column for column in numbers if table.has_header and column.name not in used]
    if totals := [c for c, mark in zip(aside, names.summaries([c.name for c in aside])) if mark]:
        raise ValueError(
            f"An estimator uses every column, but {listed(totals)} cannot lie on the grid of the "
            "others. Drop such columns, or give a grid with a point for each column."
        )
    if aside:
        curves.notes = (f"Covariates, and no part of the curves: {listed(aside)}.",)
    return curves
