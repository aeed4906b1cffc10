"""Scores, predictions and outliers from all of a subject's variables at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self, cast

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.joint import unusual
from eigencurve.joint.link import Evidence as Posteriors
from eigencurve.joint.link import Link
from eigencurve.joint.sample import Variables
from eigencurve.model import Model
from eigencurve.model.borrowing import Borrowed, Informed, Scores
from eigencurve.model.expansion import Expansion
from eigencurve.model.limits import Measures
from eigencurve.model.process import Posterior
from eigencurve.model.reference import Reference, example_count, scattered
from eigencurve.model.scorer import ONE_PART, Evidence, Explanation, Scorer
from eigencurve.model.trajectories import Predictor
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads, parallel_map

_ONE_AT_A_TIME = "This needs curves of one variable: use model[name]."


def posteriors(models: Mapping[str, Model], sample: Variables, without: str = "") -> Posteriors:
    """Of each variable's standardised scores, under its own model."""
    parts = []
    for name, model in models.items():
        rank = model.n_components
        part = Posterior(np.zeros((len(sample), rank)), np.tile(np.eye(rank), (len(sample), 1, 1)))
        if name in sample.samples and name != without:
            rows = sample.having(name)
            own = model.scorer.posterior(model, sample.samples[name])
            part.mean[rows], part.covariance[rows] = own
        parts.append(part)
    return Posteriors(parts)


@dataclass(frozen=True, eq=False)
class Linked(Scorer):
    """`models` are each variable's own, and `link` is the joint distribution of their scores."""

    models: dict[str, Model]
    link: Link
    #: The function that each standardised score adds, in the joint model's space.
    loadings: Array
    reference: Reference[Measures] | None = None

    predicts_scores = True
    lengths = np.empty(0)

    @property
    def joined(self) -> Domain:
        return Domain.join({name: model.domain for name, model in self.models.items()})

    def conform(self, model: Expansion, data: Any) -> Variables:
        if isinstance(data, Variables):
            return data
        if not isinstance(data, Mapping) or not data or set(data) - set(self.models):
            given = f", not {list(data)}" if isinstance(data, Mapping) else ""
            raise ValueError(
                f"The model needs a mapping with some of the variables {list(self.models)}{given}."
            )
        samples = {
            name: own.scorer.as_fitted(own, own.conform(data[name]))
            for name, own in self.models.items()
            if name in data
        }
        return Variables(samples, self.joined)

    def as_fitted(self, model: Expansion, sample: Sample) -> Variables:
        return self.conform(model, sample)

    @blas_threads(1)
    def linked(self, evidence: Posteriors, block: slice = slice(0)) -> Posterior:
        """All the scores' means given the evidence, and the covariance of a `block` of them."""

        def batch(rows: slice) -> Posterior:
            mean, covariance = self.link.given(evidence.stacked(rows))
            return Posterior(mean, covariance[:, block, block].copy())

        return Posterior(*map(np.concatenate, zip(*parallel_map(batch, evidence.batches()))))

    def scores(self, model: Expansion, sample: Sample) -> Array:
        expected = self.linked(posteriors(self.models, self.conform(model, sample))).mean
        return (expected - self.link.mean) @ (self.loadings @ model.dual().T)

    def on_any_grid(self, model: Expansion, data: Any) -> Sample:
        raise ValueError(_ONE_AT_A_TIME)

    def predictor(self, model: Expansion) -> Predictor:
        raise ValueError(_ONE_AT_A_TIME)

    def _measures(self, sample: Variables) -> Measures:
        return unusual.distances(self.link, posteriors(self.models, sample))

    def remembering(self, model: Expansion, sample: Sample) -> Self:
        examples = self.conform(model, sample).take(scattered(len(sample), example_count(1)))
        return replace(self, reference=Reference.later(lambda: self._usual(model, examples)))

    def _usual(self, model: Expansion, examples: Variables) -> Measures:
        return unusual.bulk_of(self._measures(examples), model.n_curves, len(self.link.mean))

    def _departures(self, model: Expansion, sample: Sample, alarm: float) -> unusual.Departures:
        variables, usual = self.conform(model, sample), cast(Reference[Measures], self.reference)
        return unusual.Departures(
            self.models, variables, usual.usual, self._measures(variables), alarm
        )

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        return self._departures(model, sample, alarm).evidence(self.scores(model, sample))

    def explain(self, model: Expansion, sample: Sample, alarm: float) -> Explanation:
        return self._departures(model, sample, alarm).explanation()

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        return np.full(len(sample), np.nan)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        return self  # each variable's model has its own grid

    def part(self, where: slice) -> "OneOfLinked":
        names = {place.start: name for name, place in self.joined.slices().items()}
        return OneOfLinked(self.models, self.link, self.loadings, None, names[where.start])


@dataclass(frozen=True, eq=False)
class OneOfLinked(Linked):
    """One variable's part. It predicts that variable from all that are given, but cannot score."""

    name: str = ""

    predicts_scores = False

    def scores(self, model: Expansion, sample: Sample) -> NoReturn:
        raise ValueError(ONE_PART)

    def for_outliers(self, model: Expansion, sample: Sample) -> NoReturn:
        self.scores(model, sample)

    def conform(self, model: Expansion, data: Any) -> Variables:
        is_own = not isinstance(data, Mapping | Variables)
        return super().conform(model, {self.name: data} if is_own else data)

    def predictor(self, model: Expansion) -> Predictor:
        own = self.models[self.name]
        return own.scorer.predictor(own)

    def on_any_grid(self, model: Expansion, data: Any) -> Informed:
        if isinstance(data, Informed):
            return data
        sample, own = self.conform(model, data), self.models[self.name]
        process = self.predictor(model).estimate
        ranks = [each.n_components for each in self.models.values()]
        first = sum(ranks[: list(self.models).index(self.name)])
        block = slice(first, first + own.n_components)
        others = self.linked(posteriors(self.models, sample, without=self.name), block)

        usual = own.space.decode(process.mean)[0]
        informed = _with_placeholders(sample, self.name, own, process.points[0], usual)
        unseen = np.ones(len(sample), bool)
        unseen[sample.having(self.name)] = False
        prior = Posterior(others.mean[:, block], others.covariance)
        informed.borrowed = Borrowed(Scores.of(own, process), prior, unseen)
        return informed

    def discounted(self, visits: SparseCurves) -> Array:
        return self.models[self.name].scorer.discounted(visits)


def _with_placeholders(
    sample: Variables, name: str, model: Model, time: float, value: float
) -> Informed:
    """One variable's visits for all the subjects. Whoever lacks it gets this one."""
    having = sample.having(name)
    owners = np.setdiff1d(np.arange(len(sample)), having)
    times, values = np.full(len(owners), time), np.full(len(owners), value)
    if len(having):
        visits = model.visits(sample.samples[name])
        owners = np.r_[owners, having[visits.subjects]]
        times, values = np.r_[times, visits.times], np.r_[values, visits.values]
    order = np.argsort(owners, kind="stable")
    informed = Informed(owners[order], times[order], values[order])
    informed = informed.labelled(sample.ids, model.domain.axes[0], model.domain.value_label)
    informed.roster = sample.roster
    return informed
