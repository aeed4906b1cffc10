"""From the options of `eigencurve fit` to the call that fits. Needless ones are refused."""

from dataclasses import replace
from typing import Any

from eigencurve.alignment import fit_elastic
from eigencurve.alignment.fpca import Elastic
from eigencurve.cli import inputs
from eigencurve.cli.options import Method
from eigencurve.data import Curves
from eigencurve.data.checks import refuse_options
from eigencurve.data.variables import as_variables
from eigencurve.dense.methods import Dense, Smooth
from eigencurve.dense.variables import Multivariate, Vector
from eigencurve.fitting import fit, fit_multivariate, pca
from eigencurve.joint import Joint
from eigencurve.model import Method as Recipe
from eigencurve.model import Model
from eigencurve.multilevel import Levels, fit_multilevel
from eigencurve.sparse.methods import Pace


def _only(options: Method, *methods: Recipe) -> None:
    """Refuse every option that was set and applies to none of these methods."""
    allowed = {"n_components", "method", "levels", "occasions"}
    allowed |= {name for each in methods for name in each.options}
    if "periodic" in allowed:
        allowed.add("period")
    unset = vars(Method())
    changed = {
        f"--{name}": value != unset[name]
        for name, value in vars(options).items()
        if name not in allowed
    }
    refuse_options(f"to {methods[0].title}", **changed)


def model(data: Any, options: Method, count: Any, in_mean: list[str] | None = None) -> Model:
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


def counts(options: Method) -> list[Any]:
    """What -k asks for: one value, or with --levels perhaps one for each level."""
    given = options.n_components
    words = given.split(",") if given and options.levels else [given]
    return [inputs.number_or_word(word) for word in words]


def levels(data: Any, options: Method, count: Any, in_mean: list[str] | None = None) -> Levels:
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
