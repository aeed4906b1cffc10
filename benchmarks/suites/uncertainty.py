"""ec.bootstrap: how often its intervals hold the truth, and its speed against refitting."""

from functools import partial

import numpy as np
from judges import visits, warps
from timing import duration, header, once, row

import eigencurve as ec

T = np.linspace(0, 1, 51)
SHAPES = ec.simulation.eigenfunctions(T, 5, "wiener").T
EIGENVALUES = np.array([4, 1, 0.25, 0.05, 0.01])


def sample(seed, eigenvalues=EIGENVALUES, skewed=False, count=100):
    generator, size = np.random.default_rng(seed), (count, len(eigenvalues))
    scores = (
        (generator.gamma(2, size=size) - 2) / np.sqrt(2)
        if skewed
        else generator.standard_normal(size)
    )
    return np.sin(3 * T) + scores * np.sqrt(eigenvalues) @ SHAPES


def inside(interval, truth):
    return (interval.lower <= truth) & (truth <= interval.upper)


def coverage(seed, skewed=False):
    values = sample(seed, skewed=skewed)
    model = ec.fit(values, T, 3)
    shapes = SHAPES[:3] * np.sign(np.sum(SHAPES[:3] * model.components, axis=1, keepdims=True))
    modes = np.sin(3 * T) + 2 * np.sqrt(EIGENVALUES[:3, None]) * shapes
    each, whole = (ec.bootstrap(model, values, simultaneous=flag) for flag in (False, True))
    # Every curve is zero at time zero, where a band has no width.
    return {
        "eigenvalues": inside(each.eigenvalues, EIGENVALUES[:3]).mean(),
        "shares": inside(each.explained_variance_ratio, EIGENVALUES[:3] / EIGENVALUES.sum()).mean(),
        "mean": inside(each.mean, np.sin(3 * T))[1:].mean(),
        "components": inside(each.components, shapes)[:, 1:].mean(),
        "modes": inside(each.modes(2), modes[:, None])[..., 1:].mean(),
        "whole mean": inside(whole.mean, np.sin(3 * T))[1:].all(),
        "whole components": inside(whole.components, shapes)[:, 1:].all(axis=1).mean(),
    }


def flag_rate(ratio, seeds):
    eigenvalues = np.array([ratio, 1, 0.1, 0.02, 0.01])
    models = (ec.fit(sample(seed, eigenvalues), T, 2) for seed in seeds)
    return np.mean(["Modes 1 and 2 are too close" in repr(model) for model in models])


def refit_cases():
    """For each method that is refitted: its truth, and a seed's fit and data.

    The truth is two eigenvalues; and, where they are known, the mean and two components.
    """

    def sparse(name):
        def fitted(seed):
            drawn = visits.draw(name, seed, 100)
            data = ec.SparseCurves(drawn.ids, drawn.times, drawn.values)
            return ec.fit(data, visits.GRID, 2), data

        truth = visits.draw(name, 0)
        eigenvalues, shapes = visits.eigenpairs(truth.covariance)
        return (eigenvalues[:2], truth.mean, shapes.T[:2]), fitted

    def elastic(kind):
        def fitted(seed, count=40):
            values, grid, _ = warps.simulate(count, 60, seed=seed)
            return ec.fit_elastic(values, grid, 2, kind), values

        return (fitted(999, 4000)[0].eigenvalues,), fitted

    def on_grid(noise, shortest=1.0, **options):
        def fitted(seed):
            generator = np.random.default_rng([1, seed])
            values = sample(seed) + generator.normal(0, noise, (100, len(T)))
            ends = generator.uniform(shortest, 2 - shortest, (100, 1))
            values[ends < T] = np.nan
            return ec.fit(values, T, 2, method="dense", **options), values

        return (EIGENVALUES[:2], np.sin(3 * T), SHAPES[:2]), fitted

    yield "smooth, 100 curves", *on_grid(0.5, smooth=True)
    yield "half cut short, 100 curves", *on_grid(0.2, shortest=0.3)
    yield "the same, smooth", *on_grid(0.5, shortest=0.3, smooth=True)
    for name in ("yao100", "fourier4", "nongauss", "matern"):
        yield f"{name}, 100 subjects", *sparse(name)
    for kind in ("joint", "vertical", "horizontal"):
        yield f"{kind}, 40 curves", *elastic(kind)


def held_by(bands, eigenvalues, mean=None, shapes=None):
    held = list(inside(bands.eigenvalues, eigenvalues))
    if mean is None:
        return held
    signs = np.sign(np.sum(shapes * bands.model.components, axis=1, keepdims=True))
    return [*held, inside(bands.mean, mean).mean(), inside(bands.components, signs * shapes).mean()]


def refit_coverage(seeds=range(1000, 1100), cases=None):
    header("refitted model", "first eigenvalue", "second", "mean", "components")
    for name, truth, fitted in cases or refit_cases():
        fits = [fit for fit in map(fitted, seeds) if fit[0].n_components == 2]
        held = [held_by(ec.bootstrap(*fit, draws=30), *truth) for fit in fits]
        row(name, *(f"{share:.3f}" for share in np.mean(held, axis=0)))


def speed():
    import fdars
    import xarray
    import xeofs

    grid = np.linspace(0, 1, 2000)
    values = ec.simulation.simulate(500, grid, 15, seed=0, noise=0.3)

    def ours():
        found = ec.bootstrap(ec.fit(values, grid, 5), values, draws=1000)
        return found.eigenvalues, found.mean, found.components

    eof = xeofs.single.EOF(n_modes=5).fit(
        xarray.DataArray(values, {"curve": np.arange(500), "t": grid}), "curve"
    )
    peers = {
        "xeofs": once(partial(xeofs.validation.EOFBootstrapper(n_bootstraps=40).fit, eof)) * 25,
        "fdars": once(partial(fdars.regression.fpca, values, grid, 5)) * 1000,
    }
    mine = min(once(ours) for _ in range(4))
    header("1,000 draws at 500 x 2,000", "ec.bootstrap", "peer, scaled from fewer draws", "ratio")
    for name, seconds in peers.items():
        row(name, duration(mine), duration(seconds), f"{seconds / mine:.0f}x")


def main():
    for skewed in (False, True):
        results = [coverage(seed, skewed) for seed in range(400)]
        if not skewed:
            header("scores", *results[0])
        row(
            "skewed" if skewed else "Gaussian",
            *(f"{np.mean([r[key] for r in results]):.3f}" for key in results[0]),
        )
    header("ratio of the true eigenvalues", "flagged as too close")
    for ratio in (1, 4):
        row(ratio, f"{flag_rate(ratio, range(1000)):.1%}")
    refit_coverage()
    speed()
