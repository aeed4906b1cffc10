"""Scalar predictors, as columns of a design matrix."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from eigencurve.data.arrays import (
    as_column,
    finite_vector,
    first_seen,
    is_absent,
    is_frame,
    named_columns,
)
from eigencurve.data.axis import as_times
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Covariates:
    """Scalar predictors: numbers as they are, labels as indicators against their first level."""

    levels: dict[str, tuple[str, ...] | None]

    @classmethod
    def of(cls, table: Any) -> "Covariates":
        return cls(
            {
                name: None
                if column.dtype.kind in "fiub"
                else tuple(first_seen(column.astype(str))[1])
                for name, column in _columns(table).items()
            }
        )

    @classmethod
    def sorted(cls, table: Any, groups: str | None = None) -> "Covariates":
        """With levels that do not depend on the order of the rows: a category's own order, or
        else ascending. The numbers in a category, or in the column `groups`, are labels too."""
        levels = cls.of(table).levels
        for name, column in _columns(table).items():
            if levels[name] is None and name != groups and not hasattr(table[name], "cat"):
                continue
            distinct = np.unique(column)
            if any(map(is_absent, distinct)):
                raise ValueError(f"The covariate {name!r} has a missing entry; drop that curve.")
            ordered = getattr(getattr(table[name], "cat", None), "categories", distinct)
            present = set(distinct.astype(str))
            levels[name] = tuple(x for x in np.asarray(ordered).astype(str) if x in present)
        return cls(levels)

    @property
    def names(self) -> list[str]:
        return [term for name in self.levels for term in self.terms_of(name)]

    def terms_of(self, name: str) -> list[str]:
        levels = self.levels[name]
        return [name] if levels is None else [f"{name}={each}" for each in levels[1:]]

    def design(self, table: Any, count: int) -> Array:
        """A column of ones, then a column for each of `names`."""
        given, terms = _columns(table), [np.ones(count)]
        if not self.levels.keys() <= given.keys() or (given and not self.levels):
            raise ValueError(f"The fit has the covariates {list(self.levels)}, not {list(given)}.")
        for name, levels in self.levels.items():
            columns, label = [given[name]], f"The covariate {name!r}"
            if levels is not None:
                codes, distinct = first_seen(given[name])
                text = distinct.astype(str)
                if unknown := set(text) - set(levels):
                    raise ValueError(f"{label} has the unknown level '{min(unknown)}'.")
                columns = [(text == level)[codes] for level in levels[1:]]
            terms += [finite_vector(column, label, count) for column in columns]
        return np.column_stack(terms)


def _columns(table: Any) -> dict[str, Array]:
    if table is None or is_frame(table) or isinstance(table, Mapping):
        columns = named_columns(table)
    else:
        array = as_column(table)
        columns = {f"z{at}": column for at, column in enumerate(array.reshape(len(array), -1).T)}
    for name, column in columns.items():
        if column.dtype.kind in "mM":
            columns[name] = as_times(column, f"The covariate {name!r}")[0]
        elif column.dtype.kind == "O" and all(isinstance(cell, Real) for cell in column):
            columns[name] = column.astype(float)
        elif column.dtype.kind == "O" and any(map(is_absent, column)):
            raise ValueError(
                f"The covariate {name!r} has a missing entry; fill it, or drop that curve."
            )
    return columns
