"""Which of a file's tables is read."""

from dataclasses import replace

from eigencurve.data.tables.hints import MAX_LISTED, Hints, Question
from eigencurve.data.tables.table import Table, counted

#: A table is clearly the main one if it has this many times the values of any other.
_MAIN_RATIO = 4
#: Further columns than these are taken to hold values, unseen.
_JUDGED = 30


def size(table: Table) -> int:
    """How many cells lie in columns of values. A list of names and values counts for nothing."""
    width = sum(column.kind != "text" and not column.is_empty for column in table.columns[:_JUDGED])
    width += len(table.columns[_JUDGED:])
    return len(table) * width if width > 1 else 0


def numbered(tables: list[Table]) -> list[Table]:
    """The tables that can be chosen, in the order that gives them their numbers."""
    if not tables:
        raise ValueError(
            "The file has no data: no rows of two or more cells hold plain numbers. Remove any "
            "units or % signs from them; or, if the columns were not parted, set delimiter."
        )
    return tables if len(tables) == 1 else [table for table in tables if size(table)] or tables


def outline(table: Table) -> str:
    title = f"{table.title!r}, " if table.title else ""
    return f"{title}rows {table.line(0)} to {table.line(-1)}, {counted(len(table.names), 'column')}"


def choose(tables: list[Table], hints: Hints) -> Table:
    """The table that was asked for, the one with the named columns, or the clearly main one."""
    tables = numbered(tables)
    if hints.table is None:
        wanted = [*hints.id, *hints.time, *hints.where, *filter(None, [hints.value])]
        suitable = [t for t in tables if all(map(t.find, t.spelled_out(wanted)))] or tables
    else:
        suitable = _asked_for(tables, str(hints.table))
    best, *others = sorted(suitable, key=size, reverse=True) if len(suitable) > 1 else suitable
    if rivals := [table for table in others if _MAIN_RATIO * size(table) > size(best)]:
        raise _which(tables, [best, *rivals], "There are several tables")
    if len(tables) == 1:
        return best
    note = f"table {tables.index(best) + 1} of {len(tables)} ({outline(best)})"
    return replace(best, notes=(note, *best.notes))


def _asked_for(tables: list[Table], wanted: str) -> list[Table]:
    """By number, or by a part of the title."""
    if wanted.isdigit():
        found = tables[int(wanted) - 1 : int(wanted)]
    else:
        found = [table for table in tables if wanted.casefold() in table.title.casefold()]
    if not found:
        raise _which(tables, tables, f"There is no table {wanted!r}")
    return found


def _which(tables: list[Table], offered: list[Table], problem: str) -> Question:
    numbers = sorted(tables.index(table) + 1 for table in offered)
    shown = "; ".join(f"{at}: {outline(tables[at - 1])}" for at in numbers[:MAX_LISTED])
    return Question.about(f"{problem} ({shown})", "table", numbers)
