"""Counts that may vary more than Poisson's: negative binomials of variance m + c m^power.

All have a size r and odds o, with the mean r o and the log likelihood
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
#: After the square, these powers of the mean are tried in turn for the variance beyond Poisson's.
#: With 0, a run of zeros would say too little of its mean for the fit to settle.
_POWERS = (1.0, 0.5)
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

    @abstractmethod
    def unpulled(self, cells: Cells) -> Expected:
        """As `expected`, but without the floor."""

    def pull(self, cells: Cells) -> Array:
        """What cancels the slope of a zero whose mean is at the floor."""
        zero = Cells(np.zeros(1), np.ones(1), np.log([self.floor]), np.zeros(1))
        return np.where(cells.totals, 0, -self.unpulled(zero).residuals * cells.exposures)

    def expected(self, cells: Cells) -> Expected:
        found = self.unpulled(cells)
        return found._replace(residuals=found.residuals + self.pull(cells))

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
    def rival(self) -> "Bursts | None":
        return Bursts(self.floor, self.excess, self.level) if self.excess > _SLIGHT_EXCESS else None

    def size_and_odds(self, means: Array) -> tuple[Any, Any]:
        return 1 / self.dispersion, self.dispersion * means

    def unpulled(self, cells: Cells) -> Expected:
        trials = cells.totals + cells.exposures / self.dispersion
        log_odds = cells.centre + np.log(self.dispersion)
        return logistic(cells.totals, trials, log_odds, cells.variance)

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
class Bursts(Counts):
    """Events come in bursts. The log size follows x, and the odds are `dispersion` times
    (mean / level)^(power - 1). So the variance beyond Poisson's grows as this power of the mean."""

    power: float = 1.0

    @property
    def variance_in_words(self) -> str:
        if self.power == 1:
            return f"{1 + self.dispersion:.3g} m"
        return f"m + {self.dispersion * self.level ** (1 - self.power):.3g} m^{self.power:g}"

    @property
    def rival(self) -> Self | None:
        lower = [power for power in _POWERS if power < self.power]
        return replace(self, power=lower[0]) if lower else None

    def size_and_odds(self, means: Array) -> tuple[Any, Any]:
        odds = self.dispersion * (means / self.level) ** (self.power - 1)
        return means / odds, odds

    def _at_nodes(self, cells: Cells) -> tuple[Array, Array, Array]:
        """The sizes and the odds; and the deviations by which the nodes are spaced."""
        deviation = np.maximum(np.sqrt(cells.variance), _LEAST_DEVIATION)
        latent = (cells.centre + NODES[:, None] * deviation).clip(-LARGEST, LARGEST)
        sizes, odds = self.size_and_odds(np.exp(latent))
        return sizes * cells.exposures, odds, deviation

    def unpulled(self, cells: Cells) -> Expected:
        from scipy.special import digamma

        (sizes, odds, deviation), some = self._at_nodes(cells), cells.totals > 0
        totals, used = cells.totals[some], sizes[:, some]
        # Slopes in the logarithms of the size and of the odds.
        in_size, in_odds = -sizes * np.log1p(odds), (cells.totals - sizes * odds) / (1 + odds)
        kernel = MASSES @ in_size
        # A burst where little was expected has a likelihood that curves the wrong way.
        least = _LEAST_WEIGHT * np.minimum(-kernel, cells.totals)
        kernel[some] += MASSES @ (_ways(totals, used) - totals * np.log1p(1 / odds[:, some]))
        in_size[:, some] += used * (digamma(totals + used) - digamma(used))
        slopes = (2 - self.power) * in_size + (self.power - 1) * in_odds
        weights = -(MASSES * NODES) @ slopes / deviation  # by Stein's lemma
        return Expected(kernel, MASSES @ slopes, np.maximum(weights, least))

    def slopes(self, cells: Cells, expected: Expected) -> Array:
        sizes, odds, _ = self._at_nodes(cells)
        in_odds = MASSES @ ((cells.totals - sizes * odds) / (1 + odds))
        return (in_odds - expected.residuals) / (2 - self.power)
