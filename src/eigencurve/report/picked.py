"""The picked curve: what was observed, beside the mean and what the model makes of it."""

from dataclasses import replace

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.data.intake import Sample
from eigencurve.model import Model
from eigencurve.model.view import LEVEL, Chart, Layer, at_visits, visit_layers
from eigencurve.numerics import Array
from eigencurve.report.charts import Drawing, Frame, drawing, joined, picked_size
from eigencurve.report.study import BLOCK_VALUES, Study

#: The page holds about these many values of curves, some 4 MB; but never fewer curves than these.
_MOST_VALUES, _LEAST_CURVES = 620_000, 12


def _has_bands(model: Model, sample: Sample) -> bool:
    """Whether curves are predicted from what was seen of them, not just projected."""
    is_predicted = isinstance(sample, SparseCurves) or model.scorer.predicts_scores
    return is_predicted and model.recipe.view.has_trajectories and model.domain.is_curve


def room(study: Study) -> int:
    """For how many curves. A few that are spread over the sample tell their size."""
    few = study.points[:: len(study.points) // 4 + 1]
    size = picked_size(map(drawing, _charts(study, few))) / len(few)
    return max(int(_MOST_VALUES / size), _LEAST_CURVES)


def drawings(study: Study, rows: Array, salience: Array | None) -> list[Drawing]:
    """`salience` is on the model's domain; see `Frame`."""
    domain = study.model.domain
    blocks = np.array_split(rows, min(len(rows) * domain.size // BLOCK_VALUES + 1, len(rows)))

    def thinned(chart: Chart) -> Drawing:
        own = salience if chart.domain.shape == domain.shape else None
        return drawing(chart, Frame(chart.domain, own))

    drawn = [list(map(thinned, _charts(study, block))) for block in blocks]
    places = np.searchsorted(study.points, rows)
    return [joined(list(own)) | {"rows": places} for own in zip(*drawn)]


def _charts(study: Study, rows: Array) -> list[Chart]:
    model, sample = study.model, study.sample.take(rows)
    mean = Layer(f"mean of all {study.nouns}", model.mean, "mean")
    if _has_bands(model, sample):
        found = model.trajectories(sample, level=LEVEL)
        name, band = f"prediction, with {LEVEL:.0%} band", (found.lower, found.upper)
        fitted = Layer(name, found.fitted, band=band, is_picked=True)
    else:
        name = f"from {model.n_components} mode{'s' * (model.n_components > 1)}"
        fitted = Layer(name, model.reconstruct(sample), is_picked=True)
    observed = _observed(model, sample)
    if sample.is_adjusted:
        observed[0] = replace(observed[0], name="observed, less the covariates' effects")
    usual = Chart("", model.domain, [*observed, fitted, mean], **study.departures)
    return model.recipe.view.picked(model, sample, usual)


def _observed(model: Model, sample: Sample) -> list[Layer]:
    if not isinstance(sample, SparseCurves):
        curves = sample.rows.read().reshape(len(sample), *model.domain.shape)
        return [Layer("observed", curves, "data", is_picked=True)]
    gross = model.scorer.discounted(model.visits(sample))
    values, errors = (
        {"": at_visits(model.domain, sample, own)}
        for own in (sample.values, np.where(gross, sample.values, np.nan))
    )
    return visit_layers(values, errors)
