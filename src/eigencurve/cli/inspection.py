"""`eigencurve inspect`: what a file holds, and how else it could be read."""

import shlex
from collections import deque
from pathlib import Path

import numpy as np

from eigencurve.cli import inputs
from eigencurve.cli.options import Reading
from eigencurve.data import Curves
from eigencurve.data.arrays import named_columns
from eigencurve.data.description import describe
from eigencurve.data.intake import Sample
from eigencurve.data.tables import choice
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.hints import MAX_LISTED, Hints, Options, Question
from eigencurve.data.tables.roles import NO_TIME, Roles
from eigencurve.data.tables.runs import are_wells, find_runs
from eigencurve.data.tables.samples import build, find_roles
from eigencurve.data.tables.table import listed
from eigencurve.io import arrays, files, folders
from eigencurve.io.reading import is_folder_of_curves, read_path

_SHOWN_ROWS, _SHOWN_POINTS = 5, 6
#: Each reading that is offered has been tried, which takes a while for a large file.
_MAX_TRIED = 24


def run(name: Path, reading: Reading) -> None:
    options = inputs.given(reading)
    with files.on_disk(name) as path, inputs.complaints_about(name):
        try:
            found, others = _show(path, options)
            print(f"To fit this:\n  {_command(name, options)}")
        except Question as question:
            print(f"The reading is unclear. {question.problem.removesuffix('; correct it, or')}")
            found, others = "", list(question.choices)
        readings = _readings(path, [{**options, **other} for other in others])
    readings.pop(found, None)
    if readings:
        print("\nOther readings:" if found else "\nReadings:")
    for description, own in readings.items():
        print(f"  {_command(name, own)}\n    {description}")


def _command(name: Path, options: Options) -> str:
    return f"eigencurve fit {shlex.quote(str(name))} {inputs.as_flags(options)}".rstrip()


def _show(path: Path, options: Options) -> tuple[str, list[Options]]:
    """Print each step of the reading. Gives its description, and options that might change it."""
    hints, others = inputs.hints_of(options), []
    if is_folder_of_curves(path):
        first = folders.curve_files(path)[0][0]
        others += _show_tables(first, hints)
    elif not arrays.is_array(path):
        others += _show_tables(path, hints)
        others += _show_roles(find_roles(files.table_in(path, hints)))
    sample = _read(path, options)
    print(f"Read {describe(sample)}\n\n{_first_rows(sample)}\n")
    return describe(sample), others


def _read(path: Path, options: Options) -> Sample:
    return inputs.regridded(read_path(path, inputs.hints_of(options)), options.get("grid"))


def _show_tables(path: Path, hints: Hints) -> list[Options]:
    tables = choice.numbered(files.tables_in(path, hints))
    print(f"Tables in {path.name}:")
    for number, table in enumerate(tables, start=1):
        print(f"  {number}: {choice.outline(table)}: {listed(table.columns)}")
    print()
    return [{"table": number + 1} for number in range(len(tables)) if len(tables) > 1]


def _show_roles(roles: Roles) -> list[Options]:
    kept = _kept_by_cutting(roles)
    columns = {
        "id": roles.ids,
        "time": roles.time,
        "values": roles.values,
        "covariates": roles.covariates + kept,
        "not used": [column for column in roles.unused if column not in kept],
    }
    print(f"Roles:\n  {'layout':<12}{roles.layout}")
    for role, own in columns.items():
        count = f" ({len(own):,} columns)" * (len(own) > MAX_LISTED)
        if own:
            print(f"  {role:<12}{listed(own)}{count}")
    print()
    return _other_roles(roles)


def _kept_by_cutting(roles: Roles) -> list[Column]:
    """Only once a series is cut does it show which columns describe its periods."""
    if roles.layout != "series":
        return []
    try:
        covariates = named_columns(build(roles).meta)
    except ValueError:  # it is reported after the roles, which help to explain it
        return []
    return [column for column in roles.unused if column.name in covariates]


def _other_roles(roles: Roles) -> list[Options]:
    """Another column as the value; or, for a table of numbers, another layout."""
    if roles.groups is not None:
        return [{"value": column.name} for column in roles.unused if column.kind == "number"]
    runs = find_runs(roles.table)
    if roles.layout == "rows" and len(runs) > 1:
        return [{"value": run.prefix or run.suffix} for run in runs]
    is_numeric = all(column.kind != "text" for column in roles.table.columns)
    others: list[Options] = [{"layout": "columns"}] * is_numeric
    if roles.layout == "columns" and runs and not are_wells(runs):
        others.append({"layout": "rows", "time": None})
    return others + [{"layout": "variables", "time": None}] * (roles.table.has_header and not runs)


def _readings(path: Path, untried: list[Options]) -> dict[str, Options]:
    """The options that give a sample, by its description. Further questions get each answer."""
    found: dict[str, Options] = {}
    queue = deque(untried)
    for _ in range(_MAX_TRIED):
        if not queue:
            break
        options = queue.popleft()
        try:
            sample = _read(path, options)
        except Question as question:
            # The guess at another layout is not worth a further question.
            if not any(answer.get("time") == NO_TIME for answer in question.choices):
                queue += [{**options, **answer} for answer in question.choices[:MAX_LISTED]]
        except ValueError:
            continue
        else:
            if len(sample) > 1:
                found.setdefault(describe(sample), options)
    return found


def _first_rows(sample: Sample) -> str:
    """The top left corner of the curves; or the first visits."""
    if isinstance(sample, Curves):
        axis, values = sample.axes[-1], np.asarray(sample.values[:_SHOWN_ROWS], float)
        values = values.reshape(len(values), -1)[:, : min(len(axis), _SHOWN_POINTS)]
        rows = [["id", *axis.show(axis.points[:_SHOWN_POINTS], 6)]]
        rows += [[str(id), *(f"{x:.6g}" for x in row)] for id, row in zip(sample.ids, values)]
    else:
        axis, ids = (
            sample.axis(sample.times[:_SHOWN_ROWS]),
            sample.ids[sample.subjects[:_SHOWN_ROWS]],
        )
        rows = [["id", axis.label, sample.value_label]]
        visits = zip(ids, axis.show(axis.points, 6), sample.values)
        rows += [[str(id), time, f"{value:.6g}"] for id, time, value in visits]
    widths = [max(map(len, column)) + 2 for column in zip(*rows)]
    return "\n".join("".join(map(str.rjust, row, widths)) for row in rows)
