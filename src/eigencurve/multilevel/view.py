"""One of two levels explained: how the variance splits, and what a row of this level is."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.arrays import evenly
from eigencurve.model import Model
from eigencurve.model.summary import percent
from eigencurve.model.view import Chart, Layer, Section, View

#: Of a subject's own curves, these many are drawn behind its average.
_MOST_OWN = 8


def level_view(level: str) -> View:
    if level == "between":
        variation = "the variation between subjects, without that within each"
        return View("subject", variation, False, picked=_picked_subject, sections=_sections)
    variation = "the variation within subjects, without that between them"
    return View(None, variation, False, picked=_picked_curve, sections=_sections)


def _renamed(usual: Chart, name: str) -> list[Layer]:
    return [replace(each, name=name) if each.style == "data" else each for each in usual.layers]


def _picked_curve(model: Model, curves: Any, usual: Chart) -> list[Chart]:
    return [replace(usual, layers=_renamed(usual, "observed, less its subject's deviation"))]


def _picked_subject(model: Model, subjects: Any, usual: Chart) -> list[Chart]:
    layers, source = _renamed(usual, "the subject's estimated average"), subjects.source
    is_on_grid = isinstance(source, Curves) and source.values.shape[1:] == model.domain.shape
    if is_on_grid and model.domain.is_curve:
        most = np.unique(source.roster.owners.astype(str), return_counts=True)[1].max()
        own = np.full((len(subjects), min(most, _MOST_OWN), *model.domain.shape), np.nan)
        for curves, members in zip(own, subjects.members):
            rows = members[evenly(len(members), _MOST_OWN)]
            curves[: len(rows)] = model.space.decode(source.rows.read(rows))
        name = "its curves" if most <= _MOST_OWN else f"up to {_MOST_OWN} of its curves"
        layers.insert(0, Layer(name, own, "faint", is_picked=True))
    return [replace(usual, layers=layers)]


def _sections(model: Any, sample: Any) -> list[Section]:
    split = model.scorer.gaussian.split
    domain, reliability = split.total.domain, split.reliability()
    latent = replace(domain, value_label=model.space.domain.value_label)
    between, within = split.variances
    spreads = [
        Layer("between subjects", domain.unflatten(np.sqrt(between))),
        Layer("within a subject", domain.unflatten(np.sqrt(within))),
    ]
    repeatable = Layer("reliability of one curve", reliability)
    charts = [
        Chart("Spread at each level, without noise", latent, spreads, "SD of {}"),
        Chart("Reliability", domain, [repeatable], "correlation of two curves of a subject"),
    ]
    if split.occasions:
        layers = [Layer(name, mean) for name, mean in split.occasion_means(model.space).items()]
        charts.append(Chart("The mean of each occasion", domain, layers))
    hint = (
        "Subjects differ from each other, and each subject's curves differ among themselves. The "
        f"modes here are those {model.scorer.gaussian.level} subjects. Where the reliability is "
        "near 1, one curve tells what is typical of its subject."
    )
    finding = (
        f"{percent(split.share)} of the variance is between subjects. One curve's reliability is "
        f"typically {np.nanmedian(reliability):.2f}."
    )
    return [Section("levels", "Between and within subjects", hint, [finding], charts)]
