"""Which times, and which pairs of times, a sample has seen."""

import math
from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import Axis, SparseCurves

#: Pairs of times are counted between these many stretches, among at most these many subjects.
_STRETCHES, _MAX_SUBJECTS = 10, 20_000
#: Beyond this share of unobserved pairs, the covariance rests on smoothness.
_MUCH_UNOBSERVED = 0.1
#: Scattered gaps leave about two steps beyond a curve's ends. These many, and 2%, are more.
_STEPS_BEYOND, _LEAST_BEYOND = 3, 0.02
#: With fewer visits, nobody takes a subject's curve to have been seen whole.
_WHOLE_CURVE = 15


class Schedule(NamedTuple):
    start: float
    stop: float
    #: The share of pairs of stretches that no subject was seen in both of.
    unobserved: float
    longest: float
    #: The shares of all the subjects' time that lie before their first visit and after their last.
    before: float
    after: float
    usual_visits: float

    @classmethod
    def of(cls, visits: SparseCurves) -> Self:
        if len(visits) > _MAX_SUBJECTS:
            visits = visits.take(np.arange(0, len(visits), math.ceil(len(visits) / _MAX_SUBJECTS)))
        start, stop = float(visits.times.min()), float(visits.times.max())
        positions = (visits.times - start) / (stop - start)
        present = np.zeros((len(visits), _STRETCHES))
        present[visits.subjects, np.rint(positions * (_STRETCHES - 1)).astype(int)] = 1
        visited = present.any(axis=0)
        pairs = (present.T @ present)[np.ix_(visited, visited)]
        first, last = positions[visits.starts[:-1]], positions[visits.starts[1:] - 1]
        longest = (last - first).max() * (stop - start)
        usual = float(np.median(visits.counts))
        return cls(start, stop, (pairs == 0).mean(), longest, first.mean(), 1 - last.mean(), usual)

    @property
    def lacks_pairs(self) -> bool:
        return bool(self.unobserved > _MUCH_UNOBSERVED)

    def notes(self, axis: Axis) -> tuple[str, ...]:
        notes = []
        if self.lacks_pairs:
            notes.append(
                f"About {self.unobserved:.0%} of the covariance is unobserved: no subject was seen "
                f"at both times (the longest follow-up is {self.longest:.4g} of "
                f"{self.stop - self.start:.4g}). It is extrapolated there, and so are the modes."
            )
        beyond = self.before + self.after
        whole_curves = axis.period is None and self.usual_visits >= _WHOLE_CURVE
        if whole_curves and beyond > _LEAST_BEYOND + _STEPS_BEYOND / (self.usual_visits + 1):
            note = f"{beyond:.0%} of the curves' time lies beyond their own ends, and is predicted."
            if self.before < self.after / 4:
                note += " If each is one whole event, such as a stride, set normalise."
            notes.append(note)
        return tuple(notes)
