"""ec.compare: its size, the coverage of its bands, and its power and speed beside fdars's tests."""

import warnings
from functools import partial

import numpy as np
from timing import header, row, versus

import eigencurve as ec

T = np.linspace(0, 1, 50)
SHAPES = ec.simulation.eigenfunctions(T, 6, "wiener").T / np.arange(1, 7)[:, None]
DIFFERENCES = {
    "level": 0.8 + 0 * T,
    "slope": 2.4 * (T - 0.5),
    "first mode": SHAPES[0],
    "late rise": 1.6 * T**2,
    "wave": 0.7 * np.sin(12 * T),
    "bump": 1.5 * np.exp(-((T - 0.6) ** 2) / 0.02),
}


def draw(kind, sizes, spreads, seed, difference=0 * T):
    """Curves with noise, and their groups. Every group after the first has the difference."""
    rng, groups = np.random.default_rng([seed, *sizes]), np.arange(len(sizes)).repeat(sizes)
    owners = np.arange(len(groups))
    if kind == "repeated":
        owners = owners.repeat(rng.integers(1, 5, len(owners)))
    shared, groups = rng.normal(size=(len(groups), 6)), groups[owners]
    if kind == "paired":
        owners = owners % sizes[0]
    scores = 0.8 * shared[owners] + 0.6 * rng.normal(size=(len(owners), 6))
    values = scores @ SHAPES + 0.3 * rng.normal(size=(len(owners), len(T)))
    values = (
        values * np.array(spreads)[groups, None] + np.sin(4 * T) + np.outer(groups > 0, difference)
    )
    if kind == "gaps":
        values[(T - rng.random((len(values), 1))) % 1 < 0.15] = np.nan
    if kind != "sparse":
        return ec.Curves(values, T, subjects=owners), groups
    rows, columns = np.nonzero(rng.random(values.shape).argsort(axis=1) < 6)
    return ec.SparseCurves(rows, T[columns], values[rows, columns]), groups


def size_and_coverage(kind, sizes, spreads, runs=1000):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # unequal spreads fit no one covariance
        found = [ec.compare(*draw(kind, sizes, spreads, seed)) for seed in range(runs)]
    return np.mean([[each.p_value < 0.05, not each.differs.any()] for each in found], axis=0)


def power(name, runs=500):
    from fdars.inference import f_perm_test, t_perm_test

    p_values = []
    for seed in range(runs):
        curves, groups = draw("complete", (15, 15), (1, 1), seed, DIFFERENCES[name])
        halves = curves.values[:15], curves.values[15:], T
        peers = [test(*halves)["p_value"] for test in (t_perm_test, f_perm_test)]
        p_values.append([ec.compare(curves, groups).p_value, *peers])
    return np.mean(np.less(p_values, 0.05), axis=0)


DESIGNS = [((12, 12), (1, 1)), ((12, 40), (3, 1)), ((12, 12, 12), (1, 2, 3)), ((100, 100), (1, 2))]


def sizes(kinds=("complete", "repeated", "paired"), runs=1000):
    header("rejected / band covers", *(f"{n}, spreads {s}" for n, s in DESIGNS))
    for kind in kinds:
        cells = (size_and_coverage(kind, *design, runs) for design in DESIGNS)
        row(kind, *(f"{size:.3f} / {cover:.3f}" for size, cover in cells))


def speed():
    from fdars.inference import f_perm_test, t_perm_test

    grid, groups = np.linspace(0, 1, 200), np.arange(2000) // 1000
    values = ec.simulation.simulate(2000, grid, 10, seed=0, noise=0.3)
    header("2,000 x 200", "ec.compare", "fdars", "ratio")
    for test in (t_perm_test, f_perm_test):
        peer = {test.__name__: partial(test, values[:1000], values[1000:], grid)}
        row("", *versus(partial(ec.compare, values, groups, grid=grid), peer))


def main():
    sizes()
    sizes(("gaps", "sparse"))
    header("power, 15 a group", "ec.compare", "t_perm_test", "f_perm_test")
    for name in DIFFERENCES:
        row(name, *(f"{share:.3f}" for share in power(name)))
    speed()
