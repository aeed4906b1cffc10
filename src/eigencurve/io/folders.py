"""A folder with a file for each curve."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from eigencurve.data import Axis
from eigencurve.data.intake import Sample
from eigencurve.data.tables import roles
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.dates import times_of
from eigencurve.data.tables.hints import Hints, Question
from eigencurve.data.tables.long import gather
from eigencurve.data.tables.samples import finished, without_empty
from eigencurve.data.tables.steering import counts_rows, steered
from eigencurve.data.tables.table import Table, counted
from eigencurve.data.units import unit_of
from eigencurve.io import spectra, text, workbooks
from eigencurve.io.files import table_in

MAX_FILES = 200_000
_TEXT = (".csv", ".tsv", ".txt", ".dat", ".tab", ".asc", ".dpt", ".xy", ".prn")
_KNOWN = (*_TEXT, *workbooks.SUFFIXES, *spectra.SUFFIXES, *text.PACKED)
#: A line about a folder quotes this many of its files' different notes.
_MAX_NOTES = 3


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the name of a file before any complaint about it."""
    try:
        yield
    except Question as question:
        raise Question(f"{name}: {question.problem}", question.choices) from question
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _suffix(path: Path) -> str:
    """Numbers, as in leaf.001 and leaf.002, are all one extension."""
    return ".0" if path.suffix[1:].isdigit() else path.suffix.lower()


def is_table(path: Path) -> bool:
    return _suffix(path) in _KNOWN and path.stem.lower() != "readme"


def curve_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of the usual extensions, or else of the commonest; and the others."""
    files = sorted(p for p in folder.iterdir() if p.is_file() and p.name[0] not in ".~")
    counts = Counter(_suffix(path) for path in files if path.stem.lower() != "readme")
    commonest, most = counts.most_common(1)[0] if counts else ("", 0)
    wanted = _KNOWN if 2 * sum(counts[suffix] for suffix in _KNOWN) >= most else (commonest,)
    taken = {path for path in files if _suffix(path) in wanted and path.stem.lower() != "readme"}
    if not 0 < len(taken) <= MAX_FILES:
        raise ValueError(f"The folder has {len(taken):,} tables; it needs from 1 to {MAX_FILES:,}.")
    return sorted(taken), [path for path in files if path not in taken]


def _time_and_value(table: Table) -> tuple[list[Column], Column]:
    hints = table.hints
    given = table.named(filter(None, [hints.value]))
    usable = [c for c in table.columns if c.kind != "text" and not c.is_empty and c not in given]
    time = table.named(hints.time) or roles.date_columns(usable)
    if not time and usable:
        is_pair = len(usable) + len(given) == 2
        time = [usable[0] if is_pair else roles.time_among(usable) or usable[0]]
    values = given or [column for column in usable if column not in time]
    if len(values) > 1:
        values = [column for column in values if not counts_rows(column)] or values
    if not time or not values:
        raise ValueError("It has fewer than two columns of numbers.")
    if len(values) > 1:
        raise Question.about("Which column is the value?", "value", [c.name for c in values])
    return time, values[0]


def _id(path: Path) -> str:
    if path.suffix.lower() in text.PACKED:
        return _id(path.with_suffix(""))
    return path.stem


def read_folder(folder: Path, hints: Hints) -> Sample:
    """Each file is one curve, named after it."""
    hints.refuse("to a folder", "layout", "id", "cut")
    paths, skipped = curve_files(folder)
    times, values = [], []
    units: dict[str, str] = {}
    notes: Counter[str] = Counter()
    remarks: Counter[str] = Counter()
    for path in paths:
        with naming(path.name):
            table = steered(table_in(path, hints))
            table = roles.with_time(table, _time_and_value(table)[0])
            time, value = _time_and_value(table)
            times.append(times_of(time))
            values.append(value.numbers())
        if path.suffix.lower() in spectra.SUFFIXES:  # whose columns are named by their units
            units.setdefault(f"{value.name} by {unit_of(time[0].name) or time[0].name}", path.name)
        notes.update(table.notes)
        remarks.update(table.remarks)
    if len(units) > 1:
        kinds = "; ".join(f"{name} has {unit}" for unit, name in list(units.items())[:_MAX_NOTES])
        raise ValueError(f"The spectra differ in their units ({kinds}); give each kind a folder.")
    stems = list(map(_id, paths))
    ids = np.array(stems if len(set(stems)) == len(stems) else [path.name for path in paths])
    labels = (time[-1].name, value.name) if table.has_header else ("t", "value")
    axis = Axis(np.concatenate([each.points for each in times]), labels[0], times[0].unit)
    codes = np.arange(len(paths)).repeat(list(map(len, values)))
    sample = gather(codes, ids, axis, np.concatenate(values), None, labels[1])
    said = _tallied(remarks)
    if skipped:
        kinds = ", ".join(sorted({path.suffix or path.name for path in skipped}))
        said.append(f"{counted(len(skipped), 'other file')} left out ({kinds})")
    return without_empty(finished(sample, hints, "a file for each curve", _tallied(notes), said))


def _tallied(notes: Counter[str]) -> list[str]:
    told = [f"{note} in {counted(count, 'file')}" for note, count in notes.most_common(_MAX_NOTES)]
    untold = notes.total() - sum(count for _, count in notes.most_common(_MAX_NOTES))
    return told + [f"and {untold:,} more such remarks"] * bool(untold)
