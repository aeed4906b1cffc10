"""Several variables as one sample: numbers in a table, or functions on their own grids."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from eigencurve.data import labels, xarrays
from eigencurve.data.arrays import as_numbers, is_absent, is_frame, named_columns
from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves
from eigencurve.data.domain import Domain
from eigencurve.data.intake import as_curves, frame_sample
from eigencurve.data.sparse import SparseCurves
from eigencurve.data.subjects import Subjects
from eigencurve.numerics.blocks import SideBySide

#: Up to this size, variables are joined in memory, which makes each pass quicker.
_MAX_COPIED_CELLS = 20_000_000
#: Enough rows to tell a column of numbers from one of labels.
_JUDGED_ROWS = 2000
_NUMBER = re.compile(r"[+-]?[\d.]+([eE][+-]?\d+)?")


def as_variables(table: Any, names: tuple[str, ...] | None = None) -> Curves:
    """A table of named variables. Columns of text become covariates; `names` picks columns."""
    if isinstance(table, SparseCurves):
        raise ValueError("Vector PCA needs a row for each sample, not visits.")
    if xarrays.is_xarray(table) and not isinstance(table, Mapping):
        table = Curves(table)
    if isinstance(table, Curves):
        return table.with_values(table.values, (Axis.variables(named_points(table.axes[0])),))
    if is_frame(table) and names is None:
        return as_curves(frame_sample(table, layout="variables"), None, "Vector PCA")
    if not (is_frame(table) or isinstance(table, Mapping)):
        values = as_numbers(table, "The table")
        if values.ndim != 2:
            raise ValueError(f"The table needs rows and columns, but has shape {values.shape}.")
        return Curves(values, Axis.variables([f"x{at}" for at in range(values.shape[1])]))
    columns = {str(name): table[name] for name in getattr(table, "columns", table)}
    if is_frame(table):
        ids = labels.ids_of(table)
    else:  # a mapping's series need not share their order
        ids = next((own for own in map(labels.ids_of, columns.values()) if own is not None), None)
        columns = columns if ids is None else Subjects.of(len(ids), ids).align(columns, "Column")
    numeric = [name for name in names or columns if names or _is_numeric(columns[name])]
    if absent := [name for name in numeric if name not in columns]:
        raise ValueError(f"The table lacks the fitted variables {', '.join(absent)}.")
    if not numeric:
        raise ValueError("The table has no numeric columns.")
    values = np.column_stack([as_numbers(columns[name], f"Column {name!r}") for name in numeric])
    meta = named_columns({name: columns[name] for name in columns if name not in numeric})
    return Curves(values, Axis.variables(numeric), ids, meta or None)


def named_points(axis: Axis) -> list[str]:
    """The names that an axis's points have as variables."""
    return list(axis.names or (f"{point:g}" for point in axis.points))


def _is_numeric(column: Any) -> bool:
    """Whether a column is mostly numbers, so that a stray word is an error and not a label."""
    entries = np.asarray(column)
    if entries.dtype.kind in "OUS":
        cells = [str(entry) for entry in entries[:_JUDGED_ROWS] if not is_absent(entry)]
        return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    return entries.dtype.kind in "fiub"


def join_variables(variables: Mapping[str, Curves], domain: Domain) -> Curves:
    """Several variables end to end, for the subjects of the first one that has ids."""
    with_ids = [name for name, curves in variables.items() if curves.roster.names is not None]
    leader = (with_ids or list(variables))[0]
    subjects, parts, orders = variables[leader].roster, [], []
    notes: list[str] = []
    for name, curves in variables.items():
        parts.append(curves.rows.select(domain.parts[name].cells))
        order = None
        notes += curves.notes
        if name in with_ids:
            rows = labels.find(subjects.ids, curves.ids, f"The variable {name!r}")
            if len(extra := np.delete(curves.ids, rows)):
                others = labels.listed(labels.as_text(extra))
                notes.append(f"{name!r} also has {others}, left out since {leader!r} does not.")
            if not np.array_equal(rows, np.arange(len(curves))):
                _require_ids(variables, with_ids)
                order = rows
        elif len(curves) != subjects.count:
            raise ValueError(
                f"The variables must share their samples, but {leader!r} has {subjects.count} "
                f"and {name!r} has {len(curves)}."
            )
        orders.append(order)
    values = SideBySide(parts, orders, subjects.count)
    joined = Curves(values if subjects.count * domain.size > _MAX_COPIED_CELLS else values[:])
    joined.roster = _with_any_covariates(subjects, variables)
    joined.notes = tuple(dict.fromkeys(notes))
    return joined


def _require_ids(variables: Mapping[str, Curves], with_ids: list[str]) -> None:
    if without := [name for name in variables if name not in with_ids]:
        raise ValueError(
            f"The variables' subjects differ in order, so {without[0]!r} needs ids too."
        )


def _with_any_covariates(subjects: Subjects, variables: Mapping[str, Curves]) -> Subjects:
    """The first variable's covariates serve if it has no ids of its own."""
    first = next(iter(variables.values()))
    return subjects if first.meta is None else subjects.with_covariates(first.meta)
