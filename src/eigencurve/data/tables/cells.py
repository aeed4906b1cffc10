"""Step 1: what the text of a cell is. This is the one parser of numbers and of missing values."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigencurve.data.tables import times
from eigencurve.data.tables.hints import Question
from eigencurve.numerics import Array

#: The kinds of cell, as letters, so that a row's kinds spell its shape: "wnn-n".
BLANK, ABSENT, NUMBER, TIME, WORD = b" -ntw"

#: These mean nothing even among labels. The others, such as "none", can name a group.
MISSING_LABELS = ("", "NA", "N/A", "NaN", "nan", "#N/A")
MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "null", "none", "nat", "<na>", "missing", "#n/a", "#div/0!"),
    *("-", "--", ".", "..", "...", ":", "?", "\N{EN DASH}", "\N{EM DASH}"),
)
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_INVISIBLE = "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_MARKED_NUMBER = re.compile(rf"[+\-\u2212]?[\d.,'{_SPACES}]*\d([eE][+-]?\d+)?")
_DECIMALS_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
#: Enough cells to outvote the version numbers in any preamble.
_VOTERS = 2000


def as_labels(text: Any) -> Any:
    """Text without what cannot be seen, nor the apostrophe by which a spreadsheet marks text."""
    text = text.fill_null("")
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(text, f"[{_SPACES}]", " ")
        text = pc.replace_substring_regex(text, f"[{_INVISIBLE}]", "")
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(text, "'")).as_py():
        text = pc.replace_substring_regex(text, r"^'([=+\-@\d'])", r"\1")
    return text


def decimal_mark(text: Any, delimiter: str = "") -> str:
    """Judged by numbers that can be read only one way, which 1,234 cannot."""
    has_comma = pc.match_substring(text, ",")
    if delimiter != ";" and not pc.any(has_comma).as_py():
        return "."
    marked = text.filter(pc.or_(has_comma, pc.match_substring(text, ".")))
    numbers = list(filter(_MARKED_NUMBER.fullmatch, marked[:_VOTERS].to_pylist()))
    doubtful = list(filter(_DECIMALS_OR_THOUSANDS.fullmatch, numbers))
    marks = (re.findall("[.,]", cell) for cell in set(numbers).difference(doubtful))
    votes = Counter(own[-1] for own in marks if own.count(own[-1]) == 1)
    if votes:
        return max(".,", key=votes.__getitem__)
    usual, unusual = (",", ".") if delimiter == ";" else (".", ",")
    if cell := next((cell for cell in doubtful if unusual in cell), None):
        raise Question.about(f"{cell!r} may have decimals or thousands", "decimal", [",", "."])
    return usual if doubtful else "."


def parse(text: Any, decimal: str = ".", missing: tuple[str, ...] = ()) -> tuple[Array, Array]:
    """The kind of each cell in an Arrow array of trimmed text, and its number or NaN."""
    is_plain, numbers = _plain_numbers(text, decimal)
    kinds = np.full(len(text), NUMBER, np.uint8)
    if not is_plain.all():
        others = pc.dictionary_encode(text.filter(~is_plain).fill_null(""))
        own_kinds, own_numbers = _parse_others(others.dictionary, decimal, missing)
        codes = np.asarray(others.indices)
        kinds[~is_plain], numbers[~is_plain] = own_kinds[codes], own_numbers[codes]
    return kinds, numbers


def are_missing(text: Any, missing: tuple[str, ...]) -> Array:
    words = pa.array([*MISSING, *(word.lower() for word in missing)], text.type)
    return np.asarray(pc.is_in(pc.utf8_lower(text), words))


def numbers_in(words: Any, decimal: str = ".") -> Array:
    """The number that each of a few strings spells, or NaN."""
    return parse(pa.array(words, pa.string()), decimal)[1]


def _plain_numbers(text: Any, decimal: str) -> tuple[Array, Array]:
    pattern = rf"^[+-]?((\d+[{decimal}]?\d*|[{decimal}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
    is_plain = np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))
    plain, numbers = text.filter(is_plain), np.full(len(text), np.nan)
    plain = pc.replace_substring(plain, ",", ".") if decimal == "," else plain
    numbers[is_plain] = np.asarray(plain.cast(pa.float64()))
    return is_plain, numbers


def _parse_others(text: Any, decimal: str, missing: tuple[str, ...]) -> tuple[Array, Array]:
    """Numbers as typesetters write them, times, missing values and words."""
    lower = pc.utf8_lower(text)
    signed = pc.replace_substring(lower, "\N{MINUS SIGN}", "-")
    separator = f"[{'.' if decimal == ',' else ','}'{_SPACES}]"
    grouped = rf"^[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{decimal}]\d*)?$"
    is_grouped = pc.match_substring_regex(signed, grouped)
    if pc.any(is_grouped).as_py():
        signed = pc.if_else(is_grouped, pc.replace_substring_regex(signed, separator, ""), signed)
    is_number, numbers = _plain_numbers(signed, decimal)
    kinds = np.where(is_number, NUMBER, np.where(times.are_times(lower), TIME, WORD))
    kinds[are_missing(lower, missing)] = ABSENT
    kinds[np.asarray(pc.equal(lower, ""))] = BLANK
    return kinds, np.where(kinds == NUMBER, numbers, np.nan)
