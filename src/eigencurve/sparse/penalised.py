"""The default fit to visits: a penalised likelihood in which everything is chosen from the data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg  # noqa: F401  (loaded before BLAS is limited, so that its threads are too)

from eigencurve.data import Axis, Domain, SparseCurves
from eigencurve.model import Estimate, Selection
from eigencurve.model.conditional import Conditional
from eigencurve.model.process import Process
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads
from eigencurve.sparse.posterior import posterior_draws
from eigencurve.sparse.result import estimate_of
from eigencurve.sparse.search import best_fit

#: The unit of the values is their spread about the means of these many stretches of time.
_STRETCHES = 20


@dataclass(frozen=True)
class _Scaling:
    """Time runs from `start` over `length`; values are `unit`s away from a line."""

    start: float
    length: float
    level: float
    slope: float
    unit: float

    @classmethod
    def of(cls, visits: SparseCurves, axis: Axis) -> Self:
        start = min(axis.span[0], visits.times.min())
        length = axis.period or max(axis.span[1], visits.times.max()) - start
        positions = (visits.times - start) / length
        centred, offsets = visits.values - visits.values.mean(), positions - positions.mean()
        # A line costs the mean no penalty, and taking it out keeps a trend from hiding the noise.
        slope = 0.0 if axis.period else (offsets @ centred) / (offsets @ offsets)
        centred -= slope * offsets
        peak = max(np.abs(centred).max(), 1e-12 * np.ptp(visits.values))
        stretches = (positions * _STRETCHES).astype(int)
        means = np.bincount(stretches, centred) / np.maximum(np.bincount(stretches), 1)
        unit = peak * max(float(np.std((centred - means[stretches]) / peak)), 1e-3)
        return cls(start, length, visits.values.mean() - slope * positions.mean(), slope, unit)

    def line(self, positions: Array) -> Array:
        return self.level + self.slope * positions

    def apply(self, visits: SparseCurves) -> SparseCurves:
        positions = ((visits.times - self.start) / self.length).clip(0, 1)
        return visits.with_visits(positions, (visits.values - self.line(positions)) / self.unit)

    def undo(self, process: Process, subjects: int) -> Process:
        """In the data's units, with variances that have the divisor n - 1."""
        spread = self.unit * np.sqrt(subjects / (subjects - 1))
        return Process(
            self.start + self.length * process.points,
            self.line(process.points) + self.unit * process.mean,
            spread * process.factor,
            spread * process.rough,
            self.unit**2 * process.noise,
            self.length * process.correlation_length,
        )


@blas_threads(1)
@progress("Fitting the visits")
def estimate_by_likelihood(visits: SparseCurves, domain: Domain, selection: Selection) -> Estimate:
    axis = domain.axes[0]
    scaling = _Scaling.of(visits, axis)
    fit = best_fit(scaling.apply(visits), axis.period is not None, selection.least)
    process = scaling.undo(fit.parameters.process(fit.design), len(visits))
    scorer = Conditional.fitted_to(visits, process, posterior_draws(fit, len(visits), scaling.unit))
    estimate = estimate_of(scorer, visits, domain, selection, fit.parameters.rank)
    return estimate._replace(converged=fit.converged)
