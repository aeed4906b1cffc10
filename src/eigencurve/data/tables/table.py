"""Named columns that can be read as labels, numbers or times, and say where they cannot."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigencurve.data.axis import as_times
from eigencurve.data.tables import cells
from eigencurve.data.tables.cells import Times
from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map


@dataclass(frozen=True)
class Hints:
    """What the user has said about a table. `ec.read` describes each."""

    layout: str | None = None
    id: tuple[str, ...] = ()
    time: str | None = None
    value: str | None = None
    cut: str | float | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    sheet: str | None = None


@dataclass(eq=False)
class Table:
    """An Arrow table with its `names`, which may repeat. `lines` are its rows' places in a file."""

    data: Any
    names: list[str]
    hints: Hints
    has_header: bool = True
    decimal: str = "."
    lines: Sequence[int] | None = None
    #: Reads the columns at some positions as one matrix, for a file that is not held in memory.
    stream: Callable[[list[int]], Array] | None = None
    columns: list["Column"] = field(init=False)

    def __post_init__(self) -> None:
        self.columns = [Column(self, at, name.strip()) for at, name in enumerate(self.names)]

    def __len__(self) -> int:
        return self.data.num_rows

    def head(self, count: int) -> "Table":
        return self if self.stream else replace(self, data=self.data.slice(0, count))

    def column(self, name: str) -> "Column":
        """The column with this name, in any letter case if that is clear."""
        for key in (str, str.casefold):
            found = [column for column in self.columns if key(column.name) == key(name.strip())]
            if len(found) == 1:
                return found[0]
        problem = "more than one" if found else "no"
        raise ValueError(f"The table has {problem} column {name!r}; it has {listed(self.columns)}.")

    def matrix(self, columns: list["Column"]) -> Array:
        positions = [column.position for column in columns]
        if self.stream is not None:
            return self.stream(positions)
        values = np.empty((len(self), len(columns)))
        if self.hints.missing or not all(column.is_typed_number for column in columns):
            for at, column in enumerate(columns):
                values[:, at] = column.numbers()
        else:
            copy_batches(
                self.data.select(positions).to_batches(max(500_000 // len(columns), 500)), values
            )
        return values


def copy_batches(batches: Any, out: Array) -> None:
    starts = np.cumsum([0, *map(len, batches)])

    def copy(at: int) -> None:
        block = batches[at].to_tensor(null_to_nan=True, row_major=False).to_numpy()
        out[starts[at] : starts[at + 1]] = block

    parallel_map(copy, range(len(batches)))


def listed(columns: Sequence["Column"]) -> str:
    return ", ".join(repr(column.name) for column in columns[:8]) + ", ..." * (len(columns) > 8)


@dataclass(eq=False)
class Column:
    table: Table
    position: int
    name: str

    @property
    def _data(self) -> Any:
        return self.table.data.column(self.position)

    @cached_property
    def _type(self) -> Any:
        return self.table.data.schema.field(self.position).type

    @property
    def is_typed_number(self) -> bool:
        return pa.types.is_floating(self._type) or pa.types.is_integer(self._type)

    @cached_property
    def _coded(self) -> tuple[Array, Any]:
        """A code for each row, and the distinct cells in the order that they first appear."""
        data = self._data
        if self.table.lines and pa.types.is_dictionary(self._type):  # coded by the text reader
            coded = data.unify_dictionaries()
        else:
            plain = data.cast(self._type.value_type) if pa.types.is_dictionary(self._type) else data
            coded = pc.dictionary_encode(plain, null_encoding="encode")
        indices = np.concatenate([np.asarray(chunk.indices) for chunk in coded.chunks])
        return indices, coded.chunks[-1].dictionary

    @cached_property
    def coded_labels(self) -> tuple[Array, Array]:
        """A code for each row, and the text that each code stands for."""
        codes, distinct = self._coded
        text = pc.utf8_trim_whitespace(distinct.cast(pa.string()).fill_null(""))
        # An apostrophe in front is how a spreadsheet marks text.
        tidy = pc.dictionary_encode(pc.replace_substring_regex(text, r"^'([=+\-@\d'])", r"\1"))
        codes = codes if len(tidy.dictionary) == len(text) else np.asarray(tidy.indices)[codes]
        return codes, np.array(tidy.dictionary.to_pylist(), dtype=str)

    def labels(self, rows: Array | slice = slice(None)) -> Array:
        codes, text = self.coded_labels
        return text[codes[rows]]

    @cached_property
    def _examples(self) -> list[str]:
        text = self._data.slice(0, 40).cast(pa.string()).drop_null().to_pylist()
        if not (found := [cell.strip() for cell in text if not cells.is_missing(cell)]):
            found = [cell for cell in self.coded_labels[1][:40] if not cells.is_missing(cell)]
        return found

    @cached_property
    def kind(self) -> str:
        """One of "number", "time" and "text". A few stray words do not make a column text."""
        compact = r"(18|19|20|21)\d\d(0[1-9]|1[0-2])[0-3]\d"
        if (
            re.search("date|day|time", self.name.lower())
            and self._examples
            and all(re.fullmatch(compact, cell) for cell in self._examples)
        ):
            return "time"
        if self.is_typed_number or pa.types.is_decimal(self._type):
            return "number"
        if pa.types.is_temporal(self._type):
            return "time"
        for kind, test in (("number", cells.looks_numeric), ("time", cells.looks_like_time)):
            if 2 * sum(map(test, self._examples)) >= len(self._examples):
                return kind
        return "text"

    @property
    def is_empty(self) -> bool:
        return not self._examples

    def _refuse(self, rows: Array, expected: str) -> NoReturn:
        row, lines = int(np.argmax(rows)), self.table.lines
        where = f"Row {row + 1 if lines is None else lines[row]}, column {self.name!r}"
        cell = self._data[row].as_py()
        if cell is None or cells.is_missing(str(cell)):
            raise ValueError(f"{where} has no {expected}; fill it in, or remove the row.")
        remedy = "correct it" + ", or list it under missing" * (expected == "number")
        raise ValueError(f"{where} has {str(cell)!r}, which is not a {expected}; {remedy}.")

    def parsed(self) -> tuple[Array, Array]:
        """The numbers, and which rows have words instead; the latter is empty if none has."""
        if self.is_typed_number:
            numbers = np.asarray(self._data.cast(pa.float64(), safe=False))
            codes = [float(word) for word in self.table.hints.missing if cells.looks_numeric(word)]
            return np.where(
                np.isin(numbers, codes), np.nan, numbers
            ) if codes else numbers, np.zeros(0, bool)
        index, distinct = self._coded
        text = distinct.cast(pa.string())
        numbers, words = cells.parse_numbers(text, self.table.decimal, self.table.hints.missing)
        return numbers[index], words[index] if words.any() else words[:0]

    def numbers(self) -> Array:
        numbers, words = self.parsed()
        return self._refuse(words, "number") if words.any() else numbers

    def times(self) -> Times:
        if self.kind != "time":
            points = self.numbers()
            times = Times(points, "number", points)
        elif pa.types.is_temporal(self._type):
            if self._data.null_count:
                self._refuse(np.asarray(self._data.is_null()), "time")
            points, unit = as_times(self._data.to_numpy(), self.name)
            zoned = getattr(self._type, "tz", None)
            wall = (
                as_times(pc.local_timestamp(self._data).to_numpy(), self.name)[0]
                if zoned
                else points
            )
            times = Times(points, unit, wall)
        else:
            codes, text = self.coded_labels
            points, unit, wall, dayfirst = cells.parse_times(
                [self._examples[0], *text.tolist()], self.table.hints.dayfirst
            )
            times = Times(points[1:][codes], unit, wall[1:][codes], dayfirst)
        if not np.isfinite(times.points).all():
            self._refuse(~np.isfinite(times.points), "time")
        return times

    def ids(self) -> Array:
        """Codes of subjects, of which every row must have one."""
        codes, text = self.coded_labels
        return self._refuse((text == "")[codes], "id") if "" in text else codes

    def covariate(self, rows: Array | slice = slice(None)) -> Any:
        """Numbers if every cell is one, and none has a leading zero; otherwise labels."""
        if self.is_typed_number:
            return self.parsed()[0][rows] if self._data.null_count else np.asarray(self._data)[rows]
        labels = self.labels(rows)
        if self.kind == "number":
            numbers, words = self.parsed()
            padded = pc.match_substring_regex(pa.array(self.coded_labels[1]), r"^0\d")
            if not (words.any() or pc.any(padded).as_py()):
                whole = (numbers[rows] == np.round(numbers[rows])) & (np.abs(numbers[rows]) < 1e15)
                return numbers[rows].astype(np.int64) if whole.all() else numbers[rows]
        return np.where(np.isin(labels, ["", "NA", "N/A", "NaN", "nan"]), np.array(None), labels)
