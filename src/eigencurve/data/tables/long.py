"""Tables with a row for each observation: cohorts, and series that are cut into periods."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigencurve.data.axis import Axis
from eigencurve.data.checks import check_choice
from eigencurve.data.curves import Curves
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.tables import names
from eigencurve.data.tables.cells import Times
from eigencurve.data.tables.table import Column, Table, listed
from eigencurve.data.tables.wide import covariates, joined_labels
from eigencurve.numerics import Array

PERIODS = ("day", "week", "year")


class Subjects:
    """Each row's subject, numbered in order of appearance, and each subject's first row."""

    def __init__(self, table: Table, columns: list[Column]) -> None:
        self.columns, self.codes = (
            columns,
            columns[0].ids() if columns else np.zeros(len(table), np.int32),
        )
        for column in columns[1:]:
            self.codes = pd.factorize(self.codes.astype(np.int64) * len(table) + column.ids())[0]
        self.first = np.searchsorted(
            highest := np.maximum.accumulate(self.codes),
            np.arange(highest[-1] + 1, dtype=highest.dtype),
        )

    def differ_within(self, column: Column) -> bool:
        for table in (column.table.head(2000), column.table):
            own = table.columns[column.position]
            cells = own.numbers() if own.is_typed_number else own.coded_labels[0]
            if ((cells != cells[self.first[self.codes[: len(cells)]]]) & (cells == cells)).any():
                return True
        return False


def id_columns(table: Table, columns: list[Column]) -> list[Column]:
    """The given ones; or one that is named as an id; or else a first column of repeated labels."""
    if table.hints.id:
        return list(map(table.column, table.hints.id))
    taken = [table.column(name) for name in (table.hints.time, table.hints.value) if name]
    free = [column for column in columns if column not in taken and column.kind != "time"]
    named = [column for column in free if names.is_id(column)]
    others = [
        c for c in free if not names.names_time(c.name) and (c.kind == "text" or c is columns[0])
    ]
    if named and table.hints.layout == "long":
        return [max(named, key=lambda column: len(column.coded_labels[1]))]
    repeated = [
        c
        for c in named or others[:1]
        if (not named) < len(c.coded_labels[1]) < len(table) * (1 if named else 0.7)
    ]
    return sorted(repeated, key=lambda column: -len(column.coded_labels[1]))[:1]


def _one(role: str, candidates: list[Column], columns: list[Column]) -> Column:
    if len(candidates) != 1:
        raise ValueError(
            f"Which column is the {role}? Set {role} to one of {listed(candidates or columns)}, "
            "or set layout if this is not a long table."
        )
    return candidates[0]


class _Roles(NamedTuple):
    time: Column
    times: Times
    #: The columns that could be the value.
    values: list[Column]
    covariates: list[Column]


def _roles(table: Table, columns: list[Column], subjects: Subjects) -> _Roles:
    hints, rest = table.hints, [column for column in columns if column not in subjects.columns]
    single = len(subjects.first) == len(table)
    varying = [column for column in rest if single or subjects.differ_within(column)]
    usable = [column for column in varying if column.kind != "text"]
    value = None if hints.value is None else table.column(hints.value)
    timed = [c for c in usable if c is not value and (c.kind == "time" or names.names_time(c.name))]
    timed = [column for column in timed if not names.names_bookkeeping(column.name)] or timed
    stamped = [column for column in rest if column.kind == "time"]
    if (
        hints.time is None
        and len(stamped) == 2
        and [c.times().unit for c in stamped] == ["date", "clock"]
    ):
        time, date = stamped[1], stamped[0].times()
        points = date.points + time.times().points / 24
        times = date._replace(points=points, wall=points)
    else:
        if (
            hints.time is None
            and not timed
            and (worded := [c for c in varying if names.names_time(c.name)])
        ):
            raise ValueError(
                f"The column {worded[0].name!r} holds labels, not times; give numbers or dates."
            )
        unnamed = usable[:1] if len(usable) == 2 and value is not usable[0] else []
        time = (
            table.column(hints.time)
            if hints.time
            else _one("time", timed or unnamed, usable or columns)
        )
        times = time.times()
    if not hints.id:
        _refuse_pooling(subjects, times, [column for column in varying if column.kind == "text"])
    values = [
        c
        for c in usable
        if c is not time and c.kind == "number" and not names.names_bookkeeping(c.name)
    ]
    values = [value] if value else [c for c in values if c.name.lower() in ("value", "y")] or values
    return _Roles(time, times, values, [c for c in rest if c not in (*varying, time, *values)])


def _refuse_pooling(subjects: Subjects, times: Times, labels: list[Column]) -> None:
    """Rows with one id and time that a label tells apart may be different things, not repeats."""
    for column in labels:
        keys = pd.DataFrame(
            {"id": subjects.codes, "time": times.points, "label": column.coded_labels[0]}
        )
        if keys.duplicated(["id", "time"]).mean() > 0.25 and keys.duplicated().mean() < 0.02:
            raise ValueError(
                f"Rows with the same id and time differ in {column.name!r}. Keep one kind of "
                f"row; or set id to both that and {listed(subjects.columns)}; or to the latter "
                "alone, to pool them."
            )


def gather(
    codes: Array, ids: Array, axis: Axis, values: Array, meta: Any, label: str
) -> Curves | SparseCurves:
    """Visits; or curves, if every subject has each time once. `axis` has each row's time."""
    if len(values) % len(ids) == 0:  # most complete tables are already in order
        owners, times = codes.reshape(len(ids), -1), axis.points.reshape(len(ids), -1)
        in_order = (np.diff(times[0]) > 0).all() and (times == times[0]).all()
        if in_order and (owners == np.arange(len(ids), dtype=codes.dtype)[:, None]).all():
            grid, table = Axis(times[0].copy(), axis.label, axis.unit), values.reshape(len(ids), -1)
            return Curves(np.require(table, requirements="W"), grid, ids, meta, value_label=label)
    places, points = pd.factorize(axis.points, sort=True)
    if len(ids) * len(points) == len(values):
        places += codes * np.int64(len(points))
        seen, cells = np.zeros(len(values), bool), np.empty(len(values))
        seen[places], cells[places] = True, values
        if seen.all():
            grid = Axis(points, axis.label, axis.unit)
            return Curves(cells.reshape(len(ids), -1), grid, ids, meta, value_label=label)
    if not (observed := np.bincount(codes, ~np.isnan(values))).all():
        raise ValueError(f"Subject {ids[observed.argmin()]} has no observations; remove it.")
    return SparseCurves(codes, axis.points, values, meta).labelled(
        ids, Axis(points[:0], axis.label, axis.unit), label
    )


