"""`eigencurve fit`: from options to a model and what was asked of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigencurve.alignment import fit_elastic
from eigencurve.alignment.fpca import Elastic
from eigencurve.cli import inputs
from eigencurve.cli.options import Extras, Method, Reading
from eigencurve.cli.results import Results, file_names, stale
from eigencurve.clustering import kmeans_scores
from eigencurve.data import Curves
from eigencurve.data.arrays import finite_vector
from eigencurve.data.checks import check_level, refuse_options
from eigencurve.data.intake import as_curves
from eigencurve.dense.methods import Dense, Smooth
from eigencurve.dense.variables import Multivariate, Vector
from eigencurve.diagnostics import outliers
from eigencurve.fitting import fit, fit_multivariate, pca
from eigencurve.model import Method as Recipe
from eigencurve.model import Model, Selection
from eigencurve.regression.linear import Regression, most_components, regress
from eigencurve.rotation import varimax
from eigencurve.sparse.methods import Pace
from eigencurve.uncertainty import bootstrap


def _only(options: Method, *methods: Recipe) -> None:
    """Refuse every option that was set and applies to none of these methods."""
    allowed = {"n_components", "method", *(name for each in methods for name in each.options)}
    if "periodic" in allowed:
        allowed.add("period")
    unset = vars(Method())
    changed = {
        f"--{name}": value != unset[name]
        for name, value in vars(options).items()
        if name not in allowed
    }
    refuse_options(f"to {methods[0].title}", **changed)


def _model(data: Any, options: Method, count: Any) -> Model:
    if isinstance(data, dict):
        _only(options, Multivariate())
        refuse_options("to several files", **{"--method": options.method not in ("auto", "dense")})
        return fit_multivariate(data, count, options.scale is not False, robust=options.robust)
    named = isinstance(data, Curves) and data.variables
    if options.method == "vector" or (named and options.method == "auto"):
        _only(options, Vector())
        return pca(data, count, bool(options.scale), robust=options.robust)
    if options.method == "elastic" or (options.method == "auto" and options.kind):
        kind, smooth = options.kind or "joint", options.smooth is not False
        method = Elastic(kind, options.balance, options.penalty or 0.0, smooth)
        _only(options, method)
        return fit_elastic(data, None, count, **method.settings)
    _only(options, Dense(), Smooth(), Pace())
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
    )


def _regression(data: Any, model: Model, method: Method, extras: Extras) -> Regression | None:
    if extras.response is None:
        return None
    sample = model.conform(data)
    response = inputs.covariates(sample, [extras.response])[extras.response]
    response = finite_vector(response, f"The response {extras.response!r}")
    covariates = inputs.covariates(sample, extras.covariates or ()) or None
    if method.n_components is not None:
        return regress(model, response, covariates, extras.criterion)
    # The modes that predict best are often small ones, beyond 95% of the variance.
    wider = _model(data, method, most_components(len(sample)))
    return regress(
        replace(wider, reading=model.reading), response, covariates, extras.criterion or "gcv"
    )


def analyse(data: Any, method: Method, reading: Reading, extras: Extras) -> Results:
    model = _model(data, method, inputs.number_or_word(method.n_components))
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
        _regression(data, model, method, extras),
    )


def run(
    files: Sequence[Path],
    output: Path,
    as_json: bool,
    method: Method,
    reading: Reading,
    extras: Extras,
) -> None:
    Selection.of(inputs.number_or_word(method.n_components))
    if extras.response is None:
        refuse_options(
            "without --response",
            **{"--covariates": extras.covariates, "--criterion": extras.criterion},
        )
    if extras.level is not None:
        refuse_options("without --bootstrap", **{"--level": not extras.bootstrap})
        check_level(extras.level)
    if output.exists() and not output.is_dir():
        raise ValueError(f"--output must be a folder, but {output} is a file.")
    inputs.protect(files, [*(output / name for name in file_names(extras)), *stale(output, extras)])
    aside = [name for name in (extras.response, *(extras.covariates or ())) if name]
    samples = {
        path.stem: inputs.set_aside(inputs.read_sample(path, inputs.given(reading)), aside)
        for path in files
    }
    if len(samples) < len(files):
        raise ValueError("Each file names a variable, so their names must differ.")
    data = samples if len(files) > 1 else samples[files[0].stem]
    title = f"Modes of variation in {', '.join(path.resolve().name for path in files)}"
    if method.scheduler is None or isinstance(data, dict):
        analyse(data, method, reading, extras).publish(output, extras, title, as_json)
        return
    with inputs.on_cluster(
        method.scheduler, files[0], as_curves(data, None, "--scheduler")
    ) as curves:
        analyse(curves, method, reading, extras).publish(output, extras, title, as_json)
