"""Curves made ready for warping, their warps to a template, and the template that suits them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from eigencurve.alignment.warps import integrate, inverse_mean, srvf
from eigencurve.basis.curves import shrinkage
from eigencurve.basis.smoother import Smoother
from eigencurve.data import Axis
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import bracket, resample
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads, parallel_map, shares

#: Where curves are flat every warp fits equally well; this much penalty picks the straightest.
_LEAST_PENALTY = 1e-3
#: The moves that refine a warp, in cells: after a search, and after a small change of template.
_STRIDES, _SMALL_STRIDES = (0.4, 0.2, 0.1, 0.05), (0.3, 0.1)
_TEMPLATE_CURVES = 1000
_BLOCK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Registration:
    """All that is needed to align a curve as the sample's were. Time is scaled to [0, 1]."""

    knots: Array
    #: Smoothing keeps `shrink` of a curve's coordinate along each of the `directions`.
    directions: Array | None
    shrink: Array | None
    #: The mean total variation. Curves are divided by it, so that the penalty has no unit.
    unit: float
    penalty: float
    #: How many cells the first, exhaustive search has.
    cells: int
    #: The template's `srvf`, and the warp that then centres the sample's warps.
    template: Array
    centring: Array

    @classmethod
    @blas_threads(1)
    def suited_to(cls, values: Array, knots: Array, penalty: float, smooth: bool) -> Self:
        """Settings for these curves, with no template yet."""
        directions = shrink = None
        if smooth and _is_noisy(values):
            smoother = Smoother.suited(Axis(knots), [values], order=3)
            directions, shrink = smoother.directions, shrinkage(values - values[:, :1], smoother)[1]
        blank = cls(knots, directions, shrink, 1.0, penalty, 0, np.zeros(len(knots) - 1), knots)
        changes = np.diff(blank.smoothed(values))
        unit = float(np.abs(changes).sum(axis=1).mean())
        turns = np.median(np.sum(changes[:, 1:] * np.sign(changes[:, :-1]) < 0, axis=1))
        cells = int(min(np.clip(6 * turns, 50, 255), max(len(knots) - 1, 24)))
        return replace(
            blank, unit=unit if unit > 1e-14 * np.abs(values).max() else np.inf, cells=cells
        )

    def smoothed(self, values: Array) -> Array:
        if self.directions is None:
            return values
        start = values[:, :1]
        return start + ((values - start) @ self.directions * self.shrink) @ self.directions.T

    def tables(self, smoothed: Array) -> Array:
        """Curves in their `unit`, finely tabulated by cubic interpolation."""
        widths = np.diff(self.knots)
        size = 4 * int(min(round(1 / np.quantile(widths, 0.1)), 4 * len(widths)))
        left, part = bracket(self.knots, np.linspace(0, 1, max(size, 240) + 1))
        part = part.astype(np.float32)
        scaled = (smoothed - smoothed[:, :1]) / self.unit
        changes = np.diff(scaled)
        # Each knot's slope is that of the chord between its neighbours.
        chords = (changes[:, 1:] + changes[:, :-1]) / (widths[1:] + widths[:-1])
        chords = chords if chords.size else changes / widths
        ends = 2 * changes[:, [0, -1]] / widths[[0, -1]] - chords[:, [0, -1]]
        slopes = np.hstack([ends[:, :1], chords[:, : len(widths) - 1], ends[:, 1:]])
        terms = (
            scaled[:, :-1],
            changes,
            slopes[:, :-1] * widths - changes,
            slopes[:, 1:] * widths - changes,
        )
        start, change, early, late = (term.astype(np.float32).take(left, axis=1) for term in terms)
        return start + part * (change + (1 - part) * ((1 - part) * early - part * late))

    def match(self, tables: Array, near: Array | None = None) -> Array:
        """Warps to the template, not yet centred: from scratch, or by small moves from `near`."""
        from eigencurve.alignment import kernels

        penalty, shape = self.penalty + _LEAST_PENALTY, integrate(self.template)
        even, ladder = np.linspace(0, 1, self.cells + 1), [self.knots]
        while near is None and len(ladder[0]) > 2 * self.cells + 2:
            ladder.insert(0, np.r_[ladder[0][:-1:2], 1])
        coarse, *templates = (
            srvf(np.interp(at, self.knots, shape)).astype(np.float32) for at in (even, *ladder)
        )
        strides = [
            _strides(knots, _STRIDES if near is None else _SMALL_STRIDES) for knots in ladder
        ]

        def run(share: range) -> Array:
            rows = slice(share.start, share.stop)
            found = kernels.search(tables[rows], coarse, penalty) if near is None else near[rows]
            if near is None:  # even out the lattice's staircase
                found[:, 1:-1] = (found[:, :-2] + 2 * found[:, 1:-1] + found[:, 2:]) / 4
            last = even if near is None else self.knots
            for knots, template, moves in zip(ladder, templates, strides):
                found, last = resample(found, last, knots), knots
                kernels.refine(tables[rows], template, penalty, knots, found, moves)
            return found

        return np.concatenate(parallel_map(run, shares(len(tables), -(-1500 // len(self.knots)))))

    def _blocks(self, count: int) -> list[slice]:
        height = max(_BLOCK_CELLS // len(self.knots), 8)
        return [slice(start, start + height) for start in range(0, count, height)]

    @blas_threads(1)
    def warps(self, values: Array) -> Array:
        """The centred warps of any curves."""
        warps = np.empty(values.shape)
        with progress("Aligning", len(values)) as advance:
            for rows in self._blocks(len(values)):
                found = self.match(self.tables(self.smoothed(values[rows])))
                warps[rows] = resample(found, self.knots, self.centring)
                advance(len(found))
        return warps

    @blas_threads(1)
    def composed(self, values: Array, warps: Array) -> Array:
        """The smoothed curves at the points of their warps."""
        from eigencurve.alignment.kernels import compose

        aligned, unit = np.empty(warps.shape), self.unit if self.unit < np.inf else 0
        for rows in self._blocks(len(values)):
            smoothed = self.smoothed(values[rows])
            aligned[rows] = smoothed[:, :1] + unit * compose(self.tables(smoothed), warps[rows])
        return aligned


def _strides(knots: Array, scales: tuple[float, ...]) -> Array:
    widths = np.diff(knots)
    local = np.zeros(len(knots))
    local[1:-1] = np.minimum(widths[1:], widths[:-1])
    return np.outer(scales, local).astype(np.float32)


def _is_noisy(values: Array) -> bool:
    """Whether sixth differences, which smooth shapes barely have, rival the slopes."""
    if values.shape[1] < 12:
        return False
    noise = np.abs(np.diff(values, 6)).mean() / np.sqrt(924)
    return bool(noise > 0.01 * np.abs(np.diff(values)).mean())


class Registered(NamedTuple):
    registration: Registration
    warps: Array
    iterations: int
    converged: bool


def karcher(
    values: Array, knots: Array, penalty: float, smooth: bool, max_iter: int, tol: float
) -> Registered:
    """Alternate between warping the curves to a template and averaging their square-root slopes.

    The warps returned come from a last, fresh pass: the same that new curves will get.
    """
    from eigencurve.alignment.kernels import compose

    some = values
    if len(values) > _TEMPLATE_CURVES:  # a choice that does not depend on the order of the rows
        order = np.argsort((values - values[:, :1]) @ np.cos(3 * knots))
        some = values[order[np.linspace(0, len(values) - 1, _TEMPLATE_CURVES).astype(int)]]
    state = Registration.suited_to(some, knots, penalty, smooth)
    tables = state.tables(state.smoothed(some))
    slopes = srvf(compose(tables, np.tile(knots, (len(tables), 1))))
    template = slopes[np.square(slopes - slopes.mean(axis=0)).sum(axis=1).argmin()]
    template = template if template.any() else slopes.mean(axis=0)
    warps, last, converged = None, np.inf, False
    with progress("Finding the template", max_iter) as advance:
        for number in range(1, max_iter + 1):
            warps = replace(state, template=template).match(tables, warps if number > 1 else None)
            warps = resample(warps, knots, inverse_mean(warps, knots))
            slopes = srvf(compose(tables, warps))
            template = slopes.mean(axis=0)
            spread = slopes.var(axis=0).sum() + penalty * srvf(warps).var(axis=0).sum()
            advance(1)
            if converged := bool(last - spread <= tol * spread + 1e-7):
                break
            last = spread
    state = replace(state, template=template)
    warps = state.warps(values)
    centring = inverse_mean(warps, knots)
    return Registered(
        replace(state, centring=centring), resample(warps, knots, centring), number, converged
    )
