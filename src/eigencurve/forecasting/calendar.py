"""Which period each row of a series is, which periods are missing, and how long a season is."""

from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.data.subjects import Subjects
from eigencurve.numerics import Array

#: Steps in days, with NumPy's unit and multiple for each, and the periods in their usual season.
_STEPS = {
    1 / 24: ("h", 1, 24),
    1.0: ("D", 1, 7),
    7.0: ("D", 7, 52),
    30.44: ("M", 1, 12),
    91.31: ("M", 3, 4),
    365.25: ("M", 12, 1),
}
#: Months differ in length by up to this share.
_SAME_STEP = 0.1
#: A season that was not asked for is used once it has been seen these many times.
_LEAST_SEASONS = 3
#: With more periods missing than this for each that was seen, the rows are no regular series.
_MOST_MISSING = 1


class Calendar(NamedTuple):
    """`periods` count from zero, for the rows in the order of time."""

    periods: Array
    season: int = 1
    last: Any = None
    #: From one period to the next; None for working days.
    step: Any = None
    #: The season that the dates imply, even if it was not yet seen often enough.
    usual_season: int = 1

    @classmethod
    def of(cls, subjects: Subjects) -> Self:
        if subjects.dates is None:
            return cls._numbered(subjects)
        days = subjects.dates[subjects.time_order]
        stamps = np.round(days * 86400).astype("M8[s]")
        usual = float(np.median(np.diff(days)))
        known = [step for length, step in _STEPS.items() if abs(usual / length - 1) < _SAME_STEP]
        unit, multiple, season = known[0] if known else ("s", round(usual * 86400), 1)
        dates = stamps.astype("M8[D]")
        step: np.timedelta64 | None = np.array([multiple], f"m8[{unit}]")[0]
        if season == 7 and np.is_busday(dates).all():
            periods, season, step = np.busday_count(dates[0], dates), 5, None
        else:
            periods = np.r_[0, np.round(np.diff(days) / usual).cumsum()].astype(int)
        if (np.diff(periods) < 1).any() or periods[-1] >= (1 + _MOST_MISSING) * len(periods):
            raise ValueError(
                "A forecast needs dates at a regular step, with most periods present. To take the "
                "rows as successive periods, pass their values alone."
            )
        used = season if periods[-1] + 1 >= _LEAST_SEASONS * season else 1
        return cls(periods, used, stamps[-1].astype(f"M8[{unit}]"), step, season)

    @classmethod
    def _numbered(cls, subjects: Subjects) -> Self:
        """By years or other numbers at a regular step; or else by the order of the rows."""
        if subjects.periods is not None and subjects.count > 1:
            numbers = np.sort(subjects.periods)
            step = np.gcd.reduce(np.diff(numbers))
            periods = (numbers - numbers[0]) // step
            if periods[-1] < (1 + _MOST_MISSING) * len(periods):
                return cls(periods, 1, numbers[-1], step)
        return cls(np.arange(subjects.count))

    def labels(self, offsets: Array) -> Array:
        """Names for the periods these many after the last row's."""
        if self.last is None:
            return np.array([f"step {offset}" for offset in offsets])
        if self.step is None:
            return np.busday_offset(self.last, offsets).astype(str)
        return (self.last + offsets * self.step).astype(str)
