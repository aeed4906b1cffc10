"""Finding the bulk: concentrate on a core of the curves, then let it grow."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigencurve.data.arrays import evenly
from eigencurve.model.bulk.bulk import Bulk, Modes
from eigencurve.model.bulk.screen import CUT, Cleaned, Screen
from eigencurve.model.bulk.spectrum import Spectrum
from eigencurve.model.limits import ROUNDING, Measures
from eigencurve.model.selection import Selection
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads

#: The bulk is at least this share. Two groups of more equal size are both part of it.
CORE = 0.6
#: Among fewer curves no minority can be told from the rest.
LEAST_CURVES = 15
#: Cells are screened with at most these many modes, and distances have at most these many.
_MAX_SCREENING_MODES, _MAX_MODES = 12, 30
#: Each mode that screens cells needs these many curves and cells; each of a distance, these curves.
_CURVES_TO_SCREEN, _CELLS_TO_SCREEN, _CURVES_TO_MEASURE = 5, 3, 3
#: A cell is wild beyond these many robust deviations, unless this share of its row or column is.
_WILD, _WILD_SHARE = 3.5, 0.25
_PER_MEDIAN_SIZE = 1.4826
#: A cell that fewer curves have, and under this share of the best seen cell's, cannot be judged.
_RARE_COUNT, _RARE_SHARE = 10, 0.25
#: The core is sought among these many leading axes, from these many directions through two curves.
_AXES, _DIRECTIONS = 20, 250
#: Further directions start at these many curves, and turn towards those this far along them.
_PROBES, _TURNS, _BEYOND = 40, 8, 0.5
_CONCENTRATION_STEPS, GROWTH_STEPS, _FILLING_STEPS = 8, 20, 2
#: Growth ends once fewer than this share of the curves change sides.
_SETTLED = 0.01
#: Fills are shrunk, so they have only this share of a regression's leverage, by simulation.
_FILL_LEVERAGE = 0.6


class Members(NamedTuple):
    """The examples that belong to the bulk, as (point - origin) / unit: as seen, and cleaned."""

    origin: Array
    unit: Array | float
    weights: Array
    values: Array
    cleaned: Cleaned
    least_tolerance: Array
    share: float

    @blas_threads(1)
    def bulk(self, count: int) -> Bulk:
        """Ready for distances in `count` modes."""
        rank, modes, held_out = _describe(self.cleaned, self.weights, self.least_tolerance, count)
        cells = float(self.cleaned.bad.sum() / (~self.cleaned.missing).sum())
        # Bad cells that merely continue a heavy tail are usual, and the limits allow for them.
        faults = np.square(self.cleaned.errors(self.values)) @ self.weights
        faults = faults[self.cleaned.sets_limits]
        in_tail = held_out.admits(replace(held_out, faults=faults))
        held_out = replace(held_out, faults=faults * in_tail)
        return Bulk(self.origin, self.unit, modes, held_out, rank, 1 - self.share, cells)


@blas_threads(1)
def find_members(points: Array, space: Space) -> Members:
    """The bulk of some points, which may have gaps."""
    # As if each variable's axes had unit length, so that its cells compare with the others'.
    stretch = np.sqrt(space.domain.measures())
    weights = space.domain.weights / stretch**2
    weights /= weights.sum()
    origin, size, wild, floor = _first_look(points * stretch, weights)
    if len(points) < LEAST_CURVES or not space.is_linear:  # there a cell is no measurement
        wild[:], floor[:] = False, 1 / ROUNDING
    origin, unit = origin / stretch, size / stretch
    values = (points - origin) * (1 / unit)
    missing = np.isnan(values)
    curves = Cleaned(np.where(missing | wild, 0, values), missing, wild)
    for _ in range(_FILLING_STEPS):
        spectrum, absent = Spectrum.of(curves.values, weights), curves.missing | curves.bad
        if not absent.any():
            break
        filled = _screen(spectrum, curves, weights, floor).fill(values, absent, weights)
        curves = curves._replace(values=filled)
    members = _core(spectrum, _membership_rank(spectrum, weights))
    least = members.sum()

    for step in range(GROWTH_STEPS if len(points) >= LEAST_CURVES else 0):
        rank, modes, held_out = _describe(curves.take(members), weights, floor, 0)
        before, curves = curves, modes.screen.clean(values, weights)
        usual = held_out.admits(modes.measure(curves, rank)[0]) & curves.is_repairable
        changed = (usual != members) | (usual & (curves.bad != before.bad).any(axis=1))
        members = usual if usual.sum() >= least else members
        if step and changed.mean() <= _SETTLED:
            break
    share = float(members.mean())
    return Members(origin, unit, weights, values[members], curves.take(members), floor, share)


def _first_look(points: Array, weights: Array) -> tuple[Array, float, Array, Array]:
    """The median; a typical distance from it; the values that are wild by themselves; and each
    cell's least tolerance, in units of that distance."""
    counts = len(points) - np.isnan(points).sum(axis=0)
    rare = counts < min(_RARE_COUNT, _RARE_SHARE * counts.max())
    origin = np.where(rare, np.nan, _column_medians(points))  # so those cells count as missing
    centred = points - origin
    deviation = _PER_MEDIAN_SIZE * _column_medians(np.abs(centred))
    wild = (np.abs(centred) > _WILD * deviation) & (deviation > 0)
    wild &= (wild.mean(axis=1, keepdims=True) < _WILD_SHARE) & (wild.mean(axis=0) < _WILD_SHARE)
    # Where most values are the same, as on dry days, the others are judged among themselves.
    floor, tied = np.zeros(len(origin)), deviation == 0
    others = np.where(centred[:, tied] == 0, np.nan, np.abs(centred[:, tied]))
    floor[tied] = CUT * _PER_MEDIAN_SIZE * _column_medians(others)
    centred[np.isnan(centred) | wild] = 0
    peak = np.abs(centred).max() or 1.0
    lengths = np.sqrt(np.square(centred / peak) @ weights)
    unit = float(peak * (np.median(lengths[lengths > 0]) if lengths.any() else 1))
    return origin, unit, wild, floor / unit


