import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from methods import CASES, fitted
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", CASES)
def test_files_of_format_1_keep_opening(name):
    """Never regenerate these files: they stand for the models that users have saved."""
    model, data = ec.load(STORED / f"{name}-1.npz"), CASES[name].data
    assert_allclose(model.transform(data), model.scores, atol=0.02 * model.scores.std())
    assert model.modes().shape[:2] == (model.n_components, 5)
    assert not ec.outliers(model, data).flagged.all()


def test_a_regression_of_format_1_keeps_opening():
    fit = ec.load(STORED / "regression-1.npz")
    assert_allclose(fit.predict(CASES["dense"].data, {"arm": ["a", "b"] * 20}), fit.fitted_values)


def test_a_new_process_gives_identical_bands(tmp_path):
    ec.save(fitted("sparse")[0], tmp_path / "model.npz")
    program = (
        "import eigencurve as ec, numpy as np; model = ec.load('model.npz');"
        "np.save('out', model.trajectories(ec.SparseCurves([1], [0.3], [1.0])).upper)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    expected = fitted("sparse")[0].trajectories(ec.SparseCurves([1], [0.3], [1.0])).upper
    assert_array_equal(np.load(tmp_path / "out.npy"), expected)


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:900] + b"?" * 9 + b[909:]]
)
def test_a_damaged_file_is_named(tmp_path, damage):
    (tmp_path / "bad.npz").write_bytes(damage((STORED / "dense-1.npz").read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        ec.load(tmp_path / "bad.npz")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    np.savez(
        tmp_path / "new.npz",
        description=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8),
    )
    with pytest.raises(ValueError, match="newer eigencurve"):
        ec.load(tmp_path / "new.npz")
