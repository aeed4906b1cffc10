"""pandas and polars frames, and Arrow tables, as tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from eigencurve.data import labels
from eigencurve.data.curves import Curves
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import Subjects, unnamed_index
from eigencurve.data.tables import names, wide, wide_roles
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.layouts import has_subjects
from eigencurve.data.tables.runs import CLEAR_RUN, find_runs, likely_run
from eigencurve.data.tables.samples import build, find_roles, interpret, without_empty
from eigencurve.data.tables.stores import ArrowStore, FrameStore
from eigencurve.data.tables.table import Table, listed
from eigencurve.numerics import Array

#: A long table has an id, a time and some values and covariates: a wider frame is not searched.
_MAX_LONG_COLUMNS = 30


def from_frame(frame: Any, hints: Hints, lend: bool = False) -> Table:
    """With `lend`, the curves may share the frame's memory."""
    if not isinstance(frame, pd.DataFrame):
        data = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
        has_header = isinstance(frame, pa.Table) or labels.headers_of(frame) is not None
        return from_arrays(data.column_names, data.columns, hints, has_header)
    headers = labels.headers_of(frame)
    titles = list(headers or map(str, frame.columns))
    index_titles, index = index_columns(frame, titles, hints)
    arrays = [as_array(column) for _, column in frame.items()]
    table = from_arrays(index_titles + titles, index + arrays, hints, headers is not None)
    if lend and not any(is_list(array.type) for array in arrays):
        table.store = FrameStore(cast(ArrowStore, table.store).data, frame)
    return table


def index_columns(frame: Any, titles: list[str], hints: Hints) -> tuple[list[str], list[Any]]:
    """A pandas index that says more than the row number becomes the first columns."""
    index = _periods_as_dates(frame.index)
    is_grid = hints.layout == "columns" and not (hints.time or names.names_time(titles[0]))
    if unnamed_index(frame) is not None and (not is_grid or labels.counts_rows(index)):
        return [], []
    default = "time" if index.dtype.kind in "fmM" or is_grid else "id"
    levels = [as_array(index.get_level_values(at)) for at in range(index.nlevels)]
    return [str(name or default) for name in index.names], levels


def as_array(column: Any) -> Any:
    """A pandas column as an Arrow array. Mixed objects become text, to be typed as cells are."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype == object:
        column = column.astype(object)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return pa.array(column.to_numpy())  # no copy, and no search for NaN
    if column.dtype == object:
        first = next(iter(column.dropna()), None)
        column = column if isinstance(first, list | np.ndarray) else column.astype("string")
    return pa.array(_periods_as_dates(column))


def plain(array: Any) -> Any:
    """An Arrow column in a type that a table can read."""
    if array.type == pa.bool_():
        return array.cast(pa.int8())
    if pa.types.is_decimal(array.type) and array.type.scale:
        return array.cast(pa.float64())
    if getattr(array.type, "extension_name", "") == "pandas.period":
        return as_array(array.to_pandas(types_mapper=lambda kind: kind.to_pandas_dtype()))
    return array


def is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def from_arrays(titles: list[str], arrays: list[Any], hints: Hints, has_header: bool) -> Table:
    columns = list(zip(titles, map(plain, arrays)))
    if lists := [title for title, array in columns if is_list(array.type)]:
        has_times = len(lists) > 1 and any(names.names_time(t) or t in hints.time for t in lists)
        columns = _as_rows(columns) if has_times else _as_columns(columns)
    data = pa.table([array for _, array in columns], names=list(map(str, range(len(columns)))))
    titles = [title for title, _ in columns]
    return Table(ArrowStore(data), titles, hints, has_header, hints.decimal or ".")


def _as_columns(columns: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Each list is a curve: its entries become numbered columns."""
    spread = []
    for title, array in columns:
        if not is_list(array.type):
            spread.append((title, array))
            continue
        lengths = np.asarray(pc.list_value_length(array).fill_null(0))
        entries, starts = pc.list_flatten(array), np.cumsum(lengths) - lengths
        for at in range(lengths.max(initial=0)):
            index = pa.array(starts + at, mask=lengths <= at)
            spread.append((f"{title}_{at + 1}", entries.take(index)))
    return spread


