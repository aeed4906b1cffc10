"""Parquet files, and folders of them. The size decides only where the curves are kept."""

import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from eigencurve.data import labels
from eigencurve.data.tables import frames
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.stores import as_matrix, is_numeric
from eigencurve.data.tables.table import Table
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress

SUFFIXES = (".parquet", ".pq", ".parq")
#: A wide table with more cells is not loaded: its curves are copied to a temporary file.
STREAM_CELLS = 30_000_000
#: A narrower table is long, and needs its columns in memory anyway.
_MIN_STREAM_COLUMNS = 20
_BATCH_CELLS = 4_000_000
#: The ids and covariates are looked at several times; the points only once.
_KEPT_COLUMNS = 16


def parts_of(folder: Path) -> list[Path]:
    """The Parquet files in a folder and its partitions, such as site=A."""
    inside = [*folder.iterdir(), *(path for part in folder.glob("*=*") for path in part.rglob("*"))]
    return sorted(p for p in inside if p.suffix.lower() in SUFFIXES and p.name[0] not in "._")


class _Files:
    """Parquet files with the same columns. The names of their partitions are further columns."""

    def __init__(self, path: Path) -> None:
        self.source: Any
        if path.is_dir():
            from pyarrow import dataset

            parts = parts_of(path)
            keys = [name.split("=")[0] for name in parts[0].relative_to(path).parts[:-1]]
            as_text = pa.schema([(key, pa.string()) for key in keys])  # so that 007 is not 7
            self.source = dataset.dataset(
                list(map(str, parts)),
                partitioning=dataset.partitioning(as_text, flavor="hive"),
                partition_base_dir=str(path),
            )
            self.schema, self.n_rows = self.source.schema, self.source.count_rows()
        else:
            from pyarrow import parquet

            self.source = parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
            self.schema, self.n_rows = self.source.schema_arrow, self.source.metadata.num_rows
        self.is_folder = path.is_dir()

    def read(self, names: list[str]) -> Any:
        return self.source.to_table(names) if self.is_folder else self.source.read(names)

    def batches(self, names: list[str], size: int) -> Iterator[Any]:
        if not self.is_folder:
            return self.source.iter_batches(size, columns=names)
        return self.source.to_batches(
            names, batch_size=size, batch_readahead=0, fragment_readahead=0
        )


class _StreamStore:
    """A `Store` that reads a column when asked. The `index` columns come first."""

    is_coded = False

    def __init__(self, files: _Files, index: list[Any], names: list[str]) -> None:
        self.files, self.names, self.n_rows = files, [*[""] * len(index), *names], files.n_rows
        self.index = [pa.chunked_array([level]) for level in index]
        # The index is in memory, so it is no part of a streamed matrix.
        self.holds_numbers = [False] * len(index)
        self.holds_numbers += [is_numeric(files.schema.field(name).type) for name in names]
        self._read = lru_cache(_KEPT_COLUMNS)(self._column)

    def cells(self, position: int) -> Any:
        return self._read(position)

    written = cells

    def _column(self, position: int) -> Any:
        if position < len(self.index):
            return self.index[position]
        column = frames.plain(self.files.read([self.names[position]]).column(0))
        return pa.chunked_array(column if isinstance(column, pa.ChunkedArray) else [column])

    def matrix(self, positions: list[int], rows: Array | None) -> Array:
        names = [self.names[at] for at in positions]
        is_kept, done = np.full(self.n_rows, rows is None), 0
        is_kept[rows] = True
        size = max(_BATCH_CELLS // len(names), 1)
        with tempfile.TemporaryFile() as spill, progress("Reading", self.n_rows) as advance:
            for batch in self.files.batches(list(dict.fromkeys(names)), size):
                block = as_matrix([batch.select(names)], len(names))
                spill.write((block if rows is None else block[is_kept[done:][: len(block)]]).data)
                done += len(block)
                advance(len(block))
            spill.flush()
            return np.memmap(spill, float, "r+", shape=(int(is_kept.sum()), len(names)))


def read_parquet(path: Path, hints: Hints) -> list[Table]:
    try:
        files = _Files(path)
    except pa.ArrowInvalid as error:
        raise ValueError(f"The file is damaged, or is not Parquet: {error}") from error
    about = files.schema.pandas_metadata or {}
    stored_index = [name for name in about.get("index_columns", ()) if isinstance(name, str)]
    names = [name for name in files.schema.names if name not in stored_index]
    frame = _index_of(files, stored_index or names[:1]) if about else pd.DataFrame()
    titles = names
    if len(about.get("column_indexes", ())) > 1:  # the last level of a header names the points
        titles = list(labels.headers_of(files.schema.empty_table().to_pandas()) or names)
    index_titles, index = frames.index_columns(frame, titles, hints)
    titles = index_titles + titles
    is_large = files.n_rows * len(names) > STREAM_CELLS and len(names) > _MIN_STREAM_COLUMNS
    if is_large and not any(map(frames.is_list, files.schema.types)):
        table = Table(_StreamStore(files, index, names), titles, hints, True, hints.decimal or ".")
    else:
        table = frames.from_arrays(titles, index + files.read(names).columns, hints, True)
    if not index and labels.ids_of(frame) is not None and len(frame) == len(table):
        table.index = np.asarray(frame.index)
    return [table]


def _index_of(files: _Files, names: list[str]) -> Any:
    """A frame with the index that pandas saved, in these columns or as a range."""
    return files.read(names).replace_schema_metadata(files.schema.metadata).to_pandas()
