"""Spaces that transform each value by itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NoReturn, Self

import numpy as np

from eigencurve.data import Domain
from eigencurve.model.space import Space
from eigencurve.model.view import View
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Link(Space):
    """`decode` rises, so a band on the latent scale becomes one on the data's."""

    #: What the latent scale measures.
    scale: ClassVar[str]
    #: What an average on that scale is, once it is taken back.
    average: ClassVar[str]

    @classmethod
    def of(cls, domain: Domain) -> Self:
        """The latent space of data on this domain."""
        return cls(replace(domain, value_label=f"{cls.scale} of {domain.value_label}"))

    @classmethod
    def remark(cls) -> str:
        return (
            f"Components, scores, variances and all differences are on the {cls.scale} scale. "
            f"Modes and predicted curves are taken back from it, and the mean is {cls.average}."
        )

    @classmethod
    def viewed(cls, view: View) -> View:
        return replace(view, variation=f"{view.variation}, on the {cls.scale} scale")

    @staticmethod
    def inverse(points: Array) -> Array:
        raise NotImplementedError

    @property
    def is_linear(self) -> bool:
        return False

    @property
    def is_pointwise(self) -> bool:
        return True

    def decode(self, points: Array) -> Array:
        return self.inverse(points)

    def to_band_scale(self, points: Array) -> Array:
        return points

    def from_band_scale(self, values: Array) -> Array:
        return self.inverse(values)

    def moved(self, old: Domain, new: Domain) -> tuple[Space, Callable[[Array], Array]]:
        return self.of(new), super().moved(old, new)[1]


@dataclass(frozen=True, eq=False)
class Log(Link):
    scale = "log"
    average = "a geometric one"

    @staticmethod
    def inverse(points: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.exp(points)


@dataclass(frozen=True, eq=False)
class Logit(Link):
    scale = "log odds"
    average = "the chance at the average log odds"

    @staticmethod
    def inverse(points: Array) -> Array:
        from scipy.special import expit

        return expit(points)


def refuse_derivative() -> NoReturn:
    raise ValueError(
        "derivative does not apply to this family: on the data's scale a slope is a product of "
        "the level and the latent slope, and has no normal band. Fit the logarithms of positive "
        "values for a relative rate of change."
    )
