"""Which row names a table's columns, and whether some numbers are a grid or a curve."""

import re

import numpy as np

from eigencurve.data.tables import names
from eigencurve.data.tables.column import SAMPLE_ROWS
from eigencurve.data.tables.hints import Question
from eigencurve.data.tables.sheet import Shape, Sheet
from eigencurve.numerics import Array

#: Names, units, a rule and a marker may lie between the top of a header and the data.
_HEADER_ROWS = 5
#: A row of fewer distinct names than this share of the columns may only name groups of them.
_DISTINCT_SHARE = 0.75
#: Steps are even if they differ by less than this share, as rounded wavelengths do.
_EVEN_TOLERANCE = 0.02
#: Fewer points than this are often in order, or evenly spaced, by chance.
_MIN_GRID_POINTS = 5
#: A grid is unlike the curves if this share of it lies further from them than they spread.
_OUTSIDE_SHARE = 0.7
#: Curves that rise in this share of their steps make it no surprise that the first always does.
_RISING_SHARE = 0.9
_UNIT = re.compile(r"[(\[].*[)\]]|[cmnkµ]?[mgsl]|min|h|%|°.|\w+/\w+|(?i:hz|y{4}|mm|dd)|m?[VA]")


def is_ordered(points: Array) -> bool:
    steps = np.diff(points)
    return bool((steps > 0).all() or (steps < 0).all())


def is_even(points: Array) -> Array:
    """Whether the points along the last axis are evenly spaced."""
    steps = np.diff(points)
    return np.ptp(steps, axis=-1) <= _EVEN_TOLERANCE * np.abs(steps).max(axis=-1)


def is_grid(first: Array, curves: Array) -> bool | None:
    """Whether numbers beside some curves are their grid, or one more curve; None if unclear."""
    if len(first) < 3 or not len(curves) or not is_ordered(first):
        return False
    is_long = len(first) >= _MIN_GRID_POINTS
    if is_long and is_even(first) and not is_even(curves).all():
        return True
    low, high = np.fmin.reduce(curves), np.fmax.reduce(curves)
    is_outside = (first < 2 * low - high) | (first > 2 * high - low)
    if len(curves) > 2 and is_outside.mean() > _OUTSIDE_SHARE:
        return True
    if is_long and _has_round_ends(first, curves):
        return True
    steps = np.diff(curves) * (first[1] - first[0])
    all_rise = np.sum(steps >= 0) > _RISING_SHARE * np.sum(~np.isnan(steps))
    return None if is_long and not all_rise else False


def _has_round_ends(first: Array, curves: Array) -> bool:
    """Whether it runs between whole numbers, such as 0 and 1, as measurements hardly ever do."""
    ends, others = first[[0, -1]], curves[:, [0, -1]]
    return bool((ends == ends.round()).all() and not (others == others.round()).all(axis=1).any())


def names_new_table(sheet: Sheet, row: int, below: Shape) -> bool:
    """Whether a row amid data is a header, and not a note or a row of "n.d."."""
    shape = sheet.shape(row)
    if not _spans(sheet, shape, below) or 2 * shape.clashes(below) <= below.n_values:
        return False
    words = [cell for cell in sheet.row(row)[1:] if cell]
    return len(words) == 1 or 2 * len(set(words)) > len(words)


def find(
    sheet: Sheet, usual: Shape, floor: int, start: int, typical: Array, given: bool | None
) -> int | None:
    """The header of the rows from `start` on, no higher than `floor`: a row of names above the
    first of the `typical` rows, or that row itself if it is a grid."""
    if given is False:
        return None
    if (row := _time_under_counter(sheet, int(typical[0]), floor)) is not None:
        return row
    first = int(typical[0])
    above = [at for at in range(floor, start) if sheet.shape(at).filled][-_HEADER_ROWS:]
    # Nothing above another row of numbers, such as "Points, 31", names the columns.
    nearest = max((at for at in above if sheet.shape(at).values), default=floor)
    above = [at for at in above if at >= nearest]
    rows = [*above, *range(start, first)[:_HEADER_ROWS], *range(start, first)[-_HEADER_ROWS:]]
    named = [at for at in rows if _has_names(sheet, at, usual, typical)]
    # Only a header's own block counts: a blank row or a remark parts it from those further up.
    block = [at for at in named if all(_is_dense(sheet, r, usual) for r in range(at, max(named)))]
    best = max(block, key=lambda at: _merit(sheet, at, usual), default=None)
    if best is not None and _merit(sheet, best, usual)[0] >= _DISTINCT_SHARE * usual.n_filled:
        return best
    verdict = _is_row_of_points(sheet, first, typical[1 : SAMPLE_ROWS - 1])
    if verdict or best is not None:
        return first if verdict else best
    if verdict is None and given is None:
        raise Question.about("The first row could be the grid or a curve", "header", [True, False])
    return start if given else None


