"""From the command line's files and options to samples."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.cli.options import Reading
from eigencurve.data import Axis, Curves
from eigencurve.data.arrays import named_columns
from eigencurve.data.description import describe
from eigencurve.data.intake import Sample, as_curves, as_sample
from eigencurve.io.reading import read

_CHUNK_CELLS = 8_000_000


def number_or_word(text: str | None) -> Any:
    for kind in (int, float):
        try:
            return kind(text or "")
        except ValueError:
            continue
    return text


def given(reading: Reading) -> dict[str, Any]:
    return {name: value for name, value in asdict(reading).items() if value is not None}


def read_sample(path: Path, reading: Reading) -> Sample:
    options = given(replace(reading, grid=None, cut=number_or_word(reading.cut)))
    try:
        sample = read(path, quiet=True, **options)
    except ValueError as error:
        raise ValueError(f"{path.name}: {_as_flags(str(error))}") from error
    sample = sample if reading.grid is None else _regridded(sample, reading.grid)
    print(f"Read {describe(sample)}", file=sys.stderr)
    return sample


def _regridded(sample: Sample, grid: str) -> Sample:
    ends, curves = (
        list(map(number_or_word, grid.split(":"))),
        as_curves(sample, None, "--grid"),
    )
    if len(ends) != 2 or any(isinstance(end, str) for end in ends):
        raise ValueError(f"--grid must be START:STOP, such as 850:1050, not {grid!r}.")
    return as_sample(curves, np.linspace(ends[0], ends[1], curves.values.shape[1]))


def _as_flags(message: str) -> str:
    for name in asdict(Reading()):
        for verb in ("set", "Set", "under"):
            message = message.replace(f"{verb} {name}", f"{verb} --{name}")
    return message.replace("--dayfirst", "--dayfirst or --no-dayfirst").replace(
        "--header", "--header or --no-header"
    )


def set_aside(sample: Sample, names: Sequence[str]) -> Sample:
    """A table of variables with these, such as a response, moved to its covariates."""
    if not (isinstance(sample, Curves) and (own := sample.variables) and set(own) & set(names)):
        return sample
    keep = [at for at, name in enumerate(own) if name not in names]
    meta = named_columns(sample.meta) | {
        name: sample.values[:, own.index(name)] for name in names if name in own
    }
    kept = sample.with_values(sample.values[:, keep], (Axis.variables([own[at] for at in keep]),))
    kept.meta, kept.headers = meta, kept.variables
    return kept


def covariates(sample: Sample, names: Iterable[str]) -> dict[str, Any]:
    columns = named_columns(sample.meta)
    folded = {name.casefold(): column for name, column in columns.items()} | columns
    for name in names:
        if name not in folded and name.casefold() not in folded:
            raise ValueError(
                f"There is no covariate {name!r}; the file has {list(columns) or 'none'}."
            )
    return {name: folded[name if name in folded else name.casefold()] for name in names}


def protect(inputs: Sequence[Path], targets: Iterable[Path]) -> None:
    for target in targets:
        for source in (path for path in inputs if path.exists()):
            inside = source.is_dir() and target.parent.resolve() == source.resolve()
            if inside or (target.exists() and target.samefile(source)):
                raise ValueError(
                    f"Writing {target} would change the input {source}; choose another --output."
                )


@contextmanager
def on_cluster(address: str, path: Path, curves: Curves) -> Iterator[Curves]:
    """The curves as a Dask array. Workers read .npy and Zarr themselves, by the same path."""
    try:
        import dask.array
        import distributed
    except ImportError as error:
        raise ValueError("--scheduler needs the extra 'large': pip install '.[large]'.") from error
    try:
        client = distributed.Client(address, timeout=5)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise ValueError(f"No Dask scheduler answers at {address}; check the address.") from error
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            raise ValueError(f"The scheduler at {address} has no workers.")
        values = curves.values
        chunks = (max(_CHUNK_CELLS // curves.rows.shape[1], 1), *values.shape[1:])
        if path.suffix.lower() == ".npy":
            values = _OnDisk(path.resolve(), values.shape, values.dtype)
        elif hasattr(values, "chunks"):
            chunks = (values.chunks[0] * max(chunks[0] // values.chunks[0], 1), *chunks[1:])
        array = dask.array.from_array(
            values, chunks, name=False, meta=np.empty((0,) * len(chunks), values.dtype)
        )  # type: ignore[no-untyped-call]
        yield curves.with_values(array.persist() if isinstance(values, np.ndarray) else array)


class _OnDisk:
    """An .npy file that travels as its path."""

    def __init__(self, path: Path, shape: tuple[int, ...], dtype: Any) -> None:
        self.path, self.shape, self.dtype, self.ndim = path, shape, dtype, len(shape)

    def __getitem__(self, key: Any) -> Any:
        return np.array(np.load(self.path, mmap_mode="r")[key])
