"""The roles in a table with a row for each observation."""

import numpy as np

from eigencurve.data.tables import names
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.groups import Groups
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.roles import (
    Roles,
    date_columns,
    given_time,
    is_monitored,
    stem,
    with_time,
)
from eigencurve.data.tables.steering import counts_rows
from eigencurve.data.tables.table import Table, counted

#: Labels that are not named as ids are ids only if they are fewer than this share of the rows.
_MAX_ID_SHARE = 0.7
#: Labels beside a series that change in fewer of its rows mark states, such as sleep, not devices.
_STATE_CHANGES = 0.3


def id_columns(table: Table) -> list[Column]:
    """The given ones; or one that is named as an id; or else a column of repeated labels."""
    hints = table.hints
    if hints.id:
        return table.named(hints.id)
    taken = given_time(table) + table.named(filter(None, [hints.value]))
    free = [column for column in table.columns if column not in taken and column.kind != "time"]
    named = [c for c in free if names.is_id(c) and 2 * np.count_nonzero(c.gaps()) < len(table)]
    if named:
        repeated = [c for c in named if c.n_distinct < len(table) or hints.layout == "long"]
        return sorted(repeated, key=lambda column: -column.n_distinct)[:1]
    labels = [c for c in free if c.kind == "text" or (c is table.columns[0] and c.kind == "number")]
    labels = [c for c in labels if not names.names_time(c.name) and not names.is_id(c)]
    has_other_time = any(
        names.names_time(c.name) and not names.names_year(c.name) for c in table.columns
    )
    years = [c for c in free if names.names_year(c.name) and has_other_time and hints.cut is None]
    # Among numbers, only the first column's may be ids, and only if they are whole.
    labels = [column for column in labels if column.kind == "text" or column.is_whole]
    repeated = [c for c in labels + years if 1 < c.n_distinct < _MAX_ID_SHARE * len(table)]
    return repeated[:1]


def of_observations(table: Table, layout: str) -> Roles:
    """A row for each observation: of subjects, or of a series that is to be cut."""
    hints = table.hints
    table = _without_doses(table)
    timed = [c for c in table.columns if c.kind == "time" or names.names_time(c.name)]
    timed = [column for column in timed if column.gaps().mean() < 0.5] or timed
    table = with_time(table, table.named(hints.time) or timed)
    ids = id_columns(table)
    if layout == "series" and ids and not hints.id and _marks_states(ids[0]):
        ids = []
    if layout == "long" and not ids:
        raise _which("id", list(filter(_could_be_id, table.columns)))
    groups = Groups(table, ids)
    rest = [column for column in table.columns if column not in ids]
    varying = [c for c in rest if len(groups) == len(table) or groups.differ_in(c)]
    try:
        time = _observed_time(table, rest, varying, layout)
        # If nothing but time varies, the values are flat.
        free = [c for c in varying if c not in time] or [c for c in rest if c not in time]
        values = _observed_values(table, free, layout, bool(ids))
    except Question as question:
        is_steered = hints.layout or hints.id or hints.time or hints.value or hints.cut
        if is_steered or layout == "series" or any(map(names.is_id, ids)):
            raise
        # That the table is long was only a guess.
        raise Question(question.problem, [*question.choices, {"layout": "variables"}]) from None
    is_settled = hints.layout or hints.fitted or layout == "series"
    if not is_settled and is_monitored(time[0], groups.codes):
        problem = "Each subject is followed day after day. Is a curve a day, or a whole record?"
        raise Question(problem, [{"cut": "day"}, {"layout": "long"}])
    constant = [c for c in rest if c not in (*varying, *time, *values) and ids and not c.is_empty]
    if len(ids) > 1 or layout == "series":  # no one of them is the curve's id
        constant += ids
    return Roles(table, layout, values, ids, time, constant, groups=groups)


def _could_be_id(column: Column) -> bool:
    is_label = column.kind != "number" or column.is_whole
    return is_label and not names.names_axis(column.name) and column.n_distinct < len(column.table)


