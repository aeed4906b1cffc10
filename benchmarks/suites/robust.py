"""Robust modes and outliers: errors under faults, false flags on clean curves, and speed.

robpy pins an older scikit-learn, so it is best installed in an environment of its own.
One part alone: PYTHONPATH=benchmarks python -m suites.robust speed
"""

import sys
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
from judges import faults, warps
from timing import duration, header, race, row, versus

import eigencurve as ec

GRID = np.linspace(0, 1, 60)
#: Each rate of false flags rests on about these many training curves, and as many new ones.
CURVES = 4000
#: The limits were tuned on lower seeds.
FRESH = 200_000


def accuracy(seeds=range(10)):
    """Errors are medians; the peers' are those of seeds 0 to 9. Flags are pooled."""
    header(
        *("scenario", "angle", "over best peer", "covariance error", "over best peer"),
        *("default modes", "found", "false", "found, plain model", "false, plain model"),
    )
    for name, (angle, error) in faults.BEST_PEERS.items():
        errors, counts, flags, bad = [], [], [], []
        for sample in (faults.draw(name, seed) for seed in seeds):
            fit = partial(ec.fit, sample.values, sample.grid)
            model = fit(3, robust=True)
            errors.append(faults.errors(sample, model.components, model.eigenvalues))
            counts.append(fit(robust=True).n_components)
            flags.append([ec.outliers(each, sample.values).flagged for each in (model, fit())])
            bad.append(sample.bad)
        (ours, own), bad = np.median(errors, axis=0), np.concatenate(bad)
        rates = [
            f"{flagged[rows].mean():.1%}" if rows.any() else ""
            for flagged in np.hstack(flags)
            for rows in (bad, ~bad)
        ]
        figures = f"{ours:.2f}", f"{ours / angle:.2f}", f"{own:.4f}", f"{own / error:.2f}"
        row(name, *figures, ", ".join(map(str, np.unique(counts))), *rates)


def curves(count, seed):
    return ec.simulation.simulate(count, GRID, 6, "wiener", "exponential", seed, noise=0.1)


def blanked(count, seed, share=0.2):
    values = curves(count, seed)
    return np.where(np.random.default_rng([1, seed]).random(values.shape) < share, np.nan, values)


halved = partial(blanked, share=0.5)


def cut_short(count, seed):
    ends = np.random.default_rng([1, seed]).uniform(0.3, 1, (count, 1))
    return np.where(ends < GRID, np.nan, curves(count, seed))


def visits(count, seed):
    noise_free = ec.simulation.simulate(count, GRID, 6, "wiener", "exponential", seed)
    return ec.simulation.sparsify(noise_free, GRID, visits=(4, 10), noise=0.1, seed=seed + 1)


def vectors(count, seed):
    return curves(count, seed)[:, 5::8]


def surfaces(count, seed):
    return curves(count, seed).reshape(count, 6, 10)


def variables(count, seed):
    return dict(zip("ab", np.split(curves(count, seed) * np.repeat([1, 50], 30), 2, axis=1)))


def shifted(count, seed, noise=0.0):
    return warps.simulate(count, 50, noise=noise, seed=seed)[0]


#: How to fit, what to train on, and what is new.
METHODS = {
    "dense": (ec.fit, curves, curves),
    "15 modes": (partial(ec.fit, n_components=15), curves, curves),
    "smooth": (partial(ec.fit, smooth=True), curves, curves),
    "robust": (partial(ec.fit, robust=True), curves, curves),
    "gaps": (partial(ec.fit, method="dense"), blanked, blanked),
    "gaps, then complete": (partial(ec.fit, method="dense"), blanked, curves),
    "complete, then gaps": (ec.fit, curves, blanked),
    "complete, then cut short": (ec.fit, curves, cut_short),
    "cut short": (partial(ec.fit, method="dense"), cut_short, cut_short),
    "half missing": (partial(ec.fit, method="dense"), halved, halved),
    "half missing, then complete": (ec.fit, halved, curves),
    "robust, gaps": (partial(ec.fit, robust=True), blanked, blanked),
    "vectors": (partial(ec.pca, scale=True), vectors, vectors),
    "surfaces": (ec.fit, surfaces, surfaces),
    "several variables": (ec.fit_multivariate, variables, variables),
    "likelihood": (partial(ec.fit, grid=GRID), visits, visits),
    "PACE": (partial(ec.fit, grid=GRID, method="pace"), visits, visits),
    "likelihood, then complete": (partial(ec.fit, grid=GRID), visits, curves),
    "elastic": (ec.fit_elastic, shifted, shifted),
    "elastic, noisy": (ec.fit_elastic, *[partial(shifted, noise=0.05)] * 2),
}


def false_rates(name, size, count=CURVES, first_seed=0):
    """The shares of clean training curves, and of clean new ones, that are flagged."""
    (fit, train, new), rates = METHODS[name], []
    for seed in range(first_seed, first_seed + 4 * (count // size), 4):
        samples = train(size, seed), new(max(size, 100), seed + 2)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            model = fit(samples[0])
        rates.append([ec.outliers(model, data).flagged.mean() for data in samples])
    return np.mean(rates, axis=0)


def false_flags(names=METHODS, sizes=(20, 50, 200), first_seed=FRESH):
    """Of training curves / of new ones, where 1% is promised."""
    header("method", *(f"{size:,} curves" for size in sizes))
    for name in names:
        rates = (false_rates(name, size, CURVES, first_seed) for size in sizes)
        row(name, *("{:.1%} / {:.1%}".format(*pair) for pair in rates))


def speed():
    if find_spec("robpy"):
        beside_robpy()
    else:
        print("\nrobpy is not installed, so its race is left out.")
    beside_plain_fits()


def beside_robpy():
    from robpy.pca import ROBPCA

    warnings.simplefilter("ignore", FutureWarning)
    header("scenario", "curves x points", "robust fit", "robpy", "ratio")
    for name in ("shape10", "spikes"):
        values = faults.draw(name, 0, 5000, 200).values
        ours = partial(ec.fit, values, n_components=3, robust=True)
        peer = partial(ROBPCA(n_components=3, random_seed=0).fit, values)
        row(name, "5,000 x 200", *versus(ours, {"ROBPCA": peer}))


def beside_plain_fits():
    header("scenario", "curves x points", "robust fit", "plain fit", "in plain fits")
    for name in ("clean", "shape10", "spikes"):
        plain = partial(ec.fit, faults.draw(name, 0, 100_000, 500).values, n_components=3)
        ours, _, theirs = race(partial(plain, robust=True), {"plain": plain})
        row(name, "100,000 x 500", duration(ours), duration(theirs), f"{ours / theirs:.1f}")


def main(parts=()):
    for part in parts or ("accuracy", "false_flags", "speed"):
        globals()[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
