"""`eigencurve forecast`: the next curves of a series in a file."""

import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from eigencurve.cli import inputs
from eigencurve.cli.options import Ahead, Reading
from eigencurve.cli.pictures import save_picture
from eigencurve.forecasting import Forecast, forecast
from eigencurve.io import export
from eigencurve.report import write_report


def _table(found: Forecast) -> export.Columns:
    """A row for each step and point."""
    domain, steps = found.model.domain, len(found.ids)
    results = {"fitted": found.fitted, "lower": found.lower, "upper": found.upper}
    points = export.coordinates(domain, taken=["id", *results])
    return {
        "id": found.ids.repeat(domain.size),
        **{name: np.tile(column, steps) for name, column in points.items()},
        **{name: domain.flatten(values).ravel() for name, values in results.items()},
    }


def run(file: Path, output: Path | None, as_json: bool, ahead: Ahead, reading: Reading) -> None:
    inputs.protect([file], filter(None, [output, ahead.plot, ahead.report]))
    sample = inputs.read_sample(file, inputs.given(reading))
    found = forecast(sample, None, ahead.steps, ahead.season, ahead.level, family=ahead.family)
    print(found, file=sys.stderr)
    if ahead.plot:
        from eigencurve import plot

        save_picture(partial(plot.forecast, found, sample), ahead.plot)
    if ahead.report:
        title = f"Forecast of {file.resolve().name}"
        write_report(found.model, sample, ahead.report, title=title, forecast=found)
    table = _table(found)
    if output:
        export.save_csv(table, output)
    if as_json:
        facts = {"season": found.season, "backtest": found.backtest and asdict(found.backtest)}
        print(json.dumps(facts | {name: column.tolist() for name, column in table.items()}))
    elif not output:
        export.write_csv(table, sys.stdout.buffer)
