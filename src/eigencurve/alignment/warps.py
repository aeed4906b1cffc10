"""Square-root slopes, and the geometry of warps of [0, 1]. Everything is constant on each cell."""

import numpy as np

from eigencurve.numerics import Array, quadrature


def srvf(values: Array) -> Array:
    """The square-root slope sign(f') sqrt|f'| of each cell, times the root of its width."""
    changes = np.diff(values)
    return np.copysign(np.sqrt(np.abs(changes)), changes)


def integrate(cell_srvf: Array) -> Array:
    """The curves, starting at zero, that have this `srvf`."""
    values = np.zeros((*cell_srvf.shape[:-1], cell_srvf.shape[-1] + 1))
    np.cumsum(cell_srvf * np.abs(cell_srvf), axis=-1, out=values[..., 1:])
    return values


def unwarp(aligned: Array, warps: Array, knots: Array) -> Array:
    """The curves that these warps take to `aligned`."""
    size = len(knots)
    pairs = zip(warps.reshape(-1, size), np.broadcast_to(aligned, warps.shape).reshape(-1, size))
    return np.array([np.interp(knots, warp, curve) for warp, curve in pairs]).reshape(warps.shape)


def inverse_mean(warps: Array, knots: Array) -> Array:
    """The inverse of the warps' mean. Composed with it, they are centred on the identity."""
    roots = np.diff(warps).clip(min=0)
    mean = integrate(np.sqrt(roots, out=roots).mean(axis=0))
    return np.interp(knots, mean / mean[-1], knots)


def shooting_vectors(warps: Array, knots: Array) -> Array:
    """sqrt(warp') lies on the unit sphere; this is its logarithm at the identity."""
    widths = np.diff(knots)
    psi = srvf(warps) / np.sqrt(widths)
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


def variance_split(aligned: Array, warps: Array, knots: Array) -> tuple[float, float]:
    """The variance of the aligned curves, and that of their mean under each curve's timing."""
    timed, weights = unwarp(aligned.mean(axis=0), warps, knots), quadrature.trapezoid(knots)
    return float(aligned.var(axis=0, ddof=1) @ weights), float(timed.var(axis=0, ddof=1) @ weights)


def phase_share(aligned: Array, warps: Array, knots: Array) -> float:
    amplitude, phase = variance_split(aligned, warps, knots)
    return phase / (amplitude + phase) if phase else 0.0
