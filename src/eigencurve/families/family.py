"""What each family does differently on the way from data to a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from eigencurve.data import Axis, Domain, SparseCurves
from eigencurve.data.checks import check_choice, refuse_options
from eigencurve.data.intake import Sample, as_sample
from eigencurve.dense.methods import Dense
from eigencurve.effects import estimation
from eigencurve.effects.estimation import Estimated
from eigencurve.families.density import intake
from eigencurve.families.density.method import Density
from eigencurve.families.hint import with_caution, with_hint
from eigencurve.families.latent.effects import estimate_effects
from eigencurve.families.latent.method import RESPONSES, Latent
from eigencurve.families.lognormal import Logarithms, LogNormal, logarithms
from eigencurve.families.transformed import TransformedScorer
from eigencurve.model import Model, Selection
from eigencurve.numerics import Array
from eigencurve.robust import robustly


class Plan(NamedTuple):
    """What `ec.fit` was asked for."""

    selection: Selection
    #: Its other options, by name.
    options: dict[str, Any]
    #: The Gaussian fit that suits a sample and those options.
    gaussian: Callable[[Sample], Model]
    #: A sample with the domain on which its results are wanted.
    placed: Callable[[Sample], tuple[Sample, Domain]]


@dataclass(frozen=True)
class Family:
    """The Gaussian one, whose ways the others keep unless they say otherwise."""

    def taken(self, data: Any) -> Any:
        """Data in a form that only this family has, as a sample."""
        return data

    def sample(self, data: Any, grid: Any, dim: str | None, normalise: bool) -> Sample:
        return as_sample(data, grid, dim)

    def latent(self, sample: Sample) -> Sample:
        """For a family of `pointwise`: the sample on the scale where it is Gaussian."""
        return sample

    def around(self, latent: Model) -> Model:
        """A model of the `latent` sample, as one of the data."""
        return latent

    def fit(self, sample: Sample, plan: Plan) -> Model:
        return self.around(plan.gaussian(self.latent(sample)))

    def effects(
        self, pooled: Model, sample: Sample, design: Array, units: Array, shares: Array
    ) -> Estimated:
        return estimation.by_least_squares(pooled, sample, design, units, shares)

    def advised(self, model: Model, sample: Sample) -> Model:
        """With a note if its modes leave the sample's range."""
        return with_hint(model, sample)


class _Chosen(Family):
    def advised(self, model: Model, sample: Sample) -> Model:
        return with_caution(model, sample) if model.space.is_pointwise else model


class _Transformed(_Chosen):
    def effects(
        self, pooled: Model, sample: Sample, design: Array, units: Array, shares: Array
    ) -> Estimated:
        scorer = cast(TransformedScorer, pooled.scorer)
        model, latent = scorer.latent(pooled, pooled.conform(sample))
        return super().effects(replace(model, scorer=scorer.inner), latent, design, units, shares)


class _Positive(_Transformed):
    def latent(self, sample: Sample) -> Sample:
        return logarithms(sample)

    def around(self, latent: Model) -> Model:
        return LogNormal(latent.recipe).around(latent, Logarithms.of(latent.domain), latent.domain)


class _Densities(_Transformed):
    def taken(self, data: Any) -> Any:
        return intake.as_readings(data)

    def sample(self, data: Any, grid: Any, dim: str | None, normalise: bool) -> Sample:
        refuse_options(
            "to densities, whose location and spread it would erase", normalise=normalise
        )
        sample = intake.periods_as_readings(as_sample(self.taken(data), grid, dim))
        if not isinstance(sample, SparseCurves):
            intake.check_is_table(sample)
            return intake.from_table(sample)
        if intake.is_tabulated(sample):
            refuse_options("to densities that have their own", grid=grid)
            return intake.from_table(sample.to_curves())
        axis = None if grid is None else Axis.of(grid)
        if axis is not None and axis.label == "t":
            axis = replace(axis, label=sample.value_label)
        return intake.from_samples(sample, axis)

    def fit(self, sample: Sample, plan: Plan) -> Model:
        given = plan.options
        refuse_options("to densities, since a circle has no quantiles", periodic=given["periodic"])
        refuse_options(
            "to densities, which are compared at their quantiles and not on the grid",
            smooth=given["smooth"],
            weights=given["weights"],
            method=given["method"] not in ("auto", "dense"),
            quadrature=given["quadrature"] != "auto",
        )
        method = Density(robustly(Dense(), given["robust"]))
        return method.fit(*plan.placed(sample), plan.selection)


@dataclass(frozen=True)
class _Discrete(_Chosen):
    name: str

    def sample(self, data: Any, grid: Any, dim: str | None, normalise: bool) -> Sample:
        refuse_options(f"to family={self.name!r}, which needs whole numbers", normalise=normalise)
        return super().sample(data, grid, dim, normalise)

    def fit(self, sample: Sample, plan: Plan) -> Model:
        given = plan.options
        refuse_options(
            f"to family={self.name!r}, which is fitted by likelihood and chooses its smoothness",
            smooth=given["smooth"] is not True and given["smooth"],
            method=given["method"] not in ("auto", "likelihood"),
        )
        refuse_options(
            f"to family={self.name!r}, since it judges each value as normal noise around the bulk "
            "(ec.outliers finds curves to drop)",
            robust=given["robust"],
        )
        return Latent(RESPONSES[self.name]).fit(*plan.placed(sample), plan.selection)

    def effects(
        self, pooled: Model, sample: Sample, design: Array, units: Array, shares: Array
    ) -> Estimated:
        return estimate_effects(pooled, sample, design, units, shares)


FAMILIES = {
    "gaussian": Family(),
    "lognormal": _Positive(),
    "binomial": _Discrete("binomial"),
    "poisson": _Discrete("poisson"),
    "density": _Densities(),
}


def named(family: str) -> Family:
    check_choice(family, "family", tuple(FAMILIES))
    return FAMILIES[family]


def pointwise(family: str, purpose: str) -> Family:
    """A family that is Gaussian once each value is transformed, so that any method can take it."""
    if isinstance(chosen := named(family), _Densities | _Discrete):
        raise ValueError(
            f"{purpose} needs values that are Gaussian on some scale: family must be 'gaussian' or "
            f"'lognormal', not {family!r}."
        )
    return chosen
