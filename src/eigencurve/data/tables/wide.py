"""Curves from a table with a row or a column for each, once the roles are known."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from eigencurve.data.axis import Axis, past_midnight
from eigencurve.data.curves import Curves
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.dates import times_of
from eigencurve.data.tables.groups import covariates, joined_labels
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.roles import Roles
from eigencurve.data.tables.table import listed
from eigencurve.numerics import Array


def by_rows(roles: Roles) -> Curves:
    table, run = roles.table, roles.run
    titles = tuple(column.name for column in roles.values)
    axis = run.axis() if run else None
    if roles.layout == "variables":
        axis = Axis.variables(list(titles))
    ids = table.index if table.index is None or table.rows is None else table.index[table.rows]
    ids = joined_labels(roles.ids) if roles.ids else ids
    curves = Curves(
        table.matrix(roles.values),
        axis,
        ids,
        covariates(roles.covariates),
        value_label=run.value_label if run else "value",
    )
    if len(roles.ids) == 1:
        curves.roster = replace(curves.roster, days=_as_days(roles.ids[0]))
    curves.headers = titles if table.has_header else None
    sources = [repr(column.name) if column.name else "the row names" for column in roles.ids]
    curves.origin = f"id from {' and '.join(sources)}" if sources else ""
    aside = [c for c in roles.covariates if c.kind == "number" and not c.is_empty]
    if aside and not table.has_header:
        curves.notes = (f"{listed(aside)} taken as labels, and no part of the curves",)
    return curves


def _as_days(ids: Column) -> Array | None:
    """Ids that could be dates of either order, without `dayfirst`, stay mere labels."""
    with suppress(ValueError):
        if ids.kind == "time" and ids.times.unit == "date":
            return ids.times.wall
    return None


def by_columns(roles: Roles) -> Curves:
    table, axis = roles.table, None
    if roles.time:
        points, unit, *_ = times_of(roles.time)
        points = past_midnight(points) if unit == "clock" else points
        name = roles.time[-1].name
        if len(np.unique(points)) < len(points):
            raise _repeated(roles, unit == "date")
        axis = Axis(points, name if table.has_header and name else "t", unit)
    ids = [column.name for column in roles.values] if table.has_header else None
    curves = Curves(np.ascontiguousarray(table.matrix(roles.values).T), axis, ids)
    if roles.unused:
        curves.notes = (f"{listed(roles.unused)} left out, as no curves",)
    return curves


def _repeated(roles: Roles, is_dated: bool) -> ValueError:
    problem = f"The time in {listed(roles.time)} repeats"
    choices: list[dict[str, str]] = [
        {"layout": "long", "id": column.name} for column in roles.unused if column.kind == "text"
    ]
    choices += [{"cut": "day"}] * is_dated
    return Question(problem, choices) if choices else ValueError(f"{problem}; correct it.")
