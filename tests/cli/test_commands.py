import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from methods import CASES, T, fitted
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.cli import main, results


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, path="data.csv", **extra):
    case = CASES[name]
    pd.DataFrame(case.values, columns=case.grid).assign(**extra).to_csv(path, index=False)


def run(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


OPTIONS = {
    "dense": "",
    "smooth": "--smooth",
    "periodic": "--periodic",
    "gappy": "",
    "sparse": "",
    "pace": "--method pace",
    "vertical": "--method elastic --kind vertical",
    "horizontal": "--kind horizontal",
    "joint": "--method elastic",
    "rotated": "--rotate",
}


@pytest.mark.parametrize("name", OPTIONS)
def test_each_method_matches_python_and_scores_new_files(capsys, name):
    write(name)
    model = fitted(name)[0]
    facts = run(capsys, f"fit data.csv -o out -k 3 {OPTIONS[name]}")
    assert facts["n_curves"] == 40
    assert_allclose(facts["eigenvalues"], model.eigenvalues, rtol=1e-6)
    assert_allclose(pd.read_csv("out/scores.csv").iloc[:, 1:], model.scores, atol=1e-6)
    assert_allclose(pd.read_csv("out/components.csv")["component_1"], model.basis[0], atol=1e-6)
    assert_allclose(run(capsys, "score out/model.npz data.csv")["scores"], model.scores, atol=1e-6)


def test_variables_surfaces_and_several_files(capsys):
    table = pd.DataFrame(
        CASES["dense"].values[:, ::8], columns=["length", "width", "mass", "price"]
    )
    table.to_csv("table.csv", index=False)
    facts = run(capsys, "fit table.csv --scale -k 2 --response price -o out")
    assert_allclose(facts["eigenvalues"], ec.pca(table.iloc[:, :3], 2, scale=True).eigenvalues)
    predicted = run(capsys, "score out/regression.npz table.csv")["prediction"]
    assert_allclose(predicted, pd.read_csv("out/regression.csv")["fitted"])

    images = fitted("surface")[1].values
    np.save("images.npy", images)
    assert_allclose(run(capsys, "fit images.npy")["eigenvalues"], ec.fit(images).eigenvalues)
    write("smooth")
    both = ec.fit_multivariate({"data": ec.Curves(CASES["smooth"].values, T), "images": images})
    assert_allclose(run(capsys, "fit data.csv images.npy -o two")["eigenvalues"], both.eigenvalues)
    assert_allclose(run(capsys, "score two/model.npz images.npy data.csv")["scores"], both.scores)


def test_further_results(capsys):
    write("dense", y=CASES["dense"].values[:, 20] + np.arange(40) % 2, arm=["a", "b"] * 20)
    facts = run(
        capsys,
        "fit data.csv -o out --response y --covariates arm --clusters 2 --outliers --bootstrap",
    )
    assert_allclose(facts["regression"]["coefficients"]["arm=b"], 1, atol=0.1)
    assert (
        pd.read_csv("out/clusters.csv")["cluster"].value_counts().tolist() == facts["cluster_sizes"]
    )
    assert len(pd.read_csv("out/outliers.csv")) == 40
    assert (
        pd.read_csv("out/variance.csv")
        .eval("eigenvalue_lower < eigenvalue < eigenvalue_upper")
        .all()
    )


def test_new_curves_are_scored_at_a_level(capsys):
    write("dense", y=CASES["dense"].values[:, 20] + np.arange(40) % 2)
    run(capsys, "fit data.csv -o out --response y")
    regression, curves = ec.load("out/regression.npz"), ec.read("data.csv")
    scored = run(capsys, "score out/regression.npz data.csv --level 0.6")
    assert scored["flagged"] == ec.outliers(regression.model, curves, 0.6).flagged.tolist()
    assert sum(scored["flagged"]) > sum(run(capsys, "score out/regression.npz data.csv")["flagged"])
    assert_allclose(scored["lower"], regression.predict_interval(curves, level=0.6).lower)


def test_labels_stay_text_in_a_spreadsheet(capsys):
    ids = ["=1+1", "007", "@x", "1e5", "-1+2", "12", "1.50", *(f"s{at}" for at in range(33))]
    write("dense", id=ids)
    run(capsys, "fit data.csv -o out")
    saved = pd.read_csv("out/scores.csv", dtype=str)["id"].tolist()
    assert saved[:7] == ["'=1+1", "'007", "'@x", "'1e5", "'-1+2", "12", "'1.50"]
    assert ec.read("out/scores.csv").ids.tolist() == ids


def test_a_failed_run_leaves_earlier_results_whole(capsys, tmp_path, monkeypatch):
    write("dense")
    run(capsys, "fit data.csv -o out")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def full_disk(*arguments, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(results, "write_report", full_disk)
    assert main(["fit", "data.csv", "-o", "out", "-k", "1"]) == 1
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit absent.csv", "no file or folder absent.csv"),
        ("fit scores.csv -o .", "would change the input"),
        ("score scores.csv scores.csv", "not an eigencurve model"),
        ("score model.npz scores.csv --level 99", "level must lie between 0 and 1"),
        ("fit scores.csv -k 0", "n_components must be"),
        ("fit scores.csv --scale", "--scale does not apply"),
        ("fit scores.csv --response fat", "no covariate 'fat'"),
        ("fit scores.csv --clusters 41", "k=41 is more than"),
        ("fit scores.csv --frobnicate", "Unknown option"),
    ],
)
def test_errors_are_one_line(capsys, command, message):
    write("dense", "scores.csv")
    assert main(command.split()) != 0
    out, err = capsys.readouterr()
    assert not out
    assert err.splitlines()[-1].startswith("error: ")
    assert message in err.splitlines()[-1]


def test_the_demo_writes_its_report_and_figures(capsys, tmp_path):
    assert main(["demo"]) == 0
    assert "81.0%" in capsys.readouterr().out
    assert {"report.html", "modes.png"} <= {
        path.name for path in (tmp_path / "eigencurve-demo").iterdir()
    }


def test_help_loads_no_numerical_library():
    program = "import sys, eigencurve.cli as c; c.main(['--help']); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("False\n")


def test_files_are_matched_to_variables_by_their_names(capsys):
    write("dense", "temp.csv")
    write("smooth", "rain.csv")
    write("dense", "temp_2024.csv")
    run(capsys, "fit temp.csv rain.csv -o out")
    scores = run(capsys, "score out/model.npz rain.csv temp_2024.csv")["scores"]
    assert_allclose(scores, ec.load("out/model.npz").scores)
    assert main(["score", "out/model.npz", "temp.csv", "temp_2024.csv"]) == 1
    assert "both seem to hold 'temp'" in capsys.readouterr().err


def test_new_columns_are_matched_by_name_after_a_given_grid(capsys):
    table = pd.DataFrame(CASES["smooth"].values, columns=[f"ch{at}" for at in range(1, 33)])
    table.to_csv("data.csv", index=False)
    table.iloc[:, ::-1].to_csv("new.csv", index=False)
    run(capsys, "fit data.csv --grid 850:1050 -o out")
    scores = run(capsys, "score out/model.npz new.csv")["scores"]
    assert_allclose(scores, ec.load("out/model.npz").scores)
