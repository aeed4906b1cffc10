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
from eigencurve.model.bulk.bulk import Bulk
from eigencurve.model.bulk.evidence import evidence_of, explanation_of
from eigencurve.model.bulk.influence import influences
from eigencurve.model.bulk.search import find_members
from eigencurve.model.bulk.stand_ins import stand_ins
from eigencurve.model.expansion import Expansion
from eigencurve.model.gaps import filled, residual_variance
from eigencurve.model.process import Process
from eigencurve.model.reference import Reference, example_count, scattered
from eigencurve.model.scorer import ONE_PART, Evidence, Explanation, Scorer
from eigencurve.model.trajectories import Predictor, estimation_inflation
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import Shift, project

#: Processes interpolate linearly, so a coarse grid is first refined to about these many points.
_PROCESS_POINTS = 256
#: A fit copies no more cells than this for its limits, and none if they hold too few curves.
_MAX_KEPT_CELLS, _LEAST_KEPT_CURVES = 1_000_000, 100


def reference_lengths(rows: Rows, mean: Array, weights: Array) -> Array:
    """Squared distances from the mean of a few curves, with their row numbers: shape (2, few)."""
    count, size = rows.shape
    numbers, rows = rows.few(max(min(count // 100, 2000), min(300, 300_000 // size), 50))
    return np.array([numbers, rows.sweep(partial(_length_task, mean, weights), 1)[1][:, 0]])


def _length_task(mean: Array, weights: Array, block: Array) -> tuple[Sums, Array]:
    block = block - mean
    return [], (np.square(block, out=block) @ weights)[:, None]


def examples_of(curves: Curves, count: int) -> Curves:
    """A copy of about `count` curves from all over the sample."""
    if isinstance(curves.values, np.ndarray):
        return curves.take(scattered(len(curves), count))
    numbers, rows = curves.rows.few(count)
    examples = curves.with_values(rows.values)
    examples.roster = curves.roster.take(numbers)
    return examples


@dataclass(frozen=True, eq=False)
class Integral(Scorer):
    """A score is the integral of a centred curve times a component; gaps are predicted first.

    The prediction uses `factor` (sqrt(eigenvalue) * component, for more components than the model
    may keep) and the `variance` of each cell. `lengths` is from `reference_lengths`.
    """

    factor: Array
    variance: Array
    lengths: Array
    #: What a band must add to each cell's variance, if `variance` already allows for the error in
    #: the factor. Otherwise bands are widened as for a regression.
    allowance: Array | None = None
    #: What held-out values then show that a band's variance must be multiplied by.
    inflation: float = 1.0
    reference: Reference[Bulk] | None = None

    predicts_scores = False

    def conform(self, model: Expansion, data: Any) -> Sample:
        return conform(data, model.domain, False, model.reading)

    def scores(self, model: Expansion, sample: Sample) -> Array:
        """A curve with gaps shows as NaN, and is filled and projected again."""
        curves, shift, dual = self.as_fitted(model, sample), Shift(model.centre), model.dual().T
        rows = self._rows(model, curves)
        scores = project(rows, shift, dual)
        if np.isfinite(scores).all():
            return scores
        curves.count_gaps()
        return project(replace(rows, fill=self._filler(model)), shift, dual)

    def remembering(self, model: Expansion, sample: Sample) -> Self:
        size = model.domain.size
        count = min(example_count(size), _MAX_KEPT_CELLS // size)
        if count < min(len(sample), _LEAST_KEPT_CURVES) or not model.scores.size:
            return self
        examples = examples_of(self.as_fitted(model, sample), count)
        return replace(self, reference=Reference.later(partial(self._bulk_of, model, examples)))

    def for_outliers(self, model: Expansion, sample: Sample) -> Self:
        if self.reference is not None:
            return self
        if self.recognises(model, sample, self.scores(model, sample)):
            count = example_count(model.domain.size)
            bulk = self._bulk_of(model, examples_of(self.as_fitted(model, sample), count))
        else:
            points = stand_ins(model, self.factor, self.variance, self.lengths)
            bulk = find_members(points, model.space).bulk(model.n_components)
        return replace(self, reference=Reference(bulk))

    def _bulk_of(self, model: Expansion, examples: Curves) -> Bulk:
        points = self._rows(model, examples).read()
        return find_members(points, model.space).bulk(model.n_components)

    def bulk(self, model: Expansion) -> Bulk:
        assert self.reference is not None, "for_outliers comes first"
        return self.reference.usual.weighted(model.space.domain.weights)

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        curves = self.as_fitted(model, sample)
        prepare = partial(self.prepared, model)
        evidence = evidence_of(model, self.bulk(model), self._rows(model, curves), prepare, alarm)
        if not np.isfinite(evidence.verdict.residual).all():
            curves.count_gaps()
        return evidence

    def explain(self, model: Expansion, sample: Sample, alarm: float) -> Explanation:
        rows = self._rows(model, self.as_fitted(model, sample))
        return explanation_of(model, self.bulk(model), rows, alarm)

    def influences(self, model: Expansion) -> list[str]:
        return [] if self.reference is None else influences(model, self.bulk(model))

    def prepared(self, model: Expansion, points: Array) -> Array:
        """The points whose integrals are the scores."""
        return self._filler(model)(points) if np.isnan(points).any() else points

    def _rows(self, model: Expansion, curves: Curves) -> Rows:
        return model.space.encode(curves.rows.select(model.domain.cells))

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        """NaN for a curve with gaps, whose length depends on how they were filled."""
        if not isinstance(sample, Curves):
            return np.full(len(sample), np.nan)
        task = partial(_length_task, model.centre, model.space.domain.weights)
        return self._rows(model, sample).sweep(task, 1)[1][:, 0]

    def _filler(self, model: Expansion) -> Callable[[Array], Array]:
        return partial(filled, model.centre, self.factor, self.variance)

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
        return Predictor(process, [], inflation, not model.noise_variance, pointwise=axis)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        factor = move(self.factor)
        deviation = move(np.sqrt(residual_variance(self.factor, self.variance)))
        variance = np.square(factor).sum(axis=0) + deviation**2
        allowance = None if self.allowance is None else move(np.sqrt(self.allowance)) ** 2
        old = self.reference
        reference = old and Reference.later(lambda: old.usual.moved(move))
        return replace(
            self, factor=factor, variance=variance, allowance=allowance, reference=reference
        )

    def part(self, where: slice) -> "OneVariable":
        allowance = None if self.allowance is None else self.allowance[where]
        return OneVariable(self.factor[:, where], self.variance[where], np.empty(0), allowance)


@dataclass(frozen=True, eq=False)
class OneVariable(Integral):
    """One variable's part of a model of several. It predicts that variable, but cannot score."""

    def _rows(self, model: Expansion, curves: Curves) -> Rows:
        raise ValueError(ONE_PART)
