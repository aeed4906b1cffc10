"""What is independent in a sample: its curves, its subjects, or long stretches of a series."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from eigencurve.numerics import Array

#: A block spans these many correlation times, which loses about a tenth of the variance of a mean.
_BLOCK_SPAN = 5
#: A series that is worth fewer independent curves has too few blocks to tell its own error.
LEAST_EFFECTIVE = 20
#: For cross-validation, a series is cut into these many stretches.
_STRETCHES = 10


class Dependence(ABC):
    """`values` have a row for each curve; those that matter most show how long memory lasts."""

    #: Whether every curve stands alone.
    is_independent = False
    #: The fewest units that a bootstrap can do with.
    least_units = 1

    @property
    def design(self) -> str:
        """A few words for the line that says what was read."""
        return ""

    @abstractmethod
    def design_effect(self, values: Array) -> Array:
        """For each column, the variance of its mean over what independent rows would give."""

    def variance_effect(self, values: Array) -> Array:
        """The same for each column's variance, were the values Gaussian."""
        return np.ones(values.shape[1])

    @abstractmethod
    def units(self, values: Array) -> Array:
        """A code for each curve. Curves with different codes are as good as independent."""

    def folds(self, count: int) -> Array:
        """As `units`, for cross-validation before any values are at hand."""
        return self.units(np.empty((count, 0)))

    @abstractmethod
    def resampler(self, values: Array) -> "Resampler": ...

    @abstractmethod
    def describe(self, values: Array) -> str | None:
        """A line for a summary."""

    def shares(self, count: int) -> Array:
        """Each curve's weight in a comparison of subjects."""
        return np.ones(count)

    def obstacle(self, values: Array) -> str | None:
        """Why no interval can be honest, if so."""
        return None


@dataclass(frozen=True)
class Resampler:
    """Draws `blocks` runs of the rows in `order`; run i covers `lengths[i]` from `starts[i]`."""

    order: Array
    starts: Array
    lengths: Array
    blocks: int
    #: How many independent pieces of equal size the sample is worth.
    pieces: float

    def draw(self, generator: np.random.Generator) -> Array:
        picks = generator.integers(len(self.starts), size=self.blocks)
        if self.blocks == len(self.order):
            return self.order[picks]
        lengths = self.lengths[picks]
        offsets = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
        return self.order[(self.starts[picks].repeat(lengths) + offsets) % len(self.order)]


@dataclass(frozen=True)
class Independent(Dependence):
    #: Whether the user said so, or merely said nothing.
    declared: bool

    is_independent = True

    def design_effect(self, values: Array) -> Array:
        return np.ones(values.shape[1])

    def units(self, values: Array) -> Array:
        return np.arange(len(values))

    def resampler(self, values: Array) -> Resampler:
        """Curves are drawn by the rank of their value, so that their order does not matter."""
        count, order = len(values), np.argsort(values[:, 0], kind="stable")
        return Resampler(order, np.arange(count), np.ones(count, np.intp), count, count)

    def describe(self, values: Array) -> str | None:
        if self.declared or len(values) < LEAST_EFFECTIVE:
            return None
        correlation = _autocorrelations(values[:, :1])[1, 0]
        if correlation < max(0.4, 4 / math.sqrt(len(values))):  # well beyond chance, and material
            return None
        return (
            f"Neighbouring rows resemble each other (correlation {correlation:.2f}), but are taken "
            "as independent. If they follow each other in time, set serial; if they share "
            "subjects, set subjects."
        )


