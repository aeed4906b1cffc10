"""What the names of columns say: which identify subjects, which are time, and which form a grid."""

import calendar
import itertools
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from eigencurve.data.axis import Axis, past_midnight
from eigencurve.data.tables import cells
from eigencurve.data.tables.table import Column, Table, listed

_ID = (
    r"\w*(subj|patient)\w*|id|pid|seqn|participant|person|individual|sample|name|curve|station|"
    r"meter|animal|child"
)
#: These name an axis. Those after them may as well name a row: one day's curve, one year's.
_AXIS = (
    r"t|x|time\w*|age(days|weeks|months|years|yrs)?|wave\w*|lambda|nm|freq\w*|hz|depth|position|"
    r"distance|shift|ms|sec(ond)?s?|min(ute)?s?|h|hours?|hrs?"
)
_CALENDAR = r"date\w*|days?|doy|weeks?|wk|months?|years?|visit\w*"
_BOOKKEEPING = r"fold|split|rows?|rownames|index|flag|visit|rep(licate)?|occasion"
_NUMBERED = re.compile(
    r"(\D*?)((?:(?<![^\s_=])-)?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(\D*|\s*cm-1)", re.IGNORECASE
)
_SECONDS = {
    name: seconds
    for names, seconds in [
        ("s sec", 1),
        ("min mins", 60),
        ("h hr hrs", 3600),
        ("d day days", 86400),
        ("w wk wks week weeks", 604800),
    ]
    for name in names.split()
}
_SUMMARIES = r"(grand )?totals?|sum|mean|average|avg|median|std|std ?dev"
#: These can as well be a child, a state or a country.
_DOUBTFUL_SUMMARIES = r"sd|sem|se|min|max"
_MONTHS = {
    name.lower(): at
    for names in (calendar.month_abbr, calendar.month_name)
    for at, name in enumerate(names)
    if at
}


