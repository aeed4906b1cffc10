"""Rows of text, as in a spreadsheet: where the table starts, and whether it has a header."""

import itertools
import re
import statistics
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from eigencurve.data.tables import Hints, Table, cells, names

#: A row's number in the file, and its cells.
Row: TypeAlias = tuple[int, list[str]]

MAX_CELLS = 2_000_000_000


class Outline(NamedTuple):
    """What the first rows show. The data start after line `skip`."""

    names: list[str]
    has_header: bool
    skip: int
    decimal: str
    body: list[list[str]]


def is_data(row: list[str]) -> bool:
    """Neither empty, nor a comment or a note that stands alone on its row."""
    if any(map(str.strip, row[1:])):
        return True
    return bool(row and row[0].strip()) and not re.match(r"[#*`]|\w+:( |$)", row[0].strip())


def _width(row: list[str]) -> int:
    return next((at + 1 for at in range(len(row) - 1, -1, -1) if row[at].strip()), 0)


def _is_value(cell: str) -> bool:
    return cells.looks_numeric(cell) or cells.looks_like_time(cell.strip())


def _first_row(rows: list[list[str]]) -> int:
    """Where the table starts. Titles are narrow, or are words that more words follow."""
    usual = statistics.median_high(map(_width, rows[len(rows) // 2 :]))

    def wide(row: list[str]) -> bool:
        return sum(1 for cell in row if cell.strip()) >= min(usual, 2) and 2 * _width(row) > usual

    def holds_values(row: list[str]) -> bool:
        words = sum(not (_is_value(cell) or cells.is_missing(cell)) for cell in row[:50])
        return any(map(_is_value, row[:50])) and words <= (usual > 2 and _width(row) > 2)

    start = next(
        (at for at, row in enumerate(rows) if wide(row) or (_width(row) > 1 and holds_values(row))),
        0,
    )
    if usual > 3:
        return start
    first = next(
        (at for at in range(start, len(rows)) if wide(rows[at]) and holds_values(rows[at])), start
    )
    if first == start:
        return start
    if wide(rows[first - 1]) and not any(map(_is_value, rows[first - 1])):
        return first - 1
    full_header = _width(rows[start]) == usual and not any(map(_is_value, rows[start]))
    return start if full_header else first


def outline(head: list[Row], hints: Hints, delimiter: str) -> Outline:
    head = [(line, row) for line, row in head if is_data(row)]
    if not head:
        raise ValueError("The file has no data.")
    start = _first_row([row for _, row in head])
    (line, top), body = head[start], [row for _, row in head[start + 1 :]]
    sample = itertools.islice(
        itertools.chain.from_iterable(row[:200] for row in body or [top]), 20_000
    )
    decimal = hints.decimal or cells.decimal_mark(sample, delimiter)
    width = max(map(_width, [top, *body]))
    if (
        body
        and all(len(row) == len(top) + 1 and row[-1] for row in body)
        and not any(map(_is_value, top))
    ):
        top = ["", *top]  # R leaves out the header of its row names
    top = [*top, *[""] * width][:width]
    if _is_header(top, body) if hints.header is None else hints.header:
        if len(body) > 1 and _gives_units(body[0]) and any(map(_is_value, body[1])):
            line, body = head[start + 1][0], body[1:]
        return Outline([top[0].removeprefix("# "), *top[1:]], True, line, decimal, body)
    return Outline(
        [f"column {at + 1}" for at in range(width)], False, line - 1, decimal, [top, *body]
    )


def _gives_units(row: list[str]) -> bool:
    words = [cell for cell in row[1:] if not cells.is_missing(cell)]
    return not any(map(_is_value, row)) and (bool(words) or cells.is_missing(row[0]))


def _floats(row: list[str], columns: list[int]) -> list[float]:
    picked = (row[at].strip().replace(",", ".") if at < len(row) else "" for at in columns)
    return [
        float(cell) if re.fullmatch(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?", cell) else np.nan
        for cell in picked
    ]


def _is_header(top: list[str], body: list[list[str]]) -> bool:
    """A first row of numbers is a header if it is a grid, and unlike the rows below it."""
    below = body[:60]
    numeric = [
        at
        for at in range(len(top))
        if any(at < len(row) and cells.looks_numeric(row[at]) for row in below)
    ]
    words = [
        at for at in numeric if not (cells.looks_numeric(top[at]) or cells.is_missing(top[at]))
    ]
    if (
        not numeric
        or 2 * len(words) > len(numeric)
        or names.names_id(top[0])
        or names.names_time(top[0])
    ):
        return True
    points = [at for at in numeric if cells.looks_numeric(top[at])]
    first, rest = np.array(_floats(top, points)), np.array([_floats(row, points) for row in below])
    if len(first) < 3 or not ((np.diff(first) > 0).all() or (np.diff(first) < 0).all()):
        return bool(words) and (words[0] == 0 or len(words) > 1)
    if words or not top[0].strip():
        return True
    if len(first) > 4 and np.ptp(np.diff(first)) <= 0.02 * np.abs(np.diff(first)).max():
        return not (np.ptp(np.diff(rest), axis=1) <= 0.02 * np.abs(np.diff(rest)).max(axis=1)).all()
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    if np.mean((first < 2 * low - high) | (first > 2 * high - low)) > 0.7 and len(below) > 2:
        return True
    ordered = np.mean((np.diff(rest) * (first[1] - first[0]) >= 0).all(axis=1))
    if len(first) <= 4 or np.mean(np.diff(rest) * (first[1] - first[0]) >= 0) > 0.9:
        return False
    if len(first) >= 8 and not ordered:
        return True
    raise ValueError(
        "The first row could be the grid or a curve; set header to say if it is the grid."
    )


def to_table(rows: Iterable[Row], shape: Outline, hints: Hints) -> Table:
    """Every cell as text. Short rows are padded."""
    width, lines, chunks = len(shape.names), [], []
    data = ((line, row) for line, row in rows if line > shape.skip and is_data(row))
    while batch := list(itertools.islice(data, max(1_000_000 // width, 1))):
        flat: list[str] = []
        for line, row in batch:
            if len(row) > width and any(map(str.strip, row[width:])):
                raise ValueError(
                    f"Row {line} has {_width(row)} cells, but the table has {width} columns."
                )
            flat += row if len(row) == width else [*row, *[""] * width][:width]
            lines.append(line)
        if len(lines) * width > MAX_CELLS:
            raise ValueError(f"The table has over {MAX_CELLS:,} cells; save it as Parquet or .npy.")
        by_column = pa.array(flat, pa.string()).take(
            np.arange(len(flat)).reshape(-1, width).T.ravel()
        )
        chunks.append([by_column.slice(at * len(batch), len(batch)) for at in range(width)])
    if not chunks:
        raise ValueError("The table has no rows of data.")
    columns = pa.table(
        list(map(pa.chunked_array, zip(*chunks))), names=list(map(str, range(width)))
    )
    return Table(columns, shape.names, hints, shape.has_header, shape.decimal, lines)