def by_observations(table: Table, columns: list[Column]) -> Curves | SparseCurves:
    if not (named := id_columns(table, columns)):
        raise ValueError(f"Which column is the id? Set id to one of {listed(columns)}.")
    subjects = Subjects(table, named)
    time, times, values, constant = _roles(table, columns, subjects)
    value = _one("value", values, columns)
    meta = covariates(constant + named * (len(named) > 1), subjects.first)
    axis, ids = Axis(times.points, time.name, times.unit), joined_labels(named, subjects.first)
    sample = gather(subjects.codes, ids, axis, value.numbers(), meta, value.name)
    sample.origin = (
        f"id from {' and '.join(repr(c.name) for c in named)}, value from {value.name!r}"
    )
    sample.reading = {
        "id": [column.name for column in named],
        "time": time.name,
        "value": value.name,
        "dayfirst": times.dayfirst,
    }
    return sample


def _periods(times: Times, cut: str | float) -> tuple[Array, Axis]:
    """Each row's period, and its place in it by the local clock."""
    if not isinstance(cut, str):
        if not cut > 0:
            raise ValueError(f"cut must be a positive length or one of {PERIODS}, not {cut!r}.")
        number = np.floor((times.wall - times.wall.min()) / cut + 1e-9)
        places = ((times.wall - times.wall.min()) / cut - number).round(7) * cut
        return number.astype(int) + 1, Axis(places + 0.0, "time in the period")
    check_choice(cut, "cut", PERIODS)
    if times.unit != "date":
        raise ValueError(f"cut={cut!r} needs dates; for other times, give the period's length.")
    stamps = (times.wall * 86400).round().astype(np.int64).astype("M8[s]")
    days, day = stamps.astype("M8[D]"), np.timedelta64(1, "D")
    if cut == "day":
        return days, Axis((stamps - days) / day * 24, "time of day", "clock")
    if cut == "week":
        mondays = days - (days.astype(int) + 3) % 7
        return mondays, Axis((stamps - mondays) / day, "days since Monday")
    # Every year is laid on a leap year's calendar, so that 1 March is always the same point.
    months, years = stamps.astype("M8[M]"), stamps.astype("M8[Y]")
    leap = np.datetime64("2000-01") + (months - years)
    return years, Axis(
        (leap.astype("M8[s]") + (stamps - months) - np.datetime64("2000-01-01")) / day + 1,
        "day of the year",
    )


