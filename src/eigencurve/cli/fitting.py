"""`eigencurve fit`: a model of some files, and the further results that were asked of it."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from eigencurve.cli import cluster, inputs, methods
from eigencurve.cli.options import Extras, Method, Reading
from eigencurve.cli.results import Results, announce, file_names, stale
from eigencurve.clustering import kmeans_scores
from eigencurve.data.arrays import named_columns
from eigencurve.data.checks import check_level, refuse_options
from eigencurve.data.intake import Sample, as_curves
from eigencurve.diagnostics import outliers
from eigencurve.io import export
from eigencurve.model import Model, Selection
from eigencurve.regression.fitting import most_components, regress
from eigencurve.regression.outcome import Outcome
from eigencurve.regression.results import Regression
from eigencurve.rotation import varimax
from eigencurve.uncertainty import bootstrap

_LEVELS = ("between", "within")
#: The same model with this many modes, for a regression that chooses its own number.
Refit = Callable[[int], Model]


def _regression(
    sample: Sample, model: Model, refit: Refit | None, extras: Extras
) -> Regression | None:
    if extras.response is None:
        return None
    response = inputs.covariates(sample, [extras.response])
    covariates = inputs.covariates(sample, extras.covariates or ()) or None
    regress_on = partial(regress, family=extras.response_family, event=extras.event)
    if refit is None:
        return regress_on(model, response, covariates, extras.criterion)
    # The modes that predict best are often small ones, beyond 95% of the variance.
    wider = refit(most_components(len(Outcome.of(model.roster, response).rows)))
    return regress_on(
        replace(wider, reading=model.reading), response, covariates, extras.criterion or "gcv"
    )


def analyse(data: Any, method: Method, reading: Reading, extras: Extras) -> Results:
    model = methods.model(data, method, inputs.number_or_word(method.n_components), extras.in_mean)
    refit = partial(methods.model, data, method) if method.n_components is None else None
    return _results(data, model, refit, reading, extras)


def _results(
    data: Any, model: Model, refit: Refit | None, reading: Reading, extras: Extras
) -> Results:
    found = {"exclude": []} if isinstance(data, dict) else data.reading
    model = varimax(model) if extras.rotate else model
    model = replace(model, reading={**found, **inputs.given(reading)})
    sample = model.conform(data)
    unusual, bands, clusters = outliers(model, sample), None, None
    if extras.bootstrap:
        bands = bootstrap(model, sample, extras.level or 0.95, extras.seed)
    if extras.clusters is not None:
        clusters = kmeans_scores(model, extras.clusters, seed=extras.seed)
    regression = _regression(sample, model, refit, extras)
    return Results(model, sample, unusual, bands, clusters, regression, model.effects)


def _level(data: Any, method: Method, name: str, count: int) -> Model:
    return getattr(methods.levels(data, method, count), name)


def _publish_levels(
    data: Any,
    method: Method,
    reading: Reading,
    extras: Extras,
    output: Path,
    title: str,
    as_json: bool,
) -> None:
    """A response that never changes within a subject is regressed between them; another, within."""
    counts = methods.counts(method)
    levels = methods.levels(data, method, counts if len(counts) > 1 else counts[0], extras.in_mean)
    constant = named_columns(levels.between.conform(data).meta) if extras.response else {}
    is_constant = (extras.response or "").casefold() in map(str.casefold, constant)
    responding = "between" if is_constant else "within"
    found = {}
    for name in _LEVELS:
        own = extras if name == responding else replace(extras, response=None)
        refit = partial(_level, data, method, name) if method.n_components is None else None
        results = _results(data, getattr(levels, name), refit, reading, own)
        found[name] = own, replace(results, effects=levels.effects)

    def reliability(folder: Path) -> None:
        export.write_csv(export.reliability_table(levels), str(folder / "reliability.csv"))

    written = {
        name: results.write(output / name, own, f"{title}, {name} subjects", reliability)
        for name, (own, results) in found.items()
    }
    if as_json:
        facts = {name: found[name][1].facts(output / name, written[name]) for name in _LEVELS}
        print(json.dumps({"between_share": levels.between_share, **facts}))
    else:
        print(levels.headline, *(results.as_text() for _, results in found.values()), sep="\n\n")
    for name in _LEVELS:
        announce(output / name, written[name], as_json)


def _check(files: Sequence[Path], output: Path, method: Method, extras: Extras) -> None:
    """What can be refused before any file is read."""
    for count in methods.counts(method):
        Selection.of(count)
    if extras.response is None:
        refuse_options(
            "without --response",
            **{"--criterion": extras.criterion, "--event": extras.event},
            **{"--response-family": extras.response_family},
        )
    if extras.level is not None:
        refuse_options("without --bootstrap", **{"--level": not extras.bootstrap})
        check_level(extras.level)
    if output.exists() and not output.is_dir():
        raise ValueError(f"--output must be a folder, but {output} is a file.")
    if not method.levels:
        refuse_options("without --levels", **{"--occasions": method.occasions})
    names = file_names(extras) + ["reliability.csv"] * method.levels
    for folder in [output / name for name in _LEVELS] if method.levels else [output]:
        inputs.protect(files, [*(folder / name for name in names), *stale(folder, extras)])


def run(
    files: Sequence[Path],
    output: Path,
    as_json: bool,
    method: Method,
    reading: Reading,
    extras: Extras,
) -> None:
    _check(files, output, method, extras)
    aside = [
        name for name in (extras.response, method.occasions, *(extras.covariates or ())) if name
    ]
    found = inputs.read_variables(files, inputs.given(reading))
    samples = {name: inputs.set_aside(sample, aside) for name, sample in found.items()}
    data = samples if len(samples) > 1 else next(iter(samples.values()))
    title = f"Modes of variation in {', '.join(path.resolve().name for path in files)}"
    with ExitStack() as stack:
        if method.scheduler is not None and not isinstance(data, dict):
            curves = as_curves(data, None, "--scheduler")
            data = stack.enter_context(cluster.on_cluster(method.scheduler, files[0], curves))
        if method.levels:
            _publish_levels(data, method, reading, extras, output, title, as_json)
        else:
            analyse(data, method, reading, extras).publish(output, extras, title, as_json)
