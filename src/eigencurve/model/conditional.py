"""Scores of visits, as conditional expectations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.data.arrays import evenly
from eigencurve.data.intake import Sample
from eigencurve.model.expansion import Expansion
from eigencurve.model.process import Draws, Process
from eigencurve.model.scorer import Evidence, Scorer
from eigencurve.model.trajectories import Predictor, estimation_inflation
from eigencurve.numerics import Array

_REFERENCE_SUBJECTS = 300


def _squared_lengths(process: Process, visits: SparseCurves) -> Array:
    residuals = visits.values - np.interp(visits.times, process.points, process.mean)
    return np.add.reduceat(np.square(residuals), visits.starts[:-1])


@dataclass(frozen=True, eq=False)
class Conditional(Scorer):
    """A score is the expected integral of a centred curve times a component, given its visits."""

    process: Process
    draws: Draws | None
    lengths: Array
    #: How far predictions lean towards a rougher process; see `Process.hedged`.
    hedge: float = 0.0
    #: See `Predictor`.
    unresolved: float = 0.0

    predicts_scores = True

    @classmethod
    def fitted_to(cls, visits: SparseCurves, process: Process, draws: Draws | None = None) -> Self:
        rows = evenly(len(visits), _REFERENCE_SUBJECTS)
        return cls(process, draws, np.array([rows, _squared_lengths(process, visits.take(rows))]))

    @property
    def span(self) -> Array:
        return self.process.points[[0, -1]]

    def conform(self, model: Expansion, data: Any) -> Sample:
        return self.on_any_grid(model, data)

    def as_fitted(self, model: Expansion, sample: Sample) -> SparseCurves:
        return sample if isinstance(sample, SparseCurves) else self.visits(model, sample)

    def scores(self, model: Expansion, sample: Sample) -> Array:
        grid = model.domain.compact().axes[0].points
        return self.process.hedged(self.hedge).expect(
            self.as_fitted(model, sample), grid, model.dual()
        )

    def predictor(self, model: Expansion) -> Predictor:
        if self.draws is not None:
            draws = [draw.hedged(self.hedge) for draw in self.draws.around(self.process)]
            return Predictor(self.process.hedged(self.hedge), draws, unresolved=self.unresolved)
        rank = self.process.factor.shape[1]
        return Predictor(self.process, [], estimation_inflation(model.n_curves, rank))

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        """RMS errors at the visits; and their Mahalanobis distance, chi-squared on their count."""
        from scipy.special import chdtri

        visits, axis = self.as_fitted(model, sample), model.domain.compact().axes[0]
        scores, starts, counts = self.scores(model, visits), visits.starts[:-1], visits.counts
        seen, _, white = self.process.observe(visits)
        shapes = axis.interpolate(model.basis, visits.times.clip(*axis.span))
        errors = visits.values - seen.mean - np.einsum("jk,kj->j", scores[visits.subjects], shapes)
        squares = np.add.reduceat(np.square(white), starts)
        if model.training_rows(scores) is not None:
            squares /= min(float(np.median(squares / chdtri(counts, 0.5))), 1)
        residual = np.sqrt(np.add.reduceat(np.square(errors), starts) / counts)
        return Evidence(scores, residual, np.sqrt(squares / chdtri(counts, alarm)))

    def discounted(self, visits: SparseCurves) -> Array:
        return self.process.hedged(self.hedge).doubt(visits) > 0

    def left_out(self, visits: SparseCurves) -> Array:
        """Each visit less its prediction from the subject's other visits."""
        process = self.process.hedged(self.hedge)
        return process.left_out(visits, process.doubt(visits)).errors

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        return _squared_lengths(self.process, self.as_fitted(model, sample))

    def moved(self, move: Callable[[Array], Array]) -> Self:
        return self  # the process has its own points
