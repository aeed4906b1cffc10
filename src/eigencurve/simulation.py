"""Samples with known modes of variation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eigencurve.basis.bases import fourier
from eigencurve.data import Axis, SparseCurves
from eigencurve.data.arrays import finite_vector
from eigencurve.data.checks import check_choice, check_count, check_nonnegative
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample


def _legendre(positions: Array, size: int) -> Array:
    polynomials = np.polynomial.legendre.legvander(2 * positions - 1, size - 1)
    return polynomials * np.sqrt(2 * np.arange(size) + 1)


_EIGENFUNCTIONS: dict[str, Callable[[Array, int], Array]] = {
    "fourier": lambda u, size: fourier(size).evaluate(u, 0),
    "poly": _legendre,
    "poly_high": lambda u, size: _legendre(u, size + 2)[:, 2:],
    "wiener": lambda u, size: np.sqrt(2) * np.sin(np.pi * np.outer(u, np.arange(size) + 0.5)),
}
_EIGENVALUES: dict[str, Callable[[Array], Array]] = {
    "linear": lambda k: 1 / k,
    "exponential": lambda k: np.exp(-k),
    "wiener": lambda k: 1 / ((k - 0.5) * np.pi) ** 2,
}


def eigenfunctions(argvals: Any, n_basis: int, efun_type: str = "fourier") -> Array:
    """An (m, n_basis) array of functions that are orthonormal over the range of `argvals`.

    `efun_type` is "fourier", "poly" (Legendre), "poly_high" (from degree 2 on) or "wiener".

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.simulation.eigenfunctions(np.linspace(0, 1, 50), 3, "poly").shape
    (50, 3)
    """
    check_choice(efun_type, "efun_type", _EIGENFUNCTIONS)
    axis = Axis.of(argvals)
    check_count(len(axis), "The number of points", 2)
    low, high = axis.span
    functions = _EIGENFUNCTIONS[efun_type](
        (axis.points - low) / (high - low), check_count(n_basis, "n_basis")
    )
    return functions / np.sqrt(high - low)


def eigenvalues(n_basis: int, eval_type: str = "linear") -> Array:
    """An (n_basis,) array of decreasing variances.

    `eval_type` is "linear" for 1 / k, "exponential" for exp(-k), or "wiener" for
    1 / ((k - 1/2) pi)^2.

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.simulation.eigenvalues(2).tolist()
    [1.0, 0.5]
    """
    check_choice(eval_type, "eval_type", _EIGENVALUES)
    return _EIGENVALUES[eval_type](np.arange(1.0, check_count(n_basis, "n_basis") + 1))


def simulate(
    n: int,
    argvals: Any,
    n_basis: int = 5,
    efun_type: str = "fourier",
    eval_type: str = "linear",
    seed: int | None = None,
    *,
    mean: Any = None,
    noise: float = 0.0,
) -> Array:
    """An (n, m) Karhunen-Loeve sample with Gaussian scores.

    `mean` is a number, an array or a function of time; `noise` is the standard deviation of
    independent errors. Without a seed each call gives a new sample.

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.simulation.simulate(20, np.linspace(0, 1, 50), mean=np.sin, noise=0.1, seed=0).shape
    (20, 50)
    """
    factor = eigenfunctions(argvals, n_basis, efun_type) * np.sqrt(eigenvalues(n_basis, eval_type))
    generator = np.random.default_rng(seed)
    curves = generator.standard_normal((check_count(n, "n"), n_basis)) @ factor.T
    if mean is not None:
        level = finite_vector(
            np.atleast_1d(mean(np.asarray(argvals)) if callable(mean) else mean), "mean"
        )
        if len(level) not in (1, len(factor)):
            raise ValueError(f"mean has {len(level)} values for {len(factor)} points.")
        curves += level
    if check_nonnegative(noise, "noise"):
        curves += noise * generator.standard_normal(curves.shape)
    return curves


def sparsify(
    curves: Any,
    argvals: Any,
    visits: tuple[int, int] = (4, 8),
    noise: float = 0.0,
    follow_up: float = 1.0,
    seed: int = 0,
) -> SparseCurves:
    """Observe each curve at between `visits[0]` and `visits[1]` random times, with noise.

    With `follow_up` below 1, each subject is seen only within a window of that share of the range.
    Values between grid points are interpolated linearly.

    `curves` is (n, m), and `argvals` is (m,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> visits = ec.simulation.sparsify(heights, age, visits=(3, 3))
    >>> len(visits), visits.times.shape
    (93, (279,))
    """
    axis, values = Axis.of(argvals), np.asarray(curves, dtype=float)
    if values.ndim != 2 or values.shape[1] != len(axis):
        raise ValueError(f"curves has shape {values.shape} for {len(axis)} points.")
    if not 0 < follow_up <= 1:
        raise ValueError(f"follow_up must be a share in (0, 1], not {follow_up!r}.")
    least = check_count(visits[0], "The least number of visits")
    most = check_count(visits[1], "The greatest number of visits", least)
    generator, (low, high) = np.random.default_rng(seed), axis.span
    ids = np.arange(len(values)).repeat(generator.integers(least, most + 1, len(values)))
    entry = generator.uniform(0, 1 - follow_up, len(values))
    times = low + (high - low) * (entry[ids] + generator.uniform(0, follow_up, len(ids)))
    counts = np.bincount(ids)
    own = np.arange(counts.max()) < counts[:, None]
    padded = np.full(own.shape, low)
    padded[own] = times
    seen = resample(values[:, axis.order], axis.points[axis.order], padded)[own]
    errors = check_nonnegative(noise, "noise") * generator.standard_normal(len(ids))
    return SparseCurves(ids, times, seen + errors)
