"""Curves made ready for warping, and their warps to a template."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigencurve.alignment.matching import match
from eigencurve.basis.curves import shrinkage
from eigencurve.basis.smoother import Smoother
from eigencurve.data import Axis
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import bracket, resample
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads

#: Curves are tabulated about these many values at a time, which bounds the memory.
_BLOCK_CELLS = 100_000
#: The sixth difference of white noise has this variance: the sum of C(6, j)^2, or C(12, 6).
_SIXTH_DIFFERENCE_VARIANCE = 924
#: The search gets these many cells for each peak or valley, within these limits: its cost is
#: quadratic in them.
_CELLS_PER_TURN, _CELL_LIMITS = 6, (50, 255)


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
        cells = int(min(np.clip(_CELLS_PER_TURN * turns, *_CELL_LIMITS), max(len(knots) - 1, 24)))
        is_flat = unit <= 1e-14 * np.abs(values).max()  # but for rounding
        return replace(blank, unit=np.inf if is_flat else unit, cells=cells)

    def smoothed(self, values: Array) -> Array:
        if self.directions is None:
            return values
        start = values[:, :1]
        return start + ((values - start) @ self.directions * self.shrink) @ self.directions.T

    def table_points(self) -> Array:
        widths = np.diff(self.knots)
        size = 4 * int(min(round(1 / np.quantile(widths, 0.1)), 4 * len(widths)))
        return np.linspace(0, 1, max(size, 240) + 1)

    def tables(self, smoothed: Array, points: Array) -> Array:
        """Curves in their `unit`, finely tabulated at even points by cubic interpolation."""
        widths = np.diff(self.knots)
        left, part = bracket(self.knots, points)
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

    def warps(self, values: Array) -> Array:
        """The centred warps of any curves."""
        return warps_to([self], [values], np.ones(1))

    @blas_threads(1)
    def composed(self, values: Array, warps: Array) -> Array:
        """The smoothed curves at the points of their warps."""
        from eigencurve.alignment.kernels import compose

        aligned, unit = np.empty(warps.shape), self.unit if self.unit < np.inf else 0
        for rows in blocks(len(values), len(self.knots)):
            smoothed = self.smoothed(values[rows])
            tables = self.tables(smoothed, self.table_points())
            aligned[rows] = smoothed[:, :1] + unit * compose(tables, warps[rows])
        return aligned


def tables_of(channels: Sequence[Registration], values: Sequence[Array]) -> Array:
    """Of shape (channels, curves, points), at the points that the first channel needs."""
    points = channels[0].table_points()
    tables = [each.tables(each.smoothed(own), points) for each, own in zip(channels, values)]
    return np.stack(tables) if len(tables) > 1 else tables[0][None]  # spares a copy


@blas_threads(1)
def warps_to(channels: Sequence[Registration], values: Sequence[Array], weights: Array) -> Array:
    """One centred warp for each curve's channels. It and the templates are on the first's knots."""
    first, warps = channels[0], np.empty(values[0].shape)
    templates = np.array([each.template for each in channels]) * weights[:, None]
    cells = max(each.cells for each in channels)
    with progress("Aligning", len(warps)) as advance:
        for rows in blocks(len(warps), len(first.knots) * len(channels)):
            tables = tables_of(channels, [own[rows] for own in values])
            found = match(tables, templates, first.knots, cells, first.penalty)
            warps[rows] = resample(found, first.knots, first.centring)
            advance(len(found))
    return warps


def blocks(count: int, width: int) -> list[slice]:
    height = max(_BLOCK_CELLS // width, 8)
    return [slice(start, start + height) for start in range(0, count, height)]


def _is_noisy(values: Array) -> bool:
    """Whether sixth differences, which smooth shapes barely have, rival the slopes."""
    if values.shape[1] < 12:
        return False
    noise = np.abs(np.diff(values, 6)).mean() / np.sqrt(_SIXTH_DIFFERENCE_VARIANCE)
    return bool(noise > 0.01 * np.abs(np.diff(values)).mean())
