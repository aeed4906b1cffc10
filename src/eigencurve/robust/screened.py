"""Scores that a curve's bad cells have no say in."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.model.expansion import Expansion
from eigencurve.model.integral import Integral
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums


@dataclass(frozen=True, eq=False)
class Screened(Integral):
    """Bad cells are replaced by what the rest of their curve predicts, as they were for the fit."""

    outlying: Array = field(kw_only=True)

    @property
    def left_out_rows(self) -> Array:
        return self.outlying

    def prepared(self, model: Expansion, points: Array) -> Array:
        bulk = self.bulk(model)
        return super().prepared(model, bulk.repaired(points, bulk.clean(points)))

    def scores(self, model: Expansion, sample: Sample) -> Array:
        curves = self.as_fitted(model, sample)
        task = partial(self._score_block, model, model.dual().T)
        scores = self._rows(model, curves).sweep(task, model.n_components)[1]
        if not np.isfinite(scores).all():
            curves.count_gaps()
        return scores

    @np.errstate(all="ignore")
    def _score_block(self, model: Expansion, dual: Array, block: Array) -> tuple[Sums, Array]:
        scores = (self.prepared(model, block) - model.centre) @ dual
        scores[np.isnan(block).all(axis=1) | np.isinf(block).any(axis=1)] = np.nan
        return [], scores
