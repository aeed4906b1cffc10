"""An elastic model explained: timing apart from size."""

from dataclasses import replace
from typing import cast

import numpy as np

from eigencurve.alignment.grids import ordered_values
from eigencurve.alignment.space import ElasticSpace
from eigencurve.alignment.warps import phase_share, shoot
from eigencurve.data import Curves, Domain
from eigencurve.data.arrays import evenly
from eigencurve.data.intake import Sample
from eigencurve.model import Model
from eigencurve.model.sentences import shape_words
from eigencurve.model.view import Chart, Layer, Section, View
from eigencurve.numerics import Array

#: More lines than these only darken a figure.
_MOST_CURVES = 150
#: Under this share of a mode, its timing or its size is not described.
_MINOR = 0.1
_VARIATION = {
    "vertical": "the variation in size, which is what alignment leaves",
    "horizontal": "the variation in timing",
    "joint": "the variation in timing and size, as the elastic method weighs them",
}
_WARP_TITLE = "Timing: above the diagonal is late, and below it early"


def elastic_view(kind: str) -> View:
    return View(
        None, _VARIATION[kind], False, sentence=_sentence, picked=_picked, sections=_sections
    )


def _space(model: Model) -> ElasticSpace:
    return cast(ElasticSpace, model.space)


def _sentence(model: Model, k: int) -> str:
    space, domain = _space(model), model.domain
    step = np.sqrt(model.eigenvalues[k]) * model.basis[k]

    def change(direction: Array) -> Array:
        return space.decode(model.centre + direction) - space.decode(model.centre - direction)

    if space.kind == "horizontal":
        return f"All timing. With a high score, {_timing_words(domain, change(step))}."
    if space.kind == "vertical":
        return f"All size. With a high score, once aligned, {shape_words(domain, change(step))}."
    phase, timing = space.domain.slices()["phase"], np.zeros(len(step))
    timing[phase] = step[phase]
    by_timing, by_size = change(timing), change(step - timing)
    squares = np.square([by_timing, by_size]) @ domain.weights
    share = squares[0] / squares.sum()
    ends = np.array([model.centre - step, model.centre + step])[:, phase] / space.balance
    low, high = space.as_times(shoot(ends, space.registration.knots))
    clauses = [_timing_words(domain, high - low)] * int(share >= _MINOR)
    clauses += [f"once aligned, {shape_words(domain, by_size)}"] * int(share <= 1 - _MINOR)
    split = f"{share:.0%} timing and {1 - round(share, 2):.0%} size"
    return f"{split}. With a high score, {'; '.join(clauses)}."


def _timing_words(domain: Domain, delay: Array) -> str:
    return shape_words(replace(domain, value_label="the curve"), delay, ("late", "early"))


def _registered(model: Model, sample: Sample) -> tuple[Array, Array]:
    """The curves on the knots, and their warps."""
    space = _space(model)
    curves = cast(Curves, model.scorer.as_fitted(model, sample))
    values = space.on_knots(ordered_values(curves, model.domain))
    return values, space.registration.warps(values)


def _warp_chart(model: Model, warps: Layer) -> Chart:
    axis = _space(model).axis
    domain = Domain((axis,), model.domain.weights, f"own {axis.label}")
    return Chart(_WARP_TITLE, domain, [warps, Layer("average timing", axis.points, "mean")])


def _picked(model: Model, sample: Sample, usual: Chart) -> list[Chart]:
    space = _space(model)
    warps = space.as_times(_registered(model, sample)[1])
    timing = _warp_chart(model, Layer("its warp", warps, "data", is_picked=True))
    if space.shows_data:
        return [usual, timing]
    observed = [layer for layer in usual.layers if layer.style == "data"]
    rebuilt = [layer for layer in usual.layers if layer.style == "line"]
    curves = Chart("", replace(model.domain, value_label=sample.value_label), observed)
    return [curves, replace(timing, layers=[*timing.layers, *rebuilt])]


def _sections(model: Model, sample: Sample) -> list[Section]:
    space, rows = _space(model), evenly(len(sample), _MOST_CURVES)
    values, warps = _registered(model, sample.take(rows))
    aligned = space.registration.composed(values, warps)
    share = phase_share(aligned, warps, space.registration.knots)
    domain = replace(model.domain, value_label=sample.value_label)

    def chart(title: str, curves: Array) -> Chart:
        shown = space.on_grid(curves)
        layers = [Layer("curves", shown, "faint"), Layer("mean", shown.mean(axis=0), "mean")]
        return Chart(title, domain, layers)

    some = f"an even sample of {len(rows)} curves" if len(rows) < len(sample) else "these curves"
    hint = (
        "Each curve's time is stretched and squeezed until its peaks and valleys meet the others'. "
        "Its warp gives the time at which it reaches each stage of the average curve. What still "
        "differs after that is size."
    )
    finding = f"Timing makes {share:.0%} of the variance of {some}, and size the rest."
    warped = _warp_chart(model, Layer("warps", space.as_times(warps), "faint"))
    charts = [chart("As observed", values), warped, chart("Aligned", aligned)]
    return [Section("timing", "Timing and size", hint, [finding], charts)]
