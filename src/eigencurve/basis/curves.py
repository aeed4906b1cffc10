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
#: These many curves show how fine the splines must be.
_EXAMPLES = 200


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
        penalty = _by_rule(centred, coordinates, smoother, penalty)
    return coordinates, 1 / (1 + penalty * smoother.roughness)


def _by_rule(centred: Array, coordinates: Array, smoother: Smoother, rule: Rule) -> float:
    power = np.einsum("ij,ij->j", coordinates, coordinates)
    outside = float(np.vdot(centred, centred) - power.sum())
    return rule(smoother.roughness, power, outside, centred.shape[1])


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

    For (n, m) curves, "fitted" is (n, m) and "coefficients" (n, n_basis).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.basis.pspline_fit_gcv(heights, age, 12)["coefficients"].shape
    (93, 12)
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


def choose_penalty(
    data: Any, grid: Any = None, *, derivative: int = 0, periodic: bool | float = False
) -> float:
    """The penalty that `smooth` and `derivative` choose for these curves, by restricted likelihood.

    Pass it as `penalty` to smooth other curves, or one by itself, in exactly the same way.

    `data` is (n, m) or (m,), and `grid` is (m,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> penalty = ec.basis.choose_penalty(heights, age, derivative=1)
    >>> alone = ec.basis.derivative(heights[0], age, penalty=penalty)
    >>> np.allclose(alone, ec.basis.derivative(heights, age)[0])
    True
    """
    values, axis = _intake([data] if _is_one_curve(data) else data, grid, periodic)
    return _likeliest_penalty(values, axis, _penalised_order(derivative))[0]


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

    `penalty` multiplies the integrated squared derivative of order `derivative` + 2, with time
    scaled to [0, 1]. By default `choose_penalty` finds one for all the curves together. With a
    given penalty, a curve's result does not depend on the others.

    `data` is (n, m), or (m,) for one curve. The result has that shape, with len(at) in place of m.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.basis.smooth(heights, age, at=[2.5, 12.25]).shape
    (93, 2)
    """
    one_curve = _is_one_curve(data)
    values, axis = _intake([data] if one_curve else data, grid, periodic)
    order, tried = _penalised_order(derivative), None
    if penalty is None:
        penalty, tried = _likeliest_penalty(values, axis, order)
    with blas_threads(1):
        smoother = Smoother.for_penalty(axis, check_nonnegative(penalty, "penalty"), order, tried)
    level, coordinates, _ = shrink_curves(values, smoother, penalty)
    positions, length = positions_on(axis, None if at is None else as_times(at, "at")[0])
    functions = smoother.basis.evaluate(positions, derivative) @ smoother.to_coefficients
    smoothed = coordinates @ (functions.T / length**derivative) + (0 if derivative else level)
    return smoothed[0] if one_curve else smoothed


def derivative(data: Any, grid: Any = None, order: int = 1, **options: Any) -> Array:
    """The derivative of each smoothed curve: `derivative(heights, age)` is growth velocity.

    The shapes and the `options` are those of `smooth`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.basis.derivative(heights, age, order=2).shape
    (93, 31)
    """
    return smooth(data, grid, derivative=check_count(order, "order"), **options)


def _is_one_curve(data: Any) -> bool:
    return not isinstance(data, Curves | SparseCurves) and np.ndim(data) == 1


def _penalised_order(derivative: int) -> int:
    if check_count(derivative, "derivative", 0) > 3:
        refuse_options("past the third", derivative=derivative)
    return derivative + 2


def _likeliest_penalty(values: Array, axis: Axis, order: int) -> tuple[float, Smoother]:
    with blas_threads(1):
        smoother = Smoother.suited(axis, [values[:: math.ceil(len(values) / _EXAMPLES)]], order)
    centred = values - values[:, :1]
    return _by_rule(centred, centred @ smoother.directions, smoother, likelihood_penalty), smoother
