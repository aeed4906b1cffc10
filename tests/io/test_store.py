import json
import subprocess
import sys

import numpy as np
import pytest
from methods import fitted
from numpy.testing import assert_allclose, assert_array_equal
from pinned import STORED, data_of, results

import eigencurve as ec

FILES = sorted(path.stem for path in STORED.glob("*.npz") if not path.stem.startswith("results"))


@pytest.mark.parametrize("file", FILES)
def test_released_files_give_what_they_gave_then(file):
    """Never regenerate these files or their results: they stand for what users have saved."""
    name, version = file.rsplit("-", 1)
    with np.load(STORED / f"results-{version}.npz") as archive:
        pinned = {key.split("/")[1]: archive[key] for key in archive if key.split("/")[0] == name}
    found = results(name, ec.load(STORED / f"{file}.npz"), data_of(name, pinned.pop("values")))
    assert found.keys() == pinned.keys()
    for key, expected in pinned.items():
        if expected.dtype.kind == "U":
            assert_array_equal(found[key], expected, key)
        else:
            size = np.abs(np.nan_to_num(expected)).max(initial=0)
            assert_allclose(found[key], expected, rtol=0, atol=1e-10 * size, err_msg=key)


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


def test_no_damage_to_the_archive_gives_a_traceback(tmp_path):
    whole, path = (STORED / "dense-1.npz").read_bytes(), tmp_path / "bad.npz"
    expected, directory = ec.load(STORED / "dense-1.npz").modes(), whole.index(b"PK\x01\x02")
    for at in [*range(100), *range(directory, directory + 70)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            assert_array_equal(ec.load(path).modes(), expected)
        except ValueError as error:
            assert "damaged" in str(error)


def rewritten(path, change):
    ec.save(fitted("dense")[0], path)
    with np.load(path) as archive:
        arrays = dict(archive)
    about = json.loads(arrays.pop("description").tobytes())
    change(about["model"]["fields"], arrays)
    np.savez(path, description=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)
    return path


def test_an_unknown_tag_asks_for_an_upgrade(tmp_path):
    path = rewritten(tmp_path / "m.npz", lambda model, _: model["recipe"].update(tag="future"))
    with pytest.raises(ValueError, match="'future' record, from a newer eigencurve"):
        ec.load(path)


def test_arrays_that_do_not_fit_together_are_damage(tmp_path):
    path = rewritten(tmp_path / "m.npz", lambda _, arrays: arrays.update({"model.centre": [1.0]}))
    with pytest.raises(ValueError, match="damaged.*centre has shape"):
        ec.load(path)


def test_covariates_are_not_saved(tmp_path):
    curves = ec.Curves(fitted("dense")[1].values, meta={"diagnosis": ["secret"] * 40})
    ec.save(ec.fit(curves), tmp_path / "m.npz")
    assert b"diagnosis" not in (tmp_path / "m.npz").read_bytes()
