"""A long series, cut into a curve for each period."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eigencurve.data.axis import Axis
from eigencurve.data.checks import check_choice
from eigencurve.data.curves import Curves
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.dates import times_of
from eigencurve.data.tables.groups import (
    covariates,
    differ_within,
    first_rows,
    joined_labels,
    paired,
)
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.long import gather, refuse_pooling, subject_codes
from eigencurve.data.tables.roles import Roles
from eigencurve.data.tables.table import counted
from eigencurve.data.tables.times import Times
from eigencurve.data.units import is_duration, seconds_in
from eigencurve.numerics import Array

#: The days in each period.
PERIODS = {"day": 1, "week": 7, "year": 365}
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_LENGTH = re.compile(r"(\d+\.?\d*) ?(\w+)")
#: In the unit of each kind of time.
_SECONDS = {"date": 86_400, "clock": 3600}
_DAY = 86_400_000  # in milliseconds, which a float of days still resolves
#: A clock is regular if this share of its steps are within a tenth of the usual one.
_REGULAR_SHARE = 0.9
#: Periods are curves with gaps if they have at least this share of the points, and else visits.
_DENSE_SHARE = 0.25


def by_periods(roles: Roles) -> Curves | SparseCurves:
    """A curve for each period of each series. Readings at one clock time are averaged."""
    cut, times = roles.table.hints.cut, times_of(roles.time)
    if cut is None:
        raise _how_to_cut(times)
    subjects, notes = subject_codes(roles)[0], []
    if isinstance(cut, str) and (length := _LENGTH.fullmatch(cut)) and is_duration(length[2]):
        if times.unit not in _SECONDS:
            raise ValueError(f"cut={cut!r} needs dates or clock times; leave out its unit.")
        unit = "min" if length[2] == "m" else length[2]
        elapsed = times.wall * (_SECONDS[times.unit] / seconds_in([unit])[0])
        periods, axis = _even_periods(elapsed, float(length[1]))
        axis = replace(axis, label=f"{axis.label} ({unit})")
    elif isinstance(cut, str):
        check_choice(cut, "cut", PERIODS)
        if times.unit != "date":
            raise ValueError(f"cut={cut!r} needs dates; for other times, give the period's length.")
        ticks = (times.wall * _DAY).round().astype(np.int64)
        steady = _steady(ticks, subjects)
        if moved := np.count_nonzero(steady != ticks):
            seconds = np.abs(steady - ticks).max() / 1000
            notes.append(f"{counted(moved, 'time')} moved by up to {seconds:g} s onto the grid")
        periods, axis = _calendar_periods(steady.astype("M8[ms]"), cut, _ends_days(times, roles))
    else:
        periods, axis = _even_periods(times.wall, cut)
    curves = paired(subjects, pd.factorize(periods)[0])
    places, points = pd.factorize(axis.points, sort=True)
    cells, occupied = pd.factorize(curves * len(points) + places)
    if repeats := len(cells) - len(occupied):
        refuse_pooling(roles, times.wall, repeats)
        notes.append(f"{counted(repeats, 'reading')} averaged with others at the same time")
    readings = np.array([_means(cells, column.numbers()) for column in roles.values])
    first = first_rows(curves)
    constant = [each for each in roles.unused if _describes_periods(each, curves, first)]
    ids, meta, owned = _labels(roles, constant, periods[first], first)
    owners, places = np.divmod(occupied, len(points))
    label = roles.values[0].name if len(roles.values) == 1 else "value"
    axis = Axis(points, axis.label, axis.unit)
    sample = _sample(readings, owners, places, ids, meta, axis, label)
    if (owned != owned[0]).any():
        sample.roster = sample.roster.with_design(dict(zip(ids, owned)), None)
    else:
        sample.roster = sample.roster.with_design(None, True)
    sample.notes = (*notes, *sample.notes)
    sources = [f"id from {column.name!r}" for column in roles.ids]
    sample.origin = ", ".join(sources + [f"value from {c.name!r}" for c in roles.values[:1]])
    if len(roles.values) > 1:
        sample.origin = f"{len(roles.values):,} columns of series"
    sample.reading = {"cut": str(cut), "dayfirst": times.dayfirst}
    return sample


def _how_to_cut(times: Times) -> ValueError:
    """Only periods that are shorter than the series, and hold several readings, are offered."""
    distinct = np.unique(times.wall)
    if times.unit == "date" and len(distinct) > 1:
        step, span = np.diff(distinct).min(), np.ptp(distinct)
        if periods := [name for name, days in PERIODS.items() if 2 * step <= days <= span]:
            return Question.about("This is one long series", "cut", periods)
    return ValueError("This is one series; to make curves, set cut to the length of a period.")


def _steady(ticks: Array, subjects: Array) -> Array:
    """The times of a regular clock that slips or restarts, moved to its usual points in the day.
    Otherwise each slip would add a whole day of points to the grid."""
    steps = np.abs(np.diff(ticks))[np.diff(subjects) == 0]
    if not len(steps := steps[steps > 0]):
        steps = np.abs(np.diff(np.unique(ticks)))
    if not len(steps) or 2 * (usual := np.median(steps)) > _DAY:
        return ticks
    step = _DAY // round(_DAY / usual)
    is_regular = np.mean(np.abs(steps - step) <= step / 10) >= _REGULAR_SHARE
    codes, phases = pd.factorize(ticks % step)
    if _DAY % step or not is_regular or len(phases) == 1:
        return ticks
    phase = phases[np.bincount(codes).argmax()]
    return (ticks - phase + step // 2) // step * step + phase


def _even_periods(times: Array, length: float) -> tuple[Array, Axis]:
    if not length > 0:
        raise ValueError(
            f"cut must be a positive length or one of {list(PERIODS)}, not {length!r}."
        )
    elapsed = (times - times.min()) / length
    # Rounding must absorb the error of the times themselves, which is large beside a short period.
    error = 16 * np.spacing(np.abs(times).max()) / length
    digits = int(min(7, -np.log10(error)))
    number = np.floor(elapsed + max(error, 1e-9))
    places = (elapsed - number).round(digits) * length
    return number.astype(int) + 1, Axis(places + 0.0, "time in the period")


def _ends_days(times: Times, roles: Roles) -> bool:
    """Whether midnight closes a day. For new data, the model's grid says so."""
    fitted = roles.table.hints.fitted
    return fitted[0].unit == "clock" and fitted[0].span[1] == 24 if fitted else times.ends_days