def _mentions(name: str, pattern: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", " ", name).lower())
    # A lone letter counts as a whole name, but not as a word in a longer one.
    return any(re.fullmatch(pattern, word) for word in words if len(word) > 1 or len(words) == 1)


def names_id(name: str) -> bool:
    return _mentions(name, _ID) and not _mentions(name, "time|date|age|weight|height|count")


def is_id(column: Column) -> bool:
    """Named as an id. Among numbers, sample_size is a variable and sample_no an id."""
    if column.kind != "number":
        return names_id(column.name)
    words = re.sub(r"(?i)(?<![a-z])(no|nr|num|number|code)\b|\W|[_\d]", "", column.name).lower()
    return _mentions(column.name, "id") or bool(re.fullmatch(_ID, words))


def summaries(labels: list[str]) -> list[bool]:
    """Which labels name a summary. Max or SD do so only next to a sure one, such as Mean."""
    words = [label.strip().lower().rstrip(":") for label in labels]
    either = re.compile(f"{_SUMMARIES}|{_DOUBTFUL_SUMMARIES}")
    found: list[bool] = []
    for possible, group in itertools.groupby(words, lambda word: bool(either.fullmatch(word))):
        block = list(group)
        found += [possible and any(re.fullmatch(_SUMMARIES, word) for word in block)] * len(block)
    return found


def names_axis(name: str) -> bool:
    return _mentions(name, _AXIS)


def names_time(name: str) -> bool:
    return _mentions(name, f"{_AXIS}|{_CALENDAR}")


def names_bookkeeping(name: str) -> bool:
    return bool(re.fullmatch(_BOOKKEEPING, name.lower()))


class Run(NamedTuple):
    """Columns whose names differ only in a number or a time: 850nm, 852nm; 00:00, 00:30."""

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
        return (
            self.kind != "number"
            or bool(self.suffix)
            or (not self.is_bare and names_time(self.prefix))
        )

    @property
    def value_label(self) -> str:
        return (
            "value"
            if self.is_bare or names_time(self.prefix) or len(self.prefix) < 3
            else self.prefix
        )

    def axis(self) -> Axis:
        names = [column.name for column in self.columns]
        if self.kind == "month":
            months = np.array([_MONTHS[name.lower()] for name in names])
            wraps = np.diff(months) < 0  # a season that runs on past New Year
            return Axis.of(months + 12 * np.r_[0, wraps.cumsum()] * (wraps.sum() == 1), "month")
        if self.kind == "time":
            points, unit, *_ = cells.parse_times(names, self.columns[0].table.hints.dayfirst)
            points = past_midnight(points) if unit == "clock" else points
            return Axis(Axis.of(points).points, "time", unit)
        parsed = [parts for parts in map(_NUMBERED.fullmatch, names) if parts]
        numbers = np.array([float(parts[2].replace(",", ".")) for parts in parsed])
        # In day-7, day0 and in R's X.7, X0, the mark that only some names have is a minus.
        marked = np.array([parts[1].endswith(("-", ".")) for parts in parsed])
        numbers = numbers if marked.all() else np.where(marked, -numbers, numbers)
        if len({_SECONDS.get(parts[3].strip(" _()[]").lower()) for parts in parsed}) > 1:
            seconds = np.array([_SECONDS[parts[3].strip(" _()[]").lower()] for parts in parsed])
            numbers = numbers * seconds / seconds[0]
        numbers = np.r_[[0] * (len(names) - len(parsed)), numbers]  # a baseline
        label = self.suffix or ("" if self.is_bare or self.value_label != "value" else self.prefix)
        return Axis.of(numbers, label or None)


def find_runs(table: Table) -> list[Run]:
    """Every run of two or more numeric columns, the longest first."""
    groups: dict[tuple[str, ...], list[Column]] = defaultdict(list)
    spelling: dict[tuple[str, ...], tuple[str, str, str]] = {}
    for column in table.columns if table.has_header else ():
        if cells.looks_like_time(column.name):
            key = "", "", "time"
        elif column.name.lower() in _MONTHS:
            key = "", "", "month"
        elif parts := _NUMBERED.fullmatch(column.name):
            key = parts[1].strip(" _.-=("), parts[3].strip(" _()[]"), "number"
        else:
            continue
        folded = (
            key[0].casefold(),
            "duration" if key[1].lower() in _SECONDS else key[1].casefold(),
            key[2],
        )
        groups[folded].append(column)
        spelling.setdefault(folded, key)
    runs = [Run(columns, *spelling[key]) for key, columns in groups.items() if len(columns) > 1]
    numeric = [
        run
        for run in runs
        if 2 * sum(c.kind == "number" for c in run.columns[:9]) > len(run.columns[:9])
    ]
    return sorted(numeric, key=lambda run: -len(run.columns))


def choose_run(runs: list[Run], value: str | None) -> Run:
    """The run that holds the curves; `value` picks one by the text of its names."""
    if value is not None:
        matching = [
            run
            for run in runs
            if value.casefold().strip("_ ") in (run.prefix.casefold(), run.suffix.casefold())
        ]
        if not matching:
            raise ValueError(f"No run of numbered columns is named {value!r}.")
        return matching[0]
    run = runs[0]
    if len(runs) > 1 and 4 * len(runs[1].columns) >= len(run.columns):
        raise ValueError(
            f"The columns form more than one run ({listed([each.columns[0] for each in runs])}); "
            f"set value to the one to use, such as {run.prefix or run.suffix!r}, or set layout."
        )
    first, last, members = run.columns[0], run.columns[-1], set(run.columns)
    for column in first.table.columns[first.position : last.position]:
        if column not in members and column.kind == "number" and not column.is_empty:
            raise ValueError(
                f"The column {column.name!r} lies among the points {first.name!r} to "
                f"{last.name!r}, but its name is not like theirs; correct it, or move it aside."
            )
    before = first.table.columns[first.position - 1]
    if (
        first.position
        and before.name.lower() == "baseline"
        and run.kind == "number"
        and run.axis().points.min() > 0
    ):
        return run._replace(columns=[before, *run.columns])
    return run
