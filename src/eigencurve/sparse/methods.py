"""The methods for visits. Their solvers load numba, so they are imported only when they run."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from eigencurve.data import Axis, Domain, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.model import Method, Model, Selection, assemble
from eigencurve.model.assembly import NO_VARIATION, ONE_VISIT_EACH, Trial
from eigencurve.model.conditional import Conditional
from eigencurve.model.model import Refitter
from eigencurve.numerics import Array


@dataclass(frozen=True)
class Likelihood(Method):
    name = "likelihood"
    title = "Sparse functional PCA (penalised likelihood)"
    options = ("periodic", "quadrature", "weights")
    nested = False

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": self.name}

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        return self.trial(sample, domain, selection).accept()

    def trial(self, sample: Sample, domain: Domain, selection: Selection) -> Trial:
        from eigencurve.sparse.penalised import estimate_by_likelihood

        visits = _checked(sample, domain, selection)
        return Trial(self, estimate_by_likelihood(visits, domain, selection), visits)

    def refitter(self, sample: Sample, domain: Domain, selection: Selection) -> Refitter:
        from eigencurve.sparse.penalised import refitter

        return refitter(_checked(sample, domain, selection), domain, selection)

    @staticmethod
    def saves_nothing(visits: SparseCurves, axis: Axis) -> bool:
        """Whether the mean has so much detail that it needs about a spline for each point."""
        from eigencurve.sparse.resolution import needs_every_point

        return needs_every_point(visits, axis)

    @staticmethod
    def held_out_errors(trial: Trial, visits: SparseCurves) -> Array:
        """Each visit less its prediction from the subject's others; NaN for gross errors."""
        scorer = cast(Conditional, trial.estimate.scorer)
        return np.where(scorer.discounted(visits), np.nan, scorer.left_out(visits))


@dataclass(frozen=True)
class Pace(Method):
    """`bandwidth` is as `ec.fit` takes it; a fitted model has the two that were used."""

    bandwidth: Any = None

    name = "pace"
    title = "Sparse functional PCA (PACE)"
    options = ("bandwidth", "quadrature", "weights")

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": self.name, "bandwidth": self.bandwidth}

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        from eigencurve.sparse.pace import estimate_by_pace

        visits = _checked(sample, domain, selection)
        estimate, bandwidths = estimate_by_pace(visits, domain, selection, self.bandwidth)
        return assemble(Pace(bandwidths), estimate, visits)


def _checked(sample: Sample, domain: Domain, selection: Selection) -> SparseCurves:
    axis = domain.curve_axis("A fit to visits")
    visits = sample if isinstance(sample, SparseCurves) else SparseCurves.from_curves(sample)
    if not visits.steps.any():
        raise ValueError(ONE_VISIT_EACH)
    if not np.ptp(visits.values):
        raise ValueError(NO_VARIATION)
    if selection.rule == "cv":
        raise ValueError(
            "n_components='cv' does not apply to visits, whose rank is chosen by the fit."
        )
    if axis.period is not None:
        return visits.with_visits(axis.locate(visits.times), visits.values)
    return visits
