"""Scores of visits, as conditional expectations."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.data.arrays import evenly
from eigencurve.data.intake import Sample
from eigencurve.model.borrowing import Scores
from eigencurve.model.bulk import visits as unusual
from eigencurve.model.expansion import Expansion
from eigencurve.model.limits import Measures
from eigencurve.model.process import BATCH_VISITS, Draws, Posterior, Process
from eigencurve.model.reference import Reference, example_count, scattered
from eigencurve.model.scorer import Evidence, Explanation, Scorer
from eigencurve.model.trajectories import Predictor, estimation_inflation
from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map

_REFERENCE_SUBJECTS = 300
#: The more subjects, the less the draws differ. These many keep a band's width to about 5%.
_DRAWS_TIMES_SUBJECTS, _LEAST_DRAWS = 30_000, 3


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
    reference: Reference[Measures] | None = None

    predicts_scores = True

    @classmethod
    def fitted_to(cls, visits: SparseCurves, process: Process, draws: Draws | None = None) -> Self:
        rows = evenly(len(visits), _REFERENCE_SUBJECTS)
        return cls(process, draws, np.array([rows, _squared_lengths(process, visits.take(rows))]))

    @property
    def span(self) -> Array:
        return self.process.points[[0, -1]]

    @property
    def _hedged(self) -> Process:
        return self.process.hedged(self.hedge)

    def conform(self, model: Expansion, data: Any) -> Sample:
        return self.on_any_grid(model, data)

    def as_fitted(self, model: Expansion, sample: Sample) -> SparseCurves:
        return sample if isinstance(sample, SparseCurves) else self.visits(model, sample)

    def scores(self, model: Expansion, sample: Sample) -> Array:
        grid = model.domain.compact().axes[0].points
        return self._hedged.expect(self.as_fitted(model, sample), grid, model.dual())

    def posterior(self, model: Expansion, sample: Sample) -> Posterior:
        process = self._hedged
        loadings = Scores.of(model, process).loadings(process, process)

        def batch(visits: SparseCurves) -> Posterior:
            return process.score_gains(visits, process.doubt(visits), loadings).posterior

        batches = list(self.as_fitted(model, sample).batches(BATCH_VISITS))
        return Posterior(*map(np.concatenate, zip(*parallel_map(batch, batches))))

    def predictor(self, model: Expansion) -> Predictor:
        if self.draws is not None:
            count = max(_DRAWS_TIMES_SUBJECTS // model.n_curves, _LEAST_DRAWS)
            draws = [draw.hedged(self.hedge) for draw in self.draws.around(self.process, count)]
            return Predictor(self._hedged, draws, unresolved=self.unresolved)
        rank = self.process.factor.shape[1]
        return Predictor(self.process, [], estimation_inflation(model.n_curves, rank))

    def remembering(self, model: Expansion, sample: Sample) -> Self:
        visits = self.as_fitted(model, sample)
        examples = visits.take(scattered(len(visits), example_count(1)))
        find = partial(unusual.usual_measures, model, self._hedged, examples)
        return replace(self, reference=Reference.later(find))

    def for_outliers(self, model: Expansion, sample: Sample) -> Self:
        if self.reference is not None:
            return self
        if not self.recognises(model, sample, self.scores(model, sample)):
            sample = unusual.simulated(self._hedged, self.as_fitted(model, sample))
        return self.remembering(model, sample)

    def _departures(
        self, model: Expansion, visits: SparseCurves, alarm: float
    ) -> unusual.Departures:
        assert self.reference is not None, "for_outliers comes first"
        return unusual.departures(model, self._hedged, self.reference.usual, visits, alarm)

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        visits = self.as_fitted(model, sample)
        found = self._departures(model, visits, alarm)
        return Evidence(self.scores(model, visits), found.verdict, found.worst, found.signature)

    def explain(self, model: Expansion, sample: Sample, alarm: float) -> Explanation:
        visits = self.as_fitted(model, sample)
        found = self._departures(model, visits, alarm)
        return Explanation(found.contributions, found.bad | self.discounted(visits))

    def discounted(self, visits: SparseCurves) -> Array:
        batches = list(visits.batches(BATCH_VISITS))
        return np.concatenate(parallel_map(self._hedged.doubt, batches)) > 0

    def left_out(self, visits: SparseCurves) -> Array:
        """Each visit less its prediction from the subject's other visits."""
        process = self._hedged
        return process.left_out(visits, process.doubt(visits)).errors

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        return _squared_lengths(self.process, self.as_fitted(model, sample))

    def moved(self, move: Callable[[Array], Array]) -> Self:
        return self  # the process has its own points
