"""`eigencurve demo`: the growth curves, fitted, reported and drawn."""

from pathlib import Path

from eigencurve import datasets
from eigencurve.cli.fitting import analyse
from eigencurve.cli.options import Extras, Method, Reading
from eigencurve.data import Axis, Curves


def run(output: Path, as_json: bool) -> None:
    age, heights, meta = datasets.load_growth()
    growth = Curves(
        heights,
        Axis(age, "age (years)"),
        meta["id"].rename("child"),
        meta[["sex"]],
        value_label="height (cm)",
    )
    growth.origin = "the Berkeley Growth Study (Tuddenham and Snyder 1954)"
    extras = Extras(bootstrap=True, figures=True)
    results = analyse(growth, Method(), Reading(), extras)
    results.publish(output, extras, "How children differ in growth", as_json)
