"""`eigencurve fit --scheduler`: curves that the workers of a Dask cluster hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.data import Curves
from eigencurve.io.extras import needed

#: 64 MB of floats: enough work to be worth a task, and little beside a worker's memory.
_CHUNK_CELLS = 8_000_000
_DASK = ("dask.array", "distributed")


@contextmanager
def on_cluster(address: str, path: Path, curves: Curves) -> Iterator[Curves]:
    """The curves as a Dask array. Workers read .npy and Zarr themselves, by the same path."""
    arrays, distributed = (needed(name, "large", "--scheduler") for name in _DASK)
    try:
        client = distributed.Client(address, timeout=5)
    except OSError as error:
        raise ValueError(f"No Dask scheduler answers at {address}; check the address.") from error
    with client:
        if not client.nthreads():
            raise ValueError(f"The scheduler at {address} has no workers.")
        values = curves.values
        if isinstance(values, arrays.Array):
            yield curves
            return
        chunks = (max(_CHUNK_CELLS // curves.rows.shape[1], 1), *values.shape[1:])
        if path.suffix.lower() == ".npy":
            values = _OnDisk(path.resolve(), values.shape, values.dtype)
        elif hasattr(values, "chunks"):
            chunks = (values.chunks[0] * max(chunks[0] // values.chunks[0], 1), *chunks[1:])
        array = arrays.from_array(
            values, chunks, name=False, meta=np.empty((0,) * len(chunks), values.dtype)
        )
        yield curves.with_values(array.persist() if isinstance(values, np.ndarray) else array)


class _OnDisk:
    """An .npy file that travels as its path."""

    def __init__(self, path: Path, shape: tuple[int, ...], dtype: Any) -> None:
        self.path, self.shape, self.dtype, self.ndim = path, shape, dtype, len(shape)

    def __getitem__(self, key: Any) -> Any:
        return np.array(np.load(self.path, mmap_mode="r")[key])
