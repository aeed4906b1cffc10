"""Detail in the mean that splines cannot follow, such as a weekly cycle in a year of days.

It is a further term at each time of a shared grid, independent and normal beforehand.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigencurve.families.latent.cells import Block
from eigencurve.families.latent.posterior import LONGEST_STEP, Loadings
from eigencurve.numerics import Array

#: Standard errors that chance does not reach: at one time, or in the mean square over all.
_BEYOND_CHANCE = 5.5
#: A mean square this far above its expected value, of 1, is worth the time of a second fit.
_MATTERS = 0.5
_LEAST_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Detail:
    """At each time of the lattice: the term's estimate, and the variance of its error."""

    values: Array
    variances: Array

    @classmethod
    def unknown(cls, size: int) -> Self:
        return cls(np.zeros(size), np.ones(size))

    def improved(self, slopes: Array, weights: Array) -> "Detail":
        """A Newton step, under the prior variance that the last estimate suggests."""
        prior = max(float(np.mean(self.values**2 + self.variances)), _LEAST_VARIANCE)
        variances = 1 / (weights + 1 / prior)
        steps = variances * (slopes - self.values / prior)
        return Detail(self.values + steps.clip(-LONGEST_STEP, LONGEST_STEP), variances)


def is_missed(loadings: Loadings, blocks: list[Block]) -> bool:
    """Whether the residuals at each time average further from zero than chance would have it."""
    residuals, weights = np.zeros((2, len(loadings.table)))
    for block in blocks:
        expected = loadings.expected(block, loadings.posterior(block, tolerance=0.01))
        residuals += block.table(expected.residuals).sum(axis=0)
        weights += block.table(expected.weights).sum(axis=0)
    squares = residuals**2 / (weights + 1)  # with the 1, a lone rare event is no sign of anything
    excess = max(_BEYOND_CHANCE * np.sqrt(2 / len(squares)), _MATTERS)
    return bool(squares.max() > _BEYOND_CHANCE**2 or squares.mean() > 1 + excess)
