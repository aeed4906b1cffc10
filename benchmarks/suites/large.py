"""Images, a file of 8 GB, and a Dask cluster. Needs 10 GB of temporary disk space."""

import os
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from processes import measure
from suites.paths import worn
from timing import duration, header, peak_bytes, row, versus

import eigencurve as ec

OPEN = "import numpy as np, eigencurve as ec; x = np.load('data.npy', mmap_mode='r')"
OURS = f"{OPEN}; ec.fit(x, None, 5)"
UNEVEN = {
    "memory map": "ec.fit(x)",
    # dask.array.from_array would first copy the whole file.
    "Dask": "import dask.array as da; ec.fit(da.map_blocks(lambda block_id=None: "
    "np.array(np.load('data.npy', mmap_mode='r')[5000 * block_id[0] :][:5000]), "
    "chunks=((5000,) * 40, (1440,)), meta=np.empty((0, 0))))",
    "scaled": "ec.pca(x, 5, scale=True)",
    "two variables": "ec.fit_multivariate({'a': x[:, :720], 'b': x[:, 720:]}, 5)",
}
THEIRS = """
import numpy as np
from sklearn.decomposition import IncrementalPCA
IncrementalPCA(5).fit_transform(np.load('data.npy', mmap_mode='r')[:{}])
"""


def sample(count, size, seed=0):
    return ec.simulation.simulate(count, np.linspace(0, 1, size), 15, seed=seed, mean=10, noise=0.3)


def images():
    import xarray
    import xeofs
    from sklearn.decomposition import PCA

    generator, axis = np.random.default_rng(0), np.linspace(0, 1, 256)
    shapes = ec.simulation.eigenfunctions(axis, 5) / np.arange(1, 6)
    values = shapes @ generator.standard_normal((500, 5, 5)) @ shapes.T
    values += 0.3 * generator.standard_normal(values.shape)
    array = xarray.DataArray(values, {"image": np.arange(500), "y": axis, "x": axis})
    peers = {
        name: partial(PCA(5, svd_solver=name).fit_transform, values.reshape(500, -1))
        for name in ("arpack", "randomized")
    }
    peers["xeofs"] = lambda: xeofs.single.EOF(n_modes=5).fit(array, "image").scores()
    ours = partial(ec.fit, values, (axis, axis), 5)
    row("500 images of 256 x 256", *versus(ours, peers), f"{peak_bytes(ours) / 1e6:.0f} MB")


def on_disk(folder):
    stored = np.lib.format.open_memmap(folder / "data.npy", "w+", float, (1_000_000, 1000))
    for seed, start in enumerate(range(0, len(stored), 50_000)):
        stored[start : start + 50_000] = sample(50_000, 1000, seed)
    stored.flush()
    ours, peak = measure("-c", OURS, cwd=folder)
    # IncrementalPCA is linear in the rows, so the time for a twentieth of them is scaled up.
    start, part = (measure("-c", THEIRS.format(rows), cwd=folder)[0] for rows in (10, 50_000))
    theirs = start + 20 * (part - start)
    cells = duration(ours), f"IncrementalPCA {duration(theirs)}", f"{theirs / ours:.0f}x"
    row("1,000,000 x 1,000 (8 GB), whole program", *cells, f"{peak / 1e6:.0f} MB")
    ours, peak = measure("-m", "eigencurve", "fit", "data.npy", "-k", "5", cwd=folder)
    row("the same through the command line", duration(ours), "", "", f"{peak / 1e6:.0f} MB")


def with_gaps(folder, count=200_000, size=1440, batch=10_000):
    stored = np.lib.format.open_memmap(folder / "data.npy", "w+", float, (count, size))
    for seed, start in enumerate(range(0, count, batch)):
        stored[start : start + batch] = worn(batch, size, seed)
    stored.flush()
    for title, call in UNEVEN.items():
        seconds, peak = measure("-c", f"{OPEN}; {call}", cwd=folder)
        row(
            f"200,000 x 1,440 with gaps, {title}", duration(seconds), "", "", f"{peak / 1e6:.0f} MB"
        )


# Dask leaves its workers' limits on threads and memory in the environment of later programs.
@mock.patch.dict(os.environ)
def cluster():
    import dask.array
    from dask_ml.decomposition import PCA
    from distributed import Client, wait

    with Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ):
        for count, size in [(400_000, 200), (8_000, 10_000)]:
            blocks = [dask.delayed(sample)(count // 16, size, seed) for seed in range(16)]
            array = dask.array.concatenate(
                [dask.array.from_delayed(b, (count // 16, size), float) for b in blocks]
            ).persist()
            wait(array)

            def peer(array=array, **options):
                return PCA(5, **options).fit_transform(array).compute()

            ours = partial(ec.fit, array, None, 5)
            # By default dask-ml makes one random projection, which is quick and approximate.
            for name, options in [("default", {}), ("two power steps", {"iterated_power": 2})]:
                cells = versus(ours, {f"dask-ml, {name}": partial(peer, **options)})
                row(f"{count:,} x {size:,} on two workers", *cells, "")


def main():
    header("input", "eigencurve", "fastest peer", "ratio", "memory")
    images()
    cluster()
    with tempfile.TemporaryDirectory() as folder:
        on_disk(Path(folder))
        with_gaps(Path(folder))
