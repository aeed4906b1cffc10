"""Regression, smoothing, clustering and simulation against the same calls in fdars."""

from functools import partial

import numpy as np
from timing import header, row, versus

import eigencurve as ec


def main():
    import fdars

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
