"""What a subject's other variables say about one variable, and how that moves its prediction.

They speak only through its standardised scores, whose prior they change from N(0, I) to a normal
of the subject's own. The subject's visits then weigh in as they would have.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.model.expansion import Expansion
from eigencurve.model.process import Posterior, Process, Target
from eigencurve.numerics import Array

#: A score that has less than this share of its variance in the process is not in it.
_ABSENT = 1e-3
#: A visit that only holds a subject's place gets this many times the process's variance as noise.
_NO_SAY = 1e12


@dataclass(frozen=True, eq=False)
class Scores:
    """Scores as sums over a grid: a row of `functionals` for each."""

    grid: Array
    functionals: Array

    @classmethod
    def of(cls, model: Expansion, process: Process) -> Self:
        """The nearest to the model's that are uncorrelated, with unit variance, in the process."""
        grid = model.domain.compact().axes[0].points
        functionals = model.dual() / np.sqrt(model.eigenvalues)[:, None]
        values, vectors = np.linalg.eigh(functionals @ process.at(grid).prior @ functionals.T)
        return cls(grid, vectors / np.sqrt(np.maximum(values, _ABSENT)) @ vectors.T @ functionals)

    def loadings(self, process: Process, target: Target) -> Array:
        """The covariance of the target with the scores: (points, K)."""
        return (self.functionals @ process.at(self.grid).covariance(target)).T


class Borrowed(NamedTuple):
    """For each subject: its `prior`, and whether it has no visit of its own."""

    scores: Scores
    prior: Posterior
    unseen: Array


class Informed(SparseCurves):
    """Visits, with what is known from other variables. A subject without any has a placeholder."""

    borrowed: Borrowed

    def take(self, rows: Array) -> Self:
        taken, (scores, prior, unseen) = super().take(rows), self.borrowed
        taken.borrowed = Borrowed(scores, Posterior(*(each[rows] for each in prior)), unseen[rows])
        return taken

    def subject(self, position: int) -> tuple[Array, Array]:
        times, values = super().subject(position)
        return (times[:0], values[:0]) if self.borrowed.unseen[position] else (times, values)

    @property
    def real_visits(self) -> tuple[Array, Array]:
        real = ~self.borrowed.unseen.repeat(self.counts)
        return self.subjects[real], self.times[real]

    def doubt(self, process: Process) -> Array:
        """As `Process.doubt`, which also takes the say from the placeholders."""
        unseen = self.borrowed.unseen.repeat(self.counts)
        doubt = np.full(len(unseen), _NO_SAY * process.variance.max())
        if not unseen.all():
            doubt[~unseen] = process.doubt(self.only(~unseen))
        return doubt


class Correction(NamedTuple):
    """To a prediction from the subject's own visits, and to its variance: (subjects, points)."""

    mean: Array
    variance: Array


def correction(process: Process, target: Target, visits: Informed, doubt: Array) -> Correction:
    """With m and C the scores' posterior under N(0, I), and Q = S^-1 - I for the prior N(p, S):

    the scores become m* = (I + C Q)^-1 (m + C S^-1 p). With G the covariance of the target and the
    scores given the visits, the target gains G (S^-1 p - Q m*), and its variance loses
    G (I + Q C)^-1 Q G'.
    """
    scores, prior, _ = visits.borrowed
    gains = process.score_gains(visits, doubt, scores.loadings(process, process))
    own, identity = gains.posterior, np.eye(prior.mean.shape[1])
    precision = np.linalg.inv(prior.covariance)
    excess, pull = precision - identity, precision @ prior.mean[..., None]
    system = identity + own.covariance @ excess
    joint = np.linalg.solve(system, own.mean[..., None] + own.covariance @ pull)

    seen, factorised, _ = process.observe(visits, doubt)
    explained = gains.products(factorised.whiten(seen.covariance(target)))
    remaining = scores.loadings(process, target).T - explained
    shift = ((pull - excess @ joint) * remaining).sum(axis=1)
    narrowing = (np.linalg.solve(system.mT, excess) @ remaining * remaining).sum(axis=1)
    return Correction(shift, -narrowing)
