"""ec.fit, with scores, against the fastest of fdars, scikit-fda and scikit-learn."""

from functools import partial

import numpy as np
from timing import header, peak_bytes, row, versus

import eigencurve as ec

SHAPES = [
    (100, 30),
    (1_000, 100),
    (200_000, 100),
    (20_000, 365),
    (20_000, 1_440),
    (200, 20_000),
    (4_000, 4_000),
    (30_000, 220),
    (5_000, 700),
    (900, 6_000),
]


def sample(kind, count, size):
    grid = np.linspace(0, 1, size)
    if kind == "walks":
        return grid, np.random.default_rng(1).standard_normal((count, size)).cumsum(axis=1)
    return grid, ec.simulation.simulate(count, grid, 15, seed=1, mean=np.exp, noise=0.3)


def peers(grid, values, k):
    import fdars
    import skfda
    from sklearn.decomposition import PCA

    solvers = ["arpack", "randomized"] + ["covariance_eigh"] * (len(grid) <= 4_000)
    found = {name: partial(PCA(k, svd_solver=name).fit_transform, values) for name in solvers}
    if values.size <= 200_000:  # on larger inputs these two are at least five times behind
        curves = skfda.FDataGrid(values, grid)
        found["scikit-fda"] = lambda: skfda.preprocessing.dim_reduction.FPCA(k).fit_transform(
            curves
        )
        found["fdars"] = partial(fdars.regression.fpca, values, grid, k)
    return found


def main():
    header("curves x points", "data", "K", "ec.fit", "fastest peer", "ratio", "extra memory")
    for count, size in SHAPES:
        for kind, k in [("smooth", 3), ("walks", 5), ("smooth", 10)]:
            grid, values = sample(kind, count, size)
            ours = partial(ec.fit, values, grid, k)
            cells = versus(ours, peers(grid, values, k))
            extra = (peak_bytes(ours) - 8 * k * (count + size)) / values.nbytes
            row(
                f"{count:,} x {size:,}",
                kind,
                k,
                *cells,
                f"{extra:.0%}" if count * size > 1e6 else "",
            )
