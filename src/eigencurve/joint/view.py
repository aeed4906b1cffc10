"""A subject of a joint model: each variable's own visits, and its prediction from them all."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.data.wording import listing
from eigencurve.joint.sample import Variables
from eigencurve.model import Model
from eigencurve.model.view import LEVEL, Chart, Layer, View, at_visits, visit_layers


def _picked(model: Model, sample: Any, usual: Chart) -> list[Chart]:
    on_grid, rebuilt, mean = usual.layers
    observed, fitted = np.array(on_grid.values), np.array(rebuilt.values)
    lower, upper = np.full((2, *fitted.shape), np.nan)
    values: dict[str, SparseCurves] = {}
    errors: dict[str, SparseCurves] = {}
    for name, found in model.trajectories(sample, level=LEVEL).items():
        part, where = model[name], model.domain.slices()[name]
        for whole, own in ((fitted, found.fitted), (lower, found.lower), (upper, found.upper)):
            whole[:, where] = part.domain.flatten(own)
        visits = part.visits(sample)
        is_visit = np.isin(visits.subjects, _having_visits(sample, name))
        if is_visit.any():  # they are drawn at their own times, and not at the nearest points
            observed[:, where] = np.nan
        is_error = is_visit & part.scorer.discounted(visits)
        for shown, is_shown in ((values, is_visit), (errors, is_error)):
            shown[name] = at_visits(part.domain, visits, np.where(is_shown, visits.values, np.nan))
    name = f"prediction, with {LEVEL:.0%} band"
    predicted = Layer(name, fitted, band=(lower, upper), is_picked=True)
    layers = [replace(on_grid, values=observed), *visit_layers(values, errors), predicted, mean]
    return [replace(usual, layers=layers)]


def _having_visits(sample: Variables, name: str) -> Any:
    return sample.having(name) if isinstance(sample.samples.get(name), SparseCurves) else []


def _description(model: Model, sample: Any) -> str:
    parts = [
        f"{name} at {len(own.times):,} visits"
        if isinstance(own, SparseCurves)
        else f"{name} on {sample.joined.parts[name].size:,} points"
        for name, own in sample.samples.items()
    ]
    return f"{len(sample):,} subjects, with {listing(parts)}."


JOINT_VIEW = View("subject", description=_description, picked=_picked)
