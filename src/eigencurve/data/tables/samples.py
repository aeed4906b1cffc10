"""From a table to a sample that says how it was found."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from eigencurve.data.arrays import named_columns
from eigencurve.data.conforming import normalised
from eigencurve.data.curves import Curves
from eigencurve.data.intake import Sample
from eigencurve.data.tables import long, long_roles, series, wide, wide_roles
from eigencurve.data.tables.hints import LAYOUTS, Hints
from eigencurve.data.tables.layouts import layout_of
from eigencurve.data.tables.roles import Roles
from eigencurve.data.tables.runs import find_runs
from eigencurve.data.tables.steering import steered
from eigencurve.data.tables.table import Table, counted, listed

_BUILDERS = {
    "rows": wide.by_rows,
    "variables": wide.by_rows,
    "columns": wide.by_columns,
    "long": long.by_observations,
    "series": series.by_periods,
}


def find_roles(table: Table) -> Roles:
    table = steered(table)
    runs = find_runs(table)
    layout = layout_of(table, runs)
    if layout != "series":
        table.hints.refuse(f"to the layout {layout!r}", "cut")
    if layout in ("long", "series"):
        return long_roles.of_observations(table, layout)
    if layout == "columns":
        return wide_roles.of_columns(table)
    return wide_roles.of_rows(table, runs, layout)


def build(roles: Roles) -> Sample:
    table = roles.table
    sample = _BUILDERS[roles.layout](roles)
    if table.hints.subjects and table.find(table.hints.subjects) == roles.ids != []:
        sample.roster = replace(sample.roster, label=table.hints.subjects)
    if roles.layout != "series":
        sample.roster = sample.roster.with_design(roles.subjects, None)
    sample.reading = {"layout": roles.layout, "exclude": [], **sample.reading}
    remarks = list(table.remarks)
    if count := sum(column.n_declared_missing() for column in roles.values if table.hints.missing):
        sample.notes += (f"{counted(count, 'value')} taken as missing",)
    taken = {*table.hints.values, *named_columns(sample.meta)}
    unused = [column for column in roles.unused if column.name not in taken]
    if roles.groups is not None and unused:
        remarks.append(f"{listed(unused)} not used")
    return finished(sample, table.hints, LAYOUTS[roles.layout], table.notes, remarks)


def interpret(table: Table) -> Sample:
    return build(find_roles(table))


def finished(
    sample: Sample, hints: Hints, form: str, notes: Iterable[str] = (), remarks: Iterable[str] = ()
) -> Sample:
    """The sample with the user's labels, and with an `origin` that tells all that was done."""
    notes = (*notes, *sample.notes)
    found = ", ".join(filter(None, [form, sample.origin]))
    sample.origin = "; ".join([found, *(note.rstrip(".") for note in notes), *remarks])
    sample.notes = tuple(map(_sentence, notes))
    steering = {
        "table": hints.table,
        "exclude": list(hints.exclude),
        "where": {name: list(values) for name, values in hints.where.items()},
        "missing": list(hints.missing),
    }
    sample.reading = {**sample.reading, **{name: how for name, how in steering.items() if how}}
    sample.value_label = hints.value_label or sample.value_label
    return sample if hints.axis_label is None else _with_axis_label(sample, hints.axis_label)


def designed(sample: Sample, hints: Hints) -> Sample:
    """The sample with what the user has said of its subjects, their order and their spans."""
    subjects = False if hints.subjects == "none" else hints.subjects
    sample.roster = sample.roster.with_design(subjects, hints.serial)
    if hints.subjects is not None:
        sample.reading = {**sample.reading, "subjects": hints.subjects}
    return normalised(sample) if hints.normalise else sample


def _sentence(note: str) -> str:
    return note if note.endswith(".") else f"In reading: {note}."


def without_empty(curves: Sample) -> Sample:
    """Curves without any value are left out, and named."""
    if not isinstance(curves, Curves):
        return curves
    values = curves.values
    unsure = np.flatnonzero(np.isnan(values[:, 0]))
    empty = [row for row in unsure.tolist() if np.isnan(values[row]).all()]
    if not empty:
        return curves
    if len(empty) == len(curves):
        raise ValueError("The table has no values.")
    kept, values = np.delete(np.arange(len(curves)), empty), np.require(values, requirements="W")
    for place, row in enumerate(kept[empty[0] :].tolist(), empty[0]):
        values[place] = values[row]  # in place, since the values may be a large file
    fewer = curves.with_values(values[: len(kept)])
    fewer.roster = curves.roster.take(kept)
    if hasattr(fewer.meta, "iloc"):
        fewer.meta = fewer.meta.reset_index(drop=True)
    note = long.empty_note(curves.ids[empty], "curve")
    fewer.origin, fewer.notes = f"{curves.origin}; {note}", (*curves.notes, _sentence(note))
    return fewer


def _with_axis_label(sample: Sample, label: str) -> Sample:
    if not isinstance(sample, Curves):
        axis = replace(sample.axis(sample.times[:0]), label=label)
        return sample.labelled(sample.ids, axis, sample.value_label)
    if len(sample.axes) > 1:
        raise ValueError("axis_label does not apply to data with several axes; leave it out.")
    sample.axes = (replace(sample.axes[0], label=label),)
    return sample
