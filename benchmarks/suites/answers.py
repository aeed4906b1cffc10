"""Regression, smoothing, clustering and simulation against the same calls in fdars."""

from functools import partial

import numpy as np
from timing import header, row, versus

import eigencurve as ec


def smoothing():
    """Mean squared error of the components over 30 samples, for each eigenfunction family."""
    header("family", "eigenvalues", "plain", "each curve smoothed first", "smooth=True")
    grid = np.linspace(0, 1, 80)
    for family in ("fourier", "poly", "poly_high", "wiener"):
        for decay in ("linear", "exponential"):
            true, errors = ec.simulation.eigenfunctions(grid, 4, family).T, []
            for seed in range(500, 530):
                values = ec.simulation.simulate(100, grid, 4, family, decay, seed, noise=0.5)
                fits = (
                    ec.fit(values, grid, 4),
                    ec.fit(ec.basis.smooth(values, grid), grid, 4),
                    ec.fit(values, grid, 4, True),
                )
                errors.append(
                    [np.sum(2 - 2 * np.abs((f.components * true) @ f.weights)) for f in fits]
                )
            row(family, decay, *(f"{error:.3f}" for error in np.mean(errors, axis=0)))


def main():
    import fdars

    smoothing()

    header("function", "curves x points", "eigencurve", "peer", "ratio", "")
    for count, size in [(93, 31), (5_000, 200), (50_000, 200)]:
        grid = np.linspace(0, 1, size)
        values = ec.simulation.simulate(count, grid, 12, seed=2, noise=0.2)
        response = values[:, size // 3] + np.random.default_rng(3).standard_normal(count)
        calls = {
            "regression.fregre_lm": (values, response, 5),
            "regression.model_selection_ncomp": (values, response, 10),
            "basis.pspline_fit_gcv": (values, grid, 20),
            "clustering.kmeans_fd": (values, grid, 4),
            "simulation.simulate": (count, grid, 8),
        }
        for name, arguments in calls.items():
            module, function = name.split(".")
            ours, theirs = (
                partial(getattr(getattr(package, module), function), *arguments)
                for package in (ec, fdars)
            )
            note = ""
            if function == "kmeans_fd":
                note = (
                    f"within-cluster sum {ours()['tot_withinss'] / theirs()['tot_withinss']:.5f}x"
                )
            row(function, f"{count:,} x {size}", *versus(ours, {"fdars": theirs}, 0.5), note)
