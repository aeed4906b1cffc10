"""What the name of a column says about its role."""

import itertools
import re

from eigencurve.data.tables.column import Column

_ID = (
    r"\w*(subj|patient)\w*|id|pid|seqn|participant|person|individual|sample|name|curve|station|"
    r"meter|animal|child|well"
)
#: These name an axis. Those after them may as well name a row: one day's curve, one year's.
_AXIS = (
    r"t|x|time\w*|age(days|weeks|months|years|yrs)?|wave\w*|lambda|nm|freq\w*|hz|depth|position|"
    r"distance|shift|ms|sec(ond)?s?|min(ute)?s?|h|hours?|hrs?|cycles?"
)
_CALENDAR = r"date\w*|days?|doy|weeks?|wk|months?|mon|years?|yr|visit\w*"
_BOOKKEEPING = r"fold|split|rows?|rownames|index|line|#|flag|visit|rep(licate)?|occasion|evid|mdv"
#: What an instrument records beside its curves.
_CONDITIONS = r"temp|temperature|time|elapsed|cycle"
#: The columns that a date can be spread over, in order.
DATE_PARTS = (
    r"year|yr|yyyy|yy",
    r"month|mon|mo|mm",
    r"day|dy|dd|da",
    r"hour|hr|hh",
    r"minute|min|mn",
    r"second|sec|ss",
)
_SUMMARIES = r"(grand )?totals?|sum|mean|average|avg|median|std|std ?dev"
#: These can as well be a child, a state or a country.
_DOUBTFUL_SUMMARIES = r"sd|sem|se|min|max"


def _mentions(name: str, pattern: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", " ", name).lower())
    # A lone letter counts as a whole name, but not in a longer one, such as the well H1.
    is_lone = len(words) == 1 and not re.search(r"\d", name)
    return any(re.fullmatch(pattern, word) for word in words if len(word) > 1 or is_lone)


def names_id(name: str) -> bool:
    return _mentions(name, _ID) and not _mentions(name, "time|date|age|weight|height|count")


def is_id(column: Column) -> bool:
    """Named as an id. Among numbers, sample_size is a variable and sample_no an id."""
    if column.kind != "number":
        return names_id(column.name)
    words = re.sub(r"(?i)(?<![a-z])(no|nr|num|number|code)\b|\W|[_\d]", "", column.name).lower()
    return _mentions(column.name, "id") or bool(re.fullmatch(_ID, words))


def summaries(labels: list[str]) -> list[bool]:
    """Which labels name a summary. Max or SD do so only next to a sure one, such as Mean."""
    words = [label.strip().lower().rstrip(":") for label in labels]
    either = re.compile(f"{_SUMMARIES}|{_DOUBTFUL_SUMMARIES}")
    found: list[bool] = []
    for possible, group in itertools.groupby(words, lambda word: bool(either.fullmatch(word))):
        block = list(group)
        found += [possible and any(re.fullmatch(_SUMMARIES, word) for word in block)] * len(block)
    return found


def names_axis(name: str) -> bool:
    return _mentions(name, _AXIS)


def names_time(name: str) -> bool:
    return _mentions(name, f"{_AXIS}|{_CALENDAR}")


def names_bookkeeping(name: str) -> bool:
    return bool(re.fullmatch(_BOOKKEEPING, name.lower()))


def names_year(name: str) -> bool:
    return bool(re.fullmatch(DATE_PARTS[0], name.lower()))


def names_well(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]{1,2}\d\d?", name))


def names_condition(name: str, beside_wells: bool) -> bool:
    """Beside wells, a lone T is a temperature too."""
    if "\N{DEGREE SIGN}" in name or (beside_wells and re.match(r"T(\W|$)", name)):
        return True
    return _mentions(name, _CONDITIONS) or names_bookkeeping(name)
