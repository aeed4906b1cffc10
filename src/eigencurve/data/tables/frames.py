"""pandas and polars frames as tables."""

from typing import Any

import pandas as pd
import pyarrow as pa

from eigencurve.data.tables.table import Hints, Table


def from_frame(frame: Any, hints: Hints) -> Table:
    """A pandas index that says more than the row number becomes the first column."""
    if not isinstance(frame, pd.DataFrame):
        data = pa.table(frame) if not hasattr(frame, "to_arrow") else frame.to_arrow()
        unnamed = data.column_names == [f"column_{at}" for at in range(data.num_columns)]
        return Table(data, data.column_names, hints, has_header=not unnamed)
    has_header = not isinstance(frame.columns, pd.RangeIndex) or frame.columns.name is not None
    names = [str(name[-1] if isinstance(name, tuple) else name) for name in frame.columns]
    columns = [column for _, column in frame.items()]
    index = frame.index
    if any(index.names) or index.dtype.kind not in "iu":
        default = "time" if index.dtype.kind in "fmM" else "id"
        names = [str(name or default) for name in index.names] + names
        columns = [index.get_level_values(at) for at in range(index.nlevels)] + columns
    arrays = [
        pa.array(column.astype("string") if column.dtype.kind == "O" else column)
        for column in columns
    ]
    arrays = [array.cast(pa.int8()) if array.type == pa.bool_() else array for array in arrays]
    data = pa.table(arrays, names=[str(at) for at in range(len(arrays))])
    return Table(data, names, hints, has_header, hints.decimal or ".")
