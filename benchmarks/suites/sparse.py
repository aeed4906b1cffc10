"""The default fit to visits: accuracy against a known truth, and speed against fdars."""

from functools import partial

import numpy as np
from judges import visits as judge
from timing import duration, header, once, peak_bytes, row, versus

import eigencurve as ec

#: The lower median covariance error of fdapace 0.6.0 and refund 0.1-37's fpca.sc at their defaults.
PEERS = {
    "yao100": 0.147,
    "yao1000": 0.02415,
    "fourier4": 0.04186,
    "nongauss": 0.0782,
    "matern": 0.04679,
    "brownian": 0.01563,
    "dense30": 0.03925,
}


def errors(name, seed):
    sample = judge.draw(name, seed)
    visits = ec.SparseCurves(sample.ids, sample.times, sample.values)
    model = ec.fit(visits, judge.GRID)
    found = model.trajectories(visits)
    fit = model.mean, model.covariance(), model.noise_variance
    result = judge.errors(sample, *fit, found.fitted, found.lower, found.upper)
    whole = model.trajectories(visits[:60], simultaneous=True)
    inside = (whole.lower <= sample.curves[:60]) & (sample.curves[:60] <= whole.upper)
    floor = judge.true_model_error(sample)
    return result["cov"], result["traj"] / floor, result["cover"], inside.all(axis=1).mean()


def accuracy():
    header(
        "scenario",
        "covariance error",
        "of the better peer's",
        "trajectory error / floor",
        "95% band covers",
        "simultaneous",
    )
    for name, peer in PEERS.items():
        covariance, *rest = np.median([errors(name, seed) for seed in range(30)], axis=0)
        row(name, f"{covariance:.4f}", f"{covariance / peer:.2f}x", *(f"{x:.3f}" for x in rest))


def speed():
    import fdars

    header("subjects", "times", "ec.fit", "peer", "ratio", "peak memory")
    for count in (300, 10_000, 100_000, 1_000_000):
        sample = judge.draw("fourier4", 0, count)
        jitter = np.random.default_rng(0).uniform(-1e-3, 1e-3, len(sample.times))
        for kind, times in [("gridded", sample.times), ("continuous", sample.times + jitter)]:
            ours = partial(ec.fit, ec.SparseCurves(sample.ids, times, sample.values))
            if count <= 10_000 and kind == "gridded":
                edges = np.flatnonzero(np.diff(sample.ids)) + 1
                lists = np.split(times, edges), np.split(sample.values, edges)
                theirs = fdars.pace_fpca.irreg_fdata_from_lists(*lists)
                cells = versus(ours, {"fdars": partial(fdars.pace_fpca.pace_fpca, theirs, ncomp=4)})
            else:
                cells = duration(min(once(ours) for _ in range(1 + 2 * (count < 1e6)))), "", ""
            row(f"{count:,}", kind, *cells, f"{peak_bytes(ours) / 1e6:.0f} MB")


def main():
    accuracy()
    speed()
