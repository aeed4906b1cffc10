"""Cells that disagree with the rest of their curve, and what should stand in their place."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from eigencurve.model.bulk.spectrum import Spectrum
from eigencurve.model.gaps import gap_products
from eigencurve.model.limits import ROUNDING
from eigencurve.numerics import Array

#: A cell is bad beyond these many deviations: of Gaussian ones, one in two million is.
CUT = 5.0
#: While bad cells still pull a curve's fit, cells beyond these many deviations are set aside.
_SUSPECT = 2.5
_MAX_ROUNDS = 6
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


class Cleaned(NamedTuple):
    """Curves with predictions in place of their `missing` and their `bad` cells."""

    values: Array
    missing: Array
    bad: Array
    #: See `Measures`.
    marks: Array

    def take(self, rows: Array) -> "Cleaned":
        return Cleaned(*(array[rows] for array in self))


def marks_of(values: Array, missing: Array) -> Array:
    mixture = np.sin(1 + np.arange(values.shape[1])) / np.sqrt(values.shape[1])
    return (np.where(missing, 0, values) if missing.any() else values) @ mixture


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
        tolerance = CUT * _tail_excess((sizes / deviation)[seen]) * deviation
        return cls(spectrum.mean, basis, values[:rank], float(values[rank]), tolerance)

    def moved(self, move: Callable[[Array], Array]) -> Self:
        tolerance = np.exp(move(np.log(self.tolerance)))
        return replace(self, mean=move(self.mean), basis=move(self.basis), tolerance=tolerance)

    def unseen(self, absent: Array, weights: Array) -> tuple[Array, Array]:
        """For each curve, the modes' products M over its absent cells, and its normal matrix."""
        lost = gap_products(absent.astype(float), self.basis * weights, self.basis)
        return lost, np.diag(1 + self.noise / self.eigenvalues) - lost

    def predict(self, centred: Array, absent: Array, weights: Array) -> Array:
        """The expected centred curves, given the cells that are not absent."""
        dual = (self.basis * weights).T
        if not absent.any():
            return centred @ dual / (1 + self.noise / self.eigenvalues) @ self.basis
        products = np.where(absent, 0, centred) @ dual
        normal = self.unseen(absent, weights)[1]
        return np.linalg.solve(normal, products[..., None])[..., 0] @ self.basis

    def clean(self, values: Array, weights: Array) -> Cleaned:
        missing, centred = np.isnan(values), values - self.mean
        fitted, marks = self.predict(centred, missing, weights), marks_of(values, missing)
        bad = np.abs(centred - fitted) > self.tolerance
        if len(rows := np.flatnonzero(bad.any(axis=1))):
            bad[rows] = self._bad_cells(centred[rows], fitted[rows], missing[rows], weights)
            fitted[rows] = self.predict(centred[rows], bad[rows] | missing[rows], weights)
        if len(rows) or missing.any():
            values = np.where(missing | bad, fitted + self.mean, values)
        return Cleaned(values, missing, bad, marks)

    def _bad_cells(self, centred: Array, fitted: Array, missing: Array, weights: Array) -> Array:
        """Refit each curve without its suspect cells, until its residuals stop shrinking.

        Cells are judged by their own curve's residuals if those are large: a curve that is wrong
        all over has no bad cells.
        """
        bad, rows = np.zeros(centred.shape, bool), np.arange(len(centred))
        absent, before = missing, np.inf
        for _ in range(_MAX_ROUNDS):
            sizes = np.abs(centred - fitted) / self.tolerance
            kept = np.maximum(absent.shape[1] - np.count_nonzero(absent, axis=1), 1)
            scale = np.maximum(CUT * _PER_MEAN_SIZE * np.where(absent, 0, sizes).sum(1) / kept, 1)
            bad[rows] = sizes > scale[:, None]
            again = (scale < 0.8 * before) & ((scale > 1) | np.isinf(before))
            if not again.any():
                break
            absent = (missing | (sizes > _SUSPECT / CUT * scale[:, None]))[again]
            rows, centred, missing, before = (x[again] for x in (rows, centred, missing, scale))
            fitted = self.predict(centred, absent, weights)
        return bad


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
