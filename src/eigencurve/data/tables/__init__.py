"""From a table as users have it to curves. Importing this loads pyarrow and pandas."""

from eigencurve.data.tables.frames import from_frame, read_frame
from eigencurve.data.tables.layouts import interpret, is_long
from eigencurve.data.tables.table import Hints, Table

__all__ = ["Hints", "Table", "from_frame", "interpret", "is_long", "read_frame"]
