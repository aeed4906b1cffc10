"""The best linear predictions of a subject's deviation u, and of each curve's own deviation w.

A curve's coordinates are its mean + u + w, where u and w have the covariances B and W.
"""

from typing import NamedTuple

import numpy as np

from eigencurve.multilevel.coordinates import Measurements
from eigencurve.numerics import Array
from eigencurve.numerics.groups import sums_by


class Covariances(NamedTuple):
    between: Array
    within: Array


class Posterior(NamedTuple):
    #: u for each subject, and w for each curve.
    subjects: Array
    own: Array
    #: For each partial curve: its precision given u, and the covariance of its subject's u.
    precisions: Array
    spreads: Array


def apply(matrices: Array, vectors: Array) -> Array:
    return np.einsum("ijk,ik->ij", matrices, vectors)


def predict(found: Measurements, codes: Array, means: Array, levels: Covariances) -> Posterior:
    """Given u, a curve has the precision P = (W + error)^-1, or (I + HW)^-1 H if it is partial.

    Then u has the covariance (I + B sum(P))^-1 B. Neither B, W nor H needs to be invertible.
    """
    between, within = levels
    identity, partial = np.eye(len(between)), found.partial
    whole = np.linalg.inv(within + found.error + 1e-12 * identity)
    damping = np.linalg.inv(identity + found.precisions @ within)
    precisions = damping @ found.precisions
    pulls = (found.coordinates - means) @ whole
    pulls[partial] = apply(damping, found.pulls) - apply(precisions, means[partial])

    subjects = sums_by(codes, pulls).copy()
    repeats = np.bincount(codes)
    mixed, places = np.unique(codes[partial], return_inverse=True)
    complete = repeats[mixed] - np.bincount(places, minlength=len(mixed))
    totals = complete[:, None, None] * whole + sums_by(places, precisions)
    spreads = np.linalg.solve(identity + between @ totals, between)
    subjects[mixed] = apply(spreads, subjects[mixed])
    repeats[mixed] = 0
    for count in np.unique(repeats[repeats > 0]):  # these subjects share one covariance
        spread = np.linalg.solve(identity + count * between @ whole, between)
        subjects[repeats == count] @= spread

    explained = (subjects @ whole)[codes]
    explained[partial] = apply(precisions, subjects[codes[partial]])
    pulls -= explained
    return Posterior(subjects, pulls @ within, precisions, spreads[places])


class Completed(NamedTuple):
    """The coordinates that complete curves would be expected to have, and what that hides."""

    coordinates: Array
    #: Of the scatter within subjects; and the covariance of the mean of each of the `mixed` ones.
    hidden_scatter: Array
    mixed: Array
    hidden_means: Array


def complete(found: Measurements, codes: Array, means: Array, levels: Covariances) -> Completed:
    """The E step. With E the error, a complete curve would give y = E pull + G c + new noise,
    where G = I - EH is the unseen share, and the new noise has the covariance GE."""
    partial, error, within = found.partial, found.error, levels.within
    if not len(partial):
        return Completed(found.coordinates, 0 * error, partial, found.precisions)
    posterior = predict(found, codes, means, levels)
    expected = means[partial] + posterior.subjects[codes[partial]] + posterior.own[partial]
    unseen = np.eye(len(error)) - error @ found.precisions
    coordinates = found.coordinates.copy()
    coordinates[partial] = found.pulls @ error + apply(unseen, expected)

    # y moves with the error in u by `carried`, and has the covariance `own` given u.
    carried = unseen - unseen @ within @ posterior.precisions
    own = carried @ within @ unseen.mT + unseen @ error
    mixed, first, places = np.unique(codes[partial], return_index=True, return_inverse=True)
    repeats = np.bincount(codes)[mixed, None, None]
    together = sums_by(places, carried)
    of_sums = together @ posterior.spreads[first] @ together.mT + sums_by(places, own)
    of_curves = own + carried @ posterior.spreads @ carried.mT
    scatter = of_curves.sum(axis=0) - (of_sums / repeats).sum(axis=0)
    return Completed(coordinates, scatter, mixed, of_sums / repeats**2)
