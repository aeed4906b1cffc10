"""The tables of SAS, Stata and SPSS."""

import struct
from pathlib import Path

import pandas as pd

from eigencurve.data.tables.frames import from_frame
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.table import Table
from eigencurve.io.extras import needed

_SUFFIXES = (".sas7bdat", ".xpt", ".sav", ".zsav")
#: The header of a Stata file has a zero byte within this many.
_HEAD_BYTES = 200
#: What pandas makes of a zero in a SAS transport file.
_TRANSPORT_ZERO = 16.0**-65


def is_statistical(path: Path) -> bool:
    """NONMEM's tables of text are called .dta too."""
    if path.suffix.lower() != ".dta":
        return path.suffix.lower() in _SUFFIXES
    with path.open("rb") as file:
        return b"\0" in file.read(_HEAD_BYTES)


def read_statistical(path: Path, hints: Hints) -> list[Table]:
    suffix = path.suffix.lower()
    is_spss = suffix in (".sav", ".zsav")
    own = (needed("pyreadstat", "formats", "Reading SPSS").ReadstatError,) if is_spss else ()
    try:
        if is_spss:
            frame = pd.read_spss(path)
        elif suffix == ".dta":
            frame = pd.read_stata(path)
        elif suffix == ".xpt":
            frame = pd.read_sas(path, encoding=hints.encoding or "cp1252")
            frame = frame.replace(_TRANSPORT_ZERO, 0.0)
        else:
            frame = pd.read_sas(path, encoding=hints.encoding or "infer")
    except (ValueError, struct.error, *own) as error:
        raise ValueError(f"The file is damaged, or is not a {suffix} table: {error}") from error
    return [from_frame(frame, hints)]
