"""Counts that may vary more than Poisson's: the negative binomials of Cameron and Trivedi (1986).

Both have a size r and odds o, with the mean r o and the log likelihood
log gamma(y + r) - log gamma(r) + y log(o) - (y + r) log(1 + o).
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.families.latent.response import (
    LARGEST,
    MASSES,
    NODES,
    Cells,
    Expected,
    Response,
    equally_likely,
    logistic,
)
from eigencurve.families.links import Log
from eigencurve.families.values import is_count, require
from eigencurve.numerics import Array

#: As a share of the mean count, and at most: too small for a plot or a prediction to show.
_FLOOR, _HIGHEST_FLOOR = 1e-3, 0.02
#: Counts whose variance exceeds their mean by this share are Poisson for every purpose.
_NEARLY_POISSON = 1e-3
#: Below this share, it cannot matter how the excess grows with the mean.
_SLIGHT_EXCESS = 0.1
#: A step changes the dispersion by at most this factor; it stops at the most.
_LARGEST_RATIO, _MOST_DISPERSION = 5.0, 1e12
#: Curvature is found from slopes at the nodes, which must lie at least this far apart.
_LEAST_DEVIATION = 0.01
#: The share of a zero's curvature, or of the count, below which no cell's weight falls.
_LEAST_WEIGHT = 0.1
#: Beyond this size, log gammas lose too many digits to be subtracted, though that is quicker.
_CANCELLING = 1e6


@dataclass(frozen=True)
class Counts(Response):
    dispersion: float = 1.0
    #: The mean of all counts.
    level: float = 1.0

    family = "poisson"
    link = Log

    @abstractmethod
    def size_and_odds(self, means: Array) -> tuple[Any, Any]: ...

    @abstractmethod
    def slopes(self, cells: Cells, expected: Expected) -> Array:
        """Of each cell's log likelihood, in the logarithm of the dispersion."""

    @property
    def excess(self) -> float:
        """By what share the variance of a typical count, or of a count of 1, exceeds its mean."""
        return float(self.size_and_odds(np.array(max(self.level, 1.0)))[1])

    @property
    def is_poisson(self) -> bool:
        return self.excess < 2 * _NEARLY_POISSON

    @property
    @abstractmethod
    def variance_in_words(self) -> str: ...

    @property
    def notes(self) -> tuple[str, ...]:
        if self.is_poisson:
            return ("Around each curve, the counts vary no more than Poisson counts do.",)
        return (
            "Around each curve the counts are negative binomial: one of mean m has the variance "
            f"{self.variance_in_words}.",
        )

    def check(self, sample: Sample) -> None:
        advice = "needs counts: whole numbers from 0. For other positive values use 'lognormal'."
        require(sample, is_count, self.family, advice)

    def suited(self, level: float) -> Self:
        return replace(self, floor=min(_FLOOR * level, _HIGHEST_FLOOR), level=level)

    def crude(self, totals: Array, exposures: Array) -> Array:
        return np.log((totals + 0.5) / (exposures + 0.5))

    def pull(self, cells: Cells) -> Array:
        """What cancels the slope of a zero whose mean is at the floor."""
        size, odds = self.size_and_odds(np.array(self.floor))
        return np.where(cells.totals, 0, size * np.log1p(odds) * cells.exposures)

    def sums(self, cells: Cells, expected: Expected) -> Array:
        unpulled = expected._replace(residuals=expected.residuals - self.pull(cells))
        slopes = self.slopes(cells, unpulled)
        return np.array([slopes.sum(), slopes @ slopes])

    def improved(self, sums: Array) -> Self:
        """One step of Berndt, Hall, Hall and Hausman's method."""
        slope, information = sums
        least = max(1 / _LARGEST_RATIO, _NEARLY_POISSON / self.excess)
        ratio = max(min(1 + slope / (information + 1e-300), _LARGEST_RATIO), least)
        return replace(self, dispersion=min(float(ratio * self.dispersion), _MOST_DISPERSION))

    def below(self, counts: Array, latent: Array, deviation: Array) -> Array:
        """The chance of at most these counts, if the latent value is normal."""
        from scipy.special import betainc

        def given(x: Array) -> Array:
            size, odds = self.size_and_odds(np.exp(x.clip(-LARGEST, LARGEST)))
            return betainc(size, counts + 1, 1 / (1 + odds))

        return np.mean([given(x) for x in equally_likely(latent, deviation)], axis=0)

    def quantile(self, share: float, latent: Array, deviation: Array) -> Array:
        """By bisection on log(2 + count), since counts can be of any size."""
        mean = np.exp(np.minimum(equally_likely(latent, deviation)[-1], LARGEST))
        variance = mean * (1 + self.size_and_odds(mean)[1])
        short = np.full(latent.shape, -1.0)
        enough = np.ceil(mean + np.sqrt(variance / (1 - share)))  # by Chebyshev's inequality
        while (wide := enough - short > np.maximum(1, 1e-6 * enough)).any():
            low, high = short[wide], enough[wide]
            middle = np.maximum(np.floor(np.sqrt((low + 2) * (high + 2)) - 2), low + 1)
            reached = self.below(middle, latent[wide], deviation[wide]) >= share
            short[wide] = np.where(reached, low, middle)
            enough[wide] = np.where(reached, middle, high)
        return enough


