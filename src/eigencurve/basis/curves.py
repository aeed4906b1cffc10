"""Smoothing of each curve in a sample, with one penalty for all chosen from the data."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np

from eigencurve.basis import bases
from eigencurve.basis.smoother import Smoother, gcv_penalty, likelihood_penalty, positions_on
from eigencurve.data import Axis, Curves, SparseCurves
from eigencurve.data.axis import as_times
from eigencurve.data.checks import check_choice, check_count, check_nonnegative, refuse_options
from eigencurve.data.intake import as_curves
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads

Rule: TypeAlias = Callable[[Array, Array, float, int], float]


class PSplineFit(TypedDict):
    fitted: Array
    coefficients: Array
    edf: float
    rss: float
    gcv: float
    aic: float
    bic: float


class Smoothed(NamedTuple):
    """Curves as `level` plus shrunken `coordinates` along a smoother's directions."""

    level: Array
    coordinates: Array
    edf: float


def shrinkage(
    centred: Array, smoother: Smoother, penalty: float | Rule = likelihood_penalty
) -> tuple[Array, Array]:
    """The curves' coordinates, and the share of each that smoothing keeps."""
    coordinates = centred @ smoother.directions
    if callable(penalty):
        power = np.einsum("ij,ij->j", coordinates, coordinates)
        outside = float(np.vdot(centred, centred) - power.sum())
        penalty = penalty(smoother.roughness, power, outside, centred.shape[1])
    return coordinates, 1 / (1 + penalty * smoother.roughness)


def shrink_curves(values: Array, smoother: Smoother, penalty: float | Rule) -> Smoothed:
    coordinates, shrink = shrinkage(values - values[:, :1], smoother, penalty)
    return Smoothed(values[:, :1], coordinates * shrink, float(shrink.sum()))


def _intake(data: Any, grid: Any, periodic: bool | float) -> tuple[Array, Axis]:
    curves = as_curves(data, grid, "Smoothing")
    return curves.complete_values("Smoothing"), curves.domain(periodic).curve_axis("Smoothing")


@blas_threads(1)
def pspline_fit_gcv(
    data: Any,
    argvals: Any,
    n_basis: int,
    order: int = 2,
    *,
    basis: str = "bspline",
    periodic: bool | float = False,
) -> PSplineFit:
    """Fit `n_basis` cubic P-splines with a difference penalty of this `order` to every curve.

    `periodic` wraps the splines round; `basis="fourier"` uses sines and cosines, penalised by
    their derivative of this order. `edf` is per curve, `rss` is summed over all curves.
    """
    check_choice(basis, "basis", ("bspline", "fourier"))
    values, axis = _intake(data, argvals, periodic or basis == "fourier")
    order = check_count(order, "order")
    size = check_count(n_basis, "n_basis", 3 if basis == "fourier" else max(4, order + 1))
    if size > len(axis):
        raise ValueError(
            f"n_basis={size} is more than the {len(axis)} points of a curve support; use fewer."
        )
    if basis == "fourier":
        family = bases.fourier(size, order)
    else:
        family = bases.psplines(size, order, axis.period is not None)
    smoother = Smoother.of(family, positions_on(axis)[0])
    level, coordinates, edf = shrink_curves(values, smoother, gcv_penalty)
    fitted = coordinates @ smoother.directions.T
    fitted += level
    constant = smoother.to_coefficients @ smoother.directions.sum(axis=0)
    residuals = values - fitted
    rss, count = float(np.vdot(residuals, residuals)), values.size
    deviance = count * math.log(max(rss / count, 1e-300))
    return PSplineFit(
        fitted=fitted,
        coefficients=coordinates @ smoother.to_coefficients.T + level * constant,
        edf=edf,
        rss=rss,
        gcv=rss / count / max(1 - edf / len(axis), 1e-12) ** 2,
        aic=deviance + 2 * edf,
        bic=deviance + math.log(count) * edf,
    )


def smooth(
    data: Any,
    grid: Any = None,
    *,
    derivative: int = 0,
    at: Any = None,
    penalty: float | None = None,
    periodic: bool | float = False,
) -> Array:
    """Smoothed curves, or a derivative of them, on their grid or `at` other times.

    The splines and the penalty are chosen from the data unless `penalty` is given. It multiplies
    the integrated squared derivative of order `derivative` + 2, with time scaled to [0, 1].
    """
    if not isinstance(data, Curves | SparseCurves) and np.ndim(data) == 1:
        return smooth(
            [data], grid, derivative=derivative, at=at, penalty=penalty, periodic=periodic
        )[0]
    values, axis = _intake(data, grid, periodic)
    order = check_count(derivative, "derivative", 0)
    if order > 3:
        refuse_options("past the third", derivative=derivative)
    if penalty is not None:
        check_nonnegative(penalty, "penalty")
    with blas_threads(1):
        smoother = Smoother.suited(axis, [values[:: -(-len(values) // 200)]], order + 2)
    level, coordinates, _ = shrink_curves(
        values, smoother, likelihood_penalty if penalty is None else penalty
    )
    positions, length = positions_on(axis, None if at is None else as_times(at, "at")[0])
    functions = smoother.basis.evaluate(positions, order) @ smoother.to_coefficients
    return coordinates @ (functions.T / length**order) + (0 if order else level)


def derivative(data: Any, grid: Any = None, order: int = 1, **options: Any) -> Array:
    """The derivative of each smoothed curve: `derivative(heights, age)` is growth velocity."""
    return smooth(data, grid, derivative=check_count(order, "order"), **options)
