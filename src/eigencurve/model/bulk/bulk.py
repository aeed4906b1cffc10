"""The modes of the bulk, and how a curve on their grid is measured against them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.model.bulk.screen import Cleaned, Screen
from eigencurve.model.bulk.spectrum import Spectrum
from eigencurve.model.limits import ROUNDING, Measures, Squares, Verdict
from eigencurve.numerics import Array


class Departures(NamedTuple):
    """How curves differ from the mean, and from the nearest usual curve.

    These are sized by the distance and by the residual, so each has a norm of 1 at its limit.
    """

    verdict: Verdict
    from_mean: Array
    from_usual: Array
    cleaned: Cleaned

    @property
    def contributions(self) -> Array:
        """NaN where a cell was not seen."""
        return np.where(self.cleaned.missing, np.nan, self.from_mean**2 + self.from_usual**2)


@dataclass(frozen=True, eq=False)
class Modes:
    """The bulk's PCA. Its `weights` sum to one, and its curves have about unit variance."""

    screen: Screen
    basis: Array
    eigenvalues: Array
    #: What all these modes leave at each cell.
    variance: Array
    weights: Array

    @classmethod
    def of(cls, spectrum: Spectrum, screen: Screen, count: int, weights: Array) -> Self:
        count = max(count, len(screen.basis))
        basis, values = spectrum.components(count), spectrum.eigenvalues[:count]
        variance = np.square(spectrum.centred - spectrum.scores[:, :count] @ basis).mean(axis=0)
        return cls(screen, basis, np.maximum(values, ROUNDING), variance, weights)

    def measure(self, curves: Cleaned, count: int) -> tuple[Measures, Array, Array]:
        """The measures under 1..count modes, with the scores and the residuals under them all."""
        centred, basis = curves.values - self.screen.mean, self.basis[:count]
        scores = centred @ (basis * self.weights).T
        residuals = np.subtract(centred, scores @ basis, out=centred)
        squares = np.square(scores)
        left = (np.square(residuals) @ self.weights)[:, None] + _after_each(squares)
        known, expected, freedom = self._allowing_for(curves.missing)
        values = self.eigenvalues[:count]
        distance = Squares(
            (squares / values).cumsum(axis=1),
            known[:, :count].cumsum(axis=1),
            np.maximum(known[:, :count].cumsum(axis=1), 1),
        )
        residual = Squares(left, expected[:, :count], freedom[:, :count])
        return Measures(curves.marks, distance, residual, np.zeros(len(left))), scores, residuals

    def _allowing_for(self, absent: Array) -> tuple[Array, Array, Array]:
        """For each curve and mode: the share of the mode's variance that a filled curve shows,
        and the expected squared residual after that mode, with its degrees of freedom."""
        rank, noise = len(self.screen.basis), self.variance * self.weights
        known, seen = np.ones((len(absent), len(self.basis))), np.ones((len(absent), 2))
        seen *= noise.sum(), noise @ noise
        if len(rows := np.flatnonzero(absent.any(axis=1))):
            # The fills err by M (z - E z) along the modes, where z has covariance noise / normal.
            lost, normal = self.screen.unseen(absent[rows], self.weights)
            inverse = np.linalg.inv(normal)
            errors = self.screen.noise * np.einsum("iab,iba->ia", lost, inverse @ lost)
            known[rows, :rank] = np.clip(1 - errors / self.eigenvalues[:rank], ROUNDING, 1)
            present = ~absent[rows]
            # The scores take up a degree of freedom each, from however many cells there are. But
            # they are shrunk, so a few cells always keep some.
            cells, size = present.sum(axis=1, keepdims=True), len(noise)
            unknown = np.einsum("iaa,a->i", inverse, self.screen.noise / self.screen.eigenvalues)
            taken = np.where(cells > rank + 1, rank, rank - unknown[:, None])
            spare = np.maximum(1 - taken / np.maximum(cells, 1), 0) / max(1 - rank / size, ROUNDING)
            known[rows, rank:] = spare * (present @ (np.square(self.basis[rank:]) * self.weights).T)
            seen[rows] = spare * (present @ np.column_stack([noise, noise**2]))
        shown = known * self.eigenvalues
        expected = _after_each(shown) + seen[:, :1]
        freedom = expected**2 / (_after_each(shown**2) + seen[:, 1:] + 1e-300)
        return known, expected, np.maximum(freedom, 1)


