"""A table: named columns, and a record of what was left out on the way to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from eigencurve.data.tables import cells
from eigencurve.data.tables.column import Column
from eigencurve.data.tables.hints import MAX_LISTED, Hints
from eigencurve.data.tables.stores import Store
from eigencurve.numerics import Array

#: Codes for missing values are looked for in this many rows at a time, to need little memory.
_BLOCK_ROWS = 1000


@dataclass(eq=False)
class Table:
    """The `names` of the columns in a store, which may repeat."""

    store: Store
    names: list[str]
    hints: Hints
    has_header: bool = True
    decimal: str = "."
    #: The place in the file of each of the store's rows.
    lines: Array | range | None = None
    #: The title above the table, and its sheet.
    title: str = ""
    #: A label for each of the store's rows, for want of a column of ids.
    index: Array | None = None
    #: The store's rows and columns that are in use; None is all of them.
    rows: Array | None = None
    positions: Sequence[int] | None = None
    #: What was guessed or left out. The `notes` concern data, so a model's summary repeats them.
    remarks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    columns: list[Column] = field(init=False)

    def __post_init__(self) -> None:
        names = cells.as_labels(pa.array(self.names, pa.string())).to_pylist()
        positions = range(len(names)) if self.positions is None else self.positions
        self.columns = [Column(self, at, names[at]) for at in positions]

    def __len__(self) -> int:
        return self.store.n_rows if self.rows is None else len(self.rows)

    def line(self, row: int) -> int:
        """Where a row is in the file, counting from 1."""
        row = range(len(self))[row] if self.rows is None else int(self.rows[row])
        return row + 1 if self.lines is None else int(self.lines[row])

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=self.notes + notes) if notes else self

    def without_rows(self, dropped: Array, note: str) -> "Table":
        if not dropped.any():
            return self
        if dropped.all():
            raise ValueError(f"The table has no rows of data, with {note}.")
        rows = np.flatnonzero(~dropped) if self.rows is None else self.rows[~dropped]
        return replace(self, rows=rows, notes=(*self.notes, note))

    def without_columns(self, dropped: Iterable[Column]) -> "Table":
        if not (gone := {column.position for column in dropped}):
            return self
        return replace(self, positions=[c.position for c in self.columns if c.position not in gone])

    def find(self, name: str) -> list[Column]:
        """The columns with this name, or else with it in another letter case."""
        name = name.replace("\N{NO-BREAK SPACE}", " ").strip()
        exact = [column for column in self.columns if column.name == name]
        return exact or [c for c in self.columns if c.name.casefold() == name.casefold()]

    def column(self, name: str) -> Column:
        if len(found := self.find(name)) != 1:
            problem = "more than one" if found else "no"
            raise ValueError(
                f"The table has {problem} column {name!r}; it has {listed(self.columns)}."
            )
        return found[0]

    def spelled_out(self, names: Iterable[str]) -> list[str]:
        """The names in a list such as "Year,Month", unless a column is called just that."""
        return [part for name in names for part in ([name] if self.find(name) else name.split(","))]

    def named(self, names: Iterable[str]) -> list[Column]:
        return list(map(self.column, self.spelled_out(names)))

    @cached_property
    def missing_codes(self) -> Array:
        """The numbers that the user has said are missing values."""
        if not self.hints.missing:
            return np.zeros(0)
        plain, local = (cells.numbers_in(self.hints.missing, mark) for mark in (".", self.decimal))
        codes = np.where(np.isnan(plain), local, plain)
        return codes[~np.isnan(codes)]

    def matrix(self, columns: list[Column]) -> Array:
        typed = [column.position for column in columns if column.holds_numbers]
        if typed:  # the first of them keeps the place of each column of text
            positions = [c.position if c.holds_numbers else typed[0] for c in columns]
            values = self.store.matrix(positions, self.rows)
        else:
            values = np.empty((len(self), len(columns)))
        if len(typed) < len(columns) or len(self.missing_codes):
            values = np.require(values, float, "W")
        for at, column in enumerate(columns):
            if not column.holds_numbers:
                values[:, at] = column.numbers()
        for first in range(0, len(values) if len(self.missing_codes) else 0, _BLOCK_ROWS):
            block = values[first : first + _BLOCK_ROWS]
            block[np.isin(block, self.missing_codes)] = np.nan
        return values


def listed(columns: Sequence[Column]) -> str:
    shown = ", ".join(repr(column.name) for column in columns[:MAX_LISTED])
    return shown + ", ..." * (len(columns) > MAX_LISTED)


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'s' * bool(count != 1)}"