def _time_under_counter(sheet: Sheet, first: int, floor: int) -> int | None:
    """A row of times under one that counts the cycles is the true grid."""
    for row in range(max(first, floor + 1), min(first + 2, len(sheet))):
        if not all(names.names_axis(cell) for at in (row - 1, row) for cell in sheet.row(at, 1)):
            continue
        counter, points = _values_in(sheet, row - 1)[1], _values_in(sheet, row)[1]
        counts = len(counter) >= len(points) > 2 and (np.diff(counter) == 1).all()
        if counts and is_ordered(points):
            return row
    return None


def _is_dense(sheet: Sheet, row: int, usual: Shape) -> bool:
    return sheet.shape(row).n_filled > 1 or 2 * sheet.shape(row).reach > usual.reach


def _spans(sheet: Sheet, shape: Shape, usual: Shape) -> bool:
    """Whether a row has a cell for most columns. Prose that spaces split has too many."""
    is_prose = sheet.delimiter == " " and shape.length > usual.length + 1
    is_full = 2 * shape.n_filled >= usual.n_filled and shape.reach > 1
    return is_full and shape.length >= usual.values.bit_length() - 1 and not is_prose


def _values_in(sheet: Sheet, row: int) -> tuple[Array, Array]:
    """The positions of a row's numbers, and the numbers."""
    numbers = sheet.numbers[sheet.starts[row] : sheet.starts[row + 1]]
    positions = np.flatnonzero(~np.isnan(numbers))
    return positions, numbers[positions]


def _names_role(cell: str) -> bool:
    """Whether a cell is the name of the ids or of the time; sample1 is an id itself."""
    return not re.search(r"\d$", cell) and (names.names_id(cell) or names.names_time(cell))


def _has_names(sheet: Sheet, row: int, usual: Shape, typical: Array) -> bool:
    shape = sheet.shape(row)
    is_setting = shape.values and sheet.row(row, 1)[0].endswith(":")  # such as "Rate:, 10, 10"
    if is_setting or not _spans(sheet, shape, usual):
        return False
    if not shape.values:
        return bool(shape.clashes(usual)) or shape.length == usual.length - 1
    if shape.clashes(usual) > shape.shared(usual):
        return True
    numbers = _values_in(sheet, row)[1]
    has_points = len(numbers) > 2 and is_ordered(numbers)
    if shape.clashes(usual) and has_points:
        return True
    # A lone word above a column of nothing but numbers is its name.
    below = map(sheet.shape, range(row + 1, min(row + SAMPLE_ROWS, int(typical[-1]) + 1)))
    is_named = shape.words & usual.values & 1 and usual.n_values > 2
    if is_named and not any(other.words & 1 and other.values for other in below):
        return True
    return bool(_is_row_of_points(sheet, row, typical[:SAMPLE_ROWS]))


def _merit(sheet: Sheet, row: int, usual: Shape) -> tuple[int, bool, bool, int, int]:
    """Names are more distinct than groups or units. In a tie, the lowest row of words wins."""
    cells = [cell for cell in sheet.row(row) if cell]
    leading = cells[:SAMPLE_ROWS]
    names_role = any(map(_names_role, leading))
    units = [cell for cell in leading if _UNIT.fullmatch(cell)]
    has_units = 2 * len(units) > len(leading) or any(unit[0] in "([" for unit in units)
    return len(set(cells)), not has_units, names_role, sheet.shape(row).clashes(usual), row


def _is_row_of_points(sheet: Sheet, row: int, below: Array) -> bool | None:
    """Whether a row of numbers is a header; None if that is unclear."""
    corner = sheet.row(row, 1)[0]
    others = [sheet.row(at, 1)[0] for at in below[:2]]
    stem = corner.casefold()
    if _names_role(corner) and not any(other.casefold().startswith(stem[:4]) for other in others):
        return True
    positions, numbers = _values_in(sheet, row)
    curves = sheet.gather(sheet.numbers, below, positions, np.nan)
    are_codes = (numbers == numbers.round()).all() and (curves > np.floor(curves)).any()
    if len(numbers) > 1 and len(below) and (is_ordered(numbers) or are_codes):
        is_one_short = sheet.shape(row).length + 1 == sheet.shape(below[0]).length
        if (not corner and all(others)) or (is_one_short and sheet.shape(below[0]).words & 1):
            return True
    return is_grid(numbers, curves)
