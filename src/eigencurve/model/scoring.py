"""The two ways in which a model scores new data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from eigencurve.data import Curves, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.model.gaps import fill_gaps, residual_variance
from eigencurve.model.process import Draws, Process
from eigencurve.model.trajectories import Predictor
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import Shift, project

if TYPE_CHECKING:
    from eigencurve.model.model import Model


def estimation_inflation(count: int, rank: int) -> float:
    """How much a regression on `rank` estimated factors understates its prediction variance."""
    return (1 + (rank + 1) / count) * (count - 1) / max(count - 1 - rank, 1)


def reference_lengths(rows: Rows, mean: Array, weights: Array) -> Array:
    """Squared distances from the mean of a few curves, with their row numbers: shape (2, few)."""
    count, size = rows.shape
    numbers, rows = rows.few(max(min(count // 100, 2000), min(300, 300_000 // size), 50))
    return np.array([numbers, rows.sweep(partial(_length_task, mean, weights), 1)[1][:, 0]])


def _length_task(mean: Array, weights: Array, block: Array) -> tuple[Sums, Array]:
    block = block - mean
    return [], (np.square(block, out=block) @ weights)[:, None]


@np.errstate(all="ignore")
def _residual_task(model: "Model", dual: Array, block: Array) -> tuple[Sums, Array]:
    block = block - model.centre
    scores = block @ dual
    block -= scores @ model.basis
    return [], np.column_stack([scores, np.sqrt(np.square(block) @ model.space.domain.weights)])


@dataclass(frozen=True, eq=False)
class Integral:
    """A score is the integral of a centred curve times a component; gaps are predicted first.

    The prediction uses `factor` (sqrt(eigenvalue) * component, for more components than the model
    may keep) and the `variance` of each cell. `lengths` is from `reference_lengths`; it tells
    what size of residual is usual.
    """

    factor: Array
    variance: Array
    lengths: Array

    def scores(self, model: "Model", sample: Sample) -> Array:
        shift, dual = Shift(model.centre), model.dual().T
        return self._apply(model, sample, lambda rows: project(rows, shift, dual))

    def scores_and_residuals(self, model: "Model", sample: Sample) -> tuple[Array, Array]:
        """The scores, and the norm of what the components leave of each curve."""
        task, width = partial(_residual_task, model, model.dual().T), model.n_components + 1
        both = self._apply(model, sample, lambda rows: rows.sweep(task, width)[1])
        return both[:, :-1], both[:, -1]

    def _apply(self, model: "Model", sample: Sample, measure: Callable[[Rows], Array]) -> Array:
        """Measure every curve. One with gaps shows as NaN, and is filled and measured again."""
        curves = self.tabulate(model, sample)
        rows = model.space.encode(curves.rows.select(model.domain.cells))
        results = measure(rows)
        gappy = np.flatnonzero(~np.isfinite(results).all(axis=1))
        if len(gappy):
            curves.count_gaps()
            results[gappy] = measure(Rows(self.complete(model, rows.read(gappy))))
        return results

    def complete(self, model: "Model", points: Array) -> Array:
        points = points.astype(float)
        for _ in fill_gaps(points, np.isnan(points), model.centre, self.factor, self.variance):
            pass
        return points

    def tabulate(self, model: "Model", sample: Sample) -> Curves:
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

    def predictor(self, model: "Model") -> Predictor:
        axis = model.domain.compact().curve_axis("A trajectory")
        ordered = np.sort(axis.points)
        ends = ordered if axis.period is None else np.union1d(ordered, ordered[0] + axis.period)
        # Processes interpolate linearly, so a coarse grid is refined first.
        refine = -(-256 // len(ends))
        steps = np.arange((len(ends) - 1) * refine + 1) / refine
        points = np.interp(steps, np.arange(len(ends)), ends)
        table = model.space.decode(np.vstack([model.centre, self.factor]))
        left = model.space.decode(np.sqrt(residual_variance(self.factor, self.variance))) ** 2
        fine = model.domain.interpolate(table, (replace(axis, points=points),))
        noise = np.interp(points, ordered, left[axis.order])
        process = Process(points, fine[0], fine[1:].T, np.zeros(len(points)), noise)
        inflation = estimation_inflation(model.n_curves, len(self.factor))
        return Predictor(process, [], inflation, noise_is_curve=not model.noise_variance)

    def mapped(self, factor: Array, residual: Array) -> Self:
        return replace(self, factor=factor, variance=np.square(factor).sum(axis=0) + residual)


@dataclass(frozen=True, eq=False)
class Conditional:
    """A score is the expectation of that integral, given the subject's visits."""

    process: Process
    draws: Draws | None = None

    def scores(self, model: "Model", sample: Sample) -> Array:
        visits = sample if isinstance(sample, SparseCurves) else model.visits(sample)
        return self.process.expect(visits, model.domain.axes[0].points, model.dual())

    def predictor(self, model: "Model") -> Predictor:
        if self.draws is not None:
            return Predictor(self.process, self.draws.around(self.process))
        rank = self.process.factor.shape[1]
        return Predictor(self.process, [], estimation_inflation(model.n_curves, rank))
