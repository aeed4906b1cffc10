"""Penalised least squares for every curve and every penalty from one factorisation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigencurve.basis.bases import Basis, splines
from eigencurve.data import Axis
from eigencurve.numerics import Array

MAX_SIZE = 1024
#: A coordinate that is divided by this is as good as gone.
_SHRUNK_AWAY = 20


def positions_on(axis: Axis, times: Array | None = None) -> tuple[Array, float]:
    """Times as positions in [0, 1], and the length of that interval in the axis's units."""
    low, high = axis.span
    length = axis.period or high - low
    return ((axis.points if times is None else axis.locate(times)) - low) / length, length


@dataclass(frozen=True, eq=False)
class Smoother:
    """A basis in Demmler-Reinsch form: `directions` are orthonormal on the grid, smoothest first.

    A penalty then just shrinks coordinate j by 1 / (1 + penalty * roughness[j]).
    """

    basis: Basis
    directions: Array
    roughness: Array
    to_coefficients: Array

    @classmethod
    def of(cls, basis: Basis, positions: Array, weights: Array | None = None) -> Self:
        design = basis.evaluate(positions, 0)
        gram = design.T @ (design if weights is None else weights[:, None] * design)
        penalty = basis.differences.T @ basis.differences
        balance = np.median(gram.diagonal()[gram.diagonal() > 0]) / np.median(penalty.diagonal())
        # Against gram + penalty, because gram alone is singular where a spline covers no point.
        whiten = np.linalg.inv(np.linalg.cholesky(gram + balance * penalty)).T
        fit, rotation = np.linalg.eigh(whiten.T @ gram @ whiten)
        seen = np.flatnonzero(fit > 1e-9)[::-1]
        to_coefficients = whiten @ rotation[:, seen] / np.sqrt(fit[seen])
        roughness = np.square(basis.differences @ to_coefficients).sum(axis=0)
        roughness[: basis.nullity] = 0
        return cls(basis, design @ to_coefficients, roughness, to_coefficients)

    @classmethod
    def suited(cls, axis: Axis, groups: list[Array], order: int = 2, start: int = 64) -> Self:
        """Splines fine enough that the roughest directions of each group hold only noise."""
        return cls._refined(axis, order, start, lambda each: all(map(each.resolves, groups)))

    @classmethod
    def for_penalty(cls, axis: Axis, penalty: float, order: int, at_hand: Self | None) -> Self:
        """Splines fine enough that the penalty, and not their number, does the smoothing.

        A smoother `at_hand` for the same axis and order is not made again.
        """

        def is_enough(smoother: Self) -> bool:
            return bool(penalty * np.quantile(smoother.roughness, 0.75) > _SHRUNK_AWAY)

        return cls._refined(axis, order, 64, is_enough, at_hand)

    @classmethod
    def _refined(
        cls,
        axis: Axis,
        order: int,
        size: int,
        is_enough: Callable[[Self], bool],
        at_hand: Self | None = None,
    ) -> Self:
        positions, points = positions_on(axis)[0], len(axis)
        if points < 2 * order + 2:
            raise ValueError(
                f"Smoothing needs at least {2 * order + 2} points here, not {points}: six, and two "
                "more for each derivative."
            )
        while True:
            size = points if size > 0.7 * points else size
            if at_hand is not None and len(at_hand.to_coefficients) == size:
                smoother = at_hand
            else:
                basis = splines(positions, size, order, axis.period is not None)
                smoother = cls.of(basis, positions)
            if size >= min(points, MAX_SIZE) or is_enough(smoother):
                return smoother
            size *= 2

    def resolves(self, examples: Array) -> bool:
        examples = examples - examples.mean(axis=1, keepdims=True)
        examples = examples / max(np.abs(examples).max(), 1e-300)
        power = np.square(examples @ self.directions).sum(axis=0)
        outside, rough = np.vdot(examples, examples) - power.sum(), power[-len(power) // 4 :]
        margin = 1.3 + 4 / np.sqrt(len(rough) * len(examples))
        white = rough.mean() < margin * outside / (len(self.directions) - len(power))
        return bool(white or outside <= 1e-9 * power.sum())


def best_penalty(roughness: Array, loss: Callable[[Array], Array]) -> float:
    """The penalty whose shrinkage factors have the least loss, on a log grid and then a finer."""
    positive = roughness[roughness > 0]
    if not len(positive):
        return 0.0
    low, high = np.log(1e-4 / positive.max()), np.log(1e3 / positive.min())
    for _ in range(3):
        logs = np.linspace(low, high, 41)
        best = int(loss(1 / (1 + np.exp(logs)[:, None] * roughness)).argmin())
        low, high = logs[max(best - 1, 0)], logs[min(best + 1, 40)]
    return float(np.exp(logs[best]))


def likelihood_penalty(roughness: Array, power: Array, outside: float, points: int) -> float:
    """Pooled restricted likelihood (Wahba's GML). Unlike GCV, it seldom chases the noise."""
    penalised = roughness > 0
    freedom = points - np.count_nonzero(~penalised)

    def loss(shrink: Array) -> Array:
        lost = np.maximum(1 - shrink[:, penalised], 1e-300)
        left = max(outside, 0) + lost @ power[penalised]
        return np.log(left + 1e-300) - np.log(lost).sum(axis=1) / freedom

    return best_penalty(roughness, loss)


def gcv_penalty(roughness: Array, power: Array, outside: float, points: int) -> float:
    """Pooled GCV. `power` is each coordinate's sum of squares, `outside` what the basis misses."""

    def gcv(shrink: Array) -> Array:
        left = max(outside, 0) + np.square(1 - shrink) @ power
        return left / np.square(points - shrink.sum(axis=1))

    return best_penalty(roughness, gcv)
