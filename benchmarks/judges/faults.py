"""Seeded samples with bad curves or bad cells, and a fit's errors against the clean truth."""

import zlib
from typing import NamedTuple

import numpy as np

VARIANCES = np.array([4.0, 2.0, 1.0])
NOISE = 0.3
#: The kind of fault, and the share of the curves or cells that have it.
SCENARIOS = {
    "clean": ("none", 0.0),
    "units": ("units", 0.02),  # a few curves ten times too large
    "shape10": ("shape", 0.10),  # a tight group with a bump that the clean curves lack
    "shape30": ("shape", 0.30),
    "leverage": ("leverage", 0.15),  # far along the third mode, and a little off the modes
    "spikes": ("spikes", 0.02),  # single cells, so most curves have one
    "dropouts": ("dropouts", 0.30),  # a stretch of a curve reads zero
}
#: The least angle and covariance error, as medians of seeds 0 to 9, of rrcov's PcaHubert (at its
#: default and at alpha=0.5), cellWise's MacroPCA, and a prototype of this package's method.
BEST_PEERS = {
    "clean": (1.2332, 0.0175),
    "units": (1.1947, 0.0115),
    "shape10": (1.3768, 0.0205),
    "shape30": (1.6615, 0.0290),
    "leverage": (1.3326, 0.0105),
    "spikes": (1.2559, 0.0167),
    "dropouts": (1.2763, 0.0140),
}


class Sample(NamedTuple):
    grid: np.ndarray
    values: np.ndarray
    bad_cells: np.ndarray
    #: The true modes, orthonormal on [0, 1].
    shapes: np.ndarray

    @property
    def bad(self):
        return self.bad_cells.any(axis=1)


def draw(name, seed, n=200, points=100):
    kind, share = SCENARIOS[name]
    rng, t = np.random.default_rng([zlib.crc32(name.encode()), seed]), np.linspace(0, 1, points)
    shapes = np.sqrt(2) * np.sin(np.pi * np.outer([1, 2, 3], t))
    scores = rng.standard_normal((n, 3)) * np.sqrt(VARIANCES)
    rows, bad = rng.permutation(n)[: round(share * n)], np.zeros((n, points), bool)
    if kind in ("shape", "leverage"):
        scores[rows] = 0.3 * scores[rows] + (kind == "leverage") * np.array([0, 0, 8])
    values = 10 + 3 * t + scores @ shapes + NOISE * rng.standard_normal((n, points))
    if kind == "spikes":
        bad = rng.random(values.shape) < share
        values[bad] += rng.choice([-1, 1], bad.sum()) * rng.uniform(10, 40, bad.sum())
    elif kind == "dropouts":
        bad[rows] = (t - rng.random((len(rows), 1))) % 1 < 0.1
        values[bad] = 0
    else:
        bad[rows] = True
        values[rows] *= 10 if kind == "units" else 1
        bump = np.exp(-(((t - 0.7) / 0.08) ** 2))
        values[rows] += {"shape": 10, "leverage": 2}.get(kind, 0) * bump
    return Sample(t, values, bad, shapes)


def errors(sample, components, eigenvalues):
    """The largest angle to the true modes in degrees, and the covariance's relative error."""
    true, found = np.linalg.qr(sample.shapes.T).Q, np.linalg.qr(components.T).Q
    cosine = min(np.linalg.svd(true.T @ found, compute_uv=False)[-1], 1)
    truth = sample.shapes.T * VARIANCES @ sample.shapes
    misfit = np.square(components.T * eigenvalues @ components - truth).sum()
    return np.degrees(np.arccos(cosine)), misfit / np.square(truth).sum()
