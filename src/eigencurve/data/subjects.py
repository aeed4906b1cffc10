"""Whose curves a sample holds. This is the one place where a labelled table meets them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigencurve.data import labels
from eigencurve.data.arrays import as_column, is_frame, named_columns
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Subjects:
    """The labels of the rows of a sample or a model. They survive indexing."""

    count: int
    #: The curves' own ids, if they have any.
    names: Array | None = None
    #: What the ids are called: the column or the dimension that they came from.
    label: str = "id"
    #: A frame or a mapping, with a row for each curve.
    covariates: Any = None
    #: Each curve's row number in the sample that it was taken from; None if that is this one.
    numbers: Array | None = None
    #: Each curve's row label in the pandas table that it came from, if that has no name.
    index: Array | None = None

    @classmethod
    def of(cls, count: int, ids: Any = None, covariates: Any = None) -> Self:
        if ids is None:
            return cls(count).with_covariates(covariates)
        names = np.array(labels.as_text(ids) if getattr(ids, "nlevels", 1) > 1 else ids)
        if names.shape != (count,):
            raise ValueError(f"ids has shape {names.shape} for {count} curves.")
        subjects = cls(count, names, name_of(ids, "id"), index=unnamed_index(ids))
        return subjects.with_covariates(covariates)

    @property
    def ids(self) -> Array:
        """The curves' own ids, or else their row numbers."""
        if self.names is not None:
            return self.names
        return np.arange(self.count) if self.numbers is None else self.numbers

    def with_covariates(self, table: Any) -> Self:
        if table is None:
            return self if self.covariates is None else replace(self, covariates=None)
        table = self.align(table, "meta")
        for name, column in named_columns(table).items():
            if len(column) != self.count:
                raise ValueError(f"meta[{name!r}] has {len(column)} rows for {self.count} curves.")
        index = unnamed_index(table) if self.index is None else self.index
        return replace(self, covariates=table, index=index)

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            count=len(rows),
            names=None if self.names is None else self.names[rows],
            covariates=None if self.covariates is None else _rows_of(self.covariates, rows),
            numbers=rows if self.numbers is None else self.numbers[rows],
            index=None if self.index is None else self.index[rows],
        )

    def rows_named(self, names: Array) -> Array:
        """Every row that has one of these ids, in their order."""
        written = labels.as_text(names)
        wanted, own = labels.spelled_alike(written, labels.as_text(self.ids))
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(own):
            rows.setdefault(name, []).append(row)
        if absent := [name for name, key in zip(written, wanted) if key not in rows]:
            raise KeyError(f"No curve has the id {labels.listed(absent)}.")
        return np.array([row for key in wanted for row in rows[key]], dtype=np.intp)

    def align(self, table: Any, what: str) -> Any:
        """A table's rows in the order of the curves; `what` names it in errors.

        Labelled input (pandas, xarray, a mapping from ids to values, or a frame with a column of
        the ids) is matched by id. It may have further rows, but must have every id. Other input
        is taken by position, and so is everything if the curves have no ids of their own.
        """
        if self.names is not None and (own := self._labels_of(table)) is not None:
            return _rows_of(table, labels.find(self.names, own, what))
        if _maps_ids_to_values(table):
            return _rows_of(table, labels.find(self.ids, list(table), what))
        if isinstance(table, Mapping):
            return {name: self.align(table[name], f"{what} {name!r}") for name in table}
        return table

    def positions_among(self, ids: Array, what: str) -> Array:
        """Where each curve is in a result that has these `ids`."""
        if self.names is not None and not np.array_equal(ids, np.arange(len(ids))):
            return labels.find(self.names, ids, what)
        if len(ids) != self.count:
            raise ValueError(f"{what} is of {len(ids)} curves, not these {self.count}.")
        return np.arange(self.count)

    def resample(self, generator: np.random.Generator, order: Array) -> Array:
        """The rows of one bootstrap sample. `order` ranks the curves by their data alone, so
        that the order of the rows does not matter."""
        return order[generator.integers(self.count, size=self.count)]

    def _labels_of(self, table: Any) -> Any:
        """A table's row labels, or None if it only has an order."""
        if hasattr(table, "coords"):
            return table.indexes.get(next(iter(table.dims), None))
        index = table.index if hasattr(table, "iloc") else None
        if index is not None and (any(index.names) or index.dtype.kind not in "iu"):
            return index
        if is_frame(table) and self.label in table.columns and self._are_in(table[self.label]):
            return np.asarray(table[self.label])
        return None if index is None or self._only_numbers_rows(index) else index

    def _are_in(self, column: Any) -> bool:
        """Whether a column holds most of the ids: one that is merely called id need not."""
        own, other = labels.spelled_alike(labels.as_text(self.ids), labels.as_text(column))
        return 2 * len(set(own) & set(other)) > len(set(own))

    def _only_numbers_rows(self, index: Any) -> bool:
        """Whether this is 0..n-1, or what is left of it after the same selection as the curves'."""
        earlier = (rows for rows in (self.numbers, self.index) if rows is not None)
        return labels.counts_rows(index) or any(np.array_equal(index, rows) for rows in earlier)


def name_of(series: Any, default: str) -> str:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) and name else default


def unnamed_index(table: Any) -> Array | None:
    """The row labels of a pandas table, if they are whole numbers without a name."""
    if hasattr(table, "iloc") and not any(table.index.names) and table.index.dtype.kind in "iu":
        return np.asarray(table.index)
    return None


def _maps_ids_to_values(table: Any) -> bool:
    return isinstance(table, Mapping) and bool(table) and all(map(np.isscalar, table.values()))


def _rows_of(table: Any, rows: Array) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    if hasattr(table, "isel"):
        return table.isel({next(iter(table.dims)): rows})
    if _maps_ids_to_values(table):
        return as_column(list(table.values()))[rows]
    return {name: column[rows] for name, column in named_columns(table).items()}
