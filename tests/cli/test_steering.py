"""Steering the reader from the command line, and `eigencurve inspect`."""

import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray
from exports import lines, numbers, remedies, stamps
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.cli import main

VALUES = numbers(8, 6)
LONG = pd.DataFrame(
    {"id": np.arange(8).repeat(6), "time": np.tile(np.arange(6), 8), "level": VALUES.ravel()}
)
TWO_KINDS = pd.concat(
    [LONG.assign(kind="first one"), LONG.assign(kind="-", level=LONG["level"] * 3)]
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(capsys, command):
    assert main([*shlex.split(command), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def variance(values):
    return ec.fit(values, np.arange(6)).total_variance


def test_each_remedy_is_typed_as_it_is_given(capsys):
    TWO_KINDS.to_csv("data.csv", index=False)
    first, second, apart, pooled = (run(capsys, c) for c in remedies(capsys, "fit data.csv -k 1"))
    assert_allclose(first["total_variance"], variance(VALUES))
    assert_allclose(second["total_variance"], variance(3 * VALUES))
    assert_allclose(apart["total_variance"], variance(np.r_[VALUES, 3 * VALUES]))
    assert pooled["n_curves"] == 8


def test_new_files_are_steered_as_the_training_one_was(capsys):
    TWO_KINDS.assign(junk=np.arange(96) / 7).to_csv("data.csv", index=False)
    LONG.to_csv("clean.csv", index=False)
    labels = "--axis-label week --value-label mass"
    run(capsys, f"fit data.csv --where 'kind=first one' --exclude junk {labels} -o out")
    model = ec.load("out/model.npz")
    assert pd.read_csv("out/components.csv").columns[0] == "week"
    for name in ("data.csv", "clean.csv"):
        assert_allclose(run(capsys, f"score out/model.npz {name}")["scores"], model.scores)
    assert main(["score", "out/model.npz", "clean.csv", "--where", "knid=a"]) == 1
    assert_allclose(model.transform(TWO_KINDS.reset_index(drop=True)), model.scores)


def test_one_new_curve_is_told_from_its_class(capsys):
    np.savetxt("train.txt", np.c_[np.arange(8) % 2, VALUES])
    np.savetxt("new.txt", np.c_[1, VALUES[:1]])
    run(capsys, "fit train.txt -o out --response 'column 1'")
    scores = run(capsys, "score out/model.npz new.txt")["scores"]
    assert_allclose(scores, ec.load("out/model.npz").scores[:1])


@pytest.mark.parametrize("released", [False, True])
def test_a_model_of_pooled_series_pools_new_ones(capsys, released):
    table = pd.DataFrame({"time": stamps(8, "4h"), "north": VALUES.ravel(), "south": 1.0})
    table.assign(south=table["north"] ** 2).to_csv("data.csv", index=False)
    run(capsys, "fit data.csv --cut day --layout columns -o out")
    model = ec.load("out/model.npz")
    if released:
        reading = {"layout": "series", "cut": "day", "dayfirst": None}
        ec.save(replace(model, reading=reading), "out/model.npz")
    assert_allclose(run(capsys, "score out/model.npz data.csv")["scores"], model.scores)


def test_new_fields_are_matched_by_their_dimensions(capsys):
    field = xarray.DataArray(numbers(9, 5, 5), {"time": range(9), "x": range(5), "y": range(5)})
    field.to_netcdf("a.nc")
    field.T.to_netcdf("turned.nc")
    run(capsys, "fit a.nc -o out")
    scores = run(capsys, "score out/model.npz turned.nc")["scores"]
    assert_allclose(scores, ec.load("out/model.npz").scores)


def test_a_model_without_a_grid_takes_a_labelled_array_in_order(capsys):
    ec.save(ec.fit(VALUES), "model.npz")
    xarray.DataArray(VALUES, {"run": range(8), "nm": 400 + np.arange(6)}).to_netcdf("a.nc")
    assert_allclose(run(capsys, "score model.npz a.nc")["scores"], ec.load("model.npz").scores)


@pytest.mark.parametrize(
    ("header", "options"),
    [("date,1,2,3,4,5,6", "--layout rows"), ("date,a,b,c,d,e,f", "--dayfirst")],
)
def test_a_model_settles_the_form_of_its_new_files(capsys, header, options):
    rows = [[f"0{at + 1}.01.2024", *row] for at, row in enumerate(VALUES)]
    Path("data.csv").write_text(f"{header}\n{lines(rows)}")
    run(capsys, f"fit data.csv {options} -o out")
    model = ec.load("out/model.npz")
    ec.save(replace(model, reading={"layout": model.reading["layout"]}), "model.npz")
    assert_allclose(run(capsys, "score model.npz data.csv")["scores"], model.scores)


def test_standard_input():
    command = [sys.executable, "-m", "eigencurve", "fit", "-", "--json"]
    out = subprocess.check_output(command, input=LONG.to_csv(), text=True)
    assert_allclose(json.loads(out)["total_variance"], variance(VALUES))


def commands_in(out):
    return [line.split(maxsplit=1)[1] for line in out.splitlines() if "eigencurve fit" in line]


def test_inspect_shows_the_reading_and_the_others(capsys):
    small = lines([["Blanks"], ["id", 1, 2, 3], ["a", 1, 4, 2], ["b", 3, 1, 2], []])
    Path("data.csv").write_text(small + LONG.assign(log=-LONG["level"] * 2).to_csv(index=False))
    assert main(["inspect", "data.csv", "--value", "level"]) == 0
    out = capsys.readouterr().out
    assert "2: rows 7 to 54, 4 columns: 'id', 'time', 'level', 'log'" in out
    assert "  values      'level'\n  not used    'log'" in out
    assert f"0  {VALUES[0, 0]}" in out
    own, log = (run(capsys, command)["total_variance"] for command in commands_in(out))
    assert_allclose([own, log], [variance(VALUES), variance(2 * VALUES)])


def test_inspect_answers_one_question_after_another(capsys):
    table = LONG.assign(log=-LONG["level"] * 2).to_csv(index=False)
    Path("data.csv").write_text(f"Monday\n{table}\nTuesday\n{table}")
    assert main(["inspect", "data.csv"]) == 0
    out = capsys.readouterr().out
    assert "The reading is unclear. There are several tables" in out
    assert commands_in(out) == [
        f"fit data.csv --table {table} --value {value}"
        for table in "12"
        for value in ("level", "log")
    ]
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_inspect_lists_what_describes_the_periods_as_covariates(capsys):
    times = stamps(4)
    table = pd.DataFrame({"time": times, "load": numbers(192), "wind": numbers(192)[::-1]})
    table.assign(holiday=np.where(times.day == 15, "yes", "no")).to_csv("data.csv", index=False)
    assert main(["inspect", "data.csv", "--cut", "day", "--value", "load"]) == 0
    assert "  covariates  'holiday'\n  not used    'wind'\n" in capsys.readouterr().out
