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
    """For each method that is refitted: its true eigenvalues, and a seed's fit and data."""

    def sparse(name):
        def fitted(seed):
            drawn = visits.draw(name, seed, 100)
            data = ec.SparseCurves(drawn.ids, drawn.times, drawn.values)
            return ec.fit(data, visits.GRID, 2), data

        return visits.eigenpairs(visits.draw(name, 0).covariance)[0][:2], fitted

    def elastic(kind):
        def fitted(seed, count=40):
            values, grid, _ = warps.simulate(count, 60, seed=seed)
            return ec.fit_elastic(values, grid, 2, kind), values

        return fitted(999, 4000)[0].eigenvalues, fitted

    def smooth(seed):
        values = sample(seed) + np.random.default_rng([1, seed]).normal(0, 0.5, (100, len(T)))
        return ec.fit(values, T, 2, smooth=True), values

    yield "smooth, 100 curves", EIGENVALUES[:2], smooth
    for kind in ("joint", "vertical", "horizontal"):
        yield f"{kind}, 40 curves", *elastic(kind)
    for name in ("yao100", "fourier4", "nongauss"):
        yield f"{name}, 100 subjects", *sparse(name)


def refit_coverage(seeds=range(1000, 1080)):
    header("refitted model", "first eigenvalue", "second")
    for name, truth, fitted in refit_cases():
        fits = [fit for fit in map(fitted, seeds) if fit[0].n_components == 2]
        held = [inside(ec.bootstrap(*fit, draws=30).eigenvalues, truth) for fit in fits]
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
