"""Workbooks, Parquet files, and arrays on disk."""

import datetime
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.tables import Hints, Table, from_frame
from eigencurve.data.tables.table import copy_batches
from eigencurve.io import sheets
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress

#: A Parquet table with more cells is not loaded: its curves are copied to a temporary file.
STREAM_CELLS = 30_000_000


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02d}:{seconds:02d}"
    return str(cell)


def read_workbook(path: Path, hints: Hints) -> Table:
    """The named sheet, or the only one of any size."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        if hints.sheet is not None and hints.sheet not in book.sheet_names:
            raise ValueError(f"There is no sheet {hints.sheet!r}, only {book.sheet_names}.")
        found = [
            book.get_sheet_by_name(name)
            for name in ([hints.sheet] if hints.sheet else book.sheet_names)
        ]
    except CalamineError as error:
        raise ValueError(f"The workbook is damaged or protected: {error}.") from error
    sheet, *others = sorted(found, key=lambda each: -each.height * each.width)
    if others and 4 * others[0].height * others[0].width > sheet.height * sheet.width:
        raise ValueError(
            f"The workbook has several tables; set sheet to one of {book.sheet_names}."
        )
    first = (sheet.start or (0, 0))[0] + 1
    rows = [(line, list(map(_text, row))) for line, row in enumerate(sheet.to_python(), first)]
    return sheets.to_table(rows, sheets.outline(rows[:300], hints, ""), hints)


class _LazyColumns:
    """The part of an Arrow table's interface that `Table` needs, reading a column when asked."""

    def __init__(self, file: Any) -> None:
        self.file, self.schema, self.num_rows = file, file.schema_arrow, file.metadata.num_rows

    def column(self, position: int) -> Any:
        return self.file.read([self.schema.names[position]]).column(0)

    def stream(self, positions: list[int]) -> Array:
        names = [self.schema.names[at] for at in positions]
        with tempfile.TemporaryFile() as spill, progress("Reading", self.num_rows) as advance:
            for batch in self.file.iter_batches(max(4_000_000 // len(names), 1), columns=names):
                block = np.empty((len(batch), len(names)))
                copy_batches([batch], block)
                spill.write(block.data)
                advance(len(batch))
            spill.flush()
            return np.memmap(spill, float, "r", shape=(self.num_rows, len(names)))


def read_parquet(path: Path, hints: Hints) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
    schema, cells = file.schema_arrow, file.metadata.num_rows * file.metadata.num_columns
    if cells > STREAM_CELLS and len(schema) > 20 and not hints.missing:
        lazy = _LazyColumns(file)
        names = ["id" if name == "__index_level_0__" else name for name in schema.names]
        return Table(lazy, names, hints, stream=lazy.stream)
    return from_frame(file.read().to_pandas() if schema.pandas_metadata else file.read(), hints)


def read_array(path: Path) -> Curves:
    """A row for each curve, left on disk."""
    if path.suffix.lower() == ".npy":
        return Curves(np.load(path, mmap_mode="r"))
    try:
        import zarr
    except ImportError as error:
        raise ValueError("Reading Zarr needs the extra 'large': pip install '.[large]'.") from error
    node = zarr.open(path, mode="r")
    if isinstance(node, zarr.Array):
        return Curves(node)
    arrays = {name: array for name, array in node.arrays() if array.ndim > 1}
    if len(arrays) != 1:
        raise ValueError(f"The Zarr group has the arrays {list(arrays)}; give the path of one.")
    (array,) = arrays.values()
    return Curves(array)
