"""`regress`: from a response to its family, the number of modes, and the fit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigencurve.data.checks import check_choice, refuse_options
from eigencurve.model import Model
from eigencurve.model.reference import Reference
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads
from eigencurve.regression.dependent import jackknife_root
from eigencurve.regression.family import CRITERIA, Estimate, Family
from eigencurve.regression.linear import Gaussian
from eigencurve.regression.logistic import Binomial, likelihood_ratio_p_values
from eigencurve.regression.odds import Logistic
from eigencurve.regression.outcome import Outcome
from eigencurve.regression.problem import Problem
from eigencurve.regression.results import Regression
from eigencurve.regression.selection import choose, held_out

#: A criterion drops modes whose effects are up to about their standard errors, so the chosen fit's
#: own band is too narrow. With this many more, little bias is left: see benchmarks/suites/outcomes.
_SPARE_MODES = 8
#: A criterion considers modes whose scores have at least this share of their variance.
_LEAST_SEEN = 0.02


def most_components(count: int, most: int = 30) -> int:
    """How many a criterion may choose from: near one for each curve, all reward fitting noise."""
    return min(most, max(count // 2, 1))


def regress(
    model: Model,
    response: Any,
    covariates: Any = None,
    criterion: str | None = None,
    *,
    family: str | None = None,
    event: Any = None,
) -> Regression:
    """Regress a response on the scores of any model, and on scalar covariates.

    Labelled input is matched to the curves by id, and anything else by position. Curves whose
    response is blank are left out, and counted. So are the outliers of a robust fit, unless the
    response is a label, which may be just what sets them apart.

    `response` has the shape (n,), and `covariates` is a table of n rows. `beta` has the shape of a
    component.

    Parameters
    ----------
    criterion : "gcv", "aic", "bic" or "cv", optional
        Use only the best leading components. By default all are used.
    family : "gaussian" or "binomial", optional
        Least squares, or logistic regression with Firth's penalty. By default the second if the
        response has two labels: text, booleans or whole numbers.
    event : label, optional
        The label whose probability is modelled. By default the later of the two: in a category's
        own order, or else ascending.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> fit = ec.regress(ec.fit(heights, age, 3), children["sex"])
    >>> fit.family, fit.cv_accuracy > 0.9
    ('binomial', True)
    """
    model.require_scores("A regression")
    return regress_outcome(
        model, Outcome.of(model.roster, response), covariates, criterion, family, event
    )


@blas_threads(1)
def regress_outcome(
    model: Model,
    outcome: Outcome,
    covariates: Any,
    criterion: str | None,
    family: str | None,
    event: Any = None,
) -> Regression:
    if criterion is not None:
        check_choice(criterion, "criterion", CRITERIA)
        model = _with_seen_modes(model)
    if family is None:
        family = "binomial" if outcome.is_binary or event is not None else "gaussian"
    check_choice(family, "family", ("gaussian", "binomial"))
    if family == "gaussian":
        refuse_options("to the gaussian family", event=event)
        outcome = outcome.without(model.scorer.left_out_rows)
        problem = Problem.of(model, outcome.numbers(), outcome.rows, covariates)
        k = choose(Gaussian(), problem, criterion) if criterion else None
        return least_squares(model, problem, outcome, criterion, k)
    if len(outcome.labels) > 2:
        raise ValueError(outcome.too_many_labels())
    criterion = "cv" if criterion == "gcv" else criterion  # labels have no short cut to it
    outcome = outcome if event is None else outcome.with_event(event)
    problem = Problem.of(model, outcome.indicators()[:, -1], outcome.rows, covariates)
    k = choose(Binomial(), problem, criterion) if criterion else None
    return _selected(Binomial(), _logistic, model, problem, outcome, criterion, k)


def _with_seen_modes(model: Model) -> Model:
    """A few visits show next to nothing of late modes, which a criterion would pick by chance."""
    is_seen = model.scores.var(axis=0) >= _LEAST_SEEN * model.eigenvalues
    return model.truncate(int(np.flatnonzero(is_seen).max(initial=0)) + 1)


def least_squares(
    model: Model,
    problem: Problem,
    outcome: Outcome,
    criterion: str | None = None,
    k: int | None = None,
) -> Regression:
    return _selected(Gaussian(), _linear, model, problem, outcome, criterion, k)


def _selected(
    family: Family,
    fit: Callable[[Model, Problem, Outcome], Regression],
    model: Model,
    problem: Problem,
    outcome: Outcome,
    criterion: str | None,
    k: int | None,
) -> Regression:
    """The fit with the `k` modes that the criterion chose, and what allows for that choice."""
    k = k or model.n_components
    widest = min(k + _SPARE_MODES, problem.most)
    chosen, wider = fit(model.truncate(k), problem.truncate(k), outcome), None
    if widest > k:
        wider = _for_band(fit(model.truncate(widest), problem.truncate(widest), outcome))
    return replace(
        chosen,
        response_name=outcome.name,
        blank_rows=np.delete(np.arange(model.n_curves), outcome.rows),
        criterion=criterion,
        wider=wider,
        validation=Reference.later(partial(held_out, family, problem, criterion, k, model)),
    )


def _for_band(fit: Regression) -> Regression:
    """Without tests, which saving would otherwise work out."""
    return replace(fit, tests=None) if isinstance(fit, Logistic) else fit


def _linear(model: Model, problem: Problem, outcome: Outcome) -> Regression:
    estimate = Gaussian().estimate(problem)
    residuals = estimate.linearised[1]
    return Regression(model, **_fields(problem, estimate, problem.response - residuals))


def _logistic(model: Model, problem: Problem, outcome: Outcome) -> Logistic:
    estimate = Binomial().estimate(problem)
    fitted = Binomial().mean(problem.q @ estimate.coefficients)
    # A trend separates labels that persist, and leaves no residuals to show that they do.
    unexplained = problem.q * (problem.response - problem.response.mean())[:, None]
    fields = _fields(problem, estimate, fitted, problem.dependence.obstacle(unexplained))
    test = partial(likelihood_ratio_p_values, problem, estimate.coefficients)
    tests = Reference.later(test) if problem.dependence.is_independent else None
    return Logistic(model, **fields, labels=outcome.labels, tests=tests)


def _fields(
    problem: Problem, estimate: Estimate, fitted: Array, caveat: str | None = None
) -> dict[str, Any]:
    """What both families report, with errors that allow for subjects or a series."""
    factor, units = estimate.error_factor, 0
    if not problem.dependence.is_independent:
        q, residuals, back = estimate.linearised
        influence = q * residuals[:, None]
        codes = problem.dependence.units(influence)
        caveat = caveat or problem.dependence.obstacle(influence)
        factor, units = back @ jackknife_root(q, residuals, codes), int(codes.max()) + 1
    to_terms = problem.to_terms()
    return {
        "covariates": problem.covariates,
        "coefficients": to_terms @ estimate.coefficients,
        "error_factor": np.full_like(factor, np.nan) if caveat else to_terms @ factor,
        "fitted_values": fitted,
        "residuals": problem.response - fitted,
        "units": units,
        "caveat": caveat,
    }
