"""A regression: what goes with the response, and how well held-out rows are predicted."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.model.view import Chart, Layer
from eigencurve.numerics import Array
from eigencurve.regression import Regression
from eigencurve.report.charts import Drawing, drawing
from eigencurve.report.parts import Part, Table, measure, number
from eigencurve.report.study import Study

#: The points of one label are spread over this share of the way to the other.
_JITTER = 0.5


def part(study: Study, fit: Regression) -> Part:
    hint = (
        f"Where the coefficient's band is above zero, a higher value there predicts higher "
        f"{fit.linear_name}. Cross-validation predicts each {study.noun} from a regression that "
        "has not seen it, so judge by those figures."
    )
    findings = [f"{fit.headline}. {_performance(fit)}", *fit.remarks]
    try:
        rows = study.sample.roster.positions_among(fit.model.ids, "regression")
    except ValueError:
        plots = []
        hint += f" It was fitted to other {study.nouns} than these, so they are not plotted."
    else:
        plots = [_predictions(fit, rows[study.points])]
        hint += f" Each point is one {study.noun}: click it to see which."
    drawings, tables = [_coefficient(study, fit)], [_measures(fit), _terms(fit)]
    return Part("regression", fit.title, hint, findings, drawings, tables, plots)


def _is_validated(fit: Regression) -> bool:
    """Models saved in format 1 were not."""
    return bool(np.isfinite(fit.cv_predictions).any())


def _performance(fit: Regression) -> str:
    if not _is_validated(fit):
        return "It was not cross-validated."
    measures = ", ".join(f"{name} {number(held)}" for name, (_, held) in fit.measures.items())
    return f"Cross-validated: {measures}."


def _measures(fit: Regression) -> Table:
    rows = [(name, *map(number, pair)) for name, pair in fit.measures.items()]
    return Table(("Measure", "As fitted", "Cross-validated"), rows)


def _terms(fit: Regression) -> Table:
    rows = [
        (term, number(estimate, 4), f"{number(lower)} to {number(upper)}", _p_value(p))
        for term, estimate, _, lower, upper, p in fit.table().itertuples()
    ]
    return Table(("Term", "Estimate", "95% interval", "p-value"), rows)


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 2)


def _coefficient(study: Study, fit: Regression) -> Drawing:
    domain, (beta, lower, upper) = fit.model.space.domain, fit.band()
    layer = Layer("coefficient, with 95% band", beta, band=(lower, upper))
    chart = Chart("", domain, [layer], f"effect of {{}} on {fit.linear_name}", is_signed=True)
    if study.deviations is not None and domain.shape == study.model.domain.shape:
        unit_name = f"{fit.linear_name} for one SD"
        chart = replace(chart, unit=1 / study.deviations, unit_name=unit_name)
    return drawing(chart)


def _predictions(fit: Regression, rows: Array) -> dict[str, Any]:
    """`rows` are those of the model's curves. One whose response is blank has no point."""
    how = "cross-validated" if _is_validated(fit) else "as fitted"
    predicted = fit.cv_predictions if _is_validated(fit) else fit.fitted_values
    table = np.full((2, fit.model.n_curves), np.nan)
    table[:, fit.rows] = predicted, fit.observed
    x = measure(f"{fit.prediction_name}, {how}", table[0, rows])
    y = measure(f"observed {fit.response_name}", table[1, rows])
    if not fit.label_names:
        return {"x": x, "y": y, "diagonal": True, "note": "On the line, a prediction is exact."}
    jitter = _JITTER * (np.random.default_rng(0).random(len(rows)) - 0.5)
    note = f"Right of the line, {fit.response_name}={fit.label_names[1]} is predicted."
    y |= {"names": fit.label_names, "jitter": jitter}
    return {"x": x, "y": y, "threshold": 0.5, "note": note}
