"""A column that can be read as labels, numbers or times, and says where it cannot."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigencurve.data.axis import as_times
from eigencurve.data.tables import cells, times
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.times import Times
from eigencurve.numerics import Array

if TYPE_CHECKING:
    from eigencurve.data.tables.table import Table

#: A column's kind is judged by this many rows, which the start of any large file holds.
SAMPLE_ROWS = 60
#: Up to here, a float holds every whole number.
_LARGEST_WHOLE = 2.0**53
_ANSWERS = {"y": 1, "yes": 1, "true": 1, "1": 1, "n": 0, "no": 0, "false": 0, "0": 0}


@dataclass(eq=False)
class Column:
    table: "Table"
    position: int
    name: str

    @property
    def holds_numbers(self) -> bool:
        return self.table.store.holds_numbers[self.position]

    def _in_use(self, data: Any) -> Any:
        return data if self.table.rows is None else data.take(self.table.rows)

    @property
    def _cells(self) -> Any:
        return self._in_use(self.table.store.cells(self.position))

    @cached_property
    def _sample(self) -> Any:
        return _decoded(self._cells[:SAMPLE_ROWS]).combine_chunks()

    @cached_property
    def coded(self) -> tuple[Array, Any]:
        """A code for each row, and an Arrow array of the labels in order of appearance."""
        store = self.table.store
        data = self._in_use(store.written(self.position))
        if store.is_coded and self.table.rows is None:
            data = data.unify_dictionaries()
        else:
            data = pc.dictionary_encode(_decoded(data), null_encoding="encode")
        codes = np.concatenate([np.asarray(chunk.indices) for chunk in data.chunks])
        distinct = data.chunks[-1].dictionary
        labels = cells.as_labels(_as_text(distinct))
        if labels.equals(distinct):
            return codes, labels
        tidy = pc.dictionary_encode(labels)
        return np.asarray(tidy.indices)[codes], tidy.dictionary

    @cached_property
    def _parsed_labels(self) -> tuple[Array, Array]:
        return self._parse(self.coded[1])

    def _parse(self, text: Any) -> tuple[Array, Array]:
        return cells.parse(text, self.table.decimal, self.table.hints.missing)

    def labels(self, rows: Array | slice = slice(None)) -> Array:
        codes, text = self.coded
        return np.array(text.to_pylist(), dtype=str)[codes[rows]]

    @cached_property
    def _examples(self) -> tuple[Array, Array]:
        """The kinds and numbers of the first cells that are not missing."""
        if self.holds_numbers:
            numbers = np.asarray(self._sample.cast(pa.float64(), safe=False))
            numbers = self.parsed() if np.isnan(numbers).all() else numbers
            kinds = np.where(np.isnan(numbers), cells.BLANK, cells.NUMBER)
        else:
            kinds, numbers = self._parse(cells.as_labels(_as_text(self._sample)))
            if np.isin(kinds, (cells.BLANK, cells.ABSENT)).all():
                kinds, numbers = self._parsed_labels
        present = np.flatnonzero((kinds != cells.BLANK) & (kinds != cells.ABSENT))[:SAMPLE_ROWS]
        return kinds[present], numbers[present]

    @cached_property
    def kind(self) -> Literal["number", "time", "text"]:
        """A few stray words do not make a column text."""
        if re.search("(?i)date|day|time", self.name) and self.has_compact_dates:
            return "time"
        if self.holds_numbers:
            return "number"
        if pa.types.is_temporal(self._sample.type):
            return "time"
        kinds = self._examples[0]
        if 2 * np.sum(kinds == cells.NUMBER) >= len(kinds):
            return "number"
        return "time" if 2 * np.sum(kinds == cells.TIME) >= len(kinds) else "text"

    @property
    def has_compact_dates(self) -> bool:
        written = (f"{number:.15g}" for number in self._examples[1])
        return not self.is_empty and all(re.fullmatch(times.COMPACT_DATE, n) for n in written)

    @property
    def is_clock(self) -> bool:
        """Whether it has times of day without dates."""
        if self.kind != "time" or self.holds_numbers or pa.types.is_temporal(self._sample.type):
            return pa.types.is_time(self._sample.type)
        is_clock = pc.match_substring_regex(self.coded[1][:SAMPLE_ROWS], r"^\d+:\d\d")
        return bool(np.mean(np.asarray(is_clock)) >= 0.5)

    @property
    def is_empty(self) -> bool:
        return not len(self._examples[0])

    @property
    def is_whole(self) -> bool:
        """Whether it starts with whole numbers, as ids, classes and counts do."""
        numbers = self._examples[1]
        return self.kind == "number" and not (numbers > np.floor(numbers)).any()

    @cached_property
    def n_distinct(self) -> int:
        if self.kind == "number" and not self.is_whole:
            return len(np.unique(self.parsed()))
        return len(self.coded[1])

    def gaps(self) -> Array:
        """Which rows have nothing here."""
        if self.holds_numbers:
            return np.asarray(pc.is_null(self._cells, nan_is_null=True))
        codes, is_missing = self.coded[0], self._missing_labels
        return is_missing[codes] if is_missing.any() else np.zeros(len(codes), bool)

    @cached_property
    def _missing_labels(self) -> Array:
        return cells.are_missing(self.coded[1], self.table.hints.missing)

    def parsed(self, count: int | None = None) -> Array:
        """The numbers as they stand, or the first `count`, with NaN for anything else."""
        if self.holds_numbers:
            return np.asarray(self._cells[:count].cast(pa.float64(), safe=False))
        return self._parsed_labels[1][self.coded[0][:count]]

    def n_declared_missing(self) -> int:
        """How many cells hold one of the user's own spellings of a missing value."""
        codes, spellings = self.table.missing_codes, self.table.hints.missing
        found = np.isin(self.parsed(), codes)
        if len(codes) < len(spellings) or not self.holds_numbers or np.isnan(self.parsed()).any():
            found |= np.isin(np.char.lower(self.labels()), np.char.lower(spellings))
        return int(found.sum())

    def has_words(self) -> bool:
        return not self.holds_numbers and bool(self._word_labels.any())

    @property
    def _word_labels(self) -> Array:
        return np.isin(self._parsed_labels[0], (cells.WORD, cells.TIME))

    @cached_property
    def _answers(self) -> Array:
        """For each label, 1 if it says yes, 0 if it says no, and otherwise NaN."""
        words = pc.utf8_lower(self.coded[1]).to_pylist()
        return np.array([_ANSWERS.get(word, np.nan) for word in words], float)

    @property
    def is_yes_or_no(self) -> bool:
        """Whether most of what it has says so. A "no" among measurements is a stray word."""
        if not self.has_words():
            return False
        is_answer = np.isfinite(self._answers) & self._word_labels
        return bool(2 * is_answer[self.coded[0]].sum() > np.sum(~self.gaps()))

    def numbers(self, count: int | None = None) -> Array:
        """The numbers, with NaN for missing values. Yes and no are 1 and 0; any other word is
        refused."""
        if self.is_yes_or_no:
            codes, is_stray = self.coded[0], np.isnan(self._answers) & ~self._missing_labels
            if is_stray.any():
                self._refuse(is_stray[codes], "yes or no")
            return np.where(self._missing_labels, np.nan, self._answers)[codes[:count]]
        if self.has_words():
            self._refuse(self._word_labels[self.coded[0]], "number")
        return _masked(self.parsed(count), self.table.missing_codes)

    def _refuse(self, rows: Array, expected: str) -> NoReturn:
        row = int(np.argmax(rows))
        where = f"Row {self.table.line(row)}, column {self.name!r}"
        if self.gaps()[row]:
            raise ValueError(f"{where} has no {expected}; fill it in, or remove the row.")
        cell = str(self.labels()[row])
        problem = f"{where} has {cell!r}, which is not a {expected}"
        # A cell such as (0.06) or 5 mg is a number in another form; one such as <0.1 is not.
        is_misspelt = expected == "number" and re.match(r"[^<>#]*\d", cell)
        if expected == "time" or is_misspelt:
            raise ValueError(f"{problem}; correct it.")
        missing = [*self.table.hints.missing, cell]
        raise Question.about(f"{problem}; correct it, or", "missing", [missing])

    @cached_property
    def times(self) -> Times:
        if self.kind != "time":
            points = self._numbers_as_times()
            found = Times(points, "number", points)
        elif pa.types.is_temporal(self._sample.type):
            found = self._typed_times()
        else:
            codes, text = self.coded
            found = times.parse(text, self.table.hints.dayfirst)
            found = found._replace(points=found.points[codes], wall=found.wall[codes])
        if not np.isfinite(found.points).all():
            self._refuse(~np.isfinite(found.points), "time")
        return found

    def _numbers_as_times(self) -> Array:
        if self.has_words():  # a life table ends in an open age, such as 110+
            codes, text = self.coded
            points = self._parse(pc.utf8_rtrim(text, "+"))[1][codes]
        else:
            points = self.parsed()
        codes = self.table.missing_codes
        return _masked(points, codes[codes != 0])  # a value of 0 can be a gap, but time starts at 0

    def _typed_times(self) -> Times:
        data = _decoded(self._cells)
        if data.null_count:
            self._refuse(np.asarray(data.is_null()), "time")
        points, unit = as_times(data.to_numpy(), self.name)
        if not getattr(data.type, "tz", None):
            return Times(points, unit, points)
        return Times(points, unit, as_times(pc.local_timestamp(data).to_numpy(), self.name)[0])

    def ids(self) -> Array:
        """Codes of subjects, of which every row must have one."""
        codes, text = self.coded
        is_blank = np.asarray(pc.equal(text, ""))
        return self._refuse(is_blank[codes], "id") if is_blank.any() else codes

    def covariate(self, rows: Array | slice = slice(None)) -> Any:
        """Numbers if every cell is one, unless they are codes with leading zeros; else labels."""
        if self.kind == "number" and not self.has_words() and not self._is_padded():
            numbers = self.numbers()[rows]
            is_whole = (numbers == numbers.round()) & (np.abs(numbers) < _LARGEST_WHOLE)
            return numbers.astype(np.int64) if is_whole.all() else numbers
        labels = self.labels(rows)
        missing = [word.lower() for word in self.table.hints.missing]
        is_absent = np.isin(labels, cells.MISSING_LABELS) | np.isin(np.char.lower(labels), missing)
        return np.where(is_absent, np.array(None), labels)

    def _is_padded(self) -> bool:
        return self.is_whole and pc.any(pc.match_substring_regex(self.coded[1], r"^0\d")).as_py()


def _masked(numbers: Array, codes: Array) -> Array:
    return np.where(np.isin(numbers, codes), np.nan, numbers) if len(codes) else numbers


def _decoded(data: Any) -> Any:
    return data.cast(data.type.value_type) if pa.types.is_dictionary(data.type) else data


def _as_text(distinct: Any) -> Any:
    """Typed cells as a person writes them: the id 20240000001 has no exponent."""
    text = distinct.cast(pa.string())
    if not pa.types.is_floating(distinct.type):
        return text
    numbers = np.asarray(distinct.cast(pa.float64()))
    is_whole = (numbers == numbers.round()) & (np.abs(numbers) < _LARGEST_WHOLE)
    whole = pa.array(np.where(is_whole, numbers, 0).astype(np.int64)).cast(pa.string())
    return pc.if_else(np.isnan(numbers), "", pc.if_else(is_whole, whole, text))
