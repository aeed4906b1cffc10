"""The paths beside the plain one: defaults, frames, single precision, scaling, gaps and bands."""

from functools import partial

import numpy as np
import pandas as pd
from judges import visits as judge
from judges import warps
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from timing import duration, header, once, peak_bytes, row, versus

import eigencurve as ec


def sample(count, size, noise=0.3, seed=2):
    grid = np.linspace(0, 1, size)
    return ec.simulation.simulate(count, grid, 15, seed=seed, mean=np.exp, noise=noise)


def solvers(values, k, before=lambda values: values):
    names = ["arpack", "randomized"] * (k >= 1) + ["covariance_eigh"] * (values.shape[1] <= 4000)
    return {
        name: lambda name=name: PCA(k, svd_solver=name).fit_transform(before(values))
        for name in names
    }


def dense_paths(tall=(150_000, 96), day=(20_000, 1440)):
    """Each path's title, our call, and the peers'."""
    noisy = sample(*day, noise=1.0)
    yield "defaults, noisy", day, partial(ec.fit, noisy), solvers(noisy, 0.95)
    yield "95%, noisy", day, partial(ec.fit, noisy, None, 0.95), solvers(noisy, 0.95)
    yield "30 modes, 15 real", day, partial(ec.fit, noisy, None, 30), solvers(noisy, 30)
    values = sample(*tall)
    frame = pd.DataFrame(np.asfortranarray(values), columns=np.linspace(0, 1, tall[1]))
    yield "a frame", tall, partial(ec.fit, frame, None, 4), solvers(frame, 4)
    single = values.astype(np.float32)
    yield "float32", tall, partial(ec.fit, single, None, 4), solvers(single, 4)
    scaled = solvers(values, 4, StandardScaler().fit_transform)
    yield "pca(scale=True)", tall, partial(ec.pca, values, 4, scale=True), scaled


def shapes(sizes=((150_000, 96), (25_000, 300), (300, 15_000), (3500, 3500), (12_000, 1800))):
    for shape in sizes:
        values = sample(*shape)
        yield "float64", shape, partial(ec.fit, values, None, 4), solvers(values, 4)


def against_scikit_learn(*paths):
    header("path", "shape", "ours", "fastest peer", "ratio")
    for title, (count, size), ours, peers in (each for path in paths for each in path):
        row(title, f"{count:,} x {size:,}", *versus(ours, peers))


def worn(count, size, seed=3):
    """Most days lack a stretch or two, as when a device is charged."""
    values, rng = sample(count, size, seed=seed), np.random.default_rng(seed)
    for _ in range(2):
        start, length = rng.integers(size, size=(count, 1)), rng.exponential(size / 12, (count, 1))
        values[(np.arange(size) - start) % size < length.clip(max=size / 3)] = np.nan
    return values


def visits_of(count, name="fourier4", seed=1):
    drawn = judge.draw(name, seed, count)
    return ec.SparseCurves(drawn.ids, drawn.times, drawn.values)


def own_paths():
    """Each path's title, its call, and the call that it is measured in."""
    gappy, whole = worn(5000, 1440), sample(5000, 1440, seed=3)
    yield "gaps, 5,000 x 1,440", partial(ec.fit, gappy), partial(ec.fit, whole)
    studies = {
        "sparse, 300": (visits_of(300), {}),
        "gappy, 200 x 100": (worn(200, 100), {"method": "dense"}),
        "smooth, 200 x 100": (sample(200, 100), {"smooth": True}),
    }
    for title, (data, options) in studies.items():
        fit = partial(ec.fit, data, **options)
        yield f"bootstrap, {title}", partial(ec.bootstrap, fit(), data), fit
    for name in ("fourier4", "brownian"):
        visits = visits_of(10_000, name)
        predict = partial(ec.fit(visits).trajectories, visits)
        yield f"bands, 10,000, {name}", predict, partial(predict, level=None)


def against_ourselves():
    header("path", "time", "in fits or predictions")
    for title, path, unit in own_paths():
        times = np.min([[once(path), once(unit), once(unit)] for _ in range(3)], axis=0)
        row(title, duration(times[0]), f"{times[0] / times[1:].min():.1f}")
    curves = warps.simulate(20_000, 200)[0]
    ec.align(curves[:20])
    row(
        "alignment's memory, 20,000 x 200",
        "",
        f"{peak_bytes(partial(ec.align, curves)) / curves.nbytes:.1f} inputs",
    )


def main():
    against_scikit_learn(dense_paths(), shapes())
    against_ourselves()
