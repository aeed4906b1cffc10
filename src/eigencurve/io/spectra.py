"""JCAMP-DX spectra."""

import contextlib
import io
import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.stores import ArrowStore
from eigencurve.data.tables.table import Table
from eigencurve.io.extras import needed

SUFFIXES = (".jdx", ".dx", ".jcamp", ".jcm")
_REMEDY = "export the spectrum again, as two columns of text"
#: The header of a spectrum is shorter than this.
_HEAD_BYTES = 20_000


def is_jcamp(path: Path) -> bool:
    """By its name, or by its rows of several values, which would pass for a table."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(7).upper() == b"##TITLE" and b"##XYDATA" in file.read(_HEAD_BYTES).upper()


def read_jcamp(path: Path, hints: Hints) -> list[Table]:
    """A table for each block that has a spectrum."""
    content = path.read_bytes().replace(b"\x1a", b"")  # DOS's mark for the end of a file
    tables = []
    for spectrum in map(_parsed, re.split(rb"(?im)^(?=##TITLE)", content)):
        if len(spectrum["x"]):
            names = [str(spectrum.get(f"{axis}units") or axis).lower() for axis in "xy"]
            store = ArrowStore(pa.table({axis: spectrum[axis] for axis in "xy"}))
            tables.append(Table(store, names, hints, title=str(spectrum.get("title", ""))))
    if not tables:
        raise ValueError(f"The file has no XYDATA or XYPOINTS; {_REMEDY}.")
    return tables


def _parsed(block: bytes) -> dict[str, Any]:
    jcamp = needed("jcamp", "formats", "Reading JCAMP-DX")
    lines = [line.split(b"$$")[0] for line in block.splitlines()]  # $$ starts a comment
    # The library prints the checks that a file fails.
    with contextlib.redirect_stdout(io.StringIO()) as complaints:
        try:
            spectrum = jcamp.read(lines)
        except Exception as error:  # it raises that very class
            raise ValueError(f"The JCAMP-DX file cannot be read ({error}); {_REMEDY}.") from error
    count = len(spectrum["y"])
    is_complete = count == len(spectrum["x"]) and count in (0, spectrum.get("npoints", count))
    if not is_complete or "Y-Check" in complaints.getvalue():
        raise ValueError(f"The JCAMP-DX file is damaged, or fails its own checks; {_REMEDY}.")
    return spectrum
