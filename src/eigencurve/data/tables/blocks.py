"""Step 2: the tables in a sheet. A table is a stretch of rows of one shape, under its header."""

import itertools
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from eigencurve.data.tables import headers
from eigencurve.data.tables.hints import Hints
from eigencurve.data.tables.sheet import Shape, Sheet, SheetStore
from eigencurve.data.tables.table import Table, counted
from eigencurve.numerics import Array

#: Titles are quoted up to this length.
_TITLE_LENGTH = 40
#: A row with more numbers than these is a further header, and no title.
_TITLE_VALUES = 5


@dataclass
class _Stretch:
    """Rows from `start` to `stop`. The first with the most values is `top`, of shape `fullest`."""

    start: int
    stop: int
    top: int
    fullest: Shape
    lengths: set[int]

    @property
    def is_one_row(self) -> bool:
        return self.stop - self.start == 1


def find_tables(sheet: Sheet, hints: Hints) -> list[Table]:
    stretches = _stretches(sheet) if len(sheet) else []
    tables, floor = [], 0
    for stretch, following in itertools.zip_longest(stretches, stretches[1:]):
        # A row of numbers by itself may be the next table's header, or a line of a preamble.
        is_lesser = following and following.fullest.n_values >= stretch.fullest.n_values
        if stretch.start < floor or (stretch.is_one_row and is_lesser):
            continue
        ceiling = following.start if following and not following.is_one_row else len(sheet)
        table = _table(sheet, stretch, range(floor, ceiling), hints)
        if table is not None and (table.has_header or len(table) > 1 or len(stretches) == 1):
            tables.append(table)
            floor = int(np.searchsorted(sheet.lines, table.line(-1))) + 1
    return tables


def _stretches(sheet: Sheet) -> list[_Stretch]:
    is_record = sheet.where(lambda shape: shape.values and shape.length > 1) & ~sheet.is_comment
    found: list[_Stretch] = []
    for start, stop in sheet.runs(np.flatnonzero(is_record)):
        shape = sheet.shape(start)
        if _ends_in_stray_row(sheet, found) and _continues(sheet, found[-2], start):
            found.pop()
        elif not (found and _continues(sheet, found[-1], start)):
            found.append(_Stretch(start, stop, start, shape, set()))
        last = found[-1]
        last.stop = stop
        if shape.n_values > last.fullest.n_values:
            last.top = start
        if shape.n_values >= last.fullest.n_values:
            last.fullest = shape
        last.lengths.add(shape.length)
    return found


def _ends_in_stray_row(sheet: Sheet, found: list[_Stretch]) -> bool:
    if len(found) < 2 or not found[-1].is_one_row:
        return False
    return sheet.row(found[-1].start, 2) != sheet.row(found[-2].top, 2)


def _continues(sheet: Sheet, stretch: _Stretch, row: int) -> bool:
    """Whether a row belongs to the stretch above it. A few odd cells do not part them, so that
    a mistyped number is reported and not passed over."""
    shape, fullest = sheet.shape(row), stretch.fullest
    shared = shape.shared(fullest)
    is_next_in_kind = row == stretch.stop and shape.length in stretch.lengths
    if shared and is_next_in_kind and not stretch.is_one_row:
        return True
    clashes = max(shape.clashes(fullest), fullest.clashes(shape))
    shorter, longer = sorted([shape.length, fullest.length])
    if not shared or clashes > (shared if longer <= 2 * shorter else 0):
        return False
    if row == stretch.stop:
        return True
    # After a gap, another length starts another table; unless gaps part all the rows.
    is_solid = not stretch.is_one_row and sheet.shape(stretch.stop - 2).filled
    is_rectangle = is_solid and len(stretch.lengths) == 1
    is_resized = shape.values.bit_length() != fullest.values.bit_length()
    if is_rectangle and is_resized and shape.length not in stretch.lengths:
        return False
    between = [at for at in range(stretch.stop, row) if sheet.shape(at).filled]
    if _starts_over(sheet, stretch, row, after_text=bool(between)):
        return False
    names = [at for at in between if headers.names_new_table(sheet, at, shape)]
    # Files that were joined end to end repeat their header, with nothing around it.
    is_joined = names == [stretch.stop] == [row - 1] and stretch.start > 0
    return not names or (is_joined and sheet.row(row - 1) == sheet.row(stretch.start - 1))


