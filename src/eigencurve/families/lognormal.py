"""Positive values, whose logarithms are Gaussian."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.families.links import Log, refuse_derivative
from eigencurve.families.transformed import Transformation, Transformed, TransformedScorer
from eigencurve.families.values import mapped, require
from eigencurve.model import Model
from eigencurve.model.expansion import Expansion
from eigencurve.model.scorer import Scorer
from eigencurve.model.trajectories import Interval, Predictor
from eigencurve.model.view import View
from eigencurve.numerics import Array


def logarithms(sample: Sample) -> Any:
    advice = (
        "needs values above zero. For counts use 'poisson'; for a value below a limit of "
        "detection, give half that limit."
    )
    require(sample, lambda values: values > 0, LogNormal.family, advice)
    logs = mapped(sample, np.log)
    logs.is_logged = True
    return logs


@dataclass(frozen=True, eq=False)
class Logarithms(Log, Transformation):
    def latent(self, sample: Sample) -> Sample:
        return logarithms(sample)

    def shown(self, latent: Sample) -> Sample:
        return mapped(latent, np.exp)


@dataclass(frozen=True)
class LogNormal(Transformed):
    family = "lognormal"

    @property
    def remarks(self) -> tuple[str, ...]:
        return (*self.inner.remarks, Log.remark())

    @property
    def view(self) -> View:
        return Log.viewed(self.inner.view)

    def space(self, sample: Sample, domain: Domain) -> Transformation:
        return Logarithms.of(domain)

    def scorer(self, inner: Scorer) -> TransformedScorer:
        return LogScorer(inner)

    def around(self, latent: Model, space: Transformation, domain: Domain) -> Model:
        """On the inner fit's own domain, which lacks any points that no curve has."""
        domain = replace(latent.domain, value_label=domain.value_label)
        return super().around(latent, Logarithms.of(domain), domain)


@dataclass(frozen=True, eq=False)
class LogScorer(TransformedScorer):
    def conform(self, model: Expansion, data: Any) -> Sample:
        return self.inner.conform(model, data)

    def on_any_grid(self, model: Expansion, data: Any) -> Sample:
        return self.inner.on_any_grid(model, data)

    def as_fitted(self, model: Expansion, sample: Sample) -> Sample:
        return mapped(self.inner.as_fitted(*self.latent(model, sample)), np.exp)

    def predictor(self, model: Expansion) -> Predictor:
        return LogPredictor(**vars(super().predictor(model)))

    def discounted(self, visits: SparseCurves) -> Array:
        return self.inner.discounted(logarithms(visits))


@dataclass(frozen=True, eq=False)
class LogPredictor(Predictor):
    def differentiated(self, order: int) -> NoReturn:
        refuse_derivative()

    def predict(
        self, visits: SparseCurves, grid: Array, level: float | None, simultaneous: bool
    ) -> tuple[Array, Array]:
        return super().predict(logarithms(visits), grid, level, simultaneous)

    def band(
        self, fitted: Array, width: Array, level: float | None, simultaneous: bool
    ) -> Interval:
        return Interval(*map(Log.inverse, super().band(fitted, width, level, simultaneous)))
