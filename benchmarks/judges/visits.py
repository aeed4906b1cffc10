"""Seeded sparse samples with a known truth, and the errors of a fit against it (NumPy only).

The domain is [0, 1]. Truth and fits are compared on GRID.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

GRID = np.linspace(0, 1, 51)
WEIGHTS = np.trapezoid(np.eye(len(GRID)), GRID)
ROOT2, PI = np.sqrt(2), np.pi


@dataclass(frozen=True)
class Scenario:
    """A process, given by eigenpairs or by a covariance kernel, and how it is visited."""

    n: int
    visits: tuple[int, int] | None  # None: the whole grid with 30% missing
    noise_variance: float
    mean: Callable
    eigenvalues: tuple[float, ...] = ()
    eigenfunctions: Callable | None = None
    kernel: Callable | None = None
    skewed: bool = False  # Gamma(2) scores and t(5) noise
    visit_density: Callable = np.ones_like


@dataclass(frozen=True)
class Sample:
    ids: np.ndarray
    times: np.ndarray
    values: np.ndarray
    curves: np.ndarray  # noise-free, (n, len(GRID)); row i belongs to id i
    mean: np.ndarray
    covariance: np.ndarray
    noise_variance: float


def legendre(t, count):
    return np.polynomial.legendre.legvander(2 * t - 1, count - 1) * np.sqrt(
        2 * np.arange(count) + 1
    )


def fourier(t, count):
    return np.stack(
        [ROOT2 * (np.sin, np.cos)[k % 2](2 * PI * (k // 2 + 1) * t) for k in range(count)], 1
    )


def _matern(s, t):
    distance = np.sqrt(3) * abs(s[:, None] - t) / 0.25
    return (1 + distance) * np.exp(-distance)


def _yao(n):
    """After the simulation of Yao, Mueller and Wang (2005), with [0, 10] mapped to [0, 1]."""
    return Scenario(
        n,
        (2, 4),
        0.25,
        lambda t: 10 * t + np.sin(10 * t),
        (0.4, 0.1),
        lambda t: ROOT2 * np.stack([-np.cos(PI * t), np.sin(PI * t)], 1),
    )


def _wave(t):
    return 2 * t + np.sin(2 * PI * t)


SCENARIOS = {
    "yao100": _yao(100),
    "yao1000": _yao(1000),
    "fourier4": Scenario(300, (4, 8), 0.25, _wave, (1, 0.5, 0.25, 0.125), lambda t: fourier(t, 4)),
    "nongauss": Scenario(
        300,
        (2, 8),
        0.16,
        lambda t: 1 + 2 * np.exp(-(((t - 0.3) / 0.15) ** 2)),
        (1, 0.4, 0.15),
        lambda t: legendre(t, 4)[:, 1:],
        skewed=True,
        visit_density=lambda t: np.exp(-2.3 * t),
    ),
    "matern": Scenario(300, (4, 8), 0.1, lambda t: np.sin(2 * PI * t), kernel=_matern),
    "brownian": Scenario(
        300, (4, 8), 0.05, lambda t: 2 * t**2, kernel=lambda s, t: np.minimum(s[:, None], t)
    ),
    "dense30": Scenario(
        100, None, 0.25, _wave, tuple(1 / np.arange(1, 7) ** 1.5), lambda t: fourier(t, 6)
    ),
}


def eigenpairs(covariance):
    root = np.sqrt(WEIGHTS)
    values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
    return np.maximum(values[::-1], 0), vectors[:, ::-1] / root[:, None]


def draw(name, seed, n=None, scenarios=SCENARIOS):
    """Draw one sample; visit times lie on GRID."""
    scenario = scenarios[name]
    n = n or scenario.n
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    if scenario.kernel:
        variances, shapes = eigenpairs(scenario.kernel(GRID, GRID))
    else:
        variances, shapes = np.array(scenario.eigenvalues, float), scenario.eigenfunctions(GRID)
    size = (n, len(variances))
    scores = (rng.gamma(2, size=size) - 2) / ROOT2 if scenario.skewed else rng.standard_normal(size)
    curves = scenario.mean(GRID) + scores * np.sqrt(variances) @ shapes.T
    if scenario.visits is None:
        seen = rng.random(curves.shape) > 0.3
    else:
        counts = rng.integers(scenario.visits[0], scenario.visits[1] + 1, n)
        keys = rng.exponential(size=curves.shape) / scenario.visit_density(GRID)
        seen = keys.argsort(1).argsort(1) < counts[:, None]
    ids, columns = np.nonzero(seen)
    noise = (
        rng.standard_t(5, len(ids)) * np.sqrt(0.6)
        if scenario.skewed
        else rng.standard_normal(len(ids))
    )
    values = curves[ids, columns] + np.sqrt(scenario.noise_variance) * noise
    return Sample(
        ids,
        GRID[columns],
        values,
        curves,
        scenario.mean(GRID),
        shapes * variances @ shapes.T,
        scenario.noise_variance,
    )


def errors(sample, mean, covariance, noise_variance, fitted, lower=None, upper=None):
    """Errors of a fit given on GRID; `fitted`, `lower` and `upper` have a row per subject."""
    area = np.outer(WEIGHTS, WEIGHTS)
    true_shapes, shapes = eigenpairs(sample.covariance)[1], eigenpairs(covariance)[1]
    curves = sample.curves[: len(fitted)]
    result = {
        "mean": WEIGHTS @ (mean - sample.mean) ** 2,
        "cov": (area * (covariance - sample.covariance) ** 2).sum()
        / (area * sample.covariance**2).sum(),
        "phi1": min(WEIGHTS @ (shapes[:, 0] - sign * true_shapes[:, 0]) ** 2 for sign in (1, -1)),
        "noise": abs(noise_variance / sample.noise_variance - 1),
        "traj": ((fitted - curves) ** 2 @ WEIGHTS).mean(),
    }
    if lower is not None:
        result["cover"] = ((lower <= curves) & (curves <= upper)).mean()
    return result


def true_model_error(sample):
    """Trajectory error of the best linear predictor that knows the true model: the floor."""
    total = 0.0
    for subject, curve in enumerate(sample.curves):
        own = sample.ids == subject
        at = np.searchsorted(GRID, sample.times[own] - 1e-9)
        observed = sample.covariance[np.ix_(at, at)] + sample.noise_variance * np.eye(len(at))
        gain = np.linalg.solve(observed, sample.covariance[at])
        total += (
            sample.mean + (sample.values[own] - sample.mean[at]) @ gain - curve
        ) ** 2 @ WEIGHTS
    return total / len(sample.curves)
