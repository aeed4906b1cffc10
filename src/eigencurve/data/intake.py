"""From whatever a user passes to a sample."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from eigencurve.data.arrays import as_numbers, is_absent, is_frame, named_columns, refuse_options
from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves, as_axes
from eigencurve.data.domain import Domain
from eigencurve.data.sparse import SparseCurves

Sample: TypeAlias = Curves | SparseCurves


def as_sample(data: Any, grid: Any = None) -> Sample:
    """Curves or visits. For visits, `grid` is left to the caller."""
    from_frame = is_frame(data)
    data = frame_sample(data, grid) if from_frame else data
    if isinstance(data, SparseCurves):
        return data
    if isinstance(data, Curves):
        if grid is None:
            return data
        if data.has_grid and not (from_frame or data.is_numbered):
            refuse_options("to Curves that have their own", grid=grid)
        regridded = data.with_values(data.values, as_axes(grid))
        if data.reading and not np.array_equal(data.axes[0].points, regridded.axes[0].points):
            regridded.reading = {**data.reading, "grid": "given"}
        return regridded
    if isinstance(data, Mapping):
        raise ValueError("The data is a mapping; use fit_multivariate for several variables.")
    return Curves(data, grid)


def frame_sample(
    frame: Any, grid: Any = None, layout: str | None = None, like: Mapping[str, Any] = {}
) -> Sample:
    """A data frame, read as `ec.read` would, or `like` a long table with the same columns."""
    from eigencurve.data.tables import Hints, from_frame, interpret, is_long

    table = from_frame(frame, Hints(layout))
    if like.get("layout") == "long" and {like["time"], like["value"], *like["id"]} <= set(
        table.names
    ):
        table.hints = Hints(
            "long", tuple(like["id"]), like["time"], like["value"], dayfirst=like.get("dayfirst")
        )
        return interpret(table)
    width, shape = frame.shape[1], None if grid is None else list(map(len, as_axes(grid)))
    points, indexed = table.columns[-width:], len(table.columns) > width
    if layout != "variables" and width <= 30 and table.has_header and is_long(table):
        if layout:
            raise ValueError(
                "This is a long table, with several rows for each subject; pass ec.read(table)."
            )
        return interpret(table)
    plain = shape == [width] or not (table.has_header or indexed or layout == "variables")
    if plain and all(column.kind == "number" for column in points):
        sample: Sample = Curves(
            table.matrix(points), ids=table.columns[0].labels() if indexed else None
        )
        sample.reading = {"layout": "rows"} if table.has_header else {}
    else:
        sample = interpret(table)
    if sample.names is None and hasattr(frame, "index") and len(sample) == len(frame):
        sample.names = np.asarray(frame.index)
    return sample


def describe(sample: Sample, domain: Domain | None = None) -> str:
    """One line on what a sample holds; `domain` is that of a model which it conforms to."""
    if domain is not None and domain.parts:
        sizes = [
            f"{name} on {' x '.join(map(str, part.shape))} points"
            for name, part in domain.parts.items()
        ]
        return f"{len(sample):,} samples of {', '.join(sizes)}."
    if (
        domain is not None
        and isinstance(sample, Curves)
        and (domain.axes[0].names or domain.axes[0].span != (0, 1))
    ):
        sample = sample.with_values(sample.values, domain.axes)
    if isinstance(sample, SparseCurves):
        axes: tuple[Axis, ...] = (sample.axis(sample.times),)
        size = f"{len(sample):,} subjects with {len(sample.times):,} visits"
    else:
        axes, noun = sample.axes, "variables" if sample.axes[0].names else "points"
        size = f"{len(sample):,} samples of {' x '.join(f'{len(axis):,}' for axis in axes)} {noun}"
        size = size.replace("samples", "curves") if noun == "points" and len(axes) == 1 else size
    size = re.sub(r"(?<![\d,])1 (\w+)s\b", r"1 \1", size)
    spans = ", ".join(f"{axis.label} {axis.extent}" for axis in axes)
    spans = (
        spans
        if isinstance(sample, SparseCurves) or sample.has_grid
        else "no grid: evenly on 0 to 1"
    )
    names = list(named_columns(sample.meta))
    covariates = f"covariates {', '.join(names[:8])}{', ...' * (len(names) > 8)}" if names else ""
    return "; ".join(filter(None, [f"{size} ({spans})", sample.origin, covariates])) + "."


def two_or_more(sample: Any) -> Any:
    if len(sample) < 2:
        raise ValueError(
            "The data has one curve, but variation needs a sample of two or more. A long series "
            "can be cut into periods when it is read."
        )
    return sample


def as_curves(data: Any, grid: Any, purpose: str) -> Curves:
    sample = as_sample(data, grid)
    if isinstance(sample, SparseCurves):
        raise ValueError(
            f"{purpose} needs curves on a shared grid. "
            "ec.fit(data).reconstruct(data) makes them from visits."
        )
    return sample


def as_variables(table: Any, names: tuple[str, ...] | None = None) -> Curves:
    """A table of named variables. Columns of text become covariates; `names` picks columns."""
    if isinstance(table, SparseCurves):
        raise ValueError("Vector PCA needs a row for each sample, not visits.")
    if isinstance(table, Curves):
        own = table.axes[0].names or [f"{point:g}" for point in table.axes[0].points]
        return table.with_values(table.values, (Axis.variables(list(own)),))
    if is_frame(table) and names is None:
        return as_curves(frame_sample(table, layout="variables"), None, "Vector PCA")
    if not (is_frame(table) or isinstance(table, Mapping)):
        values = as_numbers(table, "The table")
        if values.ndim != 2:
            raise ValueError(f"The table needs rows and columns, but has shape {values.shape}.")
        return Curves(values, Axis.variables([f"x{at}" for at in range(values.shape[1])]))
    columns = {str(name): table[name] for name in getattr(table, "columns", table)}
    numeric = [name for name in names or columns if names or _is_numeric(columns[name])]
    if absent := [name for name in numeric if name not in columns]:
        raise ValueError(f"The table lacks the fitted variables {', '.join(absent)}.")
    if not numeric:
        raise ValueError("The table has no numeric columns.")
    values = np.column_stack([as_numbers(columns[name], f"Column {name!r}") for name in numeric])
    meta = named_columns({name: columns[name] for name in columns.keys() - set(numeric)})
    return Curves(values, Axis.variables(numeric), getattr(table, "index", None), meta or None)


def _is_numeric(column: Any) -> bool:
    """Whether a column is mostly numbers, so that a stray word is an error and not a label."""
    entries = np.asarray(column)
    if entries.dtype.kind in "OUS":
        cells = [str(entry) for entry in entries[:2000] if not is_absent(entry)]
        return (
            sum(bool(re.fullmatch(r"[+-]?[\d.]+([eE][+-]?\d+)?", cell)) for cell in cells)
            > len(cells) / 2
        )
    return entries.dtype.kind in "fiub"


def join_variables(variables: Mapping[str, Curves], domain: Domain) -> Curves:
    """Several variables on the same subjects, end to end."""
    (first_name, first), *_ = variables.items()
    named = [(name, curves) for name, curves in variables.items() if curves.names is not None]
    for name, curves in variables.items():
        if len(curves) != len(first):
            raise ValueError(
                f"The variables must share their samples, but {first_name!r} has {len(first)} "
                f"and {name!r} has {len(curves)}."
            )
    for name, curves in named[1:]:
        if not np.array_equal(curves.ids, named[0][1].ids):
            raise ValueError(f"The ids of {name!r} and {named[0][0]!r} differ; sort them alike.")
    parts = [
        curves.rows.select(domain.parts[name].cells).read() for name, curves in variables.items()
    ]
    return Curves(np.hstack(parts), ids=named[0][1].ids if named else None, meta=first.meta)