def _ways(totals: Array, sizes: Array) -> Array:
    """log gamma(y + r) - log gamma(r) - log gamma(y), for totals above zero."""
    from scipy.special import betaln, gammaln

    if sizes.max(initial=0) > _CANCELLING:
        return -betaln(totals, sizes)
    return gammaln(totals + sizes) - gammaln(sizes) - gammaln(totals)


@dataclass(frozen=True)
class Quadratic(Counts):
    """Each count's rate has noise of its own. The size is fixed, and the log odds follow x."""

    @property
    def variance_in_words(self) -> str:
        return f"m + {self.dispersion:.3g} m²"

    @property
    def rival(self) -> "Linear | None":
        return Linear(self.floor, self.excess, self.level) if self.excess > _SLIGHT_EXCESS else None

    def size_and_odds(self, means: Array) -> tuple[Any, Any]:
        return 1 / self.dispersion, self.dispersion * means

    def expected(self, cells: Cells) -> Expected:
        trials = cells.totals + cells.exposures / self.dispersion
        log_odds = cells.centre + np.log(self.dispersion)
        found = logistic(cells.totals, trials, log_odds, cells.variance)
        return found._replace(residuals=found.residuals + self.pull(cells))

    def log_likelihood(self, cells: Cells, expected: Expected) -> float:
        some = cells.totals > 0
        ways = _ways(cells.totals[some], cells.exposures[some] / self.dispersion)
        return float(expected.kernel.sum() + ways.sum())

    def slopes(self, cells: Cells, expected: Expected) -> Array:
        from scipy.special import digamma

        totals, size = cells.totals, cells.exposures / self.dispersion
        log_odds = cells.centre + np.log(self.dispersion)
        softplus = (totals * log_odds - expected.kernel) / (totals + size)
        return expected.residuals - size * (digamma(totals + size) - digamma(size) - softplus)


@dataclass(frozen=True)
class Linear(Counts):
    """Events come in bursts. The odds are fixed, and the log size follows x."""

    @property
    def variance_in_words(self) -> str:
        return f"{1 + self.dispersion:.3g} m"

    def size_and_odds(self, means: Array) -> tuple[Any, Any]:
        return means / self.dispersion, self.dispersion

    def _sizes(self, cells: Cells) -> tuple[Array, Array]:
        """At each node; and the deviations by which the nodes are spaced."""
        deviation = np.maximum(np.sqrt(cells.variance), _LEAST_DEVIATION)
        latent = (cells.centre + NODES[:, None] * deviation).clip(-LARGEST, LARGEST)
        return np.exp(latent) * (cells.exposures / self.dispersion), deviation

    def expected(self, cells: Cells) -> Expected:
        from scipy.special import digamma

        (sizes, deviation), some = self._sizes(cells), cells.totals > 0
        of_zero = np.log1p(self.dispersion) * (MASSES @ sizes)
        kernel, residuals, weights = -of_zero, self.pull(cells) - of_zero, of_zero.copy()
        totals, sizes = cells.totals[some], sizes[:, some]
        slopes = sizes * (digamma(totals + sizes) - digamma(sizes))
        kernel[some] += MASSES @ _ways(totals, sizes)
        residuals[some] += MASSES @ slopes
        weights[some] -= (MASSES * NODES) @ slopes / deviation[some]  # by Stein's lemma
        # A burst where little was expected has a likelihood that curves the wrong way.
        least = _LEAST_WEIGHT * np.minimum(of_zero, cells.totals)
        return Expected(kernel, residuals, np.maximum(weights, least))

    def log_likelihood(self, cells: Cells, expected: Expected) -> float:
        return float(expected.kernel.sum() - cells.totals.sum() * np.log1p(1 / self.dispersion))

    def slopes(self, cells: Cells, expected: Expected) -> Array:
        means = self.dispersion * (MASSES @ self._sizes(cells)[0])
        return (cells.totals - means) / (1 + self.dispersion) - expected.residuals
