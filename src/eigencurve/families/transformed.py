"""Any Gaussian method, applied to a transformation of the data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

from eigencurve.data import Domain
from eigencurve.data.intake import Sample
from eigencurve.model import Model, Selection
from eigencurve.model.adjustment import Adjustment
from eigencurve.model.expansion import Expansion
from eigencurve.model.model import Refitter
from eigencurve.model.process import Posterior
from eigencurve.model.scorer import Evidence, Explanation, Scorer
from eigencurve.model.space import Space
from eigencurve.model.trajectories import Predictor
from eigencurve.model.wrapping import Wrapping
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Transformation(Space, ABC):
    """A space that whole samples can be taken to, and back from."""

    @abstractmethod
    def latent(self, sample: Sample) -> Sample: ...

    @abstractmethod
    def shown(self, latent: Sample) -> Sample: ...


@dataclass(frozen=True)
class Transformed(Wrapping):
    family: ClassVar[str]

    @abstractmethod
    def space(self, sample: Sample, domain: Domain) -> Transformation: ...

    @abstractmethod
    def scorer(self, inner: Scorer) -> "TransformedScorer": ...

    @property
    def title(self) -> str:
        title = self.inner.title
        return f"{title[:-1]}, {self.family})" if title[-1] == ")" else f"{title} ({self.family})"

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.inner.settings, "family": self.family}

    @property
    def options(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.inner.options

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        space = self.space(sample, domain)
        latent = self.inner.fit(space.latent(sample), space.domain, selection)
        return self.around(latent, space, domain)

    def refitter(self, sample: Sample, domain: Domain, selection: Selection) -> Refitter:
        space = self.space(sample, domain)
        refit = self.inner.refitter(space.latent(sample), space.domain, selection)
        return lambda rows: refit(rows)._replace(space=space)

    def around(self, latent: Model, space: Transformation, domain: Domain) -> Model:
        """A model of the transformed sample, as one of the data."""
        recipe, scorer = replace(self, inner=latent.recipe), self.scorer(latent.scorer)
        return replace(latent, recipe=recipe, scorer=scorer, space=space, domain=domain)


@dataclass(frozen=True, eq=False)
class TransformedScorer(Scorer):
    """Samples stay on the data's scale, and are transformed on their way to the `inner` scorer."""

    inner: Scorer

    def latent(self, model: Expansion, sample: Sample) -> tuple[Any, Sample]:
        """The model and the sample as the inner scorer knows them."""
        return self.latent_model(model), _space(model).latent(sample)

    @staticmethod
    def latent_model(model: Expansion) -> Any:
        domain = model.space.domain
        return replace(model, domain=domain, space=Space(domain))

    @property
    def predicts_scores(self) -> bool:  # type: ignore[override]
        return self.inner.predicts_scores

    @property
    def gaussian(self) -> Scorer:
        return self.inner

    @property
    def span(self) -> Array | None:
        return self.inner.span

    @property
    def left_out_rows(self) -> Array:
        return self.inner.left_out_rows

    def adjusted(self, model: Expansion, adjustment: Adjustment, sample: Sample) -> Sample:
        if sample.is_adjusted:
            return sample
        space = _space(model)
        return space.shown(adjustment.removed_from(space.latent(sample), space.domain))

    def as_fitted(self, model: Expansion, sample: Sample) -> Sample:
        return sample

    def scores(self, model: Expansion, sample: Sample) -> Array:
        return self.inner.scores(*self.latent(model, sample))

    def posterior(self, model: Expansion, sample: Sample) -> Posterior:
        return self.inner.posterior(*self.latent(model, sample))

    def predictor(self, model: Expansion) -> Predictor:
        return self.inner.predictor(self.latent_model(model))

    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        return self.inner.evidence(*self.latent(model, sample), alarm)

    def explain(self, model: Expansion, sample: Sample, alarm: float) -> Explanation:
        return self.inner.explain(*self.latent(model, sample), alarm)

    def for_outliers(self, model: Expansion, sample: Sample) -> Self:
        return replace(self, inner=self.inner.for_outliers(*self.latent(model, sample)))

    def influences(self, model: Expansion) -> list[str]:
        return self.inner.influences(self.latent_model(model))

    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        return self.inner.squared_lengths(*self.latent(model, sample))

    def recognises(self, model: Expansion, sample: Sample, scores: Array) -> bool:
        return self.inner.recognises(*self.latent(model, sample), scores)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        return replace(self, inner=self.inner.moved(move))


def _space(model: Expansion) -> Transformation:
    return cast(Transformation, model.space)
