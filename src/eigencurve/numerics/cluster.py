"""A sweep over a Dask array: the same block code on the workers, with sums added up among them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from dask.base import compute
from dask.delayed import delayed

from eigencurve.numerics import Array

_FAN_IN = 8


def _add(*terms: list[Array]) -> list[Array]:
    """Into new arrays: a task must not change its inputs, since it may be run again."""
    return [sum(addends[1:], addends[0]) for addends in zip(*terms)]


def sweep_chunks(
    values: Any, run: Callable[[Array], tuple[list[Array], Array]]
) -> tuple[list[Array], Array]:
    if values.numblocks[0] < values.npartitions:
        values = values.rechunk({0: "auto", **dict.fromkeys(range(1, values.ndim), -1)})
    shared = delayed(run, traverse=False)  # sent to each worker once, not with each chunk
    chunks = [chunk for chunk, rows in zip(values.to_delayed().ravel(), values.chunks[0]) if rows]
    results = [delayed(_call, nout=2)(shared, chunk) for chunk in chunks]
    sums = [result[0] for result in results]
    while len(sums) > 1:
        sums = [delayed(_add)(*sums[at : at + _FAN_IN]) for at in range(0, len(sums), _FAN_IN)]
    total, *outputs = compute(sums[0], *(result[1] for result in results))  # type: ignore[no-untyped-call]
    return [np.array(term) for term in total], np.concatenate(outputs)


def _call(run: Callable[[Array], Any], chunk: Array) -> Any:
    return run(chunk)