def _as_rows(columns: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Lists of times and of values become a long table."""
    lists = {title: array for title, array in columns if is_list(array.type)}
    lengths = [np.asarray(pc.list_value_length(array).fill_null(0)) for array in lists.values()]
    if (differ := np.ptp(lengths, axis=0) > 0).any():
        raise ValueError(f"In row {differ.argmax() + 1}, the lists {list(lists)} differ in length.")
    owners = np.arange(len(lengths[0])).repeat(lengths[0])
    long = [(t, pc.list_flatten(a) if t in lists else a.take(owners)) for t, a in columns]
    has_ids = any(names.names_id(title) for title, _ in columns)
    return long if has_ids else [("id", pa.array(owners)), *long]


def _periods_as_dates(column: Any) -> Any:
    is_period = isinstance(column.dtype, pd.PeriodDtype)
    return pd.PeriodIndex(column).to_timestamp() if is_period else column


def _with_index(sample: Sample, frame: Any, rows: Array | None = None) -> Sample:
    """Where each of these rows is a curve, the index names those that no column does."""
    if not isinstance(frame, pd.DataFrame):
        return sample
    frame = frame if rows is None else frame.iloc[rows, :0]
    is_by_rows = sample.reading.get("layout", "rows") in ("rows", "variables")
    if is_by_rows and len(sample) == len(frame):
        subjects = sample.roster
        dated = isinstance(frame.index, pd.PeriodIndex | pd.DatetimeIndex)
        if subjects.names is None or (
            dated and subjects.names[0].startswith(str(frame.index.year[0]))
        ):
            ids = frame.index.astype(str) if dated else labels.ids_of(frame)
            subjects = replace(Subjects.of(len(frame), ids), covariates=subjects.covariates)
        sample.roster = replace(subjects, index=unnamed_index(frame))
    return sample


def read_frame(frame: Any, hints: Hints) -> Sample:
    roles = find_roles(from_frame(frame, hints))
    return without_empty(_with_index(build(roles), frame, roles.table.rows))


def sample_of(frame: Any, width: int | None, layout: str | None, like: Mapping[str, Any]) -> Sample:
    """A frame that was passed as data. A frame of `width` columns holds nothing but curves.

    A long table is read `like` an earlier one, if it has the same columns.
    """
    table = from_frame(frame, Hints(layout), lend=True)
    if like.get("layout") == "long":
        wanted = table.spelled_out([like["time"], like["value"], *like["id"]])
        if set(wanted) <= set(table.names):
            kept = ("layout", "id", "time", "value", "dayfirst", "where", "exclude", "missing")
            hints = Hints.for_model({name: like.get(name) for name in kept}, like, ())
            return interpret(replace(table, hints=hints))
    points = table.columns[-frame.shape[1] :]
    indexed, as_variables = len(table.columns) > len(points), layout == "variables"
    could_be_long = table.has_header and not as_variables and len(points) <= _MAX_LONG_COLUMNS
    if could_be_long and has_subjects(table):
        if layout:
            raise ValueError(
                "This is a long table, with several rows for each subject; pass ec.read(table)."
            )
        return interpret(table)
    is_plain = len(points) == width or not (table.has_header or indexed or as_variables)
    if is_plain and all(column.kind == "number" for column in points):
        curves = Curves(table.matrix(points), ids=table.columns[0].labels() if indexed else None)
        curves.headers = labels.headers_of(frame)
        curves.reading = {"layout": "rows"} if table.has_header else {}
        return _with_index(curves, frame)
    sample = _every_number(table) if layout == "rows" else interpret(table)
    return _with_index(sample, frame)


def _every_number(table: Table) -> Curves:
    """For an estimator every row is a curve, and only a clear grid sets other numbers aside."""
    numbers = [c for c in table.columns if c.kind == "number" and not names.is_id(c)]
    runs = find_runs(table)
    run = likely_run(runs, len(numbers))
    is_clear = run is not None and (
        run.is_bare or run.is_timed or len(run.columns) >= min(CLEAR_RUN, len(numbers))
    )
    curves = wide.by_rows(wide_roles.of_rows(table, runs if is_clear else []))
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
