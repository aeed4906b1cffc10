"""The PCA of densities: its space, its method and its scorer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from eigencurve.data import Axis, Curves, Domain, SparseCurves
from eigencurve.data.arrays import is_frame
from eigencurve.data.conforming import conform
from eigencurve.data.intake import Sample, frame_sample
from eigencurve.data.wording import point_text
from eigencurve.families.density import intake
from eigencurve.families.density.quantiles import MASSES, SCORES, Shape, shares_below
from eigencurve.families.transformed import Transformation, Transformed, TransformedScorer
from eigencurve.model.expansion import Expansion
from eigencurve.model.scorer import Scorer
from eigencurve.model.space import Space
from eigencurve.model.view import View
from eigencurve.numerics import Array


def _shapes(curves: Sample, axis: Axis) -> tuple[Array, Array]:
    points, heights = np.sort(axis.points), cast(Curves, curves).rows.read()[:, axis.order]
    locations, log_slopes = zip(*(Shape.of(points, row) for row in shares_below(points, heights)))
    return np.array(locations), np.array(log_slopes)


@dataclass(frozen=True, eq=False)
class Quantiles(Transformation):
    """Densities on `axis`, as their log slopes and then their location.

    Both are in a `unit` of the typical spread. Among nearly normal densities, distances are then
    Wasserstein's in that unit.
    """

    axis: Axis
    unit: float
    #: The ascending points of the fit. Densities are found there, wherever they are then shown.
    support: Array

    @classmethod
    def suited(cls, curves: Sample, axis: Axis) -> Self:
        parts = {
            "spread": Domain((Axis(SCORES, "normal score"),), MASSES, "log spread"),
            "location": Domain((Axis.variables(["location"]),), np.ones(1), "location"),
        }
        unit = np.exp(np.median(_shapes(curves, axis)[1] @ MASSES))
        return cls(Domain.join(parts), axis, float(unit), np.sort(axis.points))

    @property
    def is_linear(self) -> bool:
        return False

    def latent(self, sample: Sample) -> Sample:
        locations, log_slopes = _shapes(sample, self.axis)
        points = np.column_stack([log_slopes - np.log(self.unit), locations / self.unit])
        return Curves(points).labelled_as(sample)

    def shown(self, latent: Sample) -> Sample:
        return Curves(self.decode(latent.values), self.axis).labelled_as(latent)

    def decode(self, points: Array) -> Array:
        rows = points.reshape(-1, points.shape[-1])
        heights = np.empty((len(rows), len(self.axis)))
        for own, row in zip(heights, rows):
            shape = self.shape(row)
            own[:] = np.interp(self.axis.points, self.support, shape.heights(self.support), 0, 0)
        return heights.reshape(*points.shape[:-1], len(self.axis))

    def shape(self, point: Array) -> Shape:
        return Shape(self.unit * point[-1], point[:-1] + np.log(self.unit))

    def to_band_scale(self, points: Array) -> Array:
        """The root of a density varies about equally where it is high and where it is low."""
        return np.sqrt(self.decode(points))

    def from_band_scale(self, values: Array) -> Array:
        return np.square(np.maximum(values, 0))

    def moved(self, old: Domain, new: Domain) -> tuple[Space, Callable[[Array], Array]]:
        return replace(self, axis=new.axes[0]), lambda points: points


def _sentence(model: Expansion, k: int) -> str:
    """The median and the central 90% of the values, one standard deviation along mode k."""
    space, scores = cast(Quantiles, model.space), np.array([-1.645, 0, 1.645])
    step = np.sqrt(model.eigenvalues[k]) * model.basis[k]
    usual, moved = (
        space.shape(point).quantiles(scores) for point in (model.centre, model.centre + step)
    )
    (low, median, high), (least, middle, most) = (
        [point_text(space.axis, point) for point in own] for own in (moved, usual)
    )
    return (
        f"With a high score (+1 SD), the median is {median} and the middle 90% is {low} to "
        f"{high}; usually they are {middle} and {least} to {most}."
    )


@dataclass(frozen=True)
class Density(Transformed):
    family = "density"
    remarks = (
        "The mean and the modes are densities. Components, variances and scores describe each "
        "one's location, and the logarithm of its spread at each quantile.",
    )

    @property
    def view(self) -> View:
        variation = f"{self.inner.view.variation}, in location and spread"
        return View(noun="distribution", variation=variation, sentence=_sentence)

    def space(self, sample: Sample, domain: Domain) -> Transformation:
        return Quantiles.suited(sample, domain.axes[0])

    def scorer(self, inner: Scorer) -> TransformedScorer:
        return DensityScorer(inner)


@dataclass(frozen=True, eq=False)
class DensityScorer(TransformedScorer):
    def conform(self, model: Expansion, data: Any) -> Sample:
        data, domain = intake.as_readings(data), model.domain
        if is_frame(data) and not domain.headers:
            data = frame_sample(data, like=model.reading)
        data = intake.periods_as_readings(data)
        if isinstance(data, SparseCurves):
            if not intake.is_tabulated(data):
                return intake.from_samples(data, domain.axes[0])
            data = data.to_curves()
        curves = cast(Curves, conform(data, domain, False, model.reading))
        return intake.from_table(curves.with_values(curves.values, domain.axes))

    def on_any_grid(self, model: Expansion, data: Any) -> Sample:
        return self.conform(model, data)