def _column_medians(values: Array) -> Array:
    """The lower median of each column's values; zero for a column without any."""
    middle = np.maximum(len(values) - np.isnan(values).sum(axis=0) - 1, 0) // 2
    return np.nan_to_num(np.sort(values.T, axis=1)[np.arange(len(middle)), middle])


def _screen(spectrum: Spectrum, curves: Cleaned, weights: Array, floor: Array) -> Screen:
    count, size = curves.values.shape
    most = min(_MAX_SCREENING_MODES, count // _CURVES_TO_SCREEN, size // _CELLS_TO_SCREEN)
    seen = ~(curves.missing | curves.bad)
    screen = Screen.of(spectrum, spectrum.beyond_noise(most, weights), seen, weights)
    return replace(screen, tolerance=np.maximum(screen.tolerance, floor))


def _membership_rank(spectrum: Spectrum, weights: Array) -> int:
    """The default number of modes. Smaller ones have heavy tails, which would thin the bulk."""
    wanted = Selection.of(None).count(spectrum.eigenvalues, spectrum.eigenvalues.sum())
    most = min(wanted, _MAX_SCREENING_MODES, len(spectrum.scores) // _CURVES_TO_MEASURE)
    return spectrum.beyond_noise(most, weights)


def _describe(
    curves: Cleaned, weights: Array, floor: Array, count: int
) -> tuple[int, Modes, Measures]:
    """The modes of these curves, and the held-out measures of those that are to set limits."""
    spectrum = Spectrum.of(curves.values, weights)
    rank = _membership_rank(spectrum, weights)
    most = min(_MAX_MODES, len(curves.values) // _CURVES_TO_MEASURE, spectrum.rank)
    count = max(min(count, most), rank)
    modes = Modes.of(spectrum, _screen(spectrum, curves, weights, floor), count, weights)
    held_out = modes.measure(curves, count)[0].with_values(*spectrum.held_out(count))
    if curves.missing.any():
        # A curve left out still shapes the others' fills: a cell's modes rest on fewer curves.
        seen = ~curves.missing
        further = 1 / np.maximum(seen.sum(axis=0), 1) - 1 / len(seen)
        leverage = (
            (len(modes.screen.basis) + 1) * (seen @ further) / np.maximum(seen.sum(axis=1), 1)
        )
        held_out = held_out.unflattered(_FILL_LEVERAGE * leverage)
    return rank, modes, held_out.take(curves.sets_limits)


def _core(spectrum: Spectrum, rank: int) -> Array:
    """Concentrate from the least outlying curves, and from the most central.

    The core that leaves the others further out wins. The one with the least determinant would
    often hold a tight group of outliers.
    """
    count = len(spectrum.scores)
    if count < LEAST_CURVES:
        return np.ones(count, bool)
    size, scores = math.ceil(CORE * count), spectrum.scores[:, :_AXES]
    rest = np.square(spectrum.scores[:, _AXES:]).sum(axis=1)
    central = np.square(scores - np.median(scores, axis=0)).sum(axis=1) + rest
    starts = _outlyingness(scores, np.argsort(central), size, rank), central
    cells = spectrum.centred.shape[1]
    found = [_concentrate(scores, rest, start, size, rank, cells) for start in starts]
    core = np.isin(np.arange(count), max(found, key=lambda each: each[0])[1])
    # If most curves are the same, it is the others that have the modes.
    return core if scores[core].var(axis=0).sum() > ROUNDING else np.ones(count, bool)


def _outlyingness(scores: Array, order: Array, size: int, rank: int) -> Array:
    """Stahel and Donoho's: the most that any direction puts a curve outside its shortest core."""
    first, second = order[np.random.default_rng(0).integers(len(order), size=(2, _DIRECTIONS))]
    through_two = (scores[first] - scores[second]) @ scores.T
    probes = order[evenly(len(order), _PROBES)]
    along = np.vstack([through_two, scores.T, _towards_groups(scores[:, : rank + 2], probes)])
    ordered = np.sort(along, axis=1)
    widths = ordered[:, size - 1 :] - ordered[:, : len(order) - size + 1]
    width = widths.min(axis=1, keepdims=True)
    middle = np.take_along_axis(ordered, widths.argmin(axis=1, keepdims=True), 1) + width / 2
    return (np.abs(along - middle) / (width + ROUNDING)).max(axis=0)


def _towards_groups(scores: Array, probes: Array) -> Array:
    """The curves along directions that split off a group, which no principal axis need do.

    Among whitened scores, the direction to a group's mean is Fisher's discriminant.
    """
    white = scores / np.sqrt(scores.var(axis=0) + ROUNDING)
    directions = white[probes]
    for _ in range(_TURNS):
        along = directions @ white.T / (np.linalg.norm(directions, axis=1)[:, None] + ROUNDING)
        directions = (along > _BEYOND) @ white
    return along


def _concentrate(
    scores: Array, rest: Array, deviance: Array, size: int, rank: int, cells: int
) -> tuple[float, Array]:
    """Rousseeuw's steps under probabilistic PCA: how far out the others lie, and the core."""
    spare = max(cells - rank, 1)
    for _ in range(_CONCENTRATION_STEPS):
        core = np.argsort(deviance)[:size]
        centred = scores - scores[core].mean(axis=0)
        values, vectors = np.linalg.eigh(centred[core].T @ centred[core] / size)
        values, squares = np.maximum(values[-rank:], ROUNDING), np.square(centred @ vectors)
        left = rest + squares[:, :-rank].sum(axis=1)
        noise = left[core].mean() / spare + ROUNDING
        deviance = squares[:, -rank:] @ (1 / values) + left / noise
    edge = deviance[core].max() + ROUNDING
    return float(np.log(np.maximum(deviance / edge, 1)).mean()), core
