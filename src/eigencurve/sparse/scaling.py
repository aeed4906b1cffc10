"""Visits in the likelihood's own units, and its results back in the data's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.process import Process
from eigencurve.numerics import Array
from eigencurve.sparse.clock import Clock

#: The unit of the values is their spread about the means of these many stretches of time.
_STRETCHES = 20


@dataclass(frozen=True)
class Scaling:
    """Times are read on the `clock`; values are `unit`s away from a line."""

    clock: Clock
    level: float
    slope: float
    unit: float

    @classmethod
    def of(cls, visits: SparseCurves, clock: Clock, periodic: bool) -> Self:
        positions = clock.read(visits.times)
        centred, offsets = visits.values - visits.values.mean(), positions - positions.mean()
        # A line costs the mean no penalty, and taking it out keeps a trend from hiding the noise.
        slope = 0.0 if periodic else (offsets @ centred) / (offsets @ offsets)
        centred -= slope * offsets
        peak = max(np.abs(centred).max(), 1e-12 * np.ptp(visits.values))
        stretches = (positions * _STRETCHES).astype(int)
        means = np.bincount(stretches, centred) / np.maximum(np.bincount(stretches), 1)
        unit = peak * max(float(np.std((centred - means[stretches]) / peak)), 1e-3)
        return cls(clock, visits.values.mean() - slope * positions.mean(), slope, unit)

    def line(self, positions: Array) -> Array:
        return self.level + self.slope * positions

    def apply(self, visits: SparseCurves) -> SparseCurves:
        positions = self.clock.read(visits.times)
        return visits.with_visits(positions, (visits.values - self.line(positions)) / self.unit)

    def undo(self, process: Process, subjects: int) -> Process:
        """In the data's units, with variances that have the divisor n - 1."""
        spread = self.unit * np.sqrt(subjects / (subjects - 1))
        return Process(
            self.clock.times,
            self.line(process.points) + self.unit * process.mean,
            spread * process.factor,
            spread * process.rough,
            self.unit**2 * process.noise,
            process.correlation_length,
            clock=process.points,
        )
