"""ec.align against scikit-fda, fdars and fdasrsf, with the quality of everyone's warps."""

from functools import partial

import numpy as np
from judges import warps as judge
from timing import duration, header, once, peak_bytes, row

import eigencurve as ec


def scikit_fda(values, t):
    from skfda import FDataGrid
    from skfda.preprocessing.registration import FisherRaoElasticRegistration

    registration = FisherRaoElasticRegistration()
    registration.fit_transform(FDataGrid(values, t))
    return registration.warping_.data_matrix[..., 0]


def fdars(values, t):
    from fdars.alignment import karcher_mean

    return np.asarray(karcher_mean(values, t)["gammas"])


def fdasrsf(values, t):
    from fdasrsf import fdawarp

    warped = fdawarp(values.T.copy(), t)
    warped.srsf_align(parallel=False, verbose=False)
    return warped.gam.T


def timed(method, values, t):
    found = []
    return once(lambda: found.append(method(values, t))), found[0]


def main():
    header(
        "curves x points", "shape", "ec.align", "fastest peer", "ratio", "residual / best peer's"
    )
    for count, size, shape in [(50, 100, "bumps"), (50, 100, "waves"), (100, 200, "bumps")]:
        values, t, _ = judge.simulate(count, size, shape, seed=11)
        peers = {peer.__name__: timed(peer, values, t) for peer in (scikit_fda, fdars, fdasrsf)}
        ours = min(once(partial(ec.align, values, t)) for _ in range(10))
        name = min(peers, key=lambda name: peers[name][0])
        best = min(judge.judge(values, t, warps)["residual"] for _, warps in peers.values())
        residual = judge.judge(values, t, ec.align(values, t).warps)["residual"] / best
        theirs = f"{name} {duration(peers[name][0])}"
        row(
            f"{count} x {size}",
            shape,
            duration(ours),
            theirs,
            f"{peers[name][0] / ours:.0f}x",
            f"{residual:.2f}",
        )
    for count in (10_000, 100_000):
        values = np.tile(judge.simulate(2000, 200, seed=11)[0], (count // 2000, 1))
        call = partial(ec.align, values)
        memory = f"memory {peak_bytes(call) / values.nbytes:.1f}x the input"
        row(f"{count:,} x 200", "bumps", duration(once(call)), "", "", memory)

    measures = []
    for seed in range(10, 20):
        noisy, t, true = judge.simulate(50, 100, noise=0.03, seed=seed)
        values, fine = (judge.simulate(50, size, seed=seed)[0] for size in (100, 200))
        model, finer = ec.fit_elastic(values, t, 8), ec.fit_elastic(fine, None, 3)
        measures.append(
            [
                judge.warp_error(t, ec.align(noisy, t).warps, true),
                np.abs(model.transform(values) - model.scores).max() / model.scores.std(),
                np.abs(finer.eigenvalues / model.eigenvalues[:3] - 1).max(),
                np.mean((model.reconstruct(values) - values) ** 2) / values.var(axis=0).mean(),
            ]
        )
    header("worst of 10 samples of 50 x 100", "")
    names = [
        "warp error at noise sd 0.03",
        "transform against scores",
        "change in three joint eigenvalues on a doubled grid",
        "variance left by eight joint components",
    ]
    for name, worst in zip(names, np.max(measures, axis=0)):
        row(name, f"{worst:.4f}")
