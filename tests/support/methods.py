"""One small case for every method, for tests that hold them all to the same promises."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import dask.array
import numpy as np
from judges import warps

import eigencurve as ec


class Case(NamedTuple):
    values: Any
    grid: Any
    #: From values and a grid, the data as a user would pass it; and from that, a model.
    wrap: Callable
    fit: Callable

    @property
    def data(self):
        return self.wrap(self.values, self.grid)


def noisy(t, seed=0, noise=0.1):
    return ec.simulation.simulate(40, t, 4, "wiener", "exponential", seed, mean=np.cos, noise=noise)


def blanked(values, share):
    missing = np.random.default_rng(1).random(values.shape) < share
    missing[np.arange(len(values)), np.arange(len(values)) % values.shape[1]] = False
    return np.where(missing, np.nan, values)


def spoilt(values):
    """With one bad curve and one bad cell."""
    values[7] += 6 * np.sin(20 * T)
    values[11, 9] += 5
    return values


def binary(latent):
    return 1.0 * (
        3 * (latent - latent.mean()) > np.random.default_rng(2).logistic(size=latent.shape)
    )


def counts(latent):
    return 1.0 * np.random.default_rng(2).poisson(np.exp(1 + latent))


def densities(t):
    """Of beta distributions."""
    a, b = 6 * np.exp(0.2 * np.random.default_rng(2).standard_normal((2, 40, 1)))
    return t**a * (1 - t) ** b


def visits(values, t):
    rows, columns = np.nonzero(~np.isnan(values))
    return ec.SparseCurves(rows, t[columns], values[rows, columns])


def surfaces(values, t):
    images = values[:, :, None] + np.roll(values, 7, axis=1)[:, :, None] * np.arange(8) ** 0.5
    images[:, t == t.min(), :2] = np.nan
    return ec.Curves(images, (t, np.arange(8.0) ** 1.2))


def two_variables(values, t):
    return {"a": ec.Curves(values, t), "b": ec.Curves(50 * values[:, np.argsort(t)[::2]])}


def two_markers(values, t):
    """One marker is seen at the even points of the grid, and the other at the odd ones."""
    odd = np.argsort(np.argsort(t)) % 2 == 1
    return {"a": visits(values[:, ~odd], t[~odd]), "b": visits(50 * values[:, odd], t[odd])}


def named(values, t):
    return {f"v{at}": column for at, column in enumerate(values.T[np.argsort(t)][::5])}


def fit(**options):
    return lambda data: ec.fit(data, n_components=3, **options)


T = np.linspace(0, 1, 32)
BUMPS = warps.simulate(40, 32)[0]
CASES = {
    "vector": Case(noisy(T), T, named, lambda data: ec.pca(data, 3, scale=True)),
    "dense": Case(noisy(T**1.4), T**1.4, ec.Curves, fit()),
    "smooth": Case(noisy(T), T, ec.Curves, fit(smooth=True)),
    "periodic": Case(noisy(T), T, ec.Curves, fit(periodic=True)),
    "gappy": Case(blanked(noisy(T), 0.05), T, ec.Curves, fit()),
    "sparse": Case(blanked(noisy(T), 0.75), T, visits, fit()),
    "pace": Case(blanked(noisy(T), 0.75), T, visits, fit(method="pace")),
    **{
        kind: Case(BUMPS, T, ec.Curves, lambda data, kind=kind: ec.fit_elastic(data, None, 3, kind))
        for kind in ("vertical", "horizontal", "joint")
    },
    "surface": Case(noisy(T), T, surfaces, fit()),
    "multivariate": Case(noisy(T), T, two_variables, lambda data: ec.fit_multivariate(data, 3)),
    "joint-likelihood": Case(
        blanked(noisy(T), 0.5), T, two_markers, lambda data: ec.fit_multivariate(data, 3)
    ),
    "out-of-core": Case(
        noisy(T), T, lambda x, t: ec.Curves(dask.array.from_array(x, (15, -1)), t), fit()
    ),
    "robust": Case(spoilt(noisy(T)), T, ec.Curves, fit(robust=True)),
    "robust-gappy": Case(blanked(spoilt(noisy(T)), 0.05), T, ec.Curves, fit(robust=True)),
    "robust-multivariate": Case(
        spoilt(noisy(T)), T, two_variables, lambda data: ec.fit_multivariate(data, 3, robust=True)
    ),
    "lognormal": Case(np.exp(noisy(T)), T, ec.Curves, fit(family="lognormal")),
    "lognormal-robust": Case(
        np.exp(spoilt(noisy(T))), T, ec.Curves, fit(family="lognormal", robust=True)
    ),
    "lognormal-sparse": Case(blanked(np.exp(noisy(T)), 0.75), T, visits, fit(family="lognormal")),
    "lognormal-markers": Case(
        blanked(np.exp(noisy(T)), 0.5),
        T,
        two_markers,
        lambda data: ec.fit_multivariate(data, 3, family={"b": "lognormal"}),
    ),
    "binomial": Case(blanked(binary(noisy(T)), 0.05), T, ec.Curves, fit(family="binomial")),
    "poisson": Case(blanked(counts(noisy(T)), 0.5), T, visits, fit(family="poisson")),
    "density": Case(densities(T), T, ec.Curves, fit(family="density")),
    "rotated": Case(noisy(T), T, ec.Curves, lambda data: ec.varimax(fit()(data))),
    "rotated-loadings": Case(
        noisy(T), T, ec.Curves, lambda data: ec.varimax(fit()(data), scaled=True)
    ),
}
ELASTIC = ("vertical", "horizontal", "joint")


@cache
def fitted(name):
    data = CASES[name].data
    return CASES[name].fit(data), data