def _starts_over(sheet: Sheet, stretch: _Stretch, row: int, after_text: bool) -> bool:
    """Whether a row begins as the stretch did: at the same wavelength, or with the same header."""
    own, first, last = (sheet.row(at, 2) for at in (row, stretch.start, stretch.stop - 1))
    if stretch.is_one_row:
        return False
    is_like_top = after_text and own == sheet.row(stretch.top, 2)  # a preamble may come first
    return own == first or is_like_top or (after_text and own[0] == first[0] != last[0])


def _usual_shape(sheet: Sheet, stretch: _Stretch) -> Shape:
    """The shape that holds most of the data. The first row, which may be a header, has no say."""
    codes, shapes = sheet.shapes
    own, counts = np.unique(
        codes[min(stretch.start + 1, stretch.stop - 1) : stretch.stop], return_counts=True
    )
    # Squared, so that a long preamble of names and values loses to a short table.
    weights = counts * np.array([shapes[code].n_values for code in own], float) ** 2
    return shapes[own[len(own) - 1 - weights[::-1].argmax()]]


def _table(sheet: Sheet, stretch: _Stretch, limits: range, hints: Hints) -> Table | None:
    floor = limits.start
    usual = _usual_shape(sheet, stretch)
    is_typical = sheet.where(lambda shape: _is_typical(shape, usual)) & ~sheet.is_comment
    typical = stretch.start + np.flatnonzero(is_typical[stretch.start : stretch.stop])
    if not len(typical):
        return None
    start = _edge(sheet, usual, int(typical[0]), -1, floor - 1)
    header = headers.find(sheet, usual, floor, start, typical, hints.header)
    if header is not None:
        start = _below(sheet, usual, header)
    stop = _edge(sheet, usual, _last_sure(sheet, usual, stretch, typical), 1, limits.stop) + 1
    rows = _rows_of_data(sheet, usual, np.arange(start, stop), header)
    if not len(rows):
        return None
    names = _names(sheet, rows, header)
    table = Table(
        SheetStore(sheet, rows, len(names)),
        names,
        hints,
        has_header=header is not None,
        decimal=sheet.decimal,
        lines=sheet.lines[rows],
        title=_title(sheet, floor, start if header is None else header),
    )
    return _accounted_for(table, sheet, rows, header)


def _is_typical(shape: Shape, usual: Shape) -> bool:
    is_as_wide = usual.reach < 2 * shape.reach and shape.values.bit_length() <= 2 * usual.length
    return is_as_wide and bool(shape.shared(usual)) and not shape.clashes(usual)


def _last_sure(sheet: Sheet, usual: Shape, stretch: _Stretch, typical: Array) -> int:
    """The last row that is surely data. A short one after a blank row is a footer, unless blank
    rows part the others too."""
    if not sheet.where(lambda shape: shape.filled)[typical[0] : typical[-1]].all():
        return stretch.stop - 1
    is_alike = sheet.where(lambda shape: 2 * shape.shared(usual) > usual.n_values)
    alike = np.flatnonzero((is_alike & ~sheet.is_comment)[: stretch.stop])
    return int(max(typical[-1], alike.max(initial=0)))


def _is_remark(shape: Shape, usual: Shape) -> bool:
    """Whether a row at a table's edge is text, such as "Points, 31" or "Source: the lab"."""
    if not shape.values:  # a curve without values still has its id, and all its cells
        is_named = shape.words or shape.filled & 1
        is_row = is_named and shape.n_filled > 1 and shape.length == usual.length
        return not is_row or bool(shape.clashes(usual))
    starts_with_word = shape.words & usual.values & 1
    is_mostly_words = shape.clashes(usual) >= shape.shared(usual)
    is_pair = shape.length != usual.length or usual.n_values <= 2  # else the word may be an id
    return shape.length == 1 or bool(starts_with_word and is_mostly_words and is_pair)


