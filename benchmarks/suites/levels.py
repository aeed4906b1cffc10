"""Two levels: errors against a known truth, beside those recorded for refund's mfpca.face."""

import tempfile
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from processes import measure
from timing import duration, header, row, versus

import eigencurve as ec


def waves(t, *variances):
    angles = 2 * np.pi * (np.arange(len(variances)) // 2 + 1)[:, None] * t
    shapes = np.where(np.arange(len(variances))[:, None] % 2, np.cos(angles), np.sin(angles))
    return np.sqrt(2 * np.array(variances))[:, None] * shapes


def polynomials(t):
    return (np.polynomial.legendre.legvander(2 * t - 1, 3) * np.sqrt([1, 3, 5, 7] * HALVING)).T


def peaks(t):
    centres, variances = np.array([[0.3, 0.75, 0.52], [0.6, 0.3, 0.15]])[..., None]
    return np.sqrt(variances / 0.053) * np.exp(-(((t - centres) / 0.03) ** 2) / 2)


def rough(t, variance=1.5, reach=0.1):
    return np.linalg.cholesky(variance * np.exp(-abs(t[:, None] - t) / reach)).T


def halving(t):
    return waves(t, *HALVING)


HALVING = np.array([1, 0.5, 0.25, 0.125])
#: Subjects, their fewest and most curves, points, the two factors, the noise, and the share lost.
#: The first three follow the simulation of Di, Crainiceanu, Caffo and Punjabi (2009).
SCENARIOS = {
    "pairs": (100, 2, 2, 100, halving, polynomials, 1, 0),
    "unbalanced": (200, 1, 6, 100, halving, polynomials, 1, 0),
    "gaps": (200, 1, 6, 100, halving, polynomials, 1, 0.25),
    "weak": (150, 3, 7, 144, lambda t: waves(t, 0.2, 0.1), halving, 0.5, 0),
    "wearable": (200, 3, 7, 288, peaks, rough, 0.5, 0),
}
#: mfpca.face's medians over seeds 0 to 9 of the same three errors, recorded in R.
PEER = {
    "pairs": (0.0644, 0.0281, 1.2846),
    "unbalanced": (0.0299, 0.005, 1.2095),
    "gaps": (0.0706, 0.1133, 1.8194),
    "weak": (0.0622, 0.0066, 1.0912),
    "wearable": (0.0197, 0.0148, 1.7351),
}

PROGRAM = """
import numpy as np, dask.array, eigencurve as ec
stored = np.load('values.npy', mmap_mode='r')
ec.fit_multilevel({}, subjects=np.load('subjects.npy'))
"""
LARGE = {
    "memory map": "stored",
    "Dask": "dask.array.concatenate([dask.array.from_delayed(dask.delayed(lambda at: np.array("
    "stored[at : at + 5000]))(at), stored[at : at + 5000].shape, float) "
    "for at in range(0, len(stored), 5000)])",
}


class Study(NamedTuple):
    curves: ec.Curves
    mean: np.ndarray
    subject_curves: np.ndarray
    between: np.ndarray
    within: np.ndarray
    noise: float


def draw(name, seed, subjects=None, points=None):
    usual, fewest, most, size, between, within, noise, lost = SCENARIOS[name]
    rng, subjects = np.random.default_rng([zlib.crc32(name.encode()), seed]), subjects or usual
    t = np.linspace(0, 1, points or size)
    mean, between, within = 3 + np.sin(2 * np.pi * t), between(t), within(t)
    owners = np.repeat(np.arange(subjects), rng.integers(fewest, most + 1, subjects))
    subject_curves = mean + rng.standard_normal((subjects, len(between))) @ between
    values = subject_curves[owners] + rng.standard_normal((len(owners), len(within))) @ within
    values += np.sqrt(noise) * rng.standard_normal(values.shape)
    if lost:
        start, length = rng.random((2, len(values), 1))
        values[(t - start) % 1 < 2 * lost * length] = np.nan
    curves = ec.Curves(values, t, subjects=owners)
    return Study(curves, mean, subject_curves, between.T @ between, within.T @ within, noise)


def ideal_subjects(study):
    """Each subject's curve as the true model predicts it, by one large solve for each."""
    own, found = study.within + study.noise * np.eye(len(study.mean)), []
    for subject in range(len(study.subject_curves)):
        rows = study.curves.values[study.curves.groups == subject] - study.mean
        precision, pull = np.zeros_like(own), np.zeros(len(own))
        for curve in rows:
            seen = ~np.isnan(curve)
            inverse = np.linalg.inv(own[np.ix_(seen, seen)])
            precision[np.ix_(seen, seen)] += inverse
            pull[seen] += inverse @ curve[seen]
        gain = np.linalg.solve(np.eye(len(own)) + study.between @ precision, study.between)
        found.append(study.mean + gain @ pull)
    return np.array(found)


def errors(study):
    """Relative squared errors of the covariances, and the subjects' over that of the true model."""
    levels = ec.fit_multilevel(study.curves, n_components=100)
    fitted = levels.between.inverse_transform(levels.between.scores)
    pairs = [
        (levels.between.covariance() - study.between, study.between),
        (levels.within.covariance() - study.within, study.within),
        (fitted - study.subject_curves, ideal_subjects(study) - study.subject_curves),
    ]
    return [np.square(error).sum() / np.square(unit).sum() for error, unit in pairs]


def accuracy():
    header("scenario", "between", "within", "subjects")
    for name, peer in PEER.items():
        ours = np.median([errors(draw(name, seed)) for seed in range(10)], axis=0)
        row(name, *(f"{a:.3g} ({a / b:.2f}x)" for a, b in zip(ours, peer)))


def speed():
    header("10,000 x 1,440", "fit_multilevel", "one smooth fit", "speed")
    for name in ("weak", "wearable"):
        curves = draw(name, 0, 2000, 1440).curves
        smooth = {"": partial(ec.fit, curves, smooth=True)}
        row(name, *versus(partial(ec.fit_multilevel, curves), smooth, 6))


def memory():
    header("100,000 x 1,440", "whole program", "private memory")
    with tempfile.TemporaryDirectory() as folder:
        curves = draw("wearable", 0, 20_000, 1440).curves
        np.save(Path(folder, "values.npy"), curves.values)
        np.save(Path(folder, "subjects.npy"), curves.groups)
        for name, values in LARGE.items():
            seconds, peak = measure("-c", PROGRAM.format(values), cwd=folder)
            row(name, duration(seconds), f"{peak / 1e6:.0f} MB")


def main():
    accuracy()
    speed()
    memory()
