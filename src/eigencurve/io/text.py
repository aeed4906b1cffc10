"""Delimited text, compressed or not."""

import bz2
import csv
import gzip
import io
import itertools
import lzma
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import chardet
import pyarrow as pa

from eigencurve.data.tables.blocks import find_tables
from eigencurve.data.tables.column import SAMPLE_ROWS
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.sheet import Row, Sheet
from eigencurve.data.tables.table import Table
from eigencurve.io import regular

#: A smaller file is typed cell by cell. Of a larger one, the start shows what the rest should be.
HEAD_BYTES = 1 << 20
#: The start is extended to hold enough long rows, up to this size, and cut to this many short ones.
_MAX_HEAD_BYTES, _MAX_HEAD_LINES = 1 << 24, 1000
#: Lines as long as this are the table's own, of which a sample and a header are enough.
_LONG_LINE, _HEAD_ROWS = 1000, SAMPLE_ROWS + 10
#: The delimiter is judged by this much of the text, from its middle, where the table is likeliest.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 30, 6000
#: A table has too few words to tell all encodings apart.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp1252", "cp932")
_SPACED_DECIMAL_COMMAS = re.compile(r"(?<!\S)[-+]?[\d.,]*\d +[-+]?\d+,\d+([eE][-+]?\d+)?(?!\S)")
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TARS = (".tar", ".tgz")
PACKED = (*_OPENERS, *_TARS, ".zip")


def _only(members: list[str]) -> str:
    """The one file in an archive, beside those that macOS adds."""
    files = [name for name in members if not Path(name).name.startswith(".") and name[-1] != "/"]
    if len(files) != 1:
        raise ValueError(f"The archive holds {len(files)} files; unpack it first.")
    return files[0]


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    if set(suffixes) & set(_TARS):
        with tarfile.open(path) as tar:
            yield tar.extractfile(_only([member.name for member in tar if member.isfile()]))
    elif ".zip" in suffixes[-1:]:
        with zipfile.ZipFile(path) as archive:
            yield archive.open(_only(archive.namelist()))
    else:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file


def _encoding(data: bytes, hints: Hints) -> str:
    if hints.encoding:
        return hints.encoding
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise ValueError("The file is not text, nor in another format that can be read.")
    return found


def _lines(data: bytes, encoding: str, errors: str = "strict") -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors, newline="")


def _delimiter(lines: list[str]) -> str:
    lines = list(itertools.filterfalse(str.isspace, lines))
    middle = lines[max(len(lines) - _SAMPLE_LINES, 0) // 2 :][:_SAMPLE_LINES]
    sample = "".join(middle)[:_SAMPLE_CHARACTERS]
    # A delimiter is in most lines of a table, which may be the lesser part of a short file.
    marks = [mark for mark in ",;\t|" if 3 * sum(mark in line for line in middle) >= len(middle)]
    if "," in marks and _SPACED_DECIMAL_COMMAS.search(sample):
        marks.remove(",")
    if len(marks) < 2:
        return marks[0] if marks else " "
    import clevercsv  # slow to load, so only when there is a choice

    dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    return (dialect and dialect.delimiter) or marks[-1]


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def read_text(path: Path, hints: Hints) -> list[Table]:
    with unpacked(path) as file:
        data = file.read(HEAD_BYTES)
        while data.count(b"\n") <= _HEAD_ROWS + 1 and len(data) < _MAX_HEAD_BYTES:
            if not (more := file.read(HEAD_BYTES)):
                break
            data += more
        if more := file.read(1):
            if tables := _read_large(path, data, hints):
                return tables
            data = b"".join([data, more, file.read()])
    encoding = _encoding(data, hints)
    head = list(itertools.islice(_lines(data, encoding), _MAX_HEAD_LINES))
    delimiter = hints.delimiter or _delimiter(head)
    sheet = Sheet.of(_rows(_lines(data, encoding), delimiter), hints, delimiter)
    return _saying(encoding, find_tables(sheet, hints), hints)


def _read_large(path: Path, head: bytes, hints: Hints) -> list[Table] | None:
    """The tables, if the last one in the head runs on without a flaw to the end of the file."""
    if head.count(b"\n") + head.count(b"\r") <= SAMPLE_ROWS:
        return None
    encoding = _encoding(head, hints)
    lines = list(itertools.islice(_lines(head, encoding, "ignore"), _MAX_HEAD_LINES + 1))[:-1]
    long_lines = [at for at, line in enumerate(lines) if len(line) > _LONG_LINE]
    lines = lines[: long_lines[_HEAD_ROWS]] if len(long_lines) > _HEAD_ROWS else lines
    delimiter = hints.delimiter or _delimiter(lines)
    sheet = Sheet.of(_rows(lines, delimiter), hints, delimiter)
    if not (tables := find_tables(sheet, hints)):
        return None

    def opened() -> Any:
        return unpacked(path) if path.suffix.lower() in PACKED else pa.OSFile(str(path))

    whole = regular.extend(tables[-1], sheet, opened, encoding)
    return None if whole is None else _saying(encoding, [*tables[:-1], whole], hints)


def _saying(encoding: str, tables: list[Table], hints: Hints) -> list[Table]:
    """Unicode shows itself, but any other encoding is a guess."""
    if hints.encoding or encoding.lower() in _UNICODE:
        return tables
    return [replace(t, remarks=(*t.remarks, f"decoded as {encoding}")) for t in tables]
