"""Delimited text, compressed or not."""

import bz2
import csv
import gzip
import io
import itertools
import lzma
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigencurve.data.tables import Hints, Table, cells, names
from eigencurve.io import sheets

HEAD_BYTES = 1 << 20
_LABELS = pa.dictionary(pa.int32(), pa.string())
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    members = [name for name in archive.namelist() if not name.startswith("__") and name[-1] != "/"]
    if len(members) != 1:
        raise ValueError(f"The archive holds {len(members)} files; unpack it first.")
    return archive.open(members[0])


OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def _open(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), lambda path: path.open("rb"))(path)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[sheets.Row]:
    lines = (line.lstrip("\ufeff") for line in lines)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _delimiter(sample: str) -> str:
    marks = [mark for mark in ",;\t|" if mark in sample] or [" "]
    if len(marks) == 1:
        return marks[0]
    import clevercsv  # slow to load, so only when there is a choice

    dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    return (dialect and dialect.delimiter) or marks[-1]


def read_text(path: Path, hints: Hints) -> Table:
    with _open(path) as file:
        head = file.read(HEAD_BYTES)
        large = len(head) == HEAD_BYTES
        while (
            large
            and head.count(b"\n") < 12
            and len(head) < 200 * HEAD_BYTES
            and (more := file.read(len(head)))
        ):
            head += more
    if large:
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        head = head[: end + end % 2]  # whole characters, in UTF-16 too
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=0.6)
    match = next((each for each in matches if each.encoding == "utf_8"), matches.best())
    if not (encoding := hints.encoding or (match and match.encoding)):
        raise ValueError("The file is not text in a usual encoding; set encoding, if it is text.")
    lines = list(itertools.islice(io.StringIO(head.decode(encoding), newline=None), 300))
    sample = "\n".join(
        line.strip(" \n")[:400].replace('"', "")
        for line in lines[len(lines) // 2 :][-30:]
        if line.strip()
    )
    delimiter = hints.delimiter or _delimiter(sample)
    shape = sheets.outline(list(_rows(lines, delimiter)), hints, delimiter)
    if large and (table := _read_regular(path, encoding, delimiter, shape, hints)):
        return table
    with _open(path) as file:
        return sheets.to_table(
            _rows(io.TextIOWrapper(file, encoding, newline=""), delimiter), shape, hints
        )


def _read_regular(
    path: Path, encoding: str, delimiter: str, shape: sheets.Outline, hints: Hints
) -> Table | None:
    """Arrow's quick reader, for a table with no irregular cell or row; otherwise None."""
    keys, given = list(map(str, range(len(shape.names)))), {name.casefold() for name in hints.id}
    types = {}
    for at, (key, name) in enumerate(zip(keys, shape.names)):
        seen = [
            row[at] for row in shape.body[:30] if at < len(row) and not cells.is_missing(row[at])
        ]
        # Whatever may be an id or a code stays text, so that 007 is not 7.
        may_be_label = (at < 2 and not names.names_time(name)) or any(
            c[0] == "0" and c[1:2].isdigit() for c in seen
        )
        is_label = (
            names.names_id(name)
            or name.casefold() in given
            or (may_be_label and all(map(str.isdigit, seen)))
        )
        types[key] = (
            pa.float64() if all(map(cells.looks_numeric, seen)) and not is_label else _LABELS
        )
    blanks = {spelling(word) for word in cells.MISSING for spelling in (str, str.upper, str.title)}
    try:
        with _open(path) if path.suffix.lower() in OPENERS else pa.OSFile(str(path)) as file:
            data = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    skip_rows=shape.skip,
                    column_names=keys,
                    encoding="utf8" if encoding == "ascii" else encoding,
                    block_size=int(np.clip(16_000 * len(keys), 1 << 20, 1 << 26)),
                ),
                pyarrow.csv.ParseOptions(delimiter=delimiter),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    null_values=[*blanks, "NaN"],
                    decimal_point=shape.decimal,
                ),
            )
    except pa.ArrowInvalid:
        return None
    numeric = [column for column in data.columns if column.type == pa.float64()]
    if numeric and all(column.null_count for column in numeric) and _has_empty_rows(data):
        return None
    pa.default_memory_pool().release_unused()
    lines = range(shape.skip + 1, shape.skip + 1 + len(data))
    return Table(data, shape.names, hints, shape.has_header, shape.decimal, lines)


def _has_empty_rows(data: Any) -> bool:
    empty = np.ones(len(data), bool)
    for column in data.columns:
        blank = column.is_null() if column.null_count else pc.equal(column.cast(pa.string()), "")
        empty &= np.asarray(blank)
        if not empty.any():
            return False
    return True
