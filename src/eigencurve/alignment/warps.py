"""Square-root slopes, and the geometry of warps of [0, 1]. Everything is constant on each cell."""

import numpy as np

from eigencurve.numerics import Array

_BLOCK = 1024


def roots(values: Array) -> Array:
    """The square-root slope of each cell, times the square root of the cell's width."""
    changes = np.diff(values)
    return np.copysign(np.sqrt(np.abs(changes)), changes)


def integrate(cell_roots: Array) -> Array:
    """The curves, starting at zero, that have these `roots`."""
    values = np.zeros((*cell_roots.shape[:-1], cell_roots.shape[-1] + 1))
    np.cumsum(cell_roots * np.abs(cell_roots), axis=-1, out=values[..., 1:])
    return values


def resample(values: Array, knots: Array, at: Array) -> Array:
    """Linear interpolation of each row, at shared points or at a row of points each."""
    if values.ndim == 2 and len(values) > _BLOCK:
        out = np.empty((len(values), at.shape[-1]))
        for rows in (slice(start, start + _BLOCK) for start in range(0, len(values), _BLOCK)):
            out[rows] = resample(values[rows], knots, at if at.ndim == 1 else at[rows])
        return out
    positions = np.interp(at, knots, np.arange(len(knots)))
    left = np.minimum(positions.astype(np.intp), len(knots) - 2)
    part = positions - left
    if left.ndim == 1:
        return values.take(left, -1) * (1 - part) + values.take(left + 1, -1) * part
    before, after = (np.take_along_axis(values, index, -1) for index in (left, left + 1))
    return before * (1 - part) + after * part


def unwarp(aligned: Array, warps: Array, knots: Array) -> Array:
    """The curves that these warps take to `aligned`."""
    size = len(knots)
    pairs = zip(warps.reshape(-1, size), np.broadcast_to(aligned, warps.shape).reshape(-1, size))
    return np.array([np.interp(knots, warp, curve) for warp, curve in pairs]).reshape(warps.shape)


def inverse_mean(warps: Array, knots: Array) -> Array:
    """The inverse of the warps' mean. Composed with it, they are centred on the identity."""
    mean = integrate(roots(warps).mean(axis=0))
    return np.interp(knots, mean / mean[-1], knots)


def shooting_vectors(warps: Array, knots: Array) -> Array:
    """sqrt(warp') lies on the unit sphere; this is its logarithm at the identity."""
    widths = np.diff(knots)
    psi = roots(warps) / np.sqrt(widths)
    tangent = psi - (psi @ widths)[..., None]
    sine = np.sqrt(np.square(tangent) @ widths).clip(1e-150, 1)[..., None]
    return tangent * (np.arcsin(sine) / sine)


def shoot(vectors: Array, knots: Array) -> Array:
    """The warps with these shooting vectors."""
    widths = np.diff(knots)
    angle = np.sqrt(np.square(vectors) @ widths)[..., None]
    psi = np.cos(angle) + np.sinc(angle / np.pi) * vectors
    warps = integrate(np.maximum(psi, 1e-3) * np.sqrt(widths))
    return warps / warps[..., -1:]
