"""The tables of SAS, Stata and SPSS."""

import struct
from pathlib import Path

import pandas as pd

from eigencurve.data.tables.frames import from_frame
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.table import Table
from eigencurve.io.extras import needed

SUFFIXES = (".sas7bdat", ".xpt", ".dta", ".sav", ".zsav")
#: What pandas makes of a zero in a SAS transport file.
_TRANSPORT_ZERO = 16.0**-65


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
