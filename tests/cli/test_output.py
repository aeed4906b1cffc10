"""What the commands leave behind, however they end."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from exports import numbers

from eigencurve.cli import main, results

COMMAND = [sys.executable, "-m", "eigencurve"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, modes and links")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(numbers(20, 6)).add_prefix("week")
    table.assign(fat=range(20)).to_csv("data.csv", index=False)


def fit(options=""):
    return main(["fit", "data.csv", "-o", "out", *options.split()])


def names():
    return {path.name for path in Path("out").iterdir()}


def test_a_rerun_removes_results_of_the_last_model_but_no_other_file():
    assert fit("--clusters 2 --response fat --outliers") == 0
    Path("out/outliers.csv").write_text("id,why\n7,by hand\n")
    assert fit() == 0
    assert names() == {*results.file_names(results.Extras()), "outliers.csv"}


@posix_only
def test_a_replaced_file_keeps_its_mode_and_its_link():
    assert fit() == 0
    Path("out/scores.csv").chmod(0o600)
    Path("out/variance.csv").rename("kept.csv")
    Path("out/variance.csv").symlink_to("../kept.csv")
    assert fit("-k 1") == 0
    assert Path("out/scores.csv").stat().st_mode & 0o777 == 0o600
    assert Path("out/variance.csv").is_symlink()
    assert len(pd.read_csv("kept.csv")) == 1
    assert {path.name for path in Path().iterdir()} == {"data.csv", "kept.csv", "out"}


@posix_only
def test_a_reader_that_stops_early_is_no_error():
    assert fit() == 0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "score", "out/model.npz", "data.csv"], **pipes) as process:
        process.stdout.close()
        assert len(process.stderr.readlines()) == 1  # what was read
    assert process.returncode == 0


def test_a_label_that_the_console_lacks_is_escaped():
    command = [*COMMAND, "fit", "data.csv", "-o", "λ", "--axis-label", "λ"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"\\u03bb" in out


@posix_only
def test_termination_leaves_no_scratch_folder():
    program = (
        "import os, signal, sys, eigencurve.cli as cli, eigencurve.cli.results as results\n"
        "results.write_report = lambda *_, **__: os.kill(os.getpid(), signal.SIGTERM)\n"
        "sys.exit(cli.main())"
    )
    process = subprocess.run([sys.executable, "-c", program, "fit", "data.csv", "-o", "out"])
    assert (process.returncode, names()) == (128 + signal.SIGTERM, set())


def test_a_full_disk_names_the_file(capsys, monkeypatch):
    def full(path, *_):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    assert fit() == 1
    assert f"No space left on device: '{Path('out/report.html')}'" in capsys.readouterr().err
    assert not names()
