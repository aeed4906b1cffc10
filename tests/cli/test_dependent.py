"""Two levels and forecasts from the command line."""

import json

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from suites.levels import draw

import eigencurve as ec
from eigencurve.cli import main


def test_two_levels_are_one_option(tmp_path, capsys):
    curves = draw("pairs", 0, subjects=40).curves
    frame = pd.DataFrame(curves.values, columns=[f"t{at}" for at in range(100)])
    frame = frame.assign(id=curves.groups, visit=np.tile([1, 2], 40), age=curves.groups % 7)
    frame.to_csv(file := tmp_path / "scans.csv", index=False)
    options = ["--levels", "--occasions", "visit", "--response", "age", "--json"]
    assert main(["fit", str(file), "-o", str(tmp_path), *options]) == 0
    facts, levels = (
        json.loads(capsys.readouterr().out),
        ec.fit_multilevel(ec.read(file), occasions="visit"),
    )
    assert_allclose(facts["between_share"], levels.between_share)
    assert "regression" in facts["between"] and "regression" not in facts["within"]
    found = pd.read_csv(tmp_path / "between/reliability.csv")
    assert_allclose(found["reliability"], levels.reliability)
    assert main(["fit", str(file), "-o", str(tmp_path), "--levels", "--robust"]) == 1
    assert "--robust" in capsys.readouterr().err
    assert main(["score", str(tmp_path / "between/model.npz"), str(file), "--json"]) == 0
    assert_allclose(json.loads(capsys.readouterr().out)["scores"], levels.between.scores, atol=1e-8)


def test_a_cut_series_is_forecast(tmp_path, capsys):
    stamps = pd.date_range("2024-01-01", periods=70 * 24, freq="h")
    load = np.sin(stamps.hour / 4) * (1 + (stamps.weekday > 4))
    load += np.random.default_rng(0).normal(0, 0.02, len(load))
    pd.DataFrame({"time": stamps, "kW": load}).to_csv(file := tmp_path / "meter.csv", index=False)
    options = ["--cut", "day", "--steps", "7", "--plot", str(tmp_path / "week.png")]
    assert main(["forecast", str(file), "-o", str(tmp_path / "week.csv"), *options]) == 0
    found = pd.read_csv(tmp_path / "week.csv")
    assert found["id"].iloc[[0, -1]].tolist() == ["2024-03-11", "2024-03-17"]
    assert_allclose(found["fitted"], load[: 7 * 24], atol=0.06)
    assert "repeating the last curve" in capsys.readouterr().err
    assert (tmp_path / "week.png").read_bytes().startswith(b"\x89PNG")


def test_groups_are_compared_and_put_in_the_mean(tmp_path, capsys):
    age, heights, children = ec.datasets.load_growth()
    children.join(pd.DataFrame(heights, columns=age)).to_csv(
        path := tmp_path / "g.csv", index=False
    )
    boys = (children["sex"] == "male").to_numpy()
    difference = heights[boys].mean(axis=0) - heights[~boys].mean(axis=0)
    assert main(["compare", str(path), "--by", "Sex", "-o", str(tmp_path / "e.csv"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["stretches"][-1] == [14, 18]
    assert main(["fit", str(path), "--covariates", "sex", "-o", str(tmp_path / "o")]) == 0
    for table in (tmp_path / "e.csv", tmp_path / "o" / "effects.csv"):
        assert_allclose(pd.read_csv(table)["estimate"], difference)
    assert main(["fit", str(path), "-o", str(tmp_path / "o")]) == 0
    assert not (tmp_path / "o" / "effects.csv").exists()