def by_periods(table: Table, columns: list[Column]) -> Curves | SparseCurves:
    """A curve for each period of each series. Readings at one clock time are averaged."""
    if table.hints.cut is None:
        raise ValueError(
            "This is one long series; set cut to 'day', 'week' or 'year' to make curves."
        )
    subjects = Subjects(table, id_columns(table, columns))
    _, times, values, constant = _roles(table, columns, subjects)
    if subjects.columns or len(values) < 2:
        values = [_one("value", values, columns)]
    periods, axis = _periods(times, table.hints.cut)
    curves = pd.factorize(subjects.codes * np.int64(len(table)) + pd.factorize(periods)[0])[0]
    first = np.unique(curves, return_index=True)[1]
    places, points = pd.factorize(axis.points, sort=True)
    cells, where = pd.factorize(curves * len(points) + places)
    readings = np.empty((len(values), len(where)))
    for row, column in zip(readings, values):
        numbers = column.numbers()
        with np.errstate(invalid="ignore"):
            row[:] = np.bincount(cells, np.where(np.isnan(numbers), 0, numbers)) / np.bincount(
                cells, ~np.isnan(numbers)
            )

    ids, meta = (
        periods[first].astype(str),
        covariates(constant * bool(subjects.columns) + subjects.columns, first),
    )
    meta = pd.DataFrame(index=range(len(first))) if meta is None else meta
    if table.hints.cut == "day":
        dates = pd.DatetimeIndex(periods[first])
        meta = meta.assign(weekday=dates.day_name(), month=dates.month)
    if subjects.columns:
        ids = np.char.add(np.char.add(joined_labels(subjects.columns, first), "_"), ids)
    if len(values) > 1:
        ids = np.concatenate([np.char.add(f"{column.name}_", ids) for column in values])
        meta = pd.concat([meta.assign(series=column.name) for column in values], ignore_index=True)
    label = values[0].name if len(values) == 1 else "value"
    owners, places = np.divmod(where, len(points))
    sample = _periodic_sample(
        readings,
        owners,
        places,
        ids,
        Axis(points, axis.label, axis.unit),
        meta,
        label,
    )
    sample.reading = {"cut": str(table.hints.cut), "dayfirst": times.dayfirst}
    return sample


def _periodic_sample(
    readings: Array, curves: Array, places: Array, ids: Array, axis: Axis, meta: Any, label: str
) -> Curves | SparseCurves:
    """Periods without any reading are left out, and counted."""
    count = len(ids) // len(readings)
    kept = np.concatenate([np.bincount(curves, ~np.isnan(row)) > 0 for row in readings])
    meta = meta[kept].reset_index(drop=True) if len(meta.columns) else None
    sample: Curves | SparseCurves
    if count * len(axis) <= 4 * len(curves):
        stacked = np.full((len(readings), count, len(axis)), np.nan)
        stacked[:, curves, places] = readings
        table = stacked.reshape(len(ids), -1)
        sample = Curves(
            table if kept.all() else table[kept], axis, ids[kept], meta, value_label=label
        )
    else:
        series, cells = np.nonzero(~np.isnan(readings))
        codes = np.cumsum(kept)[series * count + curves[cells]] - 1
        order = np.argsort(codes, kind="stable")
        times = Axis(axis.points[places[cells[order]]], axis.label, axis.unit)
        sample = gather(codes[order], ids[kept], times, readings[series, cells][order], meta, label)
    sample.origin = f"{np.sum(~kept):,} empty periods left out" if not kept.all() else ""
    return sample
