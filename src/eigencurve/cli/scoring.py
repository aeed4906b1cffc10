"""`eigencurve score`: new data through a saved model."""

import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.cli import inputs
from eigencurve.cli.options import Reading
from eigencurve.data import Curves
from eigencurve.data.checks import check_level, refuse_options
from eigencurve.data.intake import Sample
from eigencurve.data.tables.hints import Options, Question
from eigencurve.diagnostics import outliers
from eigencurve.io import export
from eigencurve.io.files import on_disk
from eigencurve.io.reading import read_path
from eigencurve.io.store import load
from eigencurve.model import Model
from eigencurve.regression import Regression

#: Forcing these on a table of another layout would not fail, but misread it.
_LAYOUTS_FOUND_ANEW = ("rows", "columns", "variables")
#: These say what is data, so they hold for a table of any layout.
_ALWAYS_KEPT = ("dayfirst", "where", "exclude", "missing")


def _attempts(trained: Options) -> list[Options]:
    """The training file's options; and, for a file that they do not suit, those that suit any."""
    earlier = {name: value for name, value in trained.items() if name not in ("grid", "header")}
    if earlier.get("layout") in _LAYOUTS_FOUND_ANEW and "cut" not in earlier:
        del earlier["layout"]
    return [earlier, {name: earlier[name] for name in _ALWAYS_KEPT if name in earlier}]


def _answered(path: Path, options: Options, model: Model) -> Sample:
    """The model itself settles a question of form, if only one answer suits it."""
    try:
        return read_path(path, inputs.hints_of(options, model))
    except Question as question:
        trained = model.reading.get("layout")
        answers = [c for c in question.choices if c == {"layout": trained} or "dayfirst" in c]
        suitable = []
        for answer in answers:
            with suppress(ValueError):
                sample = read_path(path, inputs.hints_of({**options, **answer}, model))
                model.conform(inputs.set_aside(sample, _not_fitted(sample, model)))
                suitable.append(sample)
        if len(suitable) != 1:
            raise
        return suitable[0]


def _not_fitted(sample: Sample, model: Model) -> list[str]:
    """The variables of a table that a model of variables does not have."""
    own, fitted = isinstance(sample, Curves) and sample.variables, model.domain.variables
    return [name for name in own if name not in fitted] if own and fitted else []


def _read(name: Path, reading: Reading, model: Model) -> Sample:
    """A file is read as the training file was, if it can be. Options take precedence."""
    first, second = ({**earlier, **inputs.given(reading)} for earlier in _attempts(model.reading))
    with on_disk(name.expanduser()) as path, inputs.complaints_about(name):
        try:
            sample = _answered(path, first, model)
        except ValueError as error:
            try:
                sample = _answered(path, second, model)
            except ValueError as other:
                # A question under the model's own options has the remedy that suits the model.
                raise (error if isinstance(error, Question) else other) from None
        sample = inputs.announced(inputs.regridded(sample, reading.grid))
    # A column that the user has named is meant, whatever the training file called it.
    sample.reading = {
        name: value
        for name, value in sample.reading.items()
        if name not in {"time", "value"} & inputs.given(reading).keys()
    }
    return inputs.set_aside(sample, _not_fitted(sample, model))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold()))


def _in_order_of(variables: list[str], files: Sequence[Path]) -> list[Path]:
    """A file belongs to the variable that it names: temp_2024.csv to temp, or to temp_2023."""
    if {file.stem for file in files} == set(variables):
        return sorted(files, key=lambda file: variables.index(file.stem))
    shared = set.intersection(*map(_words, variables))
    owners: dict[str, Path] = {}
    for file in files:
        mentions = [len(_words(file.stem) & (_words(name) - shared)) for name in variables]
        if mentions.count(max(mentions)) > 1:
            continue
        name = variables[mentions.index(max(mentions))]
        if owners.setdefault(name, file) is not file:
            raise ValueError(
                f"{owners[name].name} and {file.name} both seem to hold {name!r}; name the files "
                f"after the variables {', '.join(variables)}."
            )
    others = (file for file in files if file not in owners.values())
    ordered = [owners.get(name) or next(others) for name in variables]
    pairs = ", ".join(f"{file.name} as {name}" for file, name in zip(ordered, variables))
    print(f"Taking {pairs}.", file=sys.stderr)
    return ordered


def _new_data(files: Sequence[Path], reading: Reading, model: Model) -> Any:
    """A sample; or one for each variable, from its own file or from the values of one file."""
    variables = list(model.domain.parts)
    if variables and len(files) == 1 and isinstance(model.reading.get("value"), list | tuple):
        with on_disk(files[0].expanduser()) as path:
            names = reading.value or variables
            return {name: _read(path, replace(reading, value=[name]), model) for name in names}
    if len(files) != max(len(variables), 1):
        wanted = f"a file for each of {', '.join(variables)}" if variables else "one file"
        raise ValueError(f"The model needs {wanted}.")
    if len(variables) > 1:
        files = _in_order_of(variables, files)
    samples = [_read(file, reading, model) for file in files]
    return dict(zip(variables, samples)) if variables else samples[0]


def _for_json(values: Any) -> Any:
    """JSON has no infinity, so a limit that too few curves leave open is null."""
    array = np.asarray(values)
    if array.dtype.kind != "f":
        return array.tolist()
    return np.ma.masked_invalid(array).tolist()


def run(
    path: Path,
    files: Sequence[Path],
    output: Path | None,
    level: float | None,
    as_json: bool,
    reading: Reading,
) -> None:
    inputs.protect([path, *files], [output] if output else [])
    at_level: dict[str, Any] = {} if level is None else {"level": check_level(level)}
    saved = load(path)
    model = saved.model if isinstance(saved, Regression) else saved
    if not isinstance(model, Model):
        raise ValueError(f"{path} holds several models, or a forecast; save one model by itself.")
    if model.streamed:
        refuse_options("to a streamed model, which flags nothing", **{"--level": level})
    sample = model.conform(_new_data(files, reading, model))
    found = None if model.streamed else outliers(model, sample, **at_level)
    scores = found.scores if found else model.transform(sample)
    columns: dict[str, Any] = found.columns if found else {}
    if isinstance(saved, Regression):
        covariates = inputs.covariates(sample, list(saved.covariates.levels)) or None
        interval = saved.predict_interval(sample, covariates, **at_level)
        columns |= dict(zip(("prediction", "lower", "upper"), interval))
    table = {"id": sample.ids, **export.numbered("score", scores.T), **columns}
    if output:
        export.save_csv(table, output)
    if as_json:
        listed = {"ids": sample.ids.astype(str), "scores": scores, **columns}
        print(json.dumps({"n_curves": len(sample)} | {k: _for_json(v) for k, v in listed.items()}))
    elif not output:
        export.write_csv(table, sys.stdout.buffer)
