"""How unusual a subject's binary or count curve is, and where.

The distance is that of its scores. The residual is the deviance of its totals over stretches of
time, since one binary value or one small count can never be a surprise.
"""

from typing import NamedTuple

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.families.latent.cells import Block, blocks_of
from eigencurve.families.latent.curves import LatentCurves
from eigencurve.families.latent.posterior import LONGEST_STEP, Loadings
from eigencurve.families.latent.response import Cells, Expected, Response
from eigencurve.model.bulk.visits import grown_bulk
from eigencurve.model.limits import Measures, Squares, Verdict
from eigencurve.numerics import Array
from eigencurve.numerics.threads import parallel_map

#: A stretch holds the information of about these many Poisson events; there are at least so many.
_STRETCH_INFORMATION, _LEAST_STRETCHES = 2.0, 6
#: With this information, a stretch's deviance averages about half of a chi-squared's.
_HALF_INFORMATION = 0.1
#: These many steps take a stretch of zeros to a hundredth of its fitted mean or less.
_NEWTON_STEPS = 5
#: The scores absorb at most this share of the deviance.
_MOST_ABSORBED = 0.7


class Departures(NamedTuple):
    """For each subject and stretch, in standard deviations with a sign."""

    #: The totals less the fitted curve, and that curve less the mean.
    from_curve: Array
    from_mean: Array


def stretch_count(information: float, lattice: Array) -> int:
    """For subjects whose weights add up to this `information`."""
    return min(max(round(information / _STRETCH_INFORMATION), _LEAST_STRETCHES), len(lattice))


def stretches_of(lattice: Array, count: int) -> Array:
    """The stretch in which each of the lattice's times lies."""
    return np.arange(len(lattice)) * count // len(lattice)


def measure(curves: LatentCurves, sample: Sample, count: int) -> tuple[Measures, Departures]:
    members, loadings = np.eye(count)[stretches_of(curves.lattice, count)], curves.loadings
    blocks = blocks_of(sample, curves.lattice)
    measures, departures = zip(*parallel_map(lambda b: _measure(loadings, members, b), blocks))
    return Measures.joined(measures), Departures(*map(np.concatenate, zip(*departures)))


def _deviance(
    response: Response, block: Block, cells: Cells, members: Array
) -> tuple[Array, Expected]:
    """Twice the log likelihood that each stretch would gain from a level of its own; and its sums
    at the fitted level."""

    def by_stretch(shifts: Array) -> Expected:
        shifted = cells._replace(centre=cells.centre + block.pick(shifts @ members.T))
        return Expected(*(block.table(each) @ members for each in response.expected(shifted)))

    shifts = np.zeros((block.shape[0], members.shape[1]))
    fitted = found = by_stretch(shifts)
    best = fitted.kernel
    for _ in range(_NEWTON_STEPS):
        shifts += (found.residuals / (found.weights + 1e-300)).clip(-LONGEST_STEP, LONGEST_STEP)
        found = by_stretch(shifts)
        best = np.maximum(best, found.kernel)
    return 2 * (best - fitted.kernel), fitted


def _measure(loadings: Loadings, members: Array, block: Block) -> tuple[Measures, Departures]:
    posterior = loadings.posterior(block)
    cells = loadings.cells(block, posterior)
    deviance, fitted = _deviance(loadings.response, block, cells, members)

    # The covariance of the predicted scores; its trace is how many of them the data has fixed.
    reliability = np.eye(loadings.rank) - posterior.covariances
    known = np.einsum("ikk->i", reliability)
    freedom = known**2 / (np.square(reliability).sum(axis=(1, 2)) + 1e-300)
    information = fitted.weights
    stretches = (information / (information + _HALF_INFORMATION)).sum(axis=1)
    spare = np.maximum(np.maximum(stretches - known, (1 - _MOST_ABSORBED) * stretches), 1)

    distance, residual = np.square(posterior.means).sum(axis=1), deviance.sum(axis=1)
    measures = Measures(
        np.log1p(distance) + np.pi * np.log1p(residual),
        Squares(distance[:, None], known[:, None], np.maximum(freedom, 1)[:, None]),
        Squares(residual[:, None], spare[:, None], spare[:, None]),
        np.zeros(len(distance)),
    )
    spread = np.sqrt(np.square(loadings.factor).sum(axis=1).mean()) + 1e-300
    shifts = posterior.means @ loadings.factor.T @ (members / members.sum(axis=0)) / spread
    return measures, Departures(np.sign(fitted.residuals) * np.sqrt(deviance), shifts)


def judged(usual: Measures, measures: Measures, alarm: float) -> Verdict:
    """Limits are never below the model's own. If most curves are all zero, the bulk has no spread
    at all, and any event would otherwise be an outlier."""
    from scipy.special import chdtri

    def nominal(squares: Squares) -> Array:
        return np.sqrt(squares.expected * chdtri(squares.freedom, alarm / 2) / squares.freedom)

    verdict = usual.judge(measures, alarm)
    return verdict._replace(
        distance_limit=np.maximum(verdict.distance_limit, nominal(measures.distance[:, 0])),
        residual_limit=np.maximum(verdict.residual_limit, nominal(measures.residual[:, 0])),
    )


def usual_measures(curves: LatentCurves, examples: Sample, count: int) -> Measures:
    measures = measure(curves, examples, count)[0]
    freedom = (measures.distance.expected + measures.residual.expected)[:, 0]
    return grown_bulk(measures, freedom)
