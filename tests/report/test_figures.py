import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from methods import CASES, fitted
from pages import evenings

import eigencurve as ec
from eigencurve.cli import figures, main


@pytest.fixture
def days(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(figures, "_DPI", 30)
    curves = evenings()
    table = pd.DataFrame(curves.values, pd.Index(curves.ids, name="date"), range(24))
    table.to_csv("days.csv")
    return tmp_path


def test_figures_are_written_and_go_with_their_model(days):
    fit = ["fit", "days.csv", "--layout", "rows", "-o", "out"]
    assert main([*fit, "--figures", "--clusters", "2"]) == 0
    names = "modes components scree scores outliers curves reconstruction series clusters"
    for kind in ("png", "svg"):
        assert {path.stem for path in days.glob(f"out/*.{kind}")} == set(names.split())
    assert "With a high score" in (days / "out/modes.svg").read_text("utf-8")

    shutil.copy(days / "out/modes.png", days / "out/figure-1.png")
    (days / "out/scree.svg").write_text("<svg>my own</svg>")
    assert main(fit) == 0
    assert {path.name for path in days.glob("out/*.??g")} == {"figure-1.png", "scree.svg"}


def test_a_forecast_has_a_report(days):
    assert main(["forecast", "days.csv", "--layout", "rows", "--report", "ahead.html"]) == 0
    assert "Forecast of 2024-04-10" in (days / "ahead.html").read_text("utf-8")


@pytest.mark.parametrize("name", CASES)
def test_every_method_has_figures(name):
    model, data = fitted(name)
    extras = ec.regress(model, range(40)), ec.clustering.kmeans_scores(model, 2)
    for _, draw in figures._figures(model, model.conform(data), None, *extras):
        assert np.ravel(draw())[0].has_data()
        pyplot.close("all")
