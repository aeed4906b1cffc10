"""Principal analysis by conditional expectation (Yao, Mueller and Wang 2005)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.arrays import finite_vector
from eigencurve.model import Estimate, Selection
from eigencurve.model.conditional import Conditional
from eigencurve.model.process import Process
from eigencurve.numerics import quadrature
from eigencurve.numerics.threads import blas_threads
from eigencurve.sparse.moments import Binned, Lattice
from eigencurve.sparse.result import estimate_of

_FOLDS = 5
#: fdapace's defaults: bandwidths as shares of the range, and the share of variance that it keeps.
_DEFAULT_BANDWIDTHS = (0.05, 0.1)
_SHARE = 0.99


def _bandwidths(bandwidth: Any, length: float) -> list[float | None]:
    """For the mean and the covariance; None is to be cross-validated."""
    if bandwidth is None:
        return [share * length for share in _DEFAULT_BANDWIDTHS]
    if isinstance(bandwidth, str) and bandwidth == "cv":
        return [None, None]
    widths = finite_vector(
        np.atleast_1d([] if isinstance(bandwidth, str) else bandwidth), "bandwidth"
    )
    if len(widths) not in (1, 2) or min(widths) <= 0:
        raise ValueError(
            "bandwidth must be 'cv', a positive number, or one each for the mean and the "
            f"covariance; not {bandwidth!r}."
        )
    return [widths[0], widths[-1]]


def _cross_validated(visits: SparseCurves, binned: Callable[[SparseCurves], Binned]) -> float:
    """The bandwidth that best predicts held-out subjects."""
    order = np.argsort(np.add.reduceat(visits.values, visits.starts[:-1]))
    whole = binned(visits)
    folds = [binned(visits.take(order[fold::_FOLDS])) for fold in range(min(_FOLDS, len(order)))]

    def error(width: float) -> float:
        return sum(fold.error((whole - fold).smooth(whole.points, width)) for fold in folds)

    return float(min(np.ptp(whole.points) * np.geomspace(0.02, 0.4, 12), key=error))


@blas_threads(1)
def estimate_by_pace(
    visits: SparseCurves, domain: Domain, selection: Selection, bandwidth: Any
) -> tuple[Estimate, tuple[float, float]]:
    """Local linear mean and covariance; the noise is what the diagonal adds in the middle half."""
    first, last = visits.times.min(), visits.times.max()
    low, high = domain.axes[0].span
    points, lattice = np.linspace(min(low, first), max(high, last), 201), Lattice(visits.times, 201)
    mean_width, width = _bandwidths(bandwidth, last - first)
    level = visits.values.mean()
    unit = np.abs(visits.values - level).max()
    scaled = visits.with_visits(visits.times, (visits.values - level) / unit)

    def singles(some: SparseCurves) -> Binned:
        return lattice.singles(some.times, some.values)

    mean_width = mean_width or _cross_validated(scaled, singles)
    mean = singles(scaled).smooth(points, mean_width)
    residuals = visits.with_visits(
        visits.times, scaled.values - np.interp(visits.times, points, mean)
    )
    width = width or _cross_validated(residuals, Lattice(visits.times, 51).pairs)
    pairs, middle = lattice.pairs(residuals), first + (last - first) * np.linspace(0.26, 0.74, 25)
    visited = (
        np.abs(middle[:, None] - lattice.points[singles(visits).counts > 0]).min(axis=1) < width / 3
    )
    middle = (
        middle[visited]
        if visited.any()
        else np.quantile(visits.times, [0.25, 0.5, 0.75], method="nearest")
    )
    squares = lattice.singles(visits.times, residuals.values**2)
    excess = squares.smooth(middle, width) - pairs.ridge_line(middle, width)
    weights = np.r_[0.5, np.ones(len(excess))[2:], 0.5][: len(excess)]
    # A difference of two smooths cannot resolve less, and near zero the scores would explode.
    noise = max(np.average(excess, weights=weights), 0.01 * np.mean(residuals.values**2))

    root = np.sqrt(quadrature.trapezoid(points))
    values, vectors = np.linalg.eigh(root[:, None] * pairs.smooth(points, width) * root)
    positive = np.flatnonzero(values > 1e-6 * abs(values[-1]))[::-1][:30]
    if not len(positive):
        raise ValueError("The smoothed covariance has no positive part; try the default method.")
    factor = unit * vectors[:, positive] * np.sqrt(values[positive]) / root[:, None]
    flat = np.ones(len(points))
    process = Process(points, level + unit * mean, factor, 0 * flat, unit**2 * noise * flat)
    selection = Selection.of(_SHARE) if selection.rule == "default" else selection
    estimate = estimate_of(Conditional.fitted_to(visits, process), visits, domain, selection)
    return estimate, (float(mean_width), float(width))
