"""`ec.read`: a file, a folder or a data frame, as curves."""

import csv
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.data import Axis
from eigencurve.data.arrays import is_frame
from eigencurve.data.checks import check_choice, refuse_options
from eigencurve.data.description import describe
from eigencurve.data.intake import Sample
from eigencurve.data.tables import Hints, Table, interpret, read_frame
from eigencurve.data.tables.long import gather
from eigencurve.io import binary, text
from eigencurve.numerics.progress import progress

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_TEXT = (".csv", ".tsv", ".txt", ".dat", ".tab", ".asc", ".dpt", ".xy", ".prn")
#: Larger tables belong in Parquet, .npy or Zarr, which have no limit.
MAX_TEXT_BYTES, MAX_WORKBOOK_BYTES, MAX_FILES = 8 * 10**9, 300 * 10**6, 200_000


def read(
    source: Any,
    layout: str | None = None,
    id: str | Sequence[str] | None = None,
    time: str | None = None,
    value: str | None = None,
    *,
    cut: str | float | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    quiet: bool = False,
) -> Sample:
    """Read curves or visits, and say on standard error what was found. Options override it.

    Parameters
    ----------
    source : path or data frame
        Text (also compressed), a workbook, Parquet, .npy, Zarr, or a folder with a file per curve.
    layout : {"rows", "columns", "long", "series", "variables"}
        A row or a column for each curve; a row for each observation; one long series to `cut`;
        or a row for each sample of named variables.
    id, time, value : column names
        `id` can be several. With a row for each curve, `value` is the text that the names of the
        curve's columns share.
    cut : "day", "week", "year", or a length
    header : bool
        Whether the first row holds names or the grid.
    delimiter, decimal, encoding, sheet : str
    dayfirst : bool
        Whether 01/02/2024 is in February.
    missing : str or list
        Further spellings of a missing value, such as "-999".
    """
    if decimal is not None:
        check_choice(decimal, "decimal", ".,")
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    if delimiter is not None and len(delimiter) != 1:
        raise ValueError(f"delimiter must be one character or 'tab', not {delimiter!r}.")
    hints = Hints(
        layout,
        _several(id),
        time,
        value,
        cut,
        header,
        delimiter,
        decimal,
        dayfirst,
        _several(missing),
        encoding,
        sheet,
    )
    if is_frame(source):
        _refuse(hints, "to a data frame", "header", "delimiter", "encoding", "sheet")
        sample = read_frame(source, hints)
    elif isinstance(source, str | os.PathLike):
        sample = _read_path(Path(source).expanduser(), hints)
    else:
        raise TypeError(f"read needs a path or a data frame, not {type(source).__name__}.")
    if not quiet:
        print(f"Read {describe(sample)}", file=sys.stderr)
    return sample


def _several(names: Any) -> tuple[str, ...]:
    return () if names is None else tuple(map(str, np.atleast_1d(names)))


def _refuse(hints: Hints, reason: str, *names: str) -> None:
    given = {name: True for name, value in asdict(hints).items() if value not in (None, ())}
    refuse_options(reason, **{name: given.get(name) for name in names or given})


def _read_path(path: Path, hints: Hints) -> Sample:
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    if path.suffix.lower() == ".npy" or any(
        (path / name).exists() for name in ("zarr.json", ".zarray", ".zgroup")
    ):
        _refuse(
            replace(hints, layout=None if hints.layout == "rows" else hints.layout), "to an array"
        )
        curves = binary.read_array(path)
        curves.origin = "an array with a row for each curve"
        return curves
    return _read_folder(path, hints) if path.is_dir() else interpret(_read_table(path, hints))


def _read_table(path: Path, hints: Hints) -> Table:
    suffix, size = path.suffix.lower(), path.stat().st_size
    if suffix in (".parquet", ".pq"):
        _refuse(hints, "to Parquet", "header", "delimiter", "encoding", "sheet")
        return binary.read_parquet(path, hints)
    limit = MAX_WORKBOOK_BYTES if suffix in _WORKBOOKS else MAX_TEXT_BYTES
    if size > limit:
        raise ValueError(
            f"The file is over the limit of {limit // 10**6:,} MB; save it as Parquet or .npy."
        )
    if suffix in _WORKBOOKS:
        _refuse(hints, "to a workbook", "delimiter", "encoding")
        return binary.read_workbook(path, hints)
    _refuse(hints, "to text", "sheet")
    try:
        with progress("Reading"):
            return text.read_text(path, hints)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"The text cannot be decoded ({error}); set encoding.") from error
    except (csv.Error, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"The file is damaged, or is not a table: {error}.") from error


def _read_folder(folder: Path, hints: Hints) -> Sample:
    """Each file is one curve, named after it."""
    _refuse(hints, "to a folder", "layout", "id", "cut")
    known = (*_TEXT, *_WORKBOOKS, *text.OPENERS)
    paths = sorted(
        p
        for p in folder.iterdir()
        if p.suffix.lower() in known and p.name[0] not in ".~" and p.stem.lower() != "readme"
    )
    if not 0 < len(paths) <= MAX_FILES:
        raise ValueError(f"The folder has {len(paths):,} tables; it needs from 1 to {MAX_FILES:,}.")
    times, values = [], []
    for path in paths:
        try:
            table = _read_table(path, hints)
            if len(table.columns) != 2 and not (hints.value and len(table.columns) > 2):
                raise ValueError(
                    f"It has {len(table.columns)} columns, not two; set time and value."
                )
            time = table.column(hints.time) if hints.time else table.columns[0]
            value = table.column(hints.value) if hints.value else table.columns[1]
            times.append(time.times())
            values.append(value.numbers())
        except ValueError as error:
            raise ValueError(f"{path.name}: {error}") from error
    stems = [
        Path(path.stem).stem if path.suffix.lower() in text.OPENERS else path.stem for path in paths
    ]
    ids = np.array(stems if len(set(stems)) == len(stems) else [path.name for path in paths])
    labels = (time.name, value.name) if table.has_header else ("t", "value")
    axis = Axis(np.concatenate([each.points for each in times]), labels[0], times[0].unit)
    codes = np.arange(len(paths)).repeat(list(map(len, values)))
    sample = gather(codes, ids, axis, np.concatenate(values), None, labels[1])
    sample.origin = "a file for each curve"
    return sample
