"""A fitted process beside the visits that it came from."""

import math

import numpy as np

from eigencurve.data import Axis, SparseCurves
from eigencurve.model import checks
from eigencurve.model.process import Process
from eigencurve.numerics import quadrature

#: These many visits show any misfit that matters.
_MAX_VISITS = 40_000
#: Only modes with this share of the first one's variance can take in a wrong mean.
_LEAST_SHARE = 1e-3
#: Twice the log-likelihood that a mode gains by chance: it has several coefficients to choose.
_CHANCE_GAIN = 16


def some_of(visits: SparseCurves) -> SparseCurves:
    step = math.ceil(len(visits.times) / _MAX_VISITS)
    return visits if step == 1 else visits.take(np.arange(0, len(visits), step))


def assess(process: Process, visits: SparseCurves, axis: Axis) -> checks.Verdict:
    visits = some_of(visits)
    seen = process.at(visits.times)
    residuals = checks.Residuals(
        visits.subjects,
        visits.times,
        visits.values - seen.mean,
        seen.variance + seen.noise,
        process.left_out(visits).standardised,
    )
    grid = process.points[::8]
    root, coarse = np.sqrt(quadrature.trapezoid(grid)), process.at(grid)
    values, vectors = np.linalg.eigh(root[:, None] * coarse.covariance(coarse) * root)
    leading = np.flatnonzero(values > _LEAST_SHARE * values[-1])[::-1][:4]
    functionals = (vectors[:, leading] * root[:, None] / np.sqrt(values[leading])).T
    return checks.check(residuals, process.expect(visits, grid, functionals), axis)


def stands_out(process: Process, visits: SparseCurves) -> bool:
    """Whether the visits are clearly likelier under the process than as independent noise."""
    visits = some_of(visits)
    seen, factorised, white = process.observe(visits)
    variance = seen.variance + seen.noise
    squares = np.square((visits.values - seen.mean) / np.sqrt(variance))
    independent = np.log(variance / factorised.variances).sum() + squares.sum()
    return bool(independent - white @ white > _CHANCE_GAIN)
