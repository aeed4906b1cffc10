"""Whose curves a sample holds. This is the one place where a labelled table meets them."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eigencurve.data import labels
from eigencurve.data.arrays import as_column, first_seen, is_absent, is_frame, named_columns
from eigencurve.data.dependence import Clustered, Dependence, Independent, Serial
from eigencurve.numerics import Array

_ID_NAME = re.compile(
    r"(.*[_ .])?id|u?subjid|pid|seqn|(subject|patient|participant|sample|child)(id)?", re.IGNORECASE
)
_YEARS = range(1000, 2500)
#: Longer numbers are codes, or dates such as 20240131, and count no periods.
_LONGEST_PERIOD = 6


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
    #: Whose curve each one is. By default, curves with the same id are one subject's.
    groups: Array | None = None
    #: Whether the rows follow each other in time. By default they do if the ids are dates.
    serial: bool | None = None
    #: The ids in days, if a reader found them to be dates in some other form than ISO's.
    days: Array | None = None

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

    def with_design(self, subjects: Any, serial: bool | None) -> Self:
        """`subjects` is a label for each curve, the name of a covariate, or False for none."""
        if subjects is None and serial is None:
            return self
        if not isinstance(serial, bool | np.bool_ | None):
            raise ValueError(f"serial must be True or False, not {serial!r}.")
        groups = self.groups if subjects is None else self._groups_from(subjects)
        return replace(self, groups=groups, serial=self.serial if serial is None else bool(serial))

    def _groups_from(self, subjects: Any) -> Array:
        if subjects is False:
            return np.arange(self.count)
        if isinstance(subjects, str):
            columns = {self.label: self.ids, **named_columns(self.covariates)}
            if subjects not in columns:
                raise ValueError(
                    f"subjects must be one of {labels.listed(columns)}, not {subjects!r}."
                )
            subjects = columns[subjects]
        groups = as_column(self.column_of(subjects, "subjects"))
        if groups.shape != (self.count,):
            raise ValueError(f"subjects has shape {groups.shape} for {self.count} curves.")
        if groups.dtype.kind in "fOM" and any(map(is_absent, groups)):
            raise ValueError("subjects has a missing entry; give each curve its subject.")
        return groups

    @property
    def owners(self) -> Array:
        return self.ids if self.groups is None else self.groups

    @cached_property
    def dates(self) -> Array | None:
        """The ids in days, if they are dates."""
        if self.days is None and self.names is not None:
            return labels.as_days(self.names)
        return self.days

    @cached_property
    def periods(self) -> Array | None:
        """The ids of a series, if they number its periods: years, or a count up or down."""
        text = labels.as_text(self.names) if self.serial and self.names is not None else [""]
        if not all(name.isdecimal() and len(name) < _LONGEST_PERIOD for name in text):
            return None
        numbers = np.array(text).astype(np.int64)
        steps, are_years = np.diff(numbers), numbers.min() in _YEARS and numbers.max() in _YEARS
        return numbers if are_years or (steps > 0).all() or (steps < 0).all() else None

    @cached_property
    def time_order(self) -> Array:
        """The rows by date or period, or else as they stood before any indexing."""
        times = next((t for t in (self.dates, self.periods, self.numbers) if t is not None), None)
        return np.arange(self.count) if times is None else np.argsort(times, kind="stable")

    @cached_property
    def dependence(self) -> Dependence:
        """This is the one place that knows what is independent. Subjects go before time."""
        if self.names is not None or self.groups is not None:
            codes, distinct = first_seen(self.owners)
            if 1 < len(distinct) < self.count:
                return Clustered(codes)
        if self.serial or (self.serial is None and self.dates is not None):
            return Serial(self.time_order)
        return Independent(declared=self.serial is not None or self.groups is not None)

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            count=len(rows),
            names=None if self.names is None else self.names[rows],
            covariates=None if self.covariates is None else _rows_of(self.covariates, rows),
            numbers=rows if self.numbers is None else self.numbers[rows],
            index=None if self.index is None else self.index[rows],
            groups=None if self.groups is None else self.groups[rows],
            days=None if self.days is None else self.days[rows],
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

        Labelled input (pandas, xarray, a mapping from ids to values, or a table with a column of
        the ids) is matched by id. It may have further rows, but must have every id. Other input
        is taken by position.
        """
        if _maps_ids_to_values(table):
            return _rows_of(table, labels.find(self.ids, list(table), what))
        if self.names is not None and (own := self._labels_of(table)) is not None:
            return _rows_of(table, labels.find(self.names, own, what))
        if self.names is None and self._has_same_row_labels(table):
            return _rows_of(table, labels.find(self.index, table.index, what))
        self._warn_if_shuffled(table, what)
        if isinstance(table, Mapping):
            return {name: self.align(table[name], f"{what} {name!r}") for name in table}
        return table

    def values_of(self, table: Any, what: str) -> Any:
        """As `align`, but without a column that only tells the curves apart."""
        table = self.align(table, what)
        key = self._id_column(table)
        if key is None or len(set(labels.as_text(self.ids))) < self.count:
            return table
        return {name: column for name, column in named_columns(table).items() if name != str(key)}

    def column_of(self, table: Any, what: str) -> Any:
        """As `values_of`, for input that holds one value for each curve."""
        values = self.values_of(table, what)
        columns = named_columns(values) if _has_columns(values) else {}
        if len(columns) > 1:
            raise ValueError(f"{what} must be one column, but has {labels.listed(columns)}.")
        return next(iter(columns.values()), values)

    def positions_among(self, ids: Array, what: str) -> Array:
        """Where each curve is in a result that has these `ids`."""
        if self.names is not None and not np.array_equal(ids, np.arange(len(ids))):
            return labels.find(self.names, ids, what)
        if len(ids) != self.count:
            raise ValueError(f"{what} is of {len(ids)} curves, not these {self.count}.")
        return np.arange(self.count)

    def share_among(self, others: Any) -> float:
        """The share of the ids that are among these labels."""
        own, found = labels.spelled_alike(labels.as_text(self.ids), labels.as_text(others))
        return len(set(own) & set(found)) / len(set(own))

    def _labels_of(self, table: Any) -> Any:
        """A table's row labels, or None if it only has an order."""
        if hasattr(table, "coords"):
            return table.indexes.get(next(iter(table.dims), None))
        index = table.index if hasattr(table, "iloc") else None
        if index is not None and unnamed_index(table) is None:
            levels = (index.get_level_values(level) for level in range(index.nlevels))
            return next(filter(self._are_in, levels), index) if index.nlevels > 1 else index
        if (key := self._id_column(table)) is not None:
            return np.asarray(table[key])
        return None if index is None or self._only_numbers_rows(index) else index

    def _id_column(self, table: Any) -> Any:
        """The column that holds the ids. Numbers can be anything, so their name must say so too."""
        if self.names is None or not _has_columns(table):
            return None
        for name in getattr(table, "columns", table):
            named = name == self.label or _ID_NAME.fullmatch(str(name))
            column = np.asarray(table[name])
            if not (named or column.dtype.kind in "OUTM") or not self._are_in(column):
                continue
            if named or len(set(labels.as_text(column))) == len(column):
                return name
        return None

    def _are_in(self, column: Any) -> bool:
        """Whether a column holds most of the ids, so that a few mistyped ones are then named."""
        return np.array_equal(column, self.ids) or self.share_among(column) > 0.5

    def _has_same_row_labels(self, table: Any) -> bool:
        """Whether this is a sorted or filtered part of the curves' own pandas table."""
        index = unnamed_index(table)
        if index is None or self.index is None or labels.counts_rows(table.index):
            return False
        return bool(np.isin(self.index, index).all())

    def _warn_if_shuffled(self, table: Any, what: str) -> None:
        """If the curves' labels are 0..n-1 out of order, pandas would match where we do not."""
        if not hasattr(table, "iloc") or not labels.counts_rows(table.index):
            return
        own = self.index if self.names is None else self.names
        if own is None or own.dtype.kind not in "iu" or np.array_equal(own, table.index):
            return
        if np.array_equal(np.sort(own), table.index):
            warnings.warn(
                f"{what} has the default index, so it is taken by position; but the curves are "
                "labelled with the same numbers in another order. To match by them, name the "
                "index with rename_axis('id'); to confirm the position, pass to_numpy().",
                stacklevel=2,
            )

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


def _has_columns(table: Any) -> bool:
    return is_frame(table) or (isinstance(table, Mapping) and not _maps_ids_to_values(table))


def _maps_ids_to_values(table: Any) -> bool:
    if not (isinstance(table, Mapping) and table):
        return False
    return all(value is None or np.isscalar(value) for value in table.values())


def _rows_of(table: Any, rows: Array) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows]
    if hasattr(table, "isel"):
        return table.isel({next(iter(table.dims)): rows})
    if _maps_ids_to_values(table):
        return as_column(list(table.values()))[rows]
    return {name: column[rows] for name, column in named_columns(table).items()}
