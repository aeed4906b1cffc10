"""Arrow's quick reader, for the rest of a large table of text.

It decides nothing. Wherever a row or a cell might be read otherwise than cell by cell, it gives up.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigencurve.data.tables import cells
from eigencurve.data.tables.column import SAMPLE_ROWS, Column
from eigencurve.data.tables.sheet import Sheet
from eigencurve.data.tables.stores import ArrowStore
from eigencurve.data.tables.table import Table

_LABELS = pa.dictionary(pa.int32(), pa.string())
#: More columns of whole numbers than this are counts, and not ids or covariates.
_MAX_LABELS = 50
#: Arrow's blocks hold about this many bytes of each column, within these bounds.
_BYTES_PER_COLUMN, _BLOCK_BYTES = 16_000, (1 << 20, 1 << 26)


def extend(head: Table, sheet: Sheet, opened: Callable[[], Any], encoding: str) -> Table | None:
    """The whole of the table that ends a `sheet` of the first lines; None if it is irregular."""
    first_line = head.line(0)
    is_body = (sheet.lines >= first_line) & sheet.where(lambda shape: shape.length)
    if len(head) < SAMPLE_ROWS or len(head) != is_body.sum():
        return None
    width = sheet.shape(int(is_body.argmax())).length
    if width < len(head.names):
        return None
    keys = list(map(str, range(width)))
    spellings = {case(word) for word in cells.MISSING for case in (str, str.upper, str.title)}

    def read(types: dict[str, Any]) -> Any:
        with opened() as file:
            return pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    skip_rows=first_line - 1,
                    column_names=keys,
                    encoding="utf8"
                    if encoding.lower().startswith(("ascii", "utf-8"))
                    else encoding,
                    block_size=int(np.clip(_BYTES_PER_COLUMN * width, *_BLOCK_BYTES)),
                ),
                pyarrow.csv.ParseOptions(delimiter=sheet.delimiter),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[*spellings, "NaN", *_missing_words(head)],
                    decimal_point=sheet.decimal,
                ),
            )

    labels = _label_positions(head)
    try:
        data = read({key: _LABELS if int(key) in labels else pa.float64() for key in keys})
    except (pa.ArrowInvalid, UnicodeError):
        return None
    pa.default_memory_pool().release_unused()
    if any(column.null_count < len(data) for column in data.columns[len(head.names) :]):
        return None
    store = ArrowStore(data, cache(lambda at: read({str(at): _LABELS}).column(0)))
    whole = replace(head, store=store, lines=range(first_line, first_line + len(data)))
    return whole if _is_flawless(whole, head) else None


def _missing_words(table: Table) -> list[str]:
    words = table.hints.missing
    return [word for word, number in zip(words, cells.numbers_in(words)) if np.isnan(number)]


def _label_positions(head: Table) -> set[int]:
    """The columns to keep as text. Any other is read again if its spelling is wanted."""
    text = {c.position for c in head.columns if not c.holds_numbers}
    unnumbered = [c for c in head.columns if c.position < 2 or not re.search(r"\d", c.name)]
    whole = [c for c in unnumbered[:_MAX_LABELS] if c.holds_numbers and c.is_whole]
    return text | {column.position for column in whole}


def _is_flawless(whole: Table, head: Table) -> bool:
    """Whether the later rows are like the first: no titles, headers, notes or footers."""
    pairs = [
        (own, first) for own, first in zip(whole.columns, head.columns) if not own.holds_numbers
    ]
    if not all(_is_like(own, first) for own, first in pairs):
        return False
    measured = [own for own, first in zip(whole.columns, head.columns) if first.holds_numbers]
    without_values = np.ones(len(whole), bool)
    for column in measured + [own for own, first in pairs if first.kind == "time"]:
        without_values &= column.gaps()
        if not without_values.any():
            return True
    return False


def _is_like(column: Column, first: Column) -> bool:
    labels = column.coded[1]
    if first.holds_numbers:  # whole numbers, which had no vote on the decimal mark
        return not column.has_words() and not _any_match(labels, ",")
    if first.kind == "time":
        return not _any_match(labels, r"^\D+$")
    repeats_header = bool(column.name) and labels.index(column.name).as_py() >= 0
    # Arrow keeps the quotes that follow a space, and knows no comments.
    return not repeats_header and not _any_match(labels, r'^"|^#[ #]')


def _any_match(labels: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(labels, pattern)).as_py())
