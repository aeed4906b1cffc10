"""Cells that disagree with the rest of their curve, and what should stand in their place."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from eigencurve.model.bulk.spectrum import Spectrum
from eigencurve.model.limits import ROUNDING
from eigencurve.numerics import Array
from eigencurve.numerics.masks import Mask

#: A cell is bad beyond these many deviations: of Gaussian ones, one in two million is.
CUT = 5.0
#: While bad cells still pull a curve's fit, cells beyond these many deviations are set aside.
_SUSPECT = 2.5
#: Refitting ends once a curve's residuals are within this factor of the usual ones, or shrink by
#: less than this one.
_NEARLY_USUAL, _PROGRESS, _MAX_ROUNDS = 1.2, 1.05, 10
#: A cell's deviation is drawn towards the typical one, as by these many further curves...
_PRIOR_CURVES = 5
#: ...and is at least this share of it, so that a cell that seldom varies may do so a little.
_LEAST_DEVIATION = 0.5
#: The normal law's deviation over its mean size, and the median and 90% point of its size.
_PER_MEAN_SIZE, _MEDIAN_SIZE, _UPPER_SIZE = 1.2533, 0.6745, 1.6449
#: With this power of a tail's excess at its 90% point, Student's t passes the cut about once in
#: a thousand cells or less, down to three degrees of freedom.
_TAIL_POWER = 4
_TAIL_CELLS = 50_000
#: A curve with more bad cells than this share, and more than one, is bad as a whole.
_MAX_BAD_SHARE = 0.15
#: A curve's bad cells are few up to this multiple of one more than the median number.
_FEW = 3


class Cleaned(NamedTuple):
    """Curves with predictions in place of their `missing` and their `bad` cells."""

    values: Array
    missing: Array
    bad: Array

    @property
    def is_repairable(self) -> Array:
        if not self.bad.any():
            return np.ones(len(self.bad), bool)
        seen = self.missing.shape[1] - _count(self.missing)
        return _count(self.bad) <= np.maximum(_MAX_BAD_SHARE * seen, 1)

    @property
    def sets_limits(self) -> Array:
        """Not the curves with many more bad cells than most, which may be of another kind."""
        counts = _count(self.bad)
        return counts <= _FEW * (1 + np.median(counts))

    @property
    def marks(self) -> Array:
        """See `Measures`. A curve that is cleaned differently counts as another."""
        size, absent = self.values.shape[1], self.missing | self.bad
        values = self.values * ~absent if absent.any() else self.values
        return values @ np.sin(1 + np.arange(size)) / np.sqrt(size)

    def errors(self, observed: Array) -> Array:
        """By how much each bad cell is wrong; zero at all others."""
        return np.where(self.bad, observed - self.values, 0)

    def take(self, rows: Array) -> "Cleaned":
        return Cleaned(*(array[rows] for array in self))


def _count(cells: Array) -> Array:
    return np.add.reduce(cells.view(np.uint8), axis=1, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Screen:
    """Probabilistic PCA, x = mean + scores @ basis + noise, with a `tolerance` for each cell.

    What the modes leave may be smooth, so it counts as white noise of the next eigenvalue's size.
    """

    mean: Array
    basis: Array
    eigenvalues: Array
    noise: float
    tolerance: Array

    @classmethod
    def of(cls, spectrum: Spectrum, rank: int, seen: Array, weights: Array) -> Self:
        """`seen` marks the cells of the spectrum's curves that are not predictions."""
        values = np.maximum(np.append(spectrum.eigenvalues, 0), ROUNDING)
        basis = spectrum.components(rank)
        shrink = values[:rank] / (values[:rank] + values[rank])
        sizes = np.abs(spectrum.centred - spectrum.scores[:, :rank] * shrink @ basis) * seen
        deviation = _deviations(sizes, seen, weights)
        counts = seen.sum(axis=0) + _PRIOR_CURVES
        optimism = np.sqrt((counts + rank) / np.maximum(counts - rank - 1, 1))  # of a regression
        tolerance = CUT * _tail_excess((sizes / deviation)[seen]) * optimism * deviation
        return cls(spectrum.mean, basis, values[:rank], float(values[rank]), tolerance)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        tolerance = np.exp(move(np.log(self.tolerance)))
        return replace(self, mean=move(self.mean), basis=move(self.basis), tolerance=tolerance)

    def unseen(self, absent: Array, weights: Array) -> tuple[Array, Array]:
        """For each curve, the modes' products M over its absent cells, and its normal matrix."""
        lost = Mask(absent).products(self.basis * weights, self.basis)
        return lost, np.diag(1 + self.noise / self.eigenvalues) - lost

    def expected_scores(self, centred: Array, absent: Array, weights: Array) -> Array:
        """Given the cells that are not absent. The others must hold zeros."""
        products = centred @ (self.basis * weights).T
        if not absent.any():
            return products / (1 + self.noise / self.eigenvalues)
        return np.linalg.solve(self.unseen(absent, weights)[1], products[..., None])[..., 0]

    def fill(self, values: Array, absent: Array, weights: Array) -> Array:
        """The values, with what the other cells predict in the absent ones."""
        centred = values - self.mean
        centred[absent] = 0
        return self._filled(values, absent, self.expected_scores(centred, absent, weights))

    def _filled(self, values: Array, absent: Array, scores: Array) -> Array:
        if absent.any():
            rows, cells = np.divmod(np.flatnonzero(absent), absent.shape[1])
            values = values.copy()
            values[rows, cells] = self.mean[cells] + (scores @ self.basis)[rows, cells]
        return values

    def clean(self, values: Array, weights: Array) -> Cleaned:
        missing, centred = np.isnan(values), values - self.mean
        centred[missing] = 0
        scores = self.expected_scores(centred, missing, weights)
        sizes = self._sizes(centred, scores, missing)
        bad = sizes > 1
        if len(rows := np.flatnonzero(bad.any(axis=1))):
            bad[rows], scores[rows] = self._bad_cells(
                centred[rows], missing[rows], sizes[rows], weights
            )
        return Cleaned(self._filled(values, missing | bad, scores), missing, bad)

    def _sizes(self, centred: Array, scores: Array, missing: Array) -> Array:
        """Of the residuals, in units of their tolerance."""
        sizes = scores @ self.basis
        sizes -= centred
        sizes *= 1 / self.tolerance
        sizes[missing] = 0
        return np.abs(sizes, out=sizes)

    def _bad_cells(
        self, centred: Array, missing: Array, sizes: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Refit each curve without its suspect cells, until its residuals stop shrinking.

        Cells are judged by their own curve's residuals if those are large: a curve that is wrong
        all over has no bad cells. The scores of the last fit are returned too.
        """
        bad, scores = np.zeros(centred.shape, bool), np.empty((len(centred), len(self.basis)))
        rows, scale = np.arange(len(centred)), _own_scale(sizes, missing)
        for _ in range(_MAX_ROUNDS):
            absent = missing | (sizes > _SUSPECT / CUT * scale)
            scores[rows] = self.expected_scores(centred * ~absent, absent, weights)
            sizes = self._sizes(centred, scores[rows], missing)
            before, scale = scale, _own_scale(sizes * ~absent, absent)
            bad[rows] = sizes > scale
            again = ((scale > _NEARLY_USUAL) & (_PROGRESS * scale < before))[:, 0]
            if not again.any():
                break
            rows, centred, missing, sizes, scale = (
                each[again] for each in (rows, centred, missing, sizes, scale)
            )
        return bad, scores


def _own_scale(sizes: Array, absent: Array) -> Array:
    """How much larger than usual each curve's residuals are, as a column; at least 1."""
    kept = np.maximum(absent.shape[1] - _count(absent), 1)
    return np.maximum(CUT * _PER_MEAN_SIZE * (sizes @ np.ones(sizes.shape[1])) / kept, 1)[:, None]


def _deviations(sizes: Array, seen: Array, weights: Array) -> Array:
    """Each cell's residual deviation, from sizes that are clipped against a few bad ones."""
    counts = seen.sum(axis=0)
    rough = _PER_MEAN_SIZE * sizes.sum(axis=0) / np.maximum(counts, 1)
    squares = np.square(np.minimum(sizes, CUT * rough)).sum(axis=0)
    typical = squares @ weights / (counts @ weights) + ROUNDING
    variance = (squares + _PRIOR_CURVES * typical) / (counts + _PRIOR_CURVES)
    return np.sqrt(np.maximum(variance, _LEAST_DEVIATION**2 * typical))


def _tail_excess(sizes: Array) -> float:
    """How much further out the cut must lie, for noise with heavier tails than the normal's."""
    some = sizes[:: len(sizes) // _TAIL_CELLS + 1]
    middle, upper = np.quantile(some, [0.5, 0.9])
    excess = (upper / _UPPER_SIZE) / max(middle / _MEDIAN_SIZE, _LEAST_DEVIATION)
    return float(max(upper / _UPPER_SIZE * max(excess, 1) ** (_TAIL_POWER - 1), 1))