def _calendar_periods(stamps: Array, cut: str, ends_days: bool) -> tuple[Array, Axis]:
    """Each row's period, and its place in it by the local clock."""
    days, day = stamps.astype("M8[D]"), np.timedelta64(1, "D")
    if cut == "day":
        days = days - (stamps == days) * day if ends_days else days
        return days, Axis((stamps - days) / day * 24, "time of day", "clock")
    if cut == "week":
        mondays = days - (days.astype(int) + 3) % 7  # 1970 began on a Thursday
        return mondays, Axis((stamps - mondays) / day, "days since Monday")
    # Every year is laid on a leap year's calendar, so that 1 March is always the same point.
    months, years = stamps.astype("M8[M]"), stamps.astype("M8[Y]")
    leap = (np.datetime64("2000-01") + (months - years)).astype("M8[ms]") + (stamps - months)
    return years, Axis((leap - np.datetime64("2000-01-01")) / day + 1, "day of the year")


def _means(cells: Array, numbers: Array) -> Array:
    is_seen = ~np.isnan(numbers)
    with np.errstate(invalid="ignore"):
        return np.bincount(cells, np.where(is_seen, numbers, 0)) / np.bincount(cells, is_seen)


def _describes_periods(column: Column, curves: Array, first: Array) -> bool:
    """As a holiday does: it changes between the periods, and never within one."""
    is_usable = column.kind != "time" and not column.is_empty
    return is_usable and not differ_within(curves, first, column) and column.n_distinct > 1


def _labels(
    roles: Roles, constant: list[Column], periods: Array, first: Array
) -> tuple[Array, Any, Array]:
    """The ids, covariates and series of the curves, whose `first` rows are in these periods."""
    owners = np.full(len(first), "")
    ids, meta = periods.astype(str), covariates([*roles.covariates, *constant], first)
    meta = pd.DataFrame(index=range(len(first))) if meta is None else meta
    if roles.table.hints.cut == "day":
        dates = pd.DatetimeIndex(periods)
        calendar = {
            "weekday": pd.Categorical.from_codes(dates.weekday, _WEEKDAYS, ordered=True),
            "weekend": dates.weekday >= _WEEKDAYS.index("Saturday"),
            "month": pd.Categorical(dates.month, range(1, 13), ordered=True),
        }
        meta = meta.assign(**{name: own for name, own in calendar.items() if name not in meta})
    if roles.ids:
        owners = joined_labels(roles.ids, first)
        ids = owners + "_" + ids
    if len(roles.values) > 1:
        ids = np.concatenate([f"{column.name}_" + ids for column in roles.values])
        owners = np.array([column.name for column in roles.values]).repeat(len(first))
        meta = pd.concat([meta.assign(series=c.name) for c in roles.values], ignore_index=True)
    return ids, meta, owners


def _sample(
    readings: Array, curves: Array, places: Array, ids: Array, meta: Any, axis: Axis, label: str
) -> Curves | SparseCurves:
    """Periods without any reading are left out, and counted."""
    count = len(ids) // len(readings)
    kept = np.concatenate([np.bincount(curves, ~np.isnan(row)) > 0 for row in readings])
    if not kept.any():
        raise ValueError("The table has no values.")
    meta = meta[kept].reset_index(drop=True) if len(meta.columns) else None
    sample: Curves | SparseCurves
    if len(curves) >= _DENSE_SHARE * count * len(axis):
        stacked = np.full((len(readings), count, len(axis)), np.nan)
        stacked[:, curves, places] = readings
        table = stacked.reshape(len(ids), -1)
        table = table if kept.all() else table[kept]
        sample = Curves(table, axis, ids[kept], meta, value_label=label)
    else:
        series, cells = np.nonzero(~np.isnan(readings))
        codes = np.cumsum(kept)[series * count + curves[cells]] - 1
        order = np.argsort(codes, kind="stable")
        times = Axis(axis.points[places[cells[order]]], axis.label, axis.unit)
        sample = gather(codes[order], ids[kept], times, readings[series, cells][order], meta, label)
    if not kept.all():
        sample.notes += (f"{counted(np.sum(~kept), 'empty period')} left out",)
    return sample