@dataclass(frozen=True)
class Clustered(Dependence):
    """Several curves for each subject. `codes` count the subjects from zero."""

    codes: Array

    least_units = 10

    @property
    def design(self) -> str:
        return f"of {self.codes.max() + 1:,} subjects"

    def design_effect(self, values: Array) -> Array:
        centred = values - values.mean(axis=0)
        sums = np.array([np.bincount(self.codes, column) for column in centred.T])
        ratio = np.square(sums).sum(axis=1) / (np.square(centred).sum(axis=0) + 1e-300)
        return np.maximum(ratio, 1)

    def variance_effect(self, values: Array) -> Array:
        """Squares are correlated by the square of the correlation within subjects."""
        others = np.square(np.bincount(self.codes)).sum() / len(self.codes) - 1
        correlation = np.minimum((self.design_effect(values) - 1) / others, 1)
        return 1 + others * correlation**2

    def shares(self, count: int) -> Array:
        """A subject counts once, as the sick are often seen more (Williamson et al. 2003)."""
        return 1 / np.bincount(self.codes)[self.codes]

    def units(self, values: Array) -> Array:
        return self.codes

    def resampler(self, values: Array) -> Resampler:
        sizes = np.bincount(self.codes)
        means = np.bincount(self.codes, values[:, 0]) / sizes
        ranks = np.argsort(np.argsort(means, kind="stable"))[self.codes]
        lengths = np.bincount(ranks)
        pieces = sizes.sum() ** 2 / np.square(sizes).sum()  # Kish's: large subjects count double
        order = np.lexsort((values[:, 0], ranks))
        return Resampler(order, lengths.cumsum() - lengths, lengths, len(sizes), pieces)

    def describe(self, values: Array) -> str:
        return f"The curves are of {self.codes.max() + 1:,} subjects, and intervals allow for that."


@dataclass(frozen=True)
class Serial(Dependence):
    """One series, whose rows in `order` follow each other in time."""

    order: Array

    @property
    def design(self) -> str:
        return "a series in time"

    def design_effect(self, values: Array) -> Array:
        """The integrated autocorrelation, by Geyer's (1992) initial monotone sequence."""
        correlations = _autocorrelations(values[self.order])
        pairs = correlations[:-1:2] + correlations[1::2]
        falling = np.minimum.accumulate(pairs).clip(min=0)
        return np.maximum(2 * falling.sum(axis=0) - 1, 1)

    def variance_effect(self, values: Array) -> Array:
        """As for an autoregression, whose squares forget twice as fast."""
        effect = self.design_effect(values)
        return (effect + 1 / effect) / 2

    def _blocks(self, values: Array) -> int:
        """How many blocks the series makes: never under five, however long its memory."""
        length = _BLOCK_SPAN * self.design_effect(values).max()
        return min(max(int(len(values) / length), 5), len(values))

    def units(self, values: Array) -> Array:
        return self.order.argsort() * self._blocks(values) // len(values)

    def folds(self, count: int) -> Array:
        return self.order.argsort() * min(_STRETCHES, count) // count

    def resampler(self, values: Array) -> Resampler:
        """The circular block bootstrap (Politis and Romano 1992)."""
        count, blocks = len(values), self._blocks(values)
        lengths = np.full(count, round(count / blocks))
        return Resampler(self.order, np.arange(count), lengths, blocks, blocks)

    def _effective(self, values: Array) -> float:
        return len(values) / float(self.design_effect(values).max())

    def describe(self, values: Array) -> str:
        return self.obstacle(values) or (
            f"The rows are a series, worth about {self._effective(values):,.0f} independent "
            "curves, and intervals allow for that."
        )

    def obstacle(self, values: Array) -> str | None:
        effective = self._effective(values)
        if effective >= min(LEAST_EFFECTIVE, len(values) / 2):
            return None
        return (
            f"The series is too persistent for honest intervals: its {len(values):,} rows are "
            f"worth about {effective:.0f} independent ones. Its changes from row to row may not be."
        )


def _autocorrelations(values: Array) -> Array:
    """Of each column, at the lags 0 to n - 1."""
    centred = values - values.mean(axis=0)
    centred = centred / (np.abs(centred).max(axis=0) + 1e-300)
    power = np.square(np.abs(np.fft.rfft(centred, 2 * len(values), axis=0)))
    covariances = np.fft.irfft(power, axis=0)[: len(values)]
    return covariances / (covariances[0] + 1e-300)
