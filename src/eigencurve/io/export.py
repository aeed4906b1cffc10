"""Results as CSV files in which a spreadsheet leaves every label as it was written."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigencurve.data import Domain
from eigencurve.io.atomic import replacing
from eigencurve.model import Model
from eigencurve.model.adjustment import Effect
from eigencurve.multilevel import Levels
from eigencurve.numerics import Array

#: A spreadsheet would run, round or reformat text that starts like a formula or a number...
_AT_RISK = r"^[=+\-@\t\r']|^[\d.][\d.,:/ eE+\-%]*$"
#: ...but it shows these as they are.
_HARMLESS = r"^(0|-?[1-9]\d{0,10})$|^-?(0|[1-9]\d{0,6})\.\d{0,5}[1-9]$|^\d{4}-\d\d-\d\d$"

Columns = Mapping[str, Any]


def as_text(labels: Any) -> Any:
    """Labels, with the apostrophe that marks text where one is needed. `ec.read` removes it."""
    text = pa.array(np.asarray(labels).astype(str))
    risky = pc.and_not(
        pc.match_substring_regex(text, _AT_RISK), pc.match_substring_regex(text, _HARMLESS)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def write_csv(columns: Columns, file: Any) -> None:
    arrays = [
        as_text(column)
        if np.asarray(column).dtype.kind in "OUT"
        else pa.array(np.ascontiguousarray(column), from_pandas=True)
        for column in columns.values()
    ]
    pyarrow.csv.write_csv(pa.table(arrays, names=as_text(list(columns)).to_pylist()), file)


def save_csv(columns: Columns, path: Path) -> None:
    with replacing(path) as scratch:
        write_csv(columns, str(scratch))


def numbered(prefix: str, rows: Array) -> Columns:
    return {f"{prefix}_{k}": row for k, row in enumerate(rows, start=1)}


def coordinates(domain: Domain, taken: Collection[str]) -> Columns:
    """Where each cell in use lies, under names that are not `taken`."""
    return {name + " (grid)" * (name in taken): at for name, at in _coordinates(domain).items()}


def _coordinates(domain: Domain) -> Columns:
    """Several variables follow one another."""
    if domain.parts:
        depth = max(len(part.axes) for part in domain.parts.values())
        own = [
            [*_coordinates(part).values(), *[np.full(part.size, "")] * depth][:depth]
            for part in domain.parts.values()
        ]
        mixed = [len({each.dtype.kind for each in axis}) > 1 for axis in zip(*own)]
        axes = [
            np.concatenate([a.astype(str) if text else a for a in axis])
            for axis, text in zip(zip(*own), mixed)
        ]
        names = np.repeat(list(domain.parts), [part.size for part in domain.parts.values()])
        return {"variable": names, **numbered("point", axes)}  # type: ignore[arg-type]
    cells = np.arange(domain.size) if domain.cells is None else domain.cells
    return {
        axis.label: (
            np.array(axis.show(axis.points)) if axis.names or axis.unit != "number" else axis.points
        )[index]
        for axis, index in zip(domain.axes, np.unravel_index(cells, domain.shape))
    }


def components_table(model: Model) -> Columns:
    domain = model.space.domain
    results = {
        "weight": domain.weights,
        "mean": model.flat_mean,
        **numbered("component", model.basis),
    }
    return {**coordinates(domain, results), **results}


def reliability_table(levels: Levels) -> Columns:
    domain = levels.within.domain
    values = domain.flatten(levels.reliability)
    return {**coordinates(domain, ["reliability"]), "reliability": values}


def effects_table(effects: Sequence[Effect]) -> Columns:
    """A row for each term and point. The effects are of one model."""
    domain, terms = effects[0].domain, [term for effect in effects for term in effect.terms]
    results = {
        name: np.concatenate([domain.flatten(getattr(each, name)).ravel() for each in effects])
        for name in ("estimate", "lower", "upper", "standard_error")
    }
    p_values = [each.p_value for each in effects for _ in each.terms]
    points = coordinates(domain, taken=["term", "p_value", *results])
    return {
        "term": np.repeat(terms, domain.size),
        **{name: np.tile(column, len(terms)) for name, column in points.items()},
        **results,
        "p_value": np.repeat(p_values, domain.size),
    }


def variance_table(model: Model) -> Columns:
    shares = model.explained_variance_ratio
    return {
        "component": np.arange(1, len(shares) + 1),
        "eigenvalue": model.eigenvalues,
        "explained_variance_ratio": shares,
        "cumulative": shares.cumsum(),
    }
