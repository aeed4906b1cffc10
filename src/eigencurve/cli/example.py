"""`eigencurve demo`: the growth curves, fitted, reported and drawn."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import pyplot

from eigencurve import datasets, plot
from eigencurve.cli.fitting import analyse
from eigencurve.cli.options import Extras, Method, Reading
from eigencurve.cli.results import Results
from eigencurve.data import Axis, Curves


def _draw(results: Results, folder: Path) -> None:
    pyplot.switch_backend("Agg")
    model, growth, bands = results.model, results.sample, results.bands
    figures = {
        "curves": plot.curves(growth),
        "modes": plot.modes(model, bands=bands),
        "components": plot.components(model, bands=bands),
        "scree": plot.scree(model, bands=bands),
        "scores": plot.scores(model, color=growth.meta["sex"]),
        "reconstruction": plot.reconstruction(model, growth),
    }
    for name, axes in figures.items():
        np.ravel(axes)[0].figure.savefig(folder / f"{name}.png", dpi=150)
    pyplot.close("all")


def run(output: Path, as_json: bool) -> None:
    age, heights, meta = datasets.load_growth()
    growth = Curves(
        heights, Axis(age, "age (years)"), meta["id"], meta[["sex"]], value_label="height (cm)"
    )
    growth.origin = "the Berkeley Growth Study (Tuddenham and Snyder 1954)"
    extras = Extras(bootstrap=True)
    results = analyse(growth, Method(), Reading(), extras)
    results.publish(
        output, extras, "How children differ in growth", as_json, partial(_draw, results)
    )
