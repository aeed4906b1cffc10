"""Data on disk, in a stream and on a cluster gives the fit that memory gives."""

import json
import os
import time

import dask.array
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import eigencurve as ec
from eigencurve.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")
SHAPES = [(6000, 150), (2500, 1200), (60, 30_000), (12, 90, 70)]


def walks(shape):
    return 1e6 + np.random.default_rng(0).standard_normal(shape).cumsum(axis=1)


def check(model, values):
    expected = ec.fit(values, n_components=6)
    assert_allclose(model.eigenvalues, expected.eigenvalues, rtol=1e-9)
    assert_allclose(model.scores, expected.scores, atol=1e-4 * expected.scores.std())


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("shape", SHAPES)
def test_memory_maps_and_zarr(tmp_path, shape):
    values = walks(shape)
    np.save(tmp_path / "a.npy", values)
    stored = zarr.open(
        tmp_path / "a.zarr",
        mode="w",
        shape=shape,
        dtype=float,
        chunks=(shape[0] // 7, *(size // 2 for size in shape[1:])),
    )
    stored[:] = values
    for name in ("a.npy", "a.zarr"):
        check(ec.fit(ec.read(tmp_path / name), n_components=6), values)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_cluster(client, shape):
    values = walks(shape)
    with client.as_current():
        check(
            ec.fit(
                dask.array.from_array(values, (shape[0] // 12, shape[1] // 2, -1)[: len(shape)]),
                n_components=6,
            ),
            values,
        )


def test_a_worker_that_dies_mid_fit_changes_nothing(client, tmp_path):
    values, marker = walks((3000, 100)), tmp_path / "died"

    def die_once(block, block_id=None):
        if block_id[0] == 4 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    array = dask.array.from_array(values, (250, -1)).map_blocks(die_once, dtype=float)
    with client.as_current():
        check(ec.fit(array, n_components=6), values)
    assert marker.exists()
    client.wait_for_workers(2, timeout=60)


@pytest.mark.parametrize("name", ["a.npy", "a.zarr"])
def test_the_command_line_uses_an_existing_cluster(client, tmp_path, capsys, name):
    values = walks((500, 40))
    (np.save if name == "a.npy" else zarr.save_array)(str(tmp_path / name), values)
    command = ["fit", str(tmp_path / name), "-o", str(tmp_path / "out"), "-k", "3", "--json"]
    start = time.time()
    client.get_task_stream()
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    assert_allclose(
        json.loads(capsys.readouterr().out)["eigenvalues"],
        ec.fit(values, None, 3).eigenvalues,
        1e-9,
    )
    assert client.get_task_stream(start=start)


def test_a_scheduler_that_has_gone_is_named(tmp_path, capsys):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address = cluster.scheduler_address
    np.save(tmp_path / "a.npy", walks((5, 5)))
    assert (
        main(["fit", str(tmp_path / "a.npy"), "-o", str(tmp_path / "out"), "--scheduler", address])
        == 1
    )
    assert "No Dask scheduler answers" in capsys.readouterr().err


def test_a_bad_value_deep_in_a_file_is_located(tmp_path):
    values = walks((6000, 150))
    values[5432, 17] = np.inf
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(ValueError, match="infinite value in row 5432, column 17"):
        ec.fit(np.load(tmp_path / "a.npy", mmap_mode="r"))


def test_a_stream_is_exact_even_for_a_steep_spectrum():
    wavelengths, spectra, _ = ec.datasets.load_tecator()
    stream, whole = ec.FPCA(12, wavelengths), ec.fit(spectra + 1e6, wavelengths, 12)
    for batch in np.split(spectra + 1e6, [1, 2, 30, 200]):
        stream.partial_fit(batch)
    assert_allclose(stream.explained_variance_, whole.eigenvalues, rtol=1e-9)
    assert_allclose(stream.transform(spectra + 1e6), whole.scores, atol=1e-7)
    assert "240 curves" in repr(stream.model_)
    with pytest.raises(ValueError, match="at most 5,000 points"):
        ec.FPCA().partial_fit(np.ones((2, 5001)))
