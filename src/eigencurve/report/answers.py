"""The sections for what was asked of a model: time, forecasts, effects and clusters."""

from collections.abc import Iterable

import numpy as np

from eigencurve.clustering import Clusters
from eigencurve.data import Curves
from eigencurve.data.wording import listing
from eigencurve.forecasting import Forecast
from eigencurve.model.adjustment import Effect, lines_of
from eigencurve.model.view import Chart, Layer
from eigencurve.numerics import Array
from eigencurve.report.charts import drawing
from eigencurve.report.parts import Part, measure
from eigencurve.report.study import Study

_MODES_OVER_TIME, _LATEST, _MOST_STEPS = 3, 7, 12


def over_time(study: Study) -> list[Part]:
    if study.time is None:
        return []
    when = study.when(study.time)
    plots = [
        {"x": when, "y": measure(f"Mode {k + 1} score", scores), "joined": True, "short": True}
        for k, scores in enumerate(study.scores.T[:_MODES_OVER_TIME])
    ]
    hint = (
        f"The {study.nouns} follow each other in time, so each mode's score shows its trend, its "
        "seasons and any sudden change."
    )
    return [Part("time", "Scores over time", hint, plots=plots)]


def forecast(study: Study, ahead: Forecast) -> Part:
    domain, sample = ahead.model.domain, study.sample
    behind, shown = [], [ahead.lower[:_MOST_STEPS], ahead.upper[:_MOST_STEPS]]
    if domain.is_curve and isinstance(sample, Curves) and sample.values.shape[1:] == domain.shape:
        latest = sample.rows.read(np.sort(sample.roster.time_order[-_LATEST:]))
        behind = [Layer(f"the latest {study.counted(len(latest))}", latest, "faint")]
        shown.append(latest)
    name = f"forecast, with {ahead.level:.0%} band"
    options = study.departures if domain.shape == study.model.domain.shape else {}
    charts = [
        Chart(str(step), domain, [*behind, Layer(name, fitted, band=(lower, upper))], **options)
        for step, fitted, lower, upper in zip(ahead.ids, ahead.fitted, ahead.lower, ahead.upper)
    ]
    hint = f"At each point, the value should lie in the band {ahead.level:.0%} of the time."
    if len(charts) > _MOST_STEPS:
        hint += f" The first {_MOST_STEPS} of {len(charts):,} steps are shown."
    headline, *lines = repr(ahead).splitlines()
    drawings = [drawing(chart) for chart in charts[:_MOST_STEPS]]
    if domain.is_curve:  # on one scale, so that the steps can be compared
        values = np.concatenate(shown, axis=None)
        ends = [float(np.nanmin(values)), float(np.nanmax(values))]
        drawings = [each | {"ends": ends} for each in drawings]
    return Part("forecast", "Forecast", hint, [f"{headline}.", *lines], drawings)


def effects(study: Study, found: Iterable[Effect]) -> list[Part]:
    if not (found := list(found)):
        return []
    hint = (
        "How the mean differs for a group, or for one unit more of a number, if the other "
        "covariates are equal. Each band holds at all points at once, so the effect is real "
        "wherever its band leaves out zero. The p-value tests for no effect anywhere."
    )
    drawings = [drawing(_effect_chart(study, effect)) for effect in found]
    return [Part("effects", "Effects and group tests", hint, lines_of(found), drawings)]


def _effect_chart(study: Study, effect: Effect) -> Chart:
    shape = (len(effect.terms), *effect.domain.shape)
    arrays = (own.reshape(shape) for own in (effect.estimate, effect.lower, effect.upper))
    is_number = effect.terms == (effect.name,)
    layers = [
        Layer(f"{term} higher by one" if is_number else term, estimate, band=(lower, upper))
        for term, estimate, lower, upper in zip(effect.terms, *arrays)
    ]
    title = f"Effect of {effect.name}"
    title += f", against {effect.name}={effect.reference}" * bool(effect.reference)
    title += f", with {effect.level:.0%} band" * (not effect.caveat)
    unit = study.deviations if effect.domain.shape == study.model.domain.shape else None
    name = "" if unit is None else "SD"
    return Chart(title, effect.domain, layers, "difference in {}", True, None, unit, name)


def clusters(study: Study, found: Clusters, labels: Array) -> Part:
    sizes = np.bincount(labels, minlength=len(found["centers"]))
    layers = [
        Layer(f"cluster {number} ({study.counted(size)})", centre)
        for number, (centre, size) in enumerate(zip(found["centers"], sizes))
    ]
    chart = Chart("", study.model.domain, layers, **study.departures)
    hint = (
        "The centre of each group that k-means found. It splits any sample, so colour the scores "
        "by cluster to see whether these groups are distinct."
    )
    finding = f"The {len(sizes)} clusters hold {listing([f'{n:,}' for n in sizes])} {study.nouns}."
    return Part("clusters", "Clusters", hint, [finding], [drawing(chart)])
