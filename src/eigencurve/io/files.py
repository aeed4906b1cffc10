"""The tables in a file of any format."""

import csv
import gzip
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from eigencurve.data.tables.choice import choose
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.table import Table
from eigencurve.io import parquet, spectra, statistical, text, workbooks
from eigencurve.numerics.progress import progress

#: Larger tables belong in Parquet, .npy or Zarr, which have no limit.
MAX_TEXT_BYTES, MAX_WORKBOOK_BYTES = 8 * 10**9, 300 * 10**6
_DAMAGE = (csv.Error, EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)


@contextmanager
def on_disk(path: Path) -> Iterator[Path]:
    """The path of a file or folder. What a pipe holds, or "-", is saved, to be read twice."""
    if str(path) != "-" and not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    if path.is_file() or path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / path.name
        with (
            copy.open("wb") as file,
            sys.stdin.buffer if str(path) == "-" else path.open("rb") as pipe,
        ):
            shutil.copyfileobj(pipe, file)
        yield copy


def tables_in(path: Path, hints: Hints) -> list[Table]:
    suffix = path.suffix.lower()
    if suffix in parquet.SUFFIXES or path.is_dir():
        hints.refuse("to Parquet", "header", "delimiter", "encoding", "sheet")
        return parquet.read_parquet(path, hints)
    limit = MAX_WORKBOOK_BYTES if suffix in workbooks.SUFFIXES else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise ValueError(
            f"The file is over the limit of {limit // 10**6:,} MB; save it as Parquet or .npy."
        )
    if suffix in workbooks.SUFFIXES:
        hints.refuse("to a workbook", "delimiter", "encoding")
        return workbooks.read_workbook(path, hints)
    if statistical.is_statistical(path):
        hints.refuse(f"to a {suffix} file", "header", "delimiter", "sheet")
        return statistical.read_statistical(path, hints)
    hints.refuse("to text", "sheet")
    if spectra.is_jcamp(path):
        return spectra.read_jcamp(path, hints)
    try:
        with progress("Reading"):
            return text.read_text(path, hints)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"The text cannot be decoded ({error}); set encoding.") from error
    except (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile) as error:
        raise ValueError(f"The file is damaged, or is not a table: {error}.") from error


def table_in(path: Path, hints: Hints) -> Table:
    tables = tables_in(path, hints)
    if len(tables) > 1 and hints.table is None and spectra.is_jcamp(path):
        hints = replace(hints, table=1)  # the sample's; dark and reference spectra follow it
    return choose(tables, hints)
