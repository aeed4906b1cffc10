"""`eigencurve score`: new data through a saved model."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.cli import inputs
from eigencurve.cli.options import Reading
from eigencurve.cli.results import outlier_columns
from eigencurve.data import Curves
from eigencurve.data.intake import Sample
from eigencurve.diagnostics import outliers
from eigencurve.io import export
from eigencurve.io.atomic import replacing
from eigencurve.io.store import load
from eigencurve.model import Model
from eigencurve.regression import Regression

#: Forcing these on a table of another layout would not fail, but misread it.
_LAYOUTS_FOUND_ANEW = [("layout", "rows"), ("layout", "columns"), ("layout", "variables")]


def _read(path: Path, reading: Reading, model: Model) -> Sample:
    """A file is read as the training file was, if it can be. Options take precedence."""
    earlier = {
        name: value
        for name, value in model.reading.items()
        if name not in ("grid", "header") and (name, value) not in _LAYOUTS_FOUND_ANEW
    }
    try:
        sample = inputs.read_sample(path, Reading(**earlier | inputs.given(reading)))
    except ValueError:
        sample = inputs.read_sample(
            path, Reading(**{"dayfirst": earlier.get("dayfirst"), **inputs.given(reading)})
        )
    # A column that the user has named is meant, whatever the training file called it.
    sample.reading = {
        name: value
        for name, value in sample.reading.items()
        if name not in {"time", "value"} & inputs.given(reading).keys()
    }
    fitted = model.domain.axes[0].names if model.domain.axes else None
    if fitted and isinstance(sample, Curves) and (own := sample.axes[0].names):
        return inputs.set_aside(sample, [name for name in own if name not in fitted])
    return sample


def run(
    path: Path, files: Sequence[Path], output: Path | None, as_json: bool, reading: Reading
) -> None:
    inputs.protect([path, *files], [output] if output else [])
    saved = load(path)
    model: Model = saved.model if isinstance(saved, Regression) else saved
    variables = list(model.domain.parts)
    if len(files) != max(len(variables), 1):
        wanted = f"a file for each of {', '.join(variables)}" if variables else "one file"
        raise ValueError(f"The model needs {wanted}.")
    if {file.stem for file in files} == set(variables):
        files = sorted(files, key=lambda file: variables.index(file.stem))
    samples = [_read(file, reading, model) for file in files]
    sample = model.conform(dict(zip(variables, samples)) if variables else samples[0])
    found = None if model.streamed else outliers(model, sample)
    scores = found.scores if found else model.transform(sample)
    columns: dict[str, Any] = dict(outlier_columns(found)) if found else {}
    if isinstance(saved, Regression):
        interval = saved.predict_interval(
            sample, inputs.covariates(sample, list(saved.covariates.levels)) or None
        )
        columns |= dict(zip(("prediction", "lower", "upper"), interval))
    table = {"id": sample.ids, **export.numbered("score", scores.T), **columns}
    if output:
        with replacing(output) as scratch:
            export.write_csv(table, str(scratch))
    if as_json:
        listed = {"ids": sample.ids.astype(str), "scores": scores, **columns}
        print(
            json.dumps(
                {"n_curves": len(sample)} | {k: np.asarray(v).tolist() for k, v in listed.items()}
            )
        )
    elif not output:
        export.write_csv(table, sys.stdout.buffer)
