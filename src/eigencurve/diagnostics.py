"""Curves that are unusual within the modes, or that the modes do not describe."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigencurve.data.checks import check_level
from eigencurve.model import Model
from eigencurve.model.limits import mahalanobis
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Outliers:
    """A value for each curve.

    Attributes
    ----------
    distance : sqrt(sum(score^2 / eigenvalue))
    residual : the norm of the curve less its reconstruction; for visits, their RMS error
    extremity : the evidence as a multiple of its cut-off; above 1 a curve is `flagged`
    """

    ids: Array
    distance: Array
    residual: Array
    extremity: Array
    scores: Array

    @property
    def flagged(self) -> Array:
        return self.extremity > 1

    def take(self, rows: Array) -> "Outliers":
        return Outliers(*(column[rows] for column in vars(self).values()))


def outliers(model: Model, data: Any, level: float = 0.99) -> Outliers:
    """Measure training or new curves. About 1 - level of clean Gaussian curves are flagged.

    The cut-offs come from the bulk of the training curves, so gross outliers do not hide others.
    """
    model.require_scores("Finding outliers")
    alarm, sample = 1 - check_level(level), model.conform(data)
    scores, residual, extremity = model.scorer.evidence(model, sample, alarm)
    distance = np.sqrt(mahalanobis(scores, 0, model.score_spread))
    return Outliers(sample.ids, distance, residual, extremity, scores)
