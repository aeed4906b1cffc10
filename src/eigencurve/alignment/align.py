"""Alignment of a sample to its Karcher mean, in one channel or in several."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eigencurve.alignment.channels import matched_channels, weights_of
from eigencurve.alignment.grids import (
    PURPOSE,
    in_grid_order,
    in_grid_units,
    knots_of,
    ordered_values,
)
from eigencurve.alignment.karcher import Channel, Registered, karcher
from eigencurve.alignment.registration import Registration, blocks
from eigencurve.alignment.results import Alignment, JointAlignment
from eigencurve.alignment.warps import integrate, srvf
from eigencurve.data import Curves
from eigencurve.data.checks import check_count, check_nonnegative, refuse_options
from eigencurve.data.intake import as_curves, two_or_more
from eigencurve.numerics import Array, quadrature
from eigencurve.numerics.interpolation import resample


def register(
    channels: Sequence[Channel], penalty: float, smooth: bool, max_iter: int, tol: float
) -> Registered:
    if not isinstance(smooth, bool | np.bool_):
        raise ValueError(f"smooth must be True or False for alignment, not {smooth!r}.")
    limits = check_count(max_iter, "max_iter"), check_nonnegative(tol, "tol")
    return karcher(channels, check_nonnegative(penalty, "penalty"), smooth, *limits)


def karcher_mean(state: Registration, values: Array, warps: Array) -> Array:
    """The curve with the aligned curves' mean square-root slope, at their mean level."""
    count, size = values.shape
    slopes, levels = np.zeros(size - 1), np.zeros(size)
    for rows in blocks(count, size):
        aligned = state.composed(values[rows], warps[rows])
        slopes += srvf(aligned).sum(axis=0) / count
        levels += aligned.sum(axis=0) / count
    shape = integrate(slopes)
    return shape + (levels - shape) @ quadrature.trapezoid(state.knots)


def align(
    data: Any,
    grid: Any = None,
    *,
    penalty: float = 0.0,
    smooth: bool = True,
    max_iter: int = 50,
    tol: float = 1e-3,
    weights: Mapping[str, float] | None = None,
) -> Any:
    """Warp the time of each curve so that peaks and valleys coincide.

    Curves give an `Alignment`. A mapping from names to channels, such as the joints of a stride,
    gives a `JointAlignment` with one warp for them all. They are matched by id, and `grid` is that
    of the channels without their own.

    Curves are (n, m) and complete, and `grid` is (m,).

    Parameters
    ----------
    penalty : float
        Keeps warps nearer the identity. It has no unit: 1 is mild, and 100 allows little warping.
    smooth : bool
        Find the warps from smoothed curves if they are noisy. `aligned` keeps the noise.
    max_iter, tol
        Stop once a round lowers the spread about the mean by less than the share `tol`.
    weights : mapping from names to numbers, optional
        The say of each channel in the warps. By default all have the same, whatever their units,
        but noise takes from a channel's say.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> velocity = ec.basis.derivative(heights[:10], age)
    >>> ec.align(velocity, age).warps.shape
    (10, 31)
    """
    options = penalty, smooth, max_iter, tol
    if not isinstance(data, Mapping):
        refuse_options("to one channel", weights=weights)
        (result,), _ = _alignments([two_or_more(as_curves(data, grid, PURPOSE))], [1.0], *options)
        return result
    channels = matched_channels(data, grid)
    asked = weights_of(weights, list(channels))
    # The finest grid leads. Names settle a tie, so that the order of the channels does not matter.
    names = sorted(channels, key=lambda name: (-len(channels[name].axes[0]), str(name)))
    found, shares = _alignments([channels[n] for n in names], [asked[n] for n in names], *options)
    return JointAlignment(
        {name: found[names.index(name)] for name in channels},
        {name: float(shares[names.index(name)]) for name in channels},
        finest=found[0],
    )


def _alignments(
    samples: list[Curves], weights: list[float], *options: Any
) -> tuple[list[Alignment], Array]:
    """Each channel's result and share of the say. The warps are found on the first one's grid."""
    span = samples[0].axes[0].span
    channels = [
        Channel(ordered_values(curves, curves.domain()), knots_of(curves.axes[0], span), weight)
        for curves, weight in zip(samples, weights)
    ]
    states, shares, shared, iterations, converged = register(channels, *options)
    if not converged:
        message = f"The alignment did not converge in max_iter={iterations} rounds."
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    results = []
    for curves, (values, knots, _), state in zip(samples, channels, states):
        axis, first = curves.axes[0], channels[0].knots
        warps = shared if np.array_equal(knots, first) else resample(shared, first, knots)
        results.append(
            Alignment(
                curves,
                in_grid_units(warps, axis, span),
                in_grid_order(resample(values, knots, warps), axis),
                in_grid_order(karcher_mean(state, values, warps), axis),
                converged,
                iterations,
                state.shrink is not None,
            )
        )
    return results, shares