def _orthonormal(modes: Any, weights: Array) -> Any:
    """On another grid, a large mode would leak into the residual. Each keeps its place."""
    root = np.sqrt(weights)
    basis, triangle = np.linalg.qr((modes.basis * root).T)
    lengths = triangle.diagonal()
    if len(lengths) < len(modes.basis):  # the grid has fewer points than there are modes
        return modes
    values = np.maximum(modes.eigenvalues * lengths**2, ROUNDING)
    return replace(modes, basis=(basis * np.sign(lengths)).T / root, eigenvalues=values)


def _after_each(terms: Array) -> Array:
    """For each column, the sum of those to its right."""
    return terms @ np.tri(terms.shape[1], k=-1)


@dataclass(frozen=True, eq=False)
class Bulk:
    """Its `modes` are those of (point - origin) / unit, for points of a model's space."""

    origin: Array
    unit: Array | float
    modes: Modes
    held_out: Measures
    #: The number of modes that decided which curves belong.
    rank: int
    #: The shares of the examples, and of the others' cells, that it leaves out.
    curves_left_out: float
    cells_left_out: float

    def weighted(self, weights: Array) -> Self:
        """With the weights of a grid that it was moved to."""
        weights = weights * np.square(self.unit / self.norm(weights))
        own = self.modes.weights
        if weights.shape == own.shape and np.allclose(weights, own, 1e-9, 0):
            return replace(self, modes=replace(self.modes, weights=weights))
        screen = _orthonormal(self.modes.screen, weights)
        modes = replace(_orthonormal(self.modes, weights), screen=screen, weights=weights)
        return replace(self, modes=modes)

    def norm(self, weights: Array) -> float:
        """The length, in the model's space, of what has length 1 here."""
        largest = np.max(self.unit)
        return float(largest * np.sqrt(np.sum(weights * np.square(self.unit / largest))))

    def standardised(self, points: Array) -> Array:
        centred = points - self.origin
        return np.multiply(centred, 1 / self.unit, out=centred)

    def clean(self, points: Array) -> Cleaned:
        return self.modes.screen.clean(self.standardised(points), self.modes.weights)

    def repaired(self, points: Array, curves: Cleaned) -> Array:
        """The points with their bad cells replaced, and every other cell exactly as it was."""
        if not curves.bad.any():
            return points
        return np.where(curves.bad, self.origin + self.unit * curves.values, points)

    def departures(self, points: Array, count: int, alarm: float) -> Departures:
        """Bad cells have no say in the distance, and count in full towards the residual."""
        modes, curves = self.modes, self.clean(points)
        count = min(count, self.held_out.distance.values.shape[1])
        measures, scores, residuals = modes.measure(curves, count)
        if curves.bad.any():
            errors = curves.errors(self.standardised(points))
            measures = replace(measures, faults=np.square(errors) @ modes.weights)
            residuals += errors
        verdict = self.held_out.judge(measures, alarm)
        if curves.bad.any():  # modes that leave nothing set no limit, but a cell's tolerance does
            least = np.sqrt(np.min(np.square(modes.screen.tolerance) * modes.weights))
            has_none = curves.bad.any(axis=1) & ~measures.residual[:, -1].counts
            verdict = verdict._replace(
                residual_limit=np.maximum(verdict.residual_limit, least * has_none)
            )

        def sized(parts: Array, sizes: Array) -> Array:
            parts[curves.missing] = 0
            return parts * (sizes / np.sqrt(np.square(parts) @ modes.weights + 1e-300))[:, None]

        # Projecting a far curve would smear a local fault over all of the modes. So it is
        # compared with the curve of the same direction that lies on the limit.
        ratio = verdict.distance / verdict.distance_limit
        residuals += scores * (1 - 1 / np.maximum(ratio, 1))[:, None] @ modes.basis[:count]
        return Departures(
            verdict,
            sized(curves.values - modes.screen.mean, ratio),
            sized(residuals, verdict.residual / verdict.residual_limit),
            curves,
        )

    def covariance(self, dual: Array) -> Array:
        """The bulk's, of the scores `points @ dual.T`. What its modes leave counts as white."""
        modes, dual = self.modes, self.unit * dual
        along = dual @ modes.basis.T
        return along * modes.eigenvalues @ along.T + dual * modes.variance @ dual.T

    def moved(self, move: Callable[[Array], Array]) -> Self:
        modes = self.modes
        variance = np.square(move(np.sqrt(modes.variance)))
        modes = replace(
            modes, screen=modes.screen.moved(move), basis=move(modes.basis), variance=variance
        )
        return replace(self, origin=move(self.origin), modes=modes)
