"""All the cells of a text file or a worksheet, each typed once, in rows of any length."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigencurve.data.tables import cells
from eigencurve.data.tables.hints import Hints
from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map

#: A row's number in the file, and its cells.
Row: TypeAlias = tuple[int, list[str]]

MAX_CELLS = 2_000_000_000
#: Python's strings take ten times the room of Arrow's, so only this many exist at once.
_BATCH_CELLS = 250_000
_MASKS = [str.maketrans(" -ntw", bits) for bits in ("00100", "00010", "00001", "01111")]


class Shape(NamedTuple):
    """Which of a row's cells hold what. Each set of positions is the bits of an integer."""

    numbers: int
    times: int
    words: int
    filled: int
    length: int

    @classmethod
    def of(cls, kinds: str) -> Self:
        numbers, times, words, filled = (int("0" + kinds.translate(m)[::-1], 2) for m in _MASKS)
        return cls(numbers, times, words, filled, len(kinds))

    @property
    def values(self) -> int:
        return self.numbers | self.times

    @property
    def n_values(self) -> int:
        return self.values.bit_count()

    @property
    def n_filled(self) -> int:
        return self.filled.bit_count()

    @property
    def reach(self) -> int:
        """The length without the blank cells at the end."""
        return self.filled.bit_length()

    def shared(self, other: "Shape") -> int:
        """How many values lie where the other has a value of their kind."""
        return (self.numbers & other.numbers | self.times & other.times).bit_count()

    def clashes(self, other: "Shape") -> int:
        """How many words lie where the other has values, or times where it has numbers."""
        return (self.words & other.values | self.times & other.numbers).bit_count()


@dataclass(eq=False)
class Sheet:
    """Row r has the cells from starts[r] to starts[r + 1] of `text`, `kinds` and `numbers`."""

    text: Any
    kinds: Array
    numbers: Array
    starts: Array
    lines: Array
    is_comment: Array
    decimal: str
    delimiter: str = ""

    @classmethod
    def of(
        cls, rows: Iterable[Row], hints: Hints, delimiter: str = "", known: Array | None = None
    ) -> Self:
        """`known` has a number for each cell that came as one, and NaN for the others."""
        chunks, lengths, comments = [], [], []
        lines: list[int] = []
        batch: list[str] = []
        for line, row in rows:
            if delimiter and row and row[0].startswith("#") and _is_comment(row[0], delimiter):
                comments.append(len(lines))
                first = row[0].lstrip("#")
                row = [first, *row[1:]] if first else row[1:]
            batch += row
            lengths.append(len(row))
            lines.append(line)
            if len(batch) > _BATCH_CELLS:
                chunks.append(_trimmed(batch))
                batch = []
                if len(chunks) * _BATCH_CELLS > MAX_CELLS:
                    raise ValueError(f"There are over {MAX_CELLS:,} cells; save them as Parquet.")
        chunks.append(_trimmed(batch))
        text = pa.concat_arrays(chunks)
        unknown = text if known is None else text.filter(np.isnan(known))
        decimal = hints.decimal or cells.decimal_mark(unknown, delimiter)
        typed = parallel_map(lambda chunk: cells.parse(chunk, decimal, hints.missing), chunks)
        kinds, numbers = map(np.concatenate, zip(*typed))
        if known is not None:
            is_known = ~np.isnan(known)
            kinds[is_known], numbers[is_known] = cells.NUMBER, known[is_known]
            text = pc.if_else(is_known, pc.replace_substring(text, ".", decimal), text)
        is_comment = np.zeros(len(lines), bool)
        is_comment[comments] = True
        starts = np.cumsum([0, *lengths])
        return cls(text, kinds, numbers, starts, np.array(lines), is_comment, decimal, delimiter)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, at: int, most: int | None = None) -> list[str]:
        return self.text[self.starts[at] : self.starts[at + 1]][:most].to_pylist()

    @cached_property
    def shapes(self) -> tuple[Array, list[Shape]]:
        """A code for each row, and the shape that each code stands for."""
        buffers = [None, pa.py_buffer(self.starts), pa.py_buffer(self.kinds)]
        coded = pa.Array.from_buffers(pa.large_string(), len(self), buffers).dictionary_encode()
        return np.asarray(coded.indices), list(map(Shape.of, coded.dictionary.to_pylist()))

    def shape(self, at: int) -> Shape:
        codes, shapes = self.shapes
        return shapes[codes[at]]

    def where(self, test: Any) -> Array:
        """Whether the shape of each row passes a test."""
        codes, shapes = self.shapes
        return np.array([bool(test(shape)) for shape in shapes], bool)[codes]

    def runs(self, rows: Array) -> Iterable[tuple[int, int]]:
        """The start and stop of each run of these rows that are adjacent and have one shape."""
        is_new = (np.diff(rows, prepend=-2) > 1) | (np.diff(self.shapes[0][rows], prepend=-1) != 0)
        edges = itertools.pairwise([*np.flatnonzero(is_new).tolist(), len(rows)])
        return ((int(rows[first]), int(rows[stop - 1]) + 1) for first, stop in edges)

    def gather(self, source: Array, rows: Array, positions: Array, pad: Any) -> Array:
        """The kinds or the numbers in a rectangle of cells. Short rows are padded."""
        out = np.empty((len(rows), len(positions)), source.dtype)
        step = max(_BATCH_CELLS // max(len(positions), 1), 1)
        for first in range(0, len(rows), step):
            some = rows[first : first + step, None]
            index = self.starts[some] + positions
            picked = source.take(index, mode="clip")
            out[first : first + step] = np.where(index < self.starts[some + 1], picked, pad)
        return out


def _is_comment(first_cell: str, delimiter: str) -> bool:
    """An id can be #1, and a column can be called #."""
    return first_cell.startswith(("# ", "##")) or (first_cell == "#" and delimiter == " ")


def _trimmed(batch: list[str]) -> Any:
    return pc.utf8_trim_whitespace(pa.array(batch, pa.large_string()))


class SheetStore:
    """Some rows of a sheet, as the `Store` of a table."""

    is_coded = False

    def __init__(self, sheet: Sheet, rows: Array, width: int) -> None:
        self.sheet, self.rows, self.n_rows = sheet, rows, len(rows)
        kinds = sheet.gather(sheet.kinds, rows, np.arange(width), cells.BLANK)
        self.holds_numbers = ((kinds != cells.WORD) & (kinds != cells.TIME)).all(axis=0).tolist()

    def cells(self, position: int) -> Any:
        if not self.holds_numbers[position]:
            return self.written(position)
        return pa.chunked_array([self.matrix([position], None)[:, 0]])

    def written(self, position: int) -> Any:
        index = self.sheet.starts[self.rows] + position
        beyond = index >= self.sheet.starts[self.rows + 1]
        return pa.chunked_array([self.sheet.text.take(pa.array(index, mask=beyond))])

    def matrix(self, positions: list[int], rows: Array | None) -> Array:
        picked = self.rows if rows is None else self.rows[rows]
        return self.sheet.gather(self.sheet.numbers, picked, np.array(positions), np.nan)
