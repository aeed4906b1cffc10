"""Alignment of a sample to its Karcher mean, or of one curve to another."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigencurve.alignment.registration import Registered, karcher
from eigencurve.alignment.warps import integrate, srvf, unwarp
from eigencurve.data import Axis, Curves, Domain
from eigencurve.data.checks import check_count, check_nonnegative
from eigencurve.data.intake import as_curves, two_or_more
from eigencurve.numerics import Array, quadrature
from eigencurve.numerics.interpolation import resample

PURPOSE = "Elastic alignment"
MAX_POINTS = 30_000


def knots_of(axis: Axis) -> Array:
    """The grid, ascending and scaled to [0, 1]."""
    low, high = axis.span
    return (np.sort(axis.points) - low) / (high - low)


def in_grid_order(values: Array, axis: Axis) -> Array:
    return values.take(axis.order.argsort(), axis=-1)


def in_grid_units(warps: Array, axis: Axis) -> Array:
    low, high = axis.span
    return in_grid_order(low * (1 - warps) + high * warps, axis)


def ordered_values(curves: Curves, domain: Domain) -> Array:
    """The values along the ascending grid."""
    axis = domain.curve_axis(PURPOSE)
    if len(axis) > MAX_POINTS:
        raise ValueError(
            f"{PURPOSE} takes at most {MAX_POINTS:,} points; thin or smooth the curves first."
        )
    return curves.complete_values(PURPOSE).take(axis.order, axis=1)


def register(
    values: Array, axis: Axis, penalty: float, smooth: bool, max_iter: int, tol: float
) -> Registered:
    if not isinstance(smooth, bool | np.bool_):
        raise ValueError(f"smooth must be True or False for alignment, not {smooth!r}.")
    limits = check_count(max_iter, "max_iter"), check_nonnegative(tol, "tol")
    return karcher(values, knots_of(axis), check_nonnegative(penalty, "penalty"), smooth, *limits)


def karcher_mean(aligned: Array, knots: Array) -> Array:
    """The curve with the mean square-root slope, at the mean level."""
    shape = integrate(srvf(aligned).mean(axis=0))
    return shape + (aligned.mean(axis=0) - shape) @ quadrature.trapezoid(knots)


def variance_split(aligned: Array, warps: Array, knots: Array) -> tuple[float, float]:
    """The variance of the aligned curves, and that of their mean under each curve's timing."""
    timed, weights = unwarp(aligned.mean(axis=0), warps, knots), quadrature.trapezoid(knots)
    return float(aligned.var(axis=0, ddof=1) @ weights), float(timed.var(axis=0, ddof=1) @ weights)


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """`aligned[i]` is curve i at the times `warps[i]`; both have shape (n, m).

    A warp below the diagonal belongs to a curve that is early. `mean` is the Karcher mean.
    """

    curves: Curves
    warps: Array
    aligned: Array
    mean: Array
    converged: bool
    iterations: int
    #: Whether the warps were found from smoothed curves.
    smoothed: bool

    @property
    def grid(self) -> Array:
        return self.curves.grid

    @property
    def ids(self) -> Array:
        return self.curves.ids

    @property
    def phase_share(self) -> float:
        """The share of variance that is timing; the rest is amplitude."""
        order = self.curves.axes[0].order
        amplitude, phase = variance_split(
            self.aligned[:, order], self.warps[:, order], self.grid[order]
        )
        return phase / (amplitude + phase) if phase else 0.0

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else "did not converge"
        return (
            f"Alignment of {len(self.warps):,} curves: {outcome} in {self.iterations} rounds; "
            f"{self.phase_share:.0%} of the variance is phase"
        )


def align(
    data: Any,
    grid: Any = None,
    *,
    penalty: float = 0.0,
    smooth: bool = True,
    max_iter: int = 50,
    tol: float = 1e-3,
) -> Alignment:
    """Warp the time of each curve so that peaks and valleys coincide.

    Parameters
    ----------
    penalty : float
        Keeps warps nearer the identity. It has no unit: 1 is mild, and 100 allows little warping.
    smooth : bool
        Find the warps from smoothed curves if they are noisy. `aligned` keeps the noise.
    max_iter, tol
        Stop once a round lowers the spread about the mean by less than the share `tol`.
    """
    curves = two_or_more(as_curves(data, grid, PURPOSE))
    values, axis = ordered_values(curves, curves.domain()), curves.axes[0]
    state, warps, iterations, converged = register(values, axis, penalty, smooth, max_iter, tol)
    if not converged:
        message = f"The alignment did not converge in max_iter={max_iter} rounds."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return Alignment(
        curves,
        in_grid_units(warps, axis),
        in_grid_order(resample(values, state.knots, warps), axis),
        in_grid_order(karcher_mean(state.composed(values, warps), state.knots), axis),
        converged,
        iterations,
        state.shrink is not None,
    )
