"""Scores, predictions and outliers of binary and count curves."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from eigencurve.data import Axis, Curves, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.families.latent import unusual
from eigencurve.families.latent.curves import LatentCurves
from eigencurve.model.adjustment import Adjustment
from eigencurve.model.bulk.screen import CUT
from eigencurve.model.expansion import Expansion
from eigencurve.model.limits import Measures, Verdict
from eigencurve.model.reference import Reference, example_count, scattered
from eigencurve.model.scorer import SIGNATURE, Evidence, Explanation, Scorer
from eigencurve.model.trajectories import Predictor
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class LatentScorer(Scorer):
    """A score is the expected integral of a centred latent curve times a component."""

    curves: LatentCurves
    #: Into how many stretches time is cut, to judge residuals.
    stretches: int
    reference: Reference[Measures] | None = None
    #: None are kept: a reconstruction is neither binary nor counts, so it cannot pass for the data.
    lengths: Array = field(default_factory=lambda: np.empty((2, 0)))

    predicts_scores = True

    @property
    def span(self) -> Array:
        return self.curves.points[[0, -1]]

    def conform(self, model: Expansion, data: Any) -> Sample:
        return self.on_any_grid(model, data)

    def on_any_grid(self, model: Expansion, data: Any) -> Sample:
        sample = super().on_any_grid(model, data)
        self.curves.response.check(sample)
        if isinstance(sample, Curves):
            sample.count_gaps()
            return sample.with_values(sample.values, model.domain.axes)
        return sample

    def adjusted(self, model: Expansion, adjustment: Adjustment, sample: Sample) -> Sample:
        marked = copy.copy(sample)
        marked.offset = adjustment
        return marked

    def measures_by_default(self, sample: Sample) -> bool:
        return False

    def as_fitted(self, model: Expansion, sample: Sample) -> Sample:
        return sample

    def scores(self, model: Expansion, sample: Sample) -> Array:
        factor = self.curves.table(model.domain.compact().axes[0].points)[:, 1:]
        return self.curves.posterior(sample).means @ (model.dual() @ factor).T

    def predictor(self, model: Expansion) -> Predictor:
        return self.curves.predictor()

    def remembering(self, model: Expansion, sample: Sample) -> Self:
        examples = sample.take(scattered(len(sample), example_count(1)))
        find = partial(unusual.usual_measures, self.curves, examples, self.stretches)
        return replace(self, reference=Reference.later(find))

    def _judged(self, sample: Sample, alarm: float) -> tuple[Verdict, Array, unusual.Departures]:
        """Also each stretch's part in the two squared measures, as multiples of their limits."""
        assert self.reference is not None, "a fit remembers its limits"
        measures, departures = unusual.measure(self.curves, sample, self.stretches)
        verdict = unusual.judged(self.reference.usual, measures, alarm)
        parts = _shared(verdict.residual / verdict.residual_limit, departures.from_curve)
        parts += _shared(verdict.distance / verdict.distance_limit, departures.from_mean)
        return verdict, parts, departures

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        verdict, parts, departures = self._judged(sample, alarm)
        lattice = self.curves.lattice
        stretches = unusual.stretches_of(lattice, self.stretches)
        middles = [
            np.quantile(lattice[stretches == k], 0.5, method="lower") for k in np.unique(stretches)
        ]
        places = np.array(model.domain.axes[0].show(np.array(middles), 6), object)
        shares = (np.arange(self.stretches) + 0.5) / self.stretches
        waves = np.cos(np.pi * np.outer(shares, np.arange(SIGNATURE)))
        waves[:, self.stretches :] = 0  # they would repeat the slower ones
        signature = (departures.from_curve + departures.from_mean) @ waves
        return Evidence(self.scores(model, sample), verdict, places[parts.argmax(1)], signature)

    def explain(self, model: Expansion, sample: Sample, alarm: float) -> Explanation:
        """At each cell of curves on the model's grid, and else at each visit."""
        visits, axis = self.visits(model, sample), model.domain.axes[0]
        found = self._explain_visits(visits, alarm)
        if not (isinstance(sample, Curves) and np.array_equal(sample.axes[0].points, axis.points)):
            return found
        shape, cells = sample.rows.shape, (visits.subjects, axis.nearest(visits.times)[0])
        contributions, bad = np.full(shape, np.nan), np.zeros(shape, bool)
        contributions[cells], bad[cells] = found.contributions, found.cells
        return Explanation(contributions / np.where(model.weights, model.weights, np.nan), bad)

    def _explain_visits(self, visits: SparseCurves, alarm: float) -> Explanation:
        """Those of one stretch share its part, and are bad together."""
        _, parts, departures = self._judged(visits, alarm)
        lattice, owners = self.curves.lattice, visits.subjects
        stretches = unusual.stretches_of(lattice, self.stretches)
        own = owners, stretches[Axis(lattice).nearest(visits.times)[0]]
        counts = np.zeros(parts.shape)
        np.add.at(counts, own, 1)
        seen = np.where(counts, parts, 0).sum(axis=1) + 1e-300
        contributions = parts[own] / counts[own] * (parts.sum(axis=1) / seen)[owners]
        return Explanation(contributions, np.abs(departures.from_curve[own]) > CUT)

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        return np.full(len(sample), np.nan)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        return self  # the curves have their own points


def _shared(sizes: Array, departures: Array) -> Array:
    """Each subject's squared size, shared out as its squared departures are."""
    squares = np.square(departures)
    return squares * (np.square(sizes) / (squares.sum(axis=1) + 1e-300))[:, None]
