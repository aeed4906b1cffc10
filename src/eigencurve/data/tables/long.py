"""Curves or visits from a table with a row for each observation, once the roles are known."""

from typing import Any

import numpy as np
import pandas as pd

from eigencurve.data import labels
from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.tables import names
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.dates import times_of
from eigencurve.data.tables.groups import covariates, joined_labels, paired
from eigencurve.data.tables.hints import Options, Question
from eigencurve.data.tables.roles import Roles
from eigencurve.data.tables.table import counted
from eigencurve.numerics import Array

#: Fewer repeated times than this share of the rows are chance, or a change of the clocks.
_MANY_REPEATS = 0.1
#: Whole numbers with no more levels than this may be kinds of row: a stage, a channel, a month.
_MAX_KINDS = 12
#: A question offers to keep each of this many kinds.
_OFFERED_KINDS = 4


def gather(
    codes: Array, ids: Array, axis: Axis, values: Array, meta: Any, label: str
) -> Curves | SparseCurves:
    """Visits; or curves, if every subject has each time once. `axis` has each row's time."""
    if curves := _on_one_grid(codes, len(ids), axis, values):
        return Curves(*curves, ids, meta, value_label=label)
    if np.isinf(values).any():
        raise ValueError(
            f"{ids[codes[np.isinf(values).argmax()]]} has an infinite {label}; correct it."
        )
    notes = []
    if (is_gap := np.isnan(values)).any():
        if is_gap.all():
            raise ValueError("The table has no values.")
        notes.append(f"{counted(is_gap.sum(), 'row')} without a value left out")
        is_seen = np.bincount(codes[~is_gap], minlength=len(ids)) > 0
        if not is_seen.all():
            notes.append(empty_note(ids[~is_seen], "subject"))
            rows = is_seen[codes]
            codes, values = (np.cumsum(is_seen) - 1)[codes[rows]], values[rows]
            axis, ids = Axis(axis.points[rows], axis.label, axis.unit), ids[is_seen]
            meta = None if meta is None else meta[is_seen].reset_index(drop=True)
    unlabelled = SparseCurves(codes, axis.points, values, meta)
    visits = unlabelled.labelled(ids, Axis(axis.points[:0], axis.label, axis.unit), label)
    if repeats := n_repeats(visits):
        notes.append(f"{counted(repeats, 'repeated time')} kept as repeated measurements")
    visits.notes = tuple(notes)
    return visits


def empty_note(ids: Array, noun: str) -> str:
    named = labels.listed(labels.as_text(ids))
    return f"{counted(len(ids), noun)} without values left out ({named})"


def n_repeats(visits: SparseCurves) -> int:
    is_same = visits.times[1:] == visits.times[:-1]
    return int(is_same.sum() - is_same[visits.starts[1:-1] - 1].sum())


def _on_one_grid(codes: Array, count: int, axis: Axis, values: Array) -> tuple[Array, Axis] | None:
    if len(values) % count:
        return None
    owners, times = codes.reshape(count, -1), axis.points.reshape(count, -1)
    in_order = (np.diff(times[0]) > 0).all() and (times == times[0]).all()  # as most tables are
    if in_order and (owners == np.arange(count, dtype=codes.dtype)[:, None]).all():
        table = np.require(values.reshape(count, -1), requirements="W")
        return table, Axis(times[0].copy(), axis.label, axis.unit)
    places, points = pd.factorize(axis.points, sort=True)
    if count * len(points) != len(values):
        return None
    places += codes * np.int64(len(points))
    seen, cells = np.zeros(len(values), bool), np.empty(len(values))
    seen[places], cells[places] = True, values
    return (cells.reshape(count, -1), Axis(points, axis.label, axis.unit)) if seen.all() else None


def subject_codes(roles: Roles) -> tuple[Array, Array]:
    """Each row's subject, and each subject's first row. Every row needs an id."""
    assert roles.groups is not None
    for column in roles.ids:
        column.ids()
    return roles.groups.codes, roles.groups.first


def refuse_pooling(roles: Roles, points: Array, repeats: int) -> None:
    """Rows with one id and time that a label tells apart are different things, and no repeats."""
    hints = roles.table.hints
    if hints.pooled or repeats < _MANY_REPEATS * len(points):
        return
    occasions = paired(subject_codes(roles)[0], pd.factorize(points)[0])
    splits = {c: paired(occasions, c.coded[0]).max() for c in roles.unused if _could_be_kind(c)}
    # The label that parts the most repeats; of several, the one with the fewest levels.
    column = max(splits, key=lambda c: (splits[c], -c.n_distinct), default=None)
    if column is None or splits[column] == occasions.max():
        return
    kinds = column.coded[1][:_OFFERED_KINDS].to_pylist()
    choices: list[Options] = [{"where": {**hints.where, column.name: kind}} for kind in kinds]
    choices.append({"id": [each.name for each in (*roles.ids, column)]})
    choices.append({"exclude": [*hints.exclude, column.name]})
    problem = f"Rows with the same id and time differ in {column.name!r}"
    raise Question(f"{problem}. Keep one kind of row, keep each apart, or pool them?", choices)


def _could_be_kind(column: Column) -> bool:
    if names.names_bookkeeping(column.name):
        return False
    if column.kind == "number":
        return column.is_whole and column.n_distinct <= _MAX_KINDS
    return 2 * column.n_distinct <= len(column.table)


def by_observations(roles: Roles) -> Curves | SparseCurves:
    codes, first = subject_codes(roles)
    (value,), times = roles.values, times_of(roles.time)
    meta = covariates(roles.covariates, first)
    axis = Axis(times.points, roles.time[-1].name if len(roles.time) < 3 else "date", times.unit)
    sample = gather(codes, joined_labels(roles.ids, first), axis, value.numbers(), meta, value.name)
    if isinstance(sample, SparseCurves):
        refuse_pooling(roles, times.points, n_repeats(sample))
    sources = " and ".join(repr(column.name) for column in roles.ids)
    sample.origin = f"id from {sources}, value from {value.name!r}"
    sample.reading = {
        "id": [column.name for column in roles.ids],
        "time": ",".join(column.name for column in roles.time),
        "value": value.name,
        "dayfirst": times.dayfirst,
    }
    return sample
