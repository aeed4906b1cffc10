"""Rows that share the labels in some columns."""

from typing import Any

import numpy as np
import pandas as pd

from eigencurve.data.tables.column import Column
from eigencurve.data.tables.table import Table
from eigencurve.numerics import Array

#: Most columns that vary within groups show it in this many rows.
_FIRST_ROWS = 2000


class Groups:
    """Each row's group, numbered in order of appearance, and each group's first row."""

    def __init__(self, table: Table, columns: list[Column]) -> None:
        self.codes = np.zeros(len(table), np.int32) if not columns else columns[0].coded[0]
        for column in columns[1:]:
            self.codes = paired(self.codes, column.coded[0])
        self.first = first_rows(self.codes)

    def __len__(self) -> int:
        return len(self.first)

    def differ_in(self, column: Column) -> bool:
        return differ_within(self.codes, self.first, column)


def differ_within(codes: Array, first: Array, column: Column) -> bool:
    """Whether some group has two values in a column."""
    is_numeric = column.kind == "number" and not column.has_words()
    for count in (_FIRST_ROWS, None):
        some = column.numbers(count) if is_numeric else column.coded[0][:count]
        if ((some != some[first[codes[: len(some)]]]) & (some == some)).any():
            return True
    return False


def paired(codes: Array, others: Array) -> Array:
    """A code for each pair of codes, in order of appearance."""
    return pd.factorize(codes.astype(np.int64) * (int(others.max()) + 1) + others)[0]


def first_rows(codes: Array) -> Array:
    """Where each code first appears, if they are numbered in that order."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=highest.dtype))


def is_unique(columns: list[Column]) -> bool:
    table = columns[0].table
    return len(Groups(table, columns)) == len(table)


def joined_labels(columns: list[Column], rows: Array | slice = slice(None)) -> Array:
    """The labels of some columns, joined by underscores. Blank ones are passed over."""
    labels = columns[0].labels(rows)
    for column in columns[1:]:
        own = column.labels(rows)
        labels = labels + np.where((labels == "") | (own == ""), "", "_") + own
    return labels


def covariates(columns: list[Column], rows: Array | slice = slice(None)) -> Any:
    named: dict[str, Any] = {}
    for column in columns:
        name = column.name or f"column {column.position + 1}"
        named[f"{name} ({column.position + 1})" if name in named else name] = column.covariate(rows)
    return pd.DataFrame(named) if named else None
