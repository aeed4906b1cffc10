"""A first look: the growth curves, fitted and drawn."""

from pathlib import Path

import matplotlib
import numpy as np

from eigencurve import datasets, plot
from eigencurve.data import Axis, Curves
from eigencurve.fitting import fit


def run(output: Path) -> None:
    matplotlib.use("Agg")
    age, heights, meta = datasets.load_growth()
    growth = Curves(heights, Axis(age, "age (years)"), meta["id"], meta, value_label="height (cm)")
    model = fit(growth, n_components=4)
    print(model)
    output.mkdir(parents=True, exist_ok=True)
    figures = {
        "curves": plot.curves(growth),
        "modes": plot.modes(model),
        "components": plot.components(model),
        "scree": plot.scree(model),
        "scores": plot.scores(model, color=meta["sex"]),
        "reconstruction": plot.reconstruction(model, growth),
    }
    for name, axes in figures.items():
        np.ravel(axes)[0].figure.savefig(output / f"{name}.png", dpi=150)
    print(f"\nWrote {len(figures)} figures to {output.resolve()}")
