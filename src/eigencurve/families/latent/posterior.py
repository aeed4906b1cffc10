"""Each subject's scores z, by the normal distribution that is closest to their posterior.

The latent curve is mean + factor @ z, and z is standard normal beforehand. The closest normal has
mean = factor' residuals and precision = I + factor' diag(weights) factor, where residuals and
weights are averaged over that normal itself (Opper and Archambeau 2009).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eigencurve.families.latent.cells import Block
from eigencurve.families.latent.response import Cells, Expected, Response
from eigencurve.numerics import Array

#: A Newton step moves no latent value further than this, over which curvature changes little.
LONGEST_STEP = 1.5
#: Scores have settled when a step changes no mean and no covariance by this much.
_SETTLED, _MAX_STEPS = 1e-6, 300


class Posterior(NamedTuple):
    """Of shapes (n, rank) and (n, rank, rank)."""

    means: Array
    precisions: Array
    covariances: Array

    @classmethod
    def prior(cls, count: int, rank: int) -> Self:
        identity = np.tile(np.eye(rank), (count, 1, 1))
        return cls(np.zeros((count, rank)), identity, identity)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts)))

    @property
    def lifted(self) -> Array:
        """(1, z) for each subject."""
        return np.column_stack([np.ones(len(self.means)), self.means])

    def widened(self) -> "Posterior":
        """With one more score, of which nothing is known."""
        means = np.pad(self.means, ((0, 0), (0, 1)))
        matrices = np.pad([self.precisions, self.covariances], ((0, 0), (0, 0), (0, 1), (0, 1)))
        matrices[..., -1, -1] = 1
        return Posterior(means, *matrices)

    def standardised(self, shift: Array, root: Array) -> "Posterior":
        """Of the scores u, where z = shift + root @ u."""
        undo = np.linalg.inv(root)
        return Posterior(
            (self.means - shift) @ undo.T,
            root.T @ self.precisions @ root,
            undo @ self.covariances @ undo.T,
        )

    @property
    def divergence(self) -> float:
        """Kullback and Leibler's, from the prior, summed over the subjects."""
        squares = np.square(self.means).sum() + np.einsum("ikk->", self.covariances)
        return (squares - self.means.size + np.linalg.slogdet(self.precisions)[1].sum()) / 2


@dataclass(frozen=True, eq=False)
class Loadings:
    """The model at the lattice's times. `table` has the mean, and then the factor's columns."""

    response: Response
    table: Array

    @property
    def factor(self) -> Array:
        return self.table[:, 1:]

    @property
    def rank(self) -> int:
        return self.factor.shape[1]

    @cached_property
    def products(self) -> Array:
        return flat(self.factor[:, :, None] * self.factor[:, None])

    def cells(self, block: Block, posterior: Posterior) -> Cells:
        centre = block.pick(self.table[:, 0] + posterior.means @ self.factor.T) + block.offsets
        variance = np.maximum(block.pick(flat(posterior.covariances) @ self.products.T), 0)
        return Cells(block.totals, block.exposures, centre, variance)

    def expected(self, block: Block, posterior: Posterior) -> Expected:
        return self.response.expected(self.cells(block, posterior))

    def refined(self, block: Block, posterior: Posterior) -> Posterior:
        """One damped Newton step for each subject."""
        cells = self.cells(block, posterior)
        expected = self.response.expected(cells)
        information = block.table(expected.weights) @ self.products
        target = information.reshape(posterior.precisions.shape) + np.eye(self.rank)
        # A weight grows by up to exp(variance / 2), so a full step would overshoot by that half.
        share = 1 / (1 + block.table(cells.variance).max(axis=1) / 2)
        precisions = posterior.precisions + share[:, None, None] * (target - posterior.precisions)
        slopes = block.table(expected.residuals) @ self.factor - posterior.means
        steps = np.linalg.solve(target, slopes[..., None])[..., 0]
        longest = np.abs(block.table(block.pick(steps @ self.factor.T))).max(axis=1)
        steps /= np.maximum(longest / LONGEST_STEP, 1)[:, None]
        return Posterior(posterior.means + steps, precisions, np.linalg.inv(precisions))

    def start(self, block: Block) -> Posterior:
        """As if each cell's crude latent value were a normal observation."""
        crude = self.response.crude(block.totals, block.exposures)
        known = self.response.expected(Cells(block.totals, block.exposures, crude, 0 * crude))
        weights = block.table(known.weights)
        shape = len(weights), self.rank, self.rank
        precisions = (weights @ self.products).reshape(shape) + np.eye(self.rank)
        slopes = weights * (block.table(crude - block.offsets) - self.table[:, 0]) @ self.factor
        covariances = np.linalg.inv(precisions)
        return Posterior((covariances @ slopes[..., None])[..., 0], precisions, covariances)

    def posterior(self, block: Block, tolerance: float = _SETTLED) -> Posterior:
        """Each subject stops when it has settled, so its result does not depend on the others."""
        current, rows = self.start(block), np.arange(block.shape[0])
        found = Posterior(*map(np.empty_like, current))
        moving = np.ones(len(rows), bool)
        for _ in range(_MAX_STEPS):
            before, current = current, self.refined(block, current)
            changes = np.hstack(
                [current.means - before.means, flat(current.covariances - before.covariances)]
            )
            for whole, part in zip(found, current):
                whole[rows[moving]] = part[moving]
            moving &= np.abs(changes).max(axis=1, initial=0) > tolerance
            if not moving.any():
                break
            if moving.mean() < 0.5:
                rows, block = rows[moving], block.take(moving)
                current = Posterior(*(part[moving] for part in current))
                moving = moving[moving]
        return found


def flat(matrices: Array) -> Array:
    """Each matrix of a stack as a row; they may be empty."""
    return matrices.reshape(len(matrices), matrices.shape[1] * matrices.shape[2])
