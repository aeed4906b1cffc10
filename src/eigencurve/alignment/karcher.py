"""The templates that suit a sample, and its warps to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigencurve.alignment.matching import match
from eigencurve.alignment.registration import Registration, tables_of, warps_to
from eigencurve.alignment.warps import inverse_mean, srvf
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample
from eigencurve.numerics.progress import progress

#: The template is a mean, which more curves hardly change. All are then warped to it once.
_TEMPLATE_CURVES = 1000


class Channel(NamedTuple):
    """Curves along ascending knots, and the say in the warps that is asked for them."""

    values: Array
    knots: Array
    weight: float = 1.0


class Registered(NamedTuple):
    """A registration for each channel. The warps are on the knots of the first."""

    registrations: list[Registration]
    weights: Array
    warps: Array
    iterations: int
    converged: bool


def karcher(
    channels: Sequence[Channel], penalty: float, smooth: bool, max_iter: int, tol: float
) -> Registered:
    """Alternate between warping the curves to a template and averaging their square-root slopes.

    The warps returned come from a last, fresh pass: the same that new curves will get.
    """
    values, knots = [each.values for each in channels], channels[0].knots
    rows = _template_rows(channels[0])
    some = [own[rows] for own in values]
    states = [
        Registration.suited_to(own, each.knots, penalty, smooth)
        for own, each in zip(some, channels)
    ]
    weights = _shares(channels, states, some)
    tables, cells = tables_of(states, some), max(state.cells for state in states)
    templates = _most_central(_slopes(tables, np.tile(knots, (len(some[0]), 1))), weights)
    warps, last, converged = None, np.inf, False
    with progress("Finding the template", max_iter) as advance:
        for number in range(1, max_iter + 1):
            near = warps if number > 1 else None
            warps = match(tables, templates * weights[:, None], knots, cells, penalty, near)
            warps = resample(warps, knots, inverse_mean(warps, knots))
            slopes = _slopes(tables, warps)
            templates = np.array([own.mean(axis=0) for own in slopes])
            spread = weights @ [own.var(axis=0).sum() for own in slopes]
            spread += penalty * srvf(warps).var(axis=0).sum()
            advance(1)
            if converged := bool(last - spread <= tol * spread + 1e-7):
                break
            last = spread
    states = [replace(state, template=own) for state, own in zip(states, templates)]
    warps = warps_to(states, values, weights)
    centring = inverse_mean(warps, knots)
    states[0] = replace(states[0], centring=centring)
    return Registered(states, weights, resample(warps, knots, centring), number, converged)


def _shares(channels: Sequence[Channel], states: list[Registration], values: list[Array]) -> Array:
    """Each weight, times the share of its channel's total variation that is not noise.

    Scaled to its `unit`, a dead sensor's noise would otherwise count as much as any signal.
    """
    if len(channels) == 1:
        return np.ones(1)
    asked = np.array([each.weight for each in channels])
    signal = [
        state.unit / np.abs(np.diff(own)).sum(axis=1).mean() if state.unit < np.inf else 0
        for state, own in zip(states, values)
    ]
    weights = asked * signal if (asked * signal).any() else asked
    return weights / weights.sum()


def _template_rows(channel: Channel) -> Array | slice:
    """All the curves, or a choice of them that does not depend on the order of the rows."""
    values, knots, _ = channel
    if len(values) <= _TEMPLATE_CURVES:
        return slice(None)
    order = np.argsort((values - values[:, :1]) @ np.cos(3 * knots))
    return order[np.linspace(0, len(values) - 1, _TEMPLATE_CURVES).astype(int)]


def _slopes(tables: Array, warps: Array) -> list[Array]:
    from eigencurve.alignment.kernels import compose

    return [srvf(compose(own, warps)) for own in tables]


def _most_central(slopes: list[Array], weights: Array) -> Array:
    """The channels of the curve nearest to the mean; or the mean, if that curve is flat."""
    distances = weights @ [np.square(own - own.mean(axis=0)).sum(axis=1) for own in slopes]
    nearest = distances.argmin()
    return np.array([own[nearest] if own[nearest].any() else own.mean(axis=0) for own in slopes])
