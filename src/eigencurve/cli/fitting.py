"""`eigencurve fit`: from options to a model and what was asked of it."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from eigencurve.alignment import fit_elastic
from eigencurve.alignment.fpca import Elastic
from eigencurve.cli import inputs
from eigencurve.cli.options import Extras, Method, Reading
from eigencurve.cli.results import Results, announce, file_names, stale
from eigencurve.clustering import kmeans_scores
from eigencurve.data import Curves
from eigencurve.data.arrays import named_columns
from eigencurve.data.checks import check_level, refuse_options
from eigencurve.data.intake import Sample, as_curves
from eigencurve.data.variables import as_variables
from eigencurve.dense.methods import Dense, Smooth
from eigencurve.dense.variables import Multivariate, Vector
from eigencurve.diagnostics import outliers
from eigencurve.fitting import fit, fit_multivariate, pca
from eigencurve.io import export
from eigencurve.joint import Joint
from eigencurve.model import Method as Recipe
from eigencurve.model import Model, Selection
from eigencurve.multilevel import Levels, fit_multilevel
from eigencurve.regression.fitting import most_components, regress
from eigencurve.regression.outcome import Outcome
from eigencurve.regression.results import Regression
from eigencurve.rotation import varimax
from eigencurve.sparse.methods import Pace
from eigencurve.uncertainty import bootstrap

_LEVELS = ("between", "within")
#: The same model with this many modes, for a regression that chooses its own number.
Refit = Callable[[int], Model]


def _only(options: Method, *methods: Recipe) -> None:
    """Refuse every option that was set and applies to none of these methods."""
    allowed = {
        "n_components",
        "method",
        "levels",
        "occasions",
        *(name for each in methods for name in each.options),
    }
    if "periodic" in allowed:
        allowed.add("period")
    unset = vars(Method())
    changed = {
        f"--{name}": value != unset[name]
        for name, value in vars(options).items()
        if name not in allowed
    }
    refuse_options(f"to {methods[0].title}", **changed)


def _model(data: Any, options: Method, count: Any, in_mean: list[str] | None = None) -> Model:
    """`in_mean` names the covariates that the mean depends on."""
    adjusted = {"--covariates without --response": in_mean}
    if isinstance(data, dict):
        _only(replace(options, family="gaussian"), Multivariate(), Joint({}))
        other_method = options.method not in ("auto", "dense")
        refuse_options("to several variables", **{"--method": other_method}, **adjusted)
        scale = options.scale is not False
        return fit_multivariate(
            data, count, scale, smooth=options.smooth, robust=options.robust, family=options.family
        )
    named = isinstance(data, Curves) and data.variables
    if options.method == "vector" or (named and options.method == "auto"):
        _only(options, Vector())
        if in_mean:
            refuse_options("with covariates in the mean", **{"--scale": options.scale})
            table, names = as_variables(data), inputs.as_spelled(data, in_mean)
            return fit(table, n_components=count, robust=options.robust, covariates=names)
        return pca(data, count, bool(options.scale), robust=options.robust)
    if options.method == "elastic" or (options.method == "auto" and options.kind):
        kind, smooth = options.kind or "joint", options.smooth is not False
        method = Elastic(kind, options.balance, options.penalty or 0.0, smooth)
        _only(options, method)
        refuse_options(f"to {method.title}", **adjusted)
        return fit_elastic(data, None, count, **method.settings)
    _only(replace(options, family="gaussian"), Dense(), Smooth(), Pace())  # ec.fit checks a family
    if not options.smooth:
        refuse_options("without --smooth", **{"--penalty": options.penalty})
    widths = [inputs.number_or_word(width) for width in options.bandwidth or ()]
    return fit(
        data,
        n_components=count,
        smooth=bool(options.smooth) if options.penalty is None else options.penalty,
        periodic=options.periodic if options.period is None else options.period,
        method=options.method,
        quadrature=options.quadrature,
        bandwidth=widths[0] if len(widths) == 1 else widths or None,
        robust=options.robust,
        covariates=inputs.as_spelled(data, in_mean) if in_mean else None,
        family=options.family,
    )


def _counts(options: Method) -> list[Any]:
    given = options.n_components
    return list(
        map(inputs.number_or_word, given.split(",") if given and options.levels else [given])
    )


def _levels(data: Any, options: Method, count: Any, in_mean: list[str] | None = None) -> Levels:
    _only(replace(options, family="gaussian"), Smooth())
    refused = {
        "Several variables": isinstance(data, dict),
        "--method": options.method != "auto",
        "--quadrature": options.quadrature != "auto",
        "--robust": options.robust,
    }
    refuse_options("with --levels", **refused)
    return fit_multilevel(
        data,
        n_components=count,
        occasions=options.occasions,
        smooth=options.smooth if options.penalty is None else options.penalty,
        periodic=options.periodic if options.period is None else options.period,
        covariates=inputs.as_spelled(data, in_mean) if in_mean else None,
        family=options.family,
    )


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
    model = _model(data, method, inputs.number_or_word(method.n_components), extras.in_mean)
    refit = partial(_model, data, method) if method.n_components is None else None
    return _results(data, model, refit, reading, extras)


def _results(
    data: Any, model: Model, refit: Refit | None, reading: Reading, extras: Extras
) -> Results:
    found = {"exclude": []} if isinstance(data, dict) else data.reading
    model = replace(
        varimax(model) if extras.rotate else model, reading={**found, **inputs.given(reading)}
    )
    sample = model.conform(data)
    return Results(
        model,
        sample,
        outliers(model, sample),
        bootstrap(model, sample, extras.level or 0.95, extras.seed) if extras.bootstrap else None,
        None
        if extras.clusters is None
        else kmeans_scores(model, extras.clusters, seed=extras.seed),
        _regression(sample, model, refit, extras),
        model.effects,
    )


def _level(data: Any, method: Method, name: str, count: int) -> Model:
    return getattr(_levels(data, method, count), name)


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
    counts = _counts(method)
    levels = _levels(data, method, counts if len(counts) > 1 else counts[0], extras.in_mean)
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


def run(
    files: Sequence[Path],
    output: Path,
    as_json: bool,
    method: Method,
    reading: Reading,
    extras: Extras,
) -> None:
    for count in _counts(method):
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
            data = stack.enter_context(inputs.on_cluster(method.scheduler, files[0], curves))
        if method.levels:
            _publish_levels(data, method, reading, extras, output, title, as_json)
        else:
            analyse(data, method, reading, extras).publish(output, extras, title, as_json)
