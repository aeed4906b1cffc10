"""Families of smooth functions on an interval, each with a measure of roughness."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Basis:
    """Functions of position u in [0, 1]. `evaluate(u, derivative)` has a column for each.

    The roughness of coefficients c is |differences @ c|^2; it vanishes on `nullity` dimensions.
    """

    evaluate: Callable[[Array, int], Array]
    differences: Array
    nullity: int


def _bsplines(breaks: Array, degree: int, periodic: bool) -> Callable[[Array, int], Array]:
    from scipy.interpolate import BSpline

    cells = len(breaks) - 1
    index = np.arange(-degree, cells + degree + 1)
    if periodic:
        knots = breaks[index % cells] + index // cells
        coefficients = np.eye(cells)[np.arange(cells + degree) % cells]
    else:
        ends = np.where(index < 0, index * breaks[1], 1 + (index - cells) * (1 - breaks[-2]))
        knots = np.where((index < 0) | (index > cells), ends, breaks[index.clip(0, cells)])
        coefficients = np.eye(cells + degree)
    spline = BSpline(knots, coefficients, degree)

    def evaluate(positions: Array, derivative: int) -> Array:
        if derivative:
            return spline(positions, derivative)
        return BSpline.design_matrix(positions, knots, degree, extrapolate=True) @ coefficients

    return evaluate


def gauss_rule(breaks: Array, order: int) -> tuple[Array, Array]:
    """Nodes and weights that integrate piecewise polynomials of degree 2 order - 1 exactly."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


def psplines(size: int, order: int, periodic: bool = False) -> Basis:
    """Cubic B-splines on even knots, penalised by differences of their coefficients."""
    evaluate = _bsplines(np.linspace(0, 1, size + 1 if periodic else size - 2), 3, periodic)
    rows = np.eye(size)[np.arange(size + order * periodic) % size]
    return Basis(evaluate, np.diff(rows, order, axis=0), 1 if periodic else order)


def splines(positions: Array, size: int, order: int, periodic: bool = False) -> Basis:
    """B-splines with knots where the positions are, penalised by a squared derivative."""
    degree = max(3, 2 * order - 1 if order < 4 else order + 1)
    spread = np.unique(np.r_[0, positions, 1])
    cells = max(size if periodic else size - degree, 1)
    breaks = np.interp(np.linspace(0, 1, cells + 1), np.linspace(0, 1, len(spread)), spread)
    # Knots that nearly coincide would swamp the penalty; spread them slightly.
    breaks = 0.97 * breaks + 0.03 * np.linspace(0, 1, cells + 1)
    evaluate = _bsplines(breaks, degree, periodic)
    nodes, weights = gauss_rule(breaks, degree - order + 1)
    differences = np.sqrt(weights)[:, None] * evaluate(nodes, order)
    return Basis(evaluate, differences, 1 if periodic else order)


def fourier(size: int, order: int = 2) -> Basis:
    """The orthonormal functions 1, sqrt(2) sin(2 pi u), sqrt(2) cos(2 pi u), ..."""
    index = np.arange(size)
    speed = 2 * np.pi * ((index + 1) // 2)
    height = np.where(index > 0, np.sqrt(2), 1.0)

    def evaluate(positions: Array, derivative: int) -> Array:
        phase = (derivative + 1 - index % 2) * np.pi / 2
        return height * speed**derivative * np.sin(np.outer(positions, speed) + phase)

    return Basis(evaluate, np.diag(speed**order), 1)
