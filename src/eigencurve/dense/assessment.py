"""A factor model beside the curves with gaps that it came from."""

import numpy as np

from eigencurve.data import Axis, Curves, SparseCurves
from eigencurve.data.arrays import evenly
from eigencurve.dense.completion import Completion
from eigencurve.model import checks
from eigencurve.model.gaps import residual_variance
from eigencurve.model.schedule import Schedule
from eigencurve.numerics import Array
from eigencurve.numerics.masks import Mask

#: These many cells show any misfit that matters, unless they make too few curves.
_MAX_CELLS, _LEAST_CURVES = 40_000, 100


def assess(completion: Completion, mean: Array, axis: Axis) -> checks.Verdict:
    (count, size), factors = completion.examples.shape, completion.factors
    rows = evenly(count, max(_MAX_CELLS // size, _LEAST_CURVES))
    values, factor = completion.examples[rows][:, axis.order], factors.factor[:, axis.order]
    seen, variance = ~np.isnan(values), factors.variance[axis.order]
    centred = np.where(seen, values - mean[axis.order], 0)
    deviation = np.sqrt(residual_variance(factor, variance))
    loadings, white = factor / deviation, centred / deviation

    covariances = np.linalg.inv(np.eye(len(factor)) + Mask(seen).products(loadings, loadings))
    scores = (covariances @ (white @ loadings.T)[..., None])[..., 0]
    leverage = np.array([np.einsum("kj,kj->j", each @ loadings, loadings) for each in covariances])
    kept = np.maximum(1 - leverage, 1e-12)
    left_out = (white - scores @ loadings) / kept
    standardised = left_out / np.sqrt(1 / kept + checks.HARMLESS**2 * variance / deviation**2)

    curves, points = np.nonzero(seen)
    times = np.sort(axis.points)
    residuals = checks.Residuals(
        curves, times[points], centred[seen], variance[points], standardised[seen]
    )
    verdict = checks.check(residuals, scores, axis)
    return verdict._replace(
        notes=(*schedule_of(completion.examples, axis).notes(axis), *verdict.notes)
    )


def schedule_of(values: Array, axis: Axis) -> Schedule:
    rows = evenly(len(values), max(4 * _MAX_CELLS // len(axis), 10 * _LEAST_CURVES))
    return Schedule.of(SparseCurves.from_curves(Curves(values[rows], axis)))
