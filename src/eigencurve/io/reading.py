"""`ec.read`: a file, a folder or a data frame, as curves."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from eigencurve.data.arrays import is_frame
from eigencurve.data.checks import refuse_options
from eigencurve.data.description import describe
from eigencurve.data.intake import Sample
from eigencurve.data.tables.frames import read_frame
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.samples import designed, finished, interpret, without_empty
from eigencurve.io import arrays, files, folders, parquet


def read(
    source: Any,
    layout: str | None = None,
    id: str | Sequence[str] | None = None,
    time: str | Sequence[str] | None = None,
    value: str | Sequence[str] | None = None,
    *,
    cut: str | float | None = None,
    table: int | str | None = None,
    exclude: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    axis_label: str | None = None,
    value_label: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: str | Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    subjects: str | Literal[False] | None = None,
    serial: bool | None = None,
    normalise: bool = False,
    quiet: bool = False,
) -> Any:
    """Read curves or visits, and say on standard error what was found. Options override it.

    Parameters
    ----------
    source : path or data frame
        Text (also compressed), a workbook, Parquet, a SAS, Stata or SPSS table, .npy, Zarr,
        NetCDF, or a folder with a text or JCAMP-DX file for each curve.
    layout : {"rows", "columns", "long", "series", "variables"}
        A row or a column for each curve; a row for each observation; one long series to `cut`;
        or a row for each sample of named variables.
    id, time, value : column names
        `id` can be several, and so can `time`: a year, a month and a day. With a row for each
        curve, `value` is the text that the names of the curve's columns share. In NetCDF and Zarr,
        `value` is a variable, and `id` the dimension that counts the samples. A list as `value`
        gives a dict with a sample for each, which `fit_multivariate` takes.
    cut : "day", "week", "year", or a length such as 12 or "10s"
    table : int or str
        One of several tables in a file, by its number from 1 or by a part of its title.
    exclude : column names
        Columns to leave out; or rows, by their first cell.
    where : mapping
        The rows to keep, by a column's value or list of values: {"EVID": 0}.
    axis_label, value_label : str
        Names for the axis and the values, in results and plots.
    header : bool
        Whether the first row holds names or the grid.
    delimiter, decimal, encoding, sheet : str
    dayfirst : bool
        Whether 01/02/2024 is in February.
    missing : str or list
        Further spellings of a missing value, such as "-999".
    subjects : column name, or False
        Whose curve each one is. The default is an id that repeats, or whose series was cut.
    serial : bool
        Whether the rows follow each other in time. By default they do if dated, or cut.
    normalise : bool
        Stretch each curve's own span to 0 to 1.
    quiet : bool
        Do not say what was found.

    Returns
    -------
    Curves, with values of shape (n, *grid); or SparseCurves, if the subjects' times differ.

    Examples
    --------
    >>> import eigencurve as ec
    >>> import pandas as pd
    >>> table = pd.DataFrame({"id": list("aabb"), "week": [0, 4, 0, 4], "kg": [61, 60, 75, 72]})
    >>> ec.read(table, quiet=True).values
    array([[61., 60.],
           [75., 72.]])
    """
    hints = Hints.of(
        layout=layout,
        id=id,
        time=time,
        cut=cut,
        table=table,
        exclude=exclude,
        where=where,
        axis_label=axis_label,
        value_label=value_label,
        header=header,
        delimiter=delimiter,
        decimal=decimal,
        dayfirst=dayfirst,
        missing=missing,
        encoding=encoding,
        sheet=sheet,
        subjects="none" if subjects is False else subjects,
        serial=serial,
        normalise=normalise,
    )
    several = value is not None and not np.isscalar(value)
    names: list[Any] = list(dict.fromkeys(value)) if several else [value]  # type: ignore[arg-type]
    refuse_options("to several values", value_label=value_label if several else None)
    if not names:
        raise ValueError("value is an empty list; name at least one column.")
    each = [replace(hints, value=name, values=tuple(names)) for name in names]
    if is_frame(source):
        hints.refuse("to a data frame", "table", "header", "delimiter", "encoding", "sheet")
        samples = [designed(read_frame(source, own), own) for own in each]
    elif isinstance(source, str | os.PathLike):
        with files.on_disk(Path(source).expanduser()) as path:
            samples = [read_path(path, own) for own in each]
    else:
        raise TypeError(f"read needs a path or a data frame, not {type(source).__name__}.")
    if not quiet:
        print(*(f"Read {describe(sample)}" for sample in samples), sep="\n", file=sys.stderr)
    return dict(zip(names, samples)) if several else samples[0]


def is_folder_of_curves(path: Path) -> bool:
    if not path.is_dir() or arrays.is_array(path):
        return False
    return len(parquet.parts_of(path)) <= sum(map(folders.is_table, path.iterdir()))


def read_path(path: Path, hints: Hints) -> Sample:
    if arrays.is_array(path):
        sample = finished(arrays.read_array(path, hints), hints, "an array")
    elif is_folder_of_curves(path):
        sample = folders.read_folder(path, hints)
    else:
        sample = without_empty(interpret(files.table_in(path, hints)))
    return designed(sample, hints)
