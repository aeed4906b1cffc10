"""How a total of observations depends on the latent value x.

Both distributions have the log likelihood  total * s - trials * log(1 + exp(s)) + constant,
with s = x + shift, so one quadrature serves them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.families.links import Link, Log, Logit
from eigencurve.families.values import is_count, require
from eigencurve.numerics import Array

#: Seven nodes integrate exp(x) to 1% up to a standard deviation of 2.
_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(7)
_MASSES /= _MASSES.sum()
#: exp of this, and its square, are finite.
_LARGEST = 300.0
#: Counts whose variance exceeds their mean by this share are Poisson for every purpose.
_NEARLY_POISSON = 1e-3
#: The dispersion changes by at most this factor in a step, and stops at the most.
_DISPERSION_STEP, _MOST_DISPERSION = 5.0, 1e3
#: Floors, as shares of the mean of all observations: too small for a plot or a prediction to show.
_BINARY_FLOOR, _COUNT_FLOOR, _HIGHEST_FLOOR = 2e-4, 1e-3, 0.02
#: A measurement's distribution is a mixture over these many equally likely latent values.
_MIXTURE = 40


class Expected(NamedTuple):
    """Of each cell, averaged over a normal x: log(1 + exp(s)), and the log likelihood's slope
    and its curvature, negated."""

    softplus: Array
    residuals: Array
    weights: Array


@dataclass(frozen=True)
class Response(ABC):
    """A cell holds the `totals` of `exposures` observations that share one latent value."""

    #: A cell without events counts as having these many for each observation, and one of nothing
    #: else as lacking them. Otherwise a run of zeros would draw its curve to minus infinity, and
    #: the first modes would describe stretches where nothing happens.
    floor: float = 0.0

    family: ClassVar[str]
    link: ClassVar[type[Link]]

    @abstractmethod
    def check(self, sample: Sample) -> None: ...

    @abstractmethod
    def trials(self, totals: Array, exposures: Array) -> Array: ...

    @abstractmethod
    def suited(self, level: float) -> Self:
        """With the floor for observations of this mean."""

    @abstractmethod
    def softened(self, totals: Array, exposures: Array) -> Array:
        """The totals, kept off their limits by the floor."""

    @abstractmethod
    def crude(self, totals: Array, exposures: Array) -> Array:
        """The latent value that a total suggests, kept finite by half an event."""

    @abstractmethod
    def quantile(self, share: float, latent: Array, deviation: Array) -> Array:
        """Of one observation, whose latent value is normal."""

    @property
    def shift(self) -> float:
        return 0.0

    @property
    def noise_variance(self) -> float:
        return 0.0

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    def expected(self, totals: Array, exposures: Array, centre: Array, variance: Array) -> Expected:
        odds = _NODES[:, None] * np.sqrt(variance)
        odds += centre + self.shift
        np.exp(np.minimum(odds, _LARGEST, out=odds), out=odds)
        softplus, failure = _MASSES @ np.log1p(odds), 1 / (1 + odds)
        success, trials = odds * failure, self.trials(totals, exposures)
        residuals = self.softened(totals, exposures) - trials * (_MASSES @ success)
        return Expected(softplus, residuals, trials * (_MASSES @ (success * failure)))

    def log_likelihood(
        self, totals: Array, exposures: Array, centre: Array, expected: Expected
    ) -> float:
        """Its expectation, up to a constant that no parameter changes."""
        events = self.softened(totals, exposures) @ centre + totals.sum() * self.shift
        return events - self.trials(totals, exposures) @ expected.softplus

    def dispersion_sums(self, totals: Array, exposures: Array, expected: Expected) -> Array:
        """What `improved` needs, to be added up over blocks of cells."""
        return np.zeros(0)

    def improved(self, sums: Array) -> Self:
        return self


@dataclass(frozen=True)
class Binomial(Response):
    family = "binomial"
    link = Logit

    def check(self, sample: Sample) -> None:
        advice = "needs 0 or 1. Give several trials at one time as repeated visits."
        require(sample, lambda values: (values == 0) | (values == 1), self.family, advice)

    def trials(self, totals: Array, exposures: Array) -> Array:
        return exposures

    def suited(self, level: float) -> Self:
        return replace(self, floor=_BINARY_FLOOR * min(level, 1 - level))

    def softened(self, totals: Array, exposures: Array) -> Array:
        return totals.clip(self.floor * exposures, (1 - self.floor) * exposures)

    def crude(self, totals: Array, exposures: Array) -> Array:
        return np.log((totals + 0.5) / (exposures - totals + 0.5))

    def quantile(self, share: float, latent: Array, deviation: Array) -> Array:
        failure = np.mean([Logit.inverse(-x) for x in _equally_likely(latent, deviation)], axis=0)
        return np.where(failure >= share, 0.0, 1.0)


@dataclass(frozen=True)
class NegativeBinomial(Response):
    """A count of mean m has the variance m + dispersion * m^2."""

    dispersion: float = 1.0
    #: Whether the dispersion is as small as it may get.
    is_poisson: bool = False

    family = "poisson"
    link = Log

    def check(self, sample: Sample) -> None:
        advice = "needs counts: whole numbers from 0. For other positive values use 'lognormal'."
        require(sample, is_count, self.family, advice)

    @property
    def shift(self) -> float:
        return float(np.log(self.dispersion))

    @property
    def noise_variance(self) -> float:
        return 0.0 if self.is_poisson else self.dispersion

    @property
    def notes(self) -> tuple[str, ...]:
        if self.is_poisson:
            return ("Around each curve, the counts vary no more than Poisson counts do.",)
        return (
            "Around each curve the counts are negative binomial: one of mean m has the variance "
            f"m + {self.dispersion:.3g} m².",
        )

    def trials(self, totals: Array, exposures: Array) -> Array:
        return totals + exposures / self.dispersion

    def suited(self, level: float) -> Self:
        return replace(self, floor=min(_COUNT_FLOOR * level, _HIGHEST_FLOOR))

    def softened(self, totals: Array, exposures: Array) -> Array:
        return np.maximum(totals, self.floor * exposures)

    def crude(self, totals: Array, exposures: Array) -> Array:
        return np.log((totals + 0.5) / (exposures + 0.5))

    def log_likelihood(
        self, totals: Array, exposures: Array, centre: Array, expected: Expected
    ) -> float:
        from scipy.special import betaln

        some = totals > 0
        ways = -betaln(totals[some], exposures[some] / self.dispersion).sum()
        return ways + super().log_likelihood(totals, exposures, centre, expected)

    def dispersion_sums(self, totals: Array, exposures: Array, expected: Expected) -> Array:
        """The slope in the dispersion, its information, and the events and the exposure."""
        from scipy.special import digamma

        size = exposures / self.dispersion
        residuals = expected.residuals + totals - self.softened(totals, exposures)
        ways = digamma(totals + size) - digamma(size)
        slopes = (residuals - size * (ways - expected.softplus)) / self.dispersion
        return np.array([slopes.sum(), slopes @ slopes, totals.sum(), exposures.sum()])

    def improved(self, sums: Array) -> Self:
        """One step of Berndt, Hall, Hall and Hausman's method."""
        slope, information, events, exposure = sums
        poisson = _NEARLY_POISSON / max(events / exposure, 1)
        least = max(self.dispersion / _DISPERSION_STEP, poisson)
        most = min(self.dispersion * _DISPERSION_STEP, _MOST_DISPERSION)
        dispersion = float(np.clip(self.dispersion + slope / (information + 1e-300), least, most))
        return replace(self, dispersion=dispersion, is_poisson=bool(dispersion <= poisson))

    def quantile(self, share: float, latent: Array, deviation: Array) -> Array:
        """By bisection on log(2 + count), since counts can be of any size."""
        from scipy.special import betainc

        size, mixture = 1 / self.dispersion, _equally_likely(latent, deviation)
        failures = [Logit.inverse(-x - self.shift) for x in mixture]
        mean = np.exp(np.minimum(mixture[-1], _LARGEST))
        variance = mean + self.dispersion * mean**2
        below = np.full(latent.shape, -1.0)
        above = np.ceil(mean + np.sqrt(variance / (1 - share)))  # Chebyshev's bound
        # Floats cannot count in ones beyond 1e15, so huge limits stop at a relative precision.
        while (unsettled := above - below > np.maximum(1, 1e-6 * above)).any():
            low, high = below[unsettled], above[unsettled]
            middle = np.clip(np.floor(np.sqrt((low + 2) * (high + 2)) - 2), low + 1, None)
            reached = np.mean([betainc(size, middle + 1, p[unsettled]) for p in failures], axis=0)
            below[unsettled] = np.where(reached >= share, low, middle)
            above[unsettled] = np.where(reached >= share, middle, high)
        return above


RESPONSES = {response.family: response for response in (Binomial(), NegativeBinomial())}


def _equally_likely(latent: Array, deviation: Array) -> list[Array]:
    """The midpoints of a normal distribution's slices, stretched to have its variance."""
    from scipy.special import ndtri

    normal = ndtri((np.arange(_MIXTURE) + 0.5) / _MIXTURE)
    return [latent + deviation * z for z in normal / normal.std()]
