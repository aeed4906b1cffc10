"""Columns whose names differ only in a number or a time: 850nm, 852nm; 00:00, 00:30."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from eigencurve.data.axis import Axis, past_midnight
from eigencurve.data.tables import cells, headers, names, times
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.table import Table, listed
from eigencurve.data.units import is_duration, seconds_in

_NUMBERED = re.compile(
    r"(\D*?)((?:(?<![^\s_=])-)?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)\+?(\D*|\s*cm-1)", re.IGNORECASE
)
_HOURS_AND_MINUTES = re.compile(r"(\d+) ?h (\d+) ?min(?: (\d+) ?s)?")
#: A run is judged to hold numbers by this many of its first columns.
_JUDGED = 9
#: A second run is a rival if it is at least this share as long as the first.
_RIVAL_SHARE = 0.25
#: Fewer unevenly numbered columns among others, such as IL2, IL4, IL10 and CRP, are variables.
CLEAR_RUN = 12


class Run(NamedTuple):
    columns: list[Column]
    prefix: str
    suffix: str
    kind: str

    @property
    def is_bare(self) -> bool:
        return self.kind == "number" and self.prefix.lower() in ("", "x") and not self.suffix

    @property
    def is_timed(self) -> bool:
        """Whether the names themselves show that these are points along an axis."""
        if self.kind != "number" or self.suffix:
            return True
        return not self.is_bare and names.names_time(self.prefix)

    @property
    def value_label(self) -> str:
        is_unnamed = self.is_bare or names.names_time(self.prefix) or len(self.prefix) < 3
        return "value" if is_unnamed else self.prefix

    def axis(self) -> Axis:
        titles = [_in_hours(column.name) for column in self.columns]
        if self.kind == "month":
            months = np.array([times.MONTHS[title.lower()] for title in titles])
            wraps = np.diff(months) < 0  # a season that runs on past New Year
            return Axis.of(months + 12 * np.r_[0, wraps.cumsum()] * (wraps.sum() == 1), "month")
        if self.kind == "time":
            points, unit, *_ = times.parse(pa.array(titles), self.columns[0].table.hints.dayfirst)
            points = past_midnight(points) if unit == "clock" else points
            return Axis(Axis.of(points).points, "time", unit)
        parsed = [parts.groups() for parts in map(_NUMBERED.fullmatch, titles) if parts]
        prefixes, digits, suffixes = zip(*parsed)
        numbers = cells.numbers_in([number.replace(",", ".") for number in digits])
        if np.isnan(numbers).any():
            raise ValueError(f"The header {digits[np.isnan(numbers).argmax()]!r} is not a number.")
        # In day-7, day0 and in R's X.7, X0, the mark that only some names have is a minus.
        marked = np.array([prefix.endswith(("-", ".")) for prefix in prefixes])
        numbers = numbers if marked.all() else np.where(marked, -numbers, numbers)
        label = self.suffix
        if is_duration(label):  # in the unit of the earliest
            seconds = seconds_in([_bare(suffix) for suffix in suffixes])
            earliest = np.argmin(numbers * seconds)
            numbers, label = numbers * (seconds / seconds[earliest]), _bare(suffixes[earliest])
        numbers = np.r_[[0] * (len(titles) - len(parsed)), numbers]  # a baseline
        label = label or ("" if self.is_bare or self.value_label != "value" else self.prefix)
        return Axis.of(numbers, label or None)


def _in_hours(title: str) -> str:
    if not (parts := _HOURS_AND_MINUTES.fullmatch(title)):
        return title
    hours, minutes, seconds = (int(part or 0) for part in parts.groups())
    return f"{hours + minutes / 60 + seconds / 3600:.9f} h"


def _bare(suffix: str) -> str:
    return suffix.strip(" _()[]")


def find_runs(table: Table) -> list[Run]:
    """Every run of two or more numeric columns, the longest first."""
    if not table.has_header:
        return []
    is_time = times.are_times(pa.array([column.name.lower() for column in table.columns]))
    spelled: dict[tuple[str, str, str], list[Column]] = defaultdict(list)
    for column, timed in zip(table.columns, is_time):
        if timed:
            spelled["", "", "time"].append(column)
        elif column.name.lower() in times.MONTHS:
            spelled["", "", "month"].append(column)
        elif parts := _NUMBERED.fullmatch(_in_hours(column.name)):
            spelled[parts[1].strip(" _.-=("), _bare(parts[3]), "number"].append(column)
    runs: dict[tuple[str, str, str], Run] = {}
    for (prefix, suffix, kind), columns in spelled.items():
        key = prefix.casefold(), "duration" if is_duration(suffix) else suffix.casefold(), kind
        runs.setdefault(key, Run([], prefix, suffix, kind)).columns.extend(columns)
    for run in runs.values():
        run.columns.sort(key=lambda column: column.position)
    return sorted(filter(_holds_numbers, runs.values()), key=lambda run: -len(run.columns))


def _holds_numbers(run: Run) -> bool:
    first = run.columns[:_JUDGED]
    return len(first) > 1 and 2 * sum(column.kind == "number" for column in first) > len(first)


def are_wells(runs: list[Run]) -> bool:
    """Whether the runs are the rows of a plate: A1, A2, B1, B2."""
    return len(runs) > 1 and all(re.fullmatch("[A-P]", run.prefix + run.suffix) for run in runs)


def likely_run(runs: list[Run], n_numeric: int) -> Run | None:
    """The run that is likely to hold curves, given how many columns are numeric."""
    if not runs or len(runs[0].columns) < 3:
        return None
    run = runs[0]
    if run.is_bare or run.is_timed:
        return run
    if 2 * sum(len(each.columns) for each in runs) < n_numeric:
        return None
    is_short = len(runs) == 1 and len(run.columns) < min(CLEAR_RUN, n_numeric)
    return None if is_short and not headers.is_even(run.axis().points) else run


def choose_run(runs: list[Run], value: str | None) -> Run:
    """The run that holds the curves; `value` picks one by the text of its names."""
    if value is not None:
        wanted = value.casefold().strip("_ ")
        for run in runs:
            if wanted in (run.prefix.casefold(), run.suffix.casefold()):
                return run
        raise ValueError(f"No run of numbered columns is named {value!r}.")
    run = runs[0]
    rivals = [each for each in runs if len(each.columns) >= _RIVAL_SHARE * len(run.columns)]
    if len(rivals) > 1:
        firsts = listed([each.columns[0] for each in rivals])
        choices = [{"value": each.prefix or each.suffix} for each in rivals]
        raise Question(f"The columns form more than one run ({firsts})", choices)
    columns, members = run.columns[0].table.columns, set(run.columns)
    first, last = columns.index(run.columns[0]), columns.index(run.columns[-1])
    for column in columns[first:last]:
        if column not in members and column.kind == "number" and not column.is_empty:
            problem = (
                f"The column {column.name!r} lies among the points {columns[first].name!r} to "
                f"{columns[last].name!r}, but its name is not like theirs; correct it, or"
            )
            raise Question.about(problem, "exclude", [[*column.table.hints.exclude, column.name]])
    has_baseline = first and columns[first - 1].name.lower() == "baseline"
    if has_baseline and run.kind == "number" and run.axis().points.min() > 0:
        return run._replace(columns=[columns[first - 1], *run.columns])
    return run
