"""From the command line's files and options to samples."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.cli.options import Reading
from eigencurve.data import Axis, Curves
from eigencurve.data.arrays import named_columns
from eigencurve.data.description import describe
from eigencurve.data.intake import Sample, as_curves, as_sample
from eigencurve.data.tables.hints import Hints, Options, Question
from eigencurve.io.files import on_disk
from eigencurve.io.reading import read_path
from eigencurve.model import Model


def number_or_word(text: str | None) -> Any:
    for kind in (int, float):
        try:
            return kind(text or "")
        except ValueError:
            continue
    return text


def given(reading: Reading) -> dict[str, Any]:
    """The options that were set, as `ec.read` takes them and a model keeps them."""
    options = {name: value for name, value in asdict(reading).items() if value is not None}
    if reading.time:
        options["time"] = ",".join(reading.time)
    if reading.value and len(reading.value) == 1:
        options["value"] = reading.value[0]
    if reading.where:
        options["where"] = {}
        for condition in reading.where:
            name, equals, value = condition.partition("=")
            if not equals:
                raise ValueError(f"--where must be COLUMN=VALUE, as EVID=0, not {condition!r}.")
            options["where"].setdefault(name.strip(), []).append(value.strip())
    return options


def hints_of(options: Options, model: Model | None = None) -> Hints:
    if isinstance(options.get("value"), list | tuple):
        raise ValueError("This command takes one --value.")
    cut = options.get("cut")
    own = {**options, "grid": None, "cut": number_or_word(cut) if isinstance(cut, str) else cut}
    if model is None:
        return Hints.of(**own)
    return Hints.for_model(own, model.reading, model.domain.axes)


def as_flags(options: Options) -> str:
    """Options of `ec.read`, as they are typed in a shell."""
    words = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, Mapping):
            for column, kinds in value.items():
                words += [_flag(flag, f"{column}={kind}") for kind in np.atleast_1d(kinds)]
        elif value is not None:
            words += [_flag(flag, str(each)) for each in np.atleast_1d(value)]
    return " ".join(words)


def _flag(name: str, value: str) -> str:
    return f"--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


@contextmanager
def complaints_about(path: Path) -> Iterator[None]:
    """Errors of reading, with the name of the file, and with options as the shell has them."""
    try:
        yield
    except Question as question:
        raise ValueError(f"{path.name}: {question.worded('give', as_flags)}") from question
    except ValueError as error:
        message = re.sub(rf"(?<=\b[Ss]et )(?=({'|'.join(asdict(Reading()))})\b)", "--", str(error))
        raise ValueError(f"{path.name}: {message}") from error


def read_sample(name: Path, options: Options) -> Sample:
    with on_disk(name.expanduser()) as path, complaints_about(name):
        return announced(regridded(read_path(path, hints_of(options)), options.get("grid")))


def read_variables(files: Sequence[Path], options: Options) -> dict[str, Sample]:
    """A sample for each file, or for each of the values of one file."""
    if not isinstance(values := options.get("value"), list):
        samples = {path.stem: read_sample(path, options) for path in files}
        if len(samples) < len(files):
            raise ValueError("Each file names a variable, so their names must differ.")
        return samples
    if len(files) > 1:
        raise ValueError("Give several files or several --value, not both.")
    with on_disk(files[0].expanduser()) as path:
        each = {value: {**options, "value": value, "values": values} for value in values}
        return {value: read_sample(path, own) for value, own in each.items()}


def announced(sample: Sample) -> Sample:
    print(f"Read {describe(sample)}", file=sys.stderr)
    return sample


def regridded(sample: Sample, grid: str | None) -> Sample:
    if grid is None:
        return sample
    curves = as_curves(sample, None, "--grid")
    ends = [number_or_word(end) for end in grid.split(":")]
    if len(ends) != 2 or any(isinstance(end, str) for end in ends):
        raise ValueError(f"--grid must be START:STOP, such as 850:1050, not {grid!r}.")
    return as_sample(curves, np.linspace(ends[0], ends[1], curves.values.shape[1]))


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


def as_spelled(sample: Sample, names: Sequence[str]) -> list[str]:
    """The covariates' names in the case that the file has them in."""
    columns = list(named_columns(sample.meta))
    known = {name.casefold(): name for name in columns} | {name: name for name in columns}
    for name in names:
        if name not in known and name.casefold() not in known:
            raise ValueError(f"There is no covariate {name!r}; the file has {columns or 'none'}.")
    return [known.get(name) or known[name.casefold()] for name in names]


def covariates(sample: Sample, names: Sequence[str]) -> dict[str, Any]:
    columns = named_columns(sample.meta)
    return {name: columns[own] for name, own in zip(names, as_spelled(sample, names))}


def protect(inputs: Sequence[Path], targets: Iterable[Path]) -> None:
    for target in targets:
        for source in (path for path in inputs if path.exists()):
            inside = source.is_dir() and target.parent.resolve() == source.resolve()
            if inside or (target.exists() and target.samefile(source)):
                raise ValueError(
                    f"Writing {target} would change the input {source}; choose another --output."
                )