def _without_doses(table: Table) -> Table:
    """In NONMEM's tables, a row is an observation only if its EVID and its MDV are 0; or, for
    want of those, its AMT."""
    flags = [name for name in ("EVID", "MDV") if table.find(name)]
    flags = flags or ["AMT"] * bool(table.find("DV") and table.hints.value != "AMT")
    steered = {name.upper() for name in table.hints.where}
    for name in (name for name in flags if name not in steered):
        for column in table.find(name):
            events = np.nan_to_num(column.parsed()) != 0
            note = f"{counted(events.sum(), 'row')} left out where {column.name!r} is not 0"
            table = table.without_rows(events, note)
    return table


def _marks_states(label: Column) -> bool:
    """Whether labels come and go along one series, instead of telling several apart."""
    table = label.table
    if names.is_id(label):
        return False
    stamps = date_columns(table.columns) or [c for c in table.columns if c.kind == "time"][:1]
    time = stamps or table.named(table.hints.time)
    if time and len(Groups(table, time)) < _MAX_ID_SHARE * len(table):
        return False
    changes = int(np.count_nonzero(np.diff(label.coded[0])))
    is_sparse = label.kind == "number" or label.gaps().any()
    comes_and_goes = label.n_distinct <= changes < _STATE_CHANGES * len(table)
    return bool(is_sparse) or label.is_yes_or_no or comes_and_goes


def _which(role: str, candidates: list[Column]) -> ValueError:
    if not candidates:
        return ValueError(f"No column can be the {role} of a table with a row for each value.")
    return Question.about(f"Which column is the {role}?", role, [c.name for c in candidates])


def _observed_time(
    table: Table, rest: list[Column], varying: list[Column], layout: str
) -> list[Column]:
    hints, parts = table.hints, date_columns(rest)
    if hints.time:
        given = table.named(hints.time)
        is_part = layout == "series" and len(given) == 1 and given[0] in parts
        if is_part and given[0].kind == "number" and isinstance(hints.cut, str):
            problem = f"The column {given[0].name!r} is only a part of the date"
            raise Question.about(problem, "time", [[column.name for column in parts]])
        return parts if is_part and given[0].is_clock and isinstance(hints.cut, str) else given
    if parts:
        return parts
    value = table.find(hints.value) if hints.value else []
    usable = [column for column in varying if column.kind != "text"]
    timed = [c for c in usable if c not in value and (c.kind == "time" or names.names_time(c.name))]
    timed = [column for column in timed if not names.names_bookkeeping(column.name)] or timed
    if isinstance(hints.cut, str):
        timed = [column for column in timed if column.kind == "time"] or timed
    if not timed and (worded := [c for c in varying if names.names_time(c.name)]):
        name = worded[0].name
        raise ValueError(f"The column {name!r} holds labels, not times; give numbers or dates.")
    if not timed and len(usable) < 2:  # each subject was seen at one time
        timed = [c for c in rest if c.kind != "text" and names.names_time(c.name)]
    if not timed and len(usable) == 2 and usable[0] not in value:
        return usable[:1]
    if not timed and len(usable) < 2:
        raise ValueError("The table needs a column of times beside its column of values.")
    if len(timed) != 1:
        raise _which("time", timed or [c for c in usable if c not in value])
    return timed


def _observed_values(table: Table, free: list[Column], layout: str, has_ids: bool) -> list[Column]:
    hints = table.hints
    if hints.value is not None:
        return [table.column(hints.value)]
    numeric = [c for c in free if c.kind == "number" and not names.names_bookkeeping(c.name)]
    numeric = [column for column in numeric if column.name or not counts_rows(column)]
    numeric = numeric or [column for column in free if column.is_yes_or_no]
    values = [column for column in numeric if column.name.lower() in ("value", "y")] or numeric
    if len(values) == 1:
        return values
    if layout == "long" or has_ids or not values:
        raise _which("value", values)
    titles = {column.name for column in values}
    are_numbered = (
        table.has_header and len(titles) == len(values) and len(set(map(stem, titles))) == 1
    )
    if are_numbered or hints.layout == "columns" or hints.pooled:
        return values
    choices = [{"layout": "columns"}, *({"value": column.name} for column in values)]
    raise Question("Are the columns series of one kind, or is one of them the value?", choices)
