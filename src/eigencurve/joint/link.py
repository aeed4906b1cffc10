"""The joint distribution of several variables' standardised scores, by maximum likelihood.

Under its own model a variable's scores are N(0, I), and a subject's data make them N(m, C). That
holds all that the data say about them. So under a joint prior N(mu, S), with Q = S^-1 - I, they
become N(m*, C*), where C* = (I + C Q)^-1 C and m* = (I + C Q)^-1 (m + C S^-1 mu).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigencurve.model.process import Posterior
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums, add_sums
from eigencurve.numerics.threads import blas_threads, parallel_map

#: The prior is worth so many subjects with unrelated variables, for each score that visits hide.
#: Without it, scores that the visits hardly show would be linked by chance.
_PRIOR_FOR_A_SCORE = 1.0
#: Even scores that are seen exactly get this much, lest there be more of them than subjects.
_LEAST_PRIOR = 0.1
#: Steps stop once they promise less log-likelihood than this, which is far within sampling error.
_TOLERANCE, _MAX_STEPS = 0.1, 100
#: No step changes a variance by more than this factor.
_MAX_FACTOR = 10
#: A batch of matrices of these many entries fits in the cache.
_BATCH_ENTRIES = 200_000


class Evidence(NamedTuple):
    """Each variable's own posterior, for all the subjects: N(0, I) for one who lacks it."""

    parts: list[Posterior]

    def __len__(self) -> int:
        return len(self.parts[0].mean)

    @property
    def size(self) -> int:
        return sum(part.mean.shape[1] for part in self.parts)

    def stacked(self, rows: slice) -> Posterior:
        mean = np.hstack([part.mean[rows] for part in self.parts])
        covariance, first = np.zeros((*mean.shape, self.size)), 0
        for part in self.parts:
            block = slice(first, first := first + part.mean.shape[1])
            covariance[:, block, block] = part.covariance[rows]
        return Posterior(mean, covariance)

    def batches(self) -> list[slice]:
        height = max(_BATCH_ENTRIES // self.size**2, 1)
        return [slice(first, first + height) for first in range(0, len(self), height)]


class Residuals(NamedTuple):
    """For each subject: s = S^-1 (m* - mu), the gradient for mu, and its variance P."""

    gradient: Array
    information: Array


@dataclass(frozen=True, eq=False)
class Link:
    mean: Array
    covariance: Array
    converged: bool = True

    def given(self, own: Posterior) -> Posterior:
        precision = np.linalg.inv(self.covariance)
        identity = np.eye(len(precision))
        system = identity + own.covariance @ (precision - identity)
        centre = own.mean + own.covariance @ (precision @ self.mean)
        solved = np.linalg.solve(system, np.concatenate([centre[..., None], own.covariance], 2))
        return Posterior(solved[..., 0], solved[..., 1:])

    def residuals(self, own: Posterior) -> Residuals:
        precision, joint = np.linalg.inv(self.covariance), self.given(own)
        information = precision - precision @ joint.covariance @ precision
        return Residuals((joint.mean - self.mean) @ precision, information)

    @classmethod
    @blas_threads(1)
    def fitted_to(cls, evidence: Evidence) -> Self:
        """Fisher scoring, with one average information for all subjects and steps that halve."""
        hidden = sum(np.einsum("ikk->", part.covariance) for part in evidence.parts) / len(evidence)
        prior = _LEAST_PRIOR + _PRIOR_FOR_A_SCORE * hidden
        link = cls(np.zeros(evidence.size), np.eye(evidence.size))
        step, length = _step(link, evidence, prior), 1.0
        for _ in range(_MAX_STEPS):
            if length * step.gain < _TOLERANCE:
                return link
            trial = cls(*step.taken(link, length))
            following = _step(trial, evidence, prior)
            if following.gain < step.gain or following.agrees_with(step):
                link, step, length = trial, following, min(1.5 * length, 1)
            else:
                length /= 2
        return cls(link.mean, link.covariance, converged=False)


class _Step(NamedTuple):
    """The mean moves by `root` @ `shift`, and the covariance becomes root (I + `change`) root'."""

    root: Array
    shift: Array
    change: Array
    gradient: Array
    gain: float

    def taken(self, link: Link, length: float) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(length * self.change)
        root = self.root @ vectors * np.sqrt(np.clip(1 + values, 1 / _MAX_FACTOR, _MAX_FACTOR))
        return link.mean + length * self.root @ self.shift, root @ root.T

    def agrees_with(self, earlier: "_Step") -> bool:
        """Whether the likelihood still rises along the earlier step, which so did not overshoot."""
        return bool(np.vdot(self.gradient, earlier.root @ earlier.change @ earlier.root.T) > 0)


def _step(link: Link, evidence: Evidence, prior: float) -> _Step:
    def sums(rows: slice) -> Sums:
        gradient, information = link.residuals(evidence.stacked(rows))
        return [gradient.sum(axis=0), gradient.T @ gradient, information.sum(axis=0)]

    total, squares, information = add_sums(parallel_map(sums, evidence.batches()))
    count, precision = len(evidence), np.linalg.inv(link.covariance)
    # The subjects of the prior have the scores N(0, I). Variances have the divisor n - 1.
    mean_gradient = total - prior * precision @ link.mean
    imagined = precision @ (np.eye(len(precision)) + np.outer(link.mean, link.mean)) @ precision
    gradient = squares - information * (count - 1) / count + prior * (imagined - precision)

    # In these coordinates S is I, and the information is each score's share that is seen.
    root = np.linalg.cholesky(link.covariance)
    seen, axes = np.linalg.eigh(root.T @ information @ root / count)
    root = root @ axes
    along_mean, along = root.T @ mean_gradient, root.T @ gradient @ root
    shift = along_mean / (count * seen + prior)
    change = along / ((count - 1) * np.outer(seen, seen) + prior)
    gain = shift @ along_mean / 2 + np.vdot(change, along) / 4
    return _Step(root, shift, change, gradient, float(gain))
