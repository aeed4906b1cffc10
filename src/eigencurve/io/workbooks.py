"""Excel and OpenDocument workbooks, whose numbers stay numbers."""

import datetime
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.data.tables.blocks import find_tables
from eigencurve.data.tables.hints import Hints, Question
from eigencurve.data.tables.sheet import Sheet
from eigencurve.data.tables.table import Table

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
#: Excel shows fifteen digits.
_LARGEST_WHOLE = 1e15


def read_workbook(path: Path, hints: Hints) -> list[Table]:
    """The tables on the named sheet, or else on all that are not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets]
        if hints.sheet is not None and hints.sheet not in names:
            raise Question.about(f"There is no sheet {hints.sheet!r}", "sheet", names)
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        can_merge = path.suffix.lower() != ".ods"  # calamine cannot see its merged cells
        found = {
            name: _typed(book.get_sheet_by_name(name, load_merged_cells=can_merge), hints)
            for name in ([hints.sheet] if hints.sheet else visible)
        }
    except CalamineError as error:
        raise ValueError(f"The workbook is damaged or protected: {error}.") from error
    hidden = [name for name in names if name not in visible and not hints.sheet]
    remarks = tuple(f"the hidden sheet {name!r} left out" for name in hidden)
    return [
        replace(
            table,
            title=f"{name}: {table.title}".rstrip(": ") if len(found) > 1 else table.title,
            remarks=table.remarks + remarks,
        )
        for name, sheet in found.items()
        for table in find_tables(sheet, hints)
    ]


def _typed(worksheet: Any, hints: Hints) -> Sheet:
    rows = worksheet.to_python(preserve_errors=True)
    top, left = worksheet.start or (0, 0)
    # Cells that are merged downwards share a label. Those merged across are titles.
    for (first, column), (last, _) in worksheet.merged_cell_ranges or ():
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    numbers = [cell if isinstance(cell, int | float) else np.nan for row in rows for cell in row]
    written = ((line, list(map(_text, row))) for line, row in enumerate(rows, top + 1))
    return Sheet.of(written, hints, known=np.array(numbers, float))


def _text(cell: Any) -> str:
    """A cell as it would be read if it were a label or a time."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _LARGEST_WHOLE:
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(getattr(cell, "value", cell))  # an error, such as #REF!, has a value
