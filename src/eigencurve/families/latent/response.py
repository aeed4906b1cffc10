"""How a total of observations depends on the latent value x; and that for binary ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.families.links import Link, Logit
from eigencurve.families.values import require
from eigencurve.numerics import Array

#: Seven nodes integrate exp(x) to 1% up to a standard deviation of 2.
NODES, MASSES = np.polynomial.hermite_e.hermegauss(7)
MASSES /= MASSES.sum()
#: Latent values stop here, far beyond any count, so that exp(x) and its square are finite.
LARGEST = 100.0
#: As a share of the rarer outcome's frequency: too small for a plot or a prediction to show.
_FLOOR = 2e-4
#: A measurement's distribution is a mixture over these many equally likely latent values.
_MIXTURE = 40


class Cells(NamedTuple):
    """Each holds the total of `exposures` observations, which share one normal latent value."""

    totals: Array
    exposures: Array
    centre: Array
    variance: Array


class Expected(NamedTuple):
    """Averaged over each cell's x: the terms of its log likelihood that depend on x, their slope,
    and their curvature, negated."""

    kernel: Array
    residuals: Array
    weights: Array


@dataclass(frozen=True)
class Response(ABC):
    #: A cell without events draws its curve down to this mean and no further; likewise upward, if
    #: there is a limit. Otherwise a run of zeros would draw it to minus infinity, and the first
    #: modes would describe stretches where nothing happens.
    floor: float = 0.0

    family: ClassVar[str]
    link: ClassVar[type[Link]]

    @abstractmethod
    def check(self, sample: Sample) -> None: ...

    @abstractmethod
    def suited(self, level: float) -> Self:
        """For observations of this mean."""

    @abstractmethod
    def crude(self, totals: Array, exposures: Array) -> Array:
        """The latent value that a total suggests, kept finite by half an event."""

    @abstractmethod
    def expected(self, cells: Cells) -> Expected: ...

    @abstractmethod
    def quantile(self, share: float, latent: Array, deviation: Array) -> Array:
        """Of one observation, whose latent value is normal."""

    def predicted(self, latent: Array, deviation: Array) -> Array:
        """A curve on the data's scale, whose latent value is normal. Here it is the median, since
        a long tail would rule the mean."""
        return self.link.inverse(latent)

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    @property
    def rival(self) -> "Response | None":
        """Another response that the likelihood may prefer to this fitted one."""
        return None

    def log_likelihood(self, cells: Cells, expected: Expected) -> float:
        """Its expectation, up to a constant that a rival shares."""
        return float(expected.kernel.sum())

    def sums(self, cells: Cells, expected: Expected) -> Array:
        """What `improved` needs, to be added up over blocks of cells."""
        return np.zeros(0)

    def improved(self, sums: Array) -> Self:
        """With a better value of its own parameter, if it has one."""
        return self


def logistic(events: Array, trials: Array, centre: Array, variance: Array) -> Expected:
    """For the log likelihood  events * x - trials * log(1 + exp(x)),  by quadrature."""
    odds = NODES[:, None] * np.sqrt(variance)
    odds += centre
    np.exp(np.minimum(odds, LARGEST, out=odds), out=odds)
    failure = 1 / (1 + odds)
    success = odds * failure
    return Expected(
        events * centre - trials * (MASSES @ np.log1p(odds)),
        events - trials * (MASSES @ success),
        trials * (MASSES @ (success * failure)),
    )


def equally_likely(latent: Array, deviation: Array) -> list[Array]:
    """The midpoints of a normal distribution's slices, stretched to have its variance."""
    from scipy.special import ndtri

    normal = ndtri((np.arange(_MIXTURE) + 0.5) / _MIXTURE)
    return [latent + deviation * z for z in normal / normal.std()]


@dataclass(frozen=True)
class Binomial(Response):
    family = "binomial"
    link = Logit

    def check(self, sample: Sample) -> None:
        advice = "needs 0 or 1. Give several trials at one time as repeated visits."
        require(sample, lambda values: (values == 0) | (values == 1), self.family, advice)

    def suited(self, level: float) -> Self:
        return replace(self, floor=_FLOOR * min(level, 1 - level))

    def crude(self, totals: Array, exposures: Array) -> Array:
        return np.log((totals + 0.5) / (exposures - totals + 0.5))

    def expected(self, cells: Cells) -> Expected:
        found, limit = logistic(*cells), self.floor * cells.exposures
        pull = cells.totals.clip(limit, cells.exposures - limit) - cells.totals
        return found._replace(residuals=found.residuals + pull)

    def predicted(self, latent: Array, deviation: Array) -> Array:
        """The chance of an event, which doubt about the curve draws towards a half."""
        chance = np.zeros_like(latent)
        for node, mass in zip(NODES, MASSES):
            chance += mass * Logit.inverse(latent + node * deviation)
        return chance

    def quantile(self, share: float, latent: Array, deviation: Array) -> Array:
        failure = sum(Logit.inverse(-x) for x in equally_likely(latent, deviation)) / _MIXTURE
        return np.where(failure >= share, 0.0, 1.0)
