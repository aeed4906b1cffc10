"""Scores of curves on a grid, as integrals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.conforming import conform
from eigencurve.data.intake import Sample
from eigencurve.model import limits
from eigencurve.model.expansion import Expansion
from eigencurve.model.gaps import fill_gaps, residual_variance
from eigencurve.model.process import Process
from eigencurve.model.scorer import Evidence, Scorer
from eigencurve.model.trajectories import Predictor, estimation_inflation
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import Shift, project

#: Processes interpolate linearly, so a coarse grid is first refined to about these many points.
_PROCESS_POINTS = 256


def reference_lengths(rows: Rows, mean: Array, weights: Array) -> Array:
    """Squared distances from the mean of a few curves, with their row numbers: shape (2, few)."""
    count, size = rows.shape
    numbers, rows = rows.few(max(min(count // 100, 2000), min(300, 300_000 // size), 50))
    return np.array([numbers, rows.sweep(partial(_length_task, mean, weights), 1)[1][:, 0]])


def _length_task(mean: Array, weights: Array, block: Array) -> tuple[Sums, Array]:
    block = block - mean
    return [], (np.square(block, out=block) @ weights)[:, None]


@np.errstate(all="ignore")
def _residual_task(model: Expansion, dual: Array, block: Array) -> tuple[Sums, Array]:
    block = block - model.centre
    scores = block @ dual
    block -= scores @ model.basis
    return [], np.column_stack([scores, np.sqrt(np.square(block) @ model.space.domain.weights)])


@dataclass(frozen=True, eq=False)
class Integral(Scorer):
    """A score is the integral of a centred curve times a component; gaps are predicted first.

    The prediction uses `factor` (sqrt(eigenvalue) * component, for more components than the model
    may keep) and the `variance` of each cell. `lengths` is from `reference_lengths`; it tells
    what size of residual is usual.
    """

    factor: Array
    variance: Array
    lengths: Array
    #: What a band must add to each cell's variance, if `variance` already allows for the error in
    #: the factor. Otherwise bands are widened as for a regression.
    allowance: Array | None = None
    #: What held-out values then show that a band's variance must be multiplied by.
    inflation: float = 1.0

    predicts_scores = False

    def conform(self, model: Expansion, data: Any) -> Sample:
        return conform(data, model.domain, False, model.reading)

    def scores(self, model: Expansion, sample: Sample) -> Array:
        shift, dual = Shift(model.centre), model.dual().T
        return self._apply(model, sample, lambda rows: project(rows, shift, dual))

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        """The worse of the distance within the modes and the norm of what they leave."""
        task, width = partial(_residual_task, model, model.dual().T), model.n_components + 1
        both = self._apply(model, sample, lambda rows: rows.sweep(task, width)[1])
        scores, residual = both[:, :-1], both[:, -1]
        own = model.training_rows(scores) is not None
        limit = limits.residual_limit(model, self.lengths, alarm / 2, own)
        if np.isinf(limit):  # the modes leave nothing, so the distance has all of the alarm
            limit, distance_alarm = limits.rounding(model), alarm
        else:
            distance_alarm = alarm / 2
        within = limits.score_extremity(model, scores, distance_alarm, own)
        return Evidence(scores, residual, np.maximum(within, residual / limit))

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        """NaN for a curve with gaps, whose length depends on how they were filled."""
        if not isinstance(sample, Curves):
            return np.full(len(sample), np.nan)
        rows = model.space.encode(sample.rows.select(model.domain.cells))
        task = partial(_length_task, model.centre, model.space.domain.weights)
        return rows.sweep(task, 1)[1][:, 0]

    def _apply(self, model: Expansion, sample: Sample, measure: Callable[[Rows], Array]) -> Array:
        """Measure every curve. One with gaps shows as NaN, and is filled and measured again."""
        curves = self.as_fitted(model, sample)
        rows = model.space.encode(curves.rows.select(model.domain.cells))
        results = measure(rows)
        gappy = np.flatnonzero(~np.isfinite(results).all(axis=1))
        if len(gappy):
            curves.count_gaps()
            results[gappy] = measure(Rows(self.complete(model, rows.read(gappy))))
        return results

    def complete(self, model: Expansion, points: Array) -> Array:
        points = points.astype(float)
        for _ in fill_gaps(points, np.isnan(points), model.centre, self.factor, self.variance):
            pass
        return points

    def as_fitted(self, model: Expansion, sample: Sample) -> Curves:
        """Visits on the grid: placed there, interpolated if many, and otherwise predicted."""
        if isinstance(sample, Curves):
            return sample
        axis = model.domain.axes[0]
        curves = sample.resampled(axis)
        few = np.flatnonzero(~(sample.is_on(axis) | sample.is_detailed(axis)))
        if len(few) and model.space.is_linear:
            visits = sample.take(few)
            curves.values[few] = self.predictor(model).predict(visits, axis.points, None, False)[0]
        elif len(few):
            curves.values[few] = np.nan
        return curves

    def predictor(self, model: Expansion) -> Predictor:
        axis = model.domain.compact().curve_axis("A trajectory")
        ordered = np.sort(axis.points)
        ends = ordered if axis.period is None else np.union1d(ordered, ordered[0] + axis.period)
        refine = math.ceil(_PROCESS_POINTS / len(ends))
        steps = np.arange((len(ends) - 1) * refine + 1) / refine
        points = np.interp(steps, np.arange(len(ends)), ends)
        table = model.space.decode(np.vstack([model.centre, self.factor]))
        left = residual_variance(self.factor, self.variance)
        if self.allowance is None:
            inflation = estimation_inflation(model.n_curves, len(self.factor))
        else:
            inflation, left = self.inflation, left + self.allowance
        left = model.space.decode(np.sqrt(left)) ** 2
        fine = model.domain.interpolate(table, (replace(axis, points=points),))
        noise = np.interp(points, ordered, left[axis.order])
        process = Process(points, fine[0], fine[1:].T, np.zeros(len(points)), noise)
        return Predictor(process, [], inflation, noise_is_curve=not model.noise_variance)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        factor = move(self.factor)
        deviation = move(np.sqrt(residual_variance(self.factor, self.variance)))
        variance = np.square(factor).sum(axis=0) + deviation**2
        allowance = None if self.allowance is None else move(np.sqrt(self.allowance)) ** 2
        return replace(self, factor=factor, variance=variance, allowance=allowance)

    def part(self, where: slice) -> "OneVariable":
        allowance = None if self.allowance is None else self.allowance[where]
        return OneVariable(self.factor[:, where], self.variance[where], np.empty(0), allowance)


@dataclass(frozen=True, eq=False)
class OneVariable(Integral):
    """One variable's part of a model of several. It predicts that variable, but cannot score."""

    def _apply(self, model: Expansion, sample: Sample, measure: Callable[[Rows], Array]) -> Array:
        raise ValueError("Scores need all the variables: use the whole model, not one part.")