def _edge(sheet: Sheet, usual: Shape, row: int, step: int, limit: int) -> int:
    """The furthest row from a typical one, up or down, with no blank row or remark on the way."""
    while (beyond := row + step) != limit:
        shape = sheet.shape(beyond)
        is_unlike = shape.clashes(usual) > shape.shared(usual) and shape.length != usual.length
        is_outside = is_unlike or _is_remark(shape, usual)
        if step > 0 and not shape.values and shape.filled == usual.filled:  # such as "n.d."
            is_outside = headers.names_new_table(sheet, beyond, usual)
        if is_outside or sheet.is_comment[beyond]:
            break
        row = beyond
    return row


def _below(sheet: Sheet, usual: Shape, header: int) -> int:
    """The first row under a header, past any units."""
    for at in range(header + 1, len(sheet)):
        shape = sheet.shape(at)
        if shape.values or not _is_remark(shape, usual) or _has_next_id(sheet, at):
            return at
    return len(sheet)


def _has_next_id(sheet: Sheet, row: int) -> bool:
    """Whether a row starts with the same word as the data under it, which units do not."""
    if row + 1 == len(sheet) or not sheet.shape(row + 1).values:
        return False
    return bool(sheet.shape(row).words & 1) and sheet.row(row, 1) == sheet.row(row + 1, 1)


def _rows_of_data(sheet: Sheet, usual: Shape, rows: Array, header: int | None) -> Array:
    """Without blank rows, comments, notes and repeats of the header."""

    def is_data(shape: Shape) -> bool:
        if shape.values:
            return shape.length > 1
        return shape.n_filled > 1 and shape.length == usual.length

    rows = rows[sheet.where(is_data)[rows] & ~sheet.is_comment[rows]]
    if header is None or not len(rows):
        return rows
    names = sheet.row(header)
    like_header = rows[sheet.shapes[0][rows] == sheet.shapes[0][header]]
    starts_alike = np.asarray(pc.equal(sheet.text.take(sheet.starts[like_header]), names[0]))
    repeats = [row for row in like_header[starts_alike] if sheet.row(row) == names]
    return rows[~np.isin(rows, repeats)]


def _names(sheet: Sheet, rows: Array, header: int | None) -> list[str]:
    codes, shapes = sheet.shapes
    own = [shapes[code] for code in np.unique(codes[rows])]
    reach = max(shape.reach for shape in own)
    if header is None:
        return [f"column {at + 1}" for at in range(reach)]
    names = sheet.row(header)
    if all(shape.length == len(names) + 1 for shape in own) and reach > len(names):
        names = ["", *names]  # R leaves out the header of its row names
    too_long = sheet.where(lambda shape: shape.values.bit_length() > len(names))[rows]
    if too_long.any() and not too_long.all():
        row = rows[too_long.argmax()]
        raise ValueError(
            f"Row {sheet.lines[row]} has {sheet.shape(row).reach} cells, but the table has "
            f"{len(names)} columns."
        )
    names += [""] * (reach - len(names))
    return [names[0].removeprefix("#") or names[0], *names[1:]]


def _title(sheet: Sheet, floor: int, top: int) -> str:
    """The text just above a table."""
    above = (at for at in range(top - 1, floor - 1, -1) if sheet.shape(at).filled)
    row = next((at for at in above if sheet.shape(at).n_values <= _TITLE_VALUES), None)
    return "" if row is None else " ".join(filter(None, sheet.row(row)))[:_TITLE_LENGTH]


def _accounted_for(table: Table, sheet: Sheet, rows: Array, header: int | None) -> Table:
    """The table, with a count of the sheet's other lines."""
    others = sheet.where(lambda shape: shape.filled)
    others[rows] = False
    if header is not None:
        others[header] = False
    inside = rows[0] + np.flatnonzero(others[rows[0] : rows[-1]])
    if len(inside):
        first = sheet.lines[inside[0]]
        table.notes += (f"{counted(len(inside), 'row')} of text left out, from row {first} on",)
    under = 0 if header is None else others[header : rows[0]].sum()
    if under:
        table.remarks += (f"{counted(under, 'row')} of units or text under the header left out",)
    if outside := others.sum() - len(inside) - under:
        table.remarks += (f"{counted(outside, 'line')} outside the table left out",)
    return table
