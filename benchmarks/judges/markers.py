"""Seeded markers that share scores, each seen at times of its own (NumPy only)."""

from typing import NamedTuple

import numpy as np

GRID = np.linspace(0, 1, 51)
EIGENVALUES = np.array([1.7, 0.8, 0.3])
NOISE = (0.25, 0.1, 0.4, 0.2, 0.3)


def shapes(marker, count, t):
    """A marker's part of the three modes, which are orthonormal over `count` markers together."""
    waves = [np.ones_like(t), np.sqrt(2) * np.cos(np.pi * t), np.sqrt(2) * np.cos(2 * np.pi * t)]
    return np.roll(waves, marker, axis=0) * (-1) ** marker / np.sqrt(count)


class Marker(NamedTuple):
    ids: np.ndarray
    times: np.ndarray
    values: np.ndarray
    #: Without noise, on GRID: (n, points).
    curves: np.ndarray


def draw(n, seed, count=2, visits=(2, 6), own=0.0):
    """`own` is the variance of a level that each marker has to itself."""
    rng = np.random.default_rng([n, seed])
    scores, markers = rng.normal(size=(n, 3)) * np.sqrt(EIGENVALUES), {}
    for marker in range(count):
        ids = np.arange(n).repeat(rng.integers(visits[0], visits[1] + 1, n))
        times, level = rng.random(len(ids)), np.sqrt(own) * rng.normal(size=n)
        signal = (scores[ids] * shapes(marker, count, times).T).sum(axis=1) + level[ids]
        noise = np.sqrt(NOISE[marker]) * rng.normal(size=len(ids))
        curves = np.sin(3 * GRID + marker) + scores @ shapes(marker, count, GRID) + level[:, None]
        markers[f"m{marker}"] = Marker(
            ids, times, np.sin(3 * times + marker) + signal + noise, curves
        )
    return markers
