"""Two curves: the warp between them, and how far apart they are in shape and in timing."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.alignment.grids import in_grid_order, in_grid_units, knots_of, ordered_values
from eigencurve.alignment.registration import Registration
from eigencurve.alignment.warps import srvf
from eigencurve.data import Curves
from eigencurve.data.checks import check_nonnegative
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample


class PairAlignment(NamedTuple):
    """`amplitude_distance` is between square-root slopes; `phase_distance` is in radians."""

    warp: Array
    aligned: Array
    amplitude_distance: float
    phase_distance: float


class _Match(NamedTuple):
    """A piecewise linear path that pairs the template's `times` with the curve's `images`."""

    times: Array
    images: Array

    @property
    def chord(self) -> float:
        """The distance of sqrt(warp') from the identity's, which the inverse warp has too."""
        return float(np.linalg.norm(srvf(self.images) - srvf(self.times)))


def align_pair(
    template: Any, curve: Any, grid: Any = None, *, penalty: float = 0.0, smooth: bool = True
) -> PairAlignment:
    """Warp `curve` to match `template`, and measure how far apart they are in shape and timing.

    Each is warped to the other, and the best of those two warps and the identity counts. So the
    distances do not change when the curves are swapped, and are zero from a curve to itself.

    The two curves, the grid, `warp` and `aligned` all have the shape (m,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> t = np.linspace(0, 1, 101)
    >>> early, late = (np.exp(-(((t - peak) / 0.1) ** 2)) for peak in (0.5, 0.6))
    >>> print(ec.alignment.align_pair(early, late, t).warp[50].round(2))
    0.6
    """
    pair = Curves([template, curve], grid, ["template", "curve"])
    values, axis = ordered_values(pair, pair.domain()), pair.axes[0]
    knots = knots_of(axis)
    state = Registration.suited_to(values, knots, check_nonnegative(penalty, "penalty"), smooth)
    forwards, backwards = _warp_to(state, *values), _warp_to(state, *values[::-1])
    matches = [_Match(knots, knots), _Match(knots, forwards), _Match(backwards, knots)]
    distances = [_amplitude_distance(state, values, match) for match in matches]
    costs = [d**2 / state.unit + penalty * m.chord**2 for d, m in zip(distances, matches)]
    best = int(np.argmin(costs))
    warp = np.interp(knots, *matches[best])
    return PairAlignment(
        in_grid_units(warp, axis),
        in_grid_order(resample(values[1], knots, warp), axis),
        distances[best],
        float(2 * np.arcsin(matches[best].chord / 2)),
    )


def _warp_to(state: Registration, template: Array, curve: Array) -> Array:
    target = srvf(state.smoothed(template[None]))[0] / np.sqrt(state.unit)
    return replace(state, template=target).warps(curve[None])[0]


def _amplitude_distance(state: Registration, values: Array, match: _Match) -> float:
    """Measured at the knots of both curves, so that no warp can step over a feature of either."""
    steps = np.arange(len(state.knots), dtype=float)
    along = np.union1d(*(np.interp(state.knots, side, steps) for side in match))
    places = np.array([np.interp(along, steps, side) for side in match])
    first, second = (state.composed(row[None], at[None]) for row, at in zip(values, places))
    return float(np.linalg.norm(srvf(first) - srvf(second)))
