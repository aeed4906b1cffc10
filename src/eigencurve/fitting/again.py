"""The same fit on other subjects."""

from eigencurve.alignment import fit_elastic
from eigencurve.alignment.fpca import KINDS
from eigencurve.data import Curves
from eigencurve.data.intake import Sample
from eigencurve.fitting.grid import fit_on_grid
from eigencurve.fitting.variables import scaled_space
from eigencurve.fitting.visits import fit_visits
from eigencurve.model import Model, Selection
from eigencurve.model.scoring import Conditional, Integral
from eigencurve.model.space import Scaled, Space


def refit(model: Model, sample: Sample, count: int) -> Model:
    """`count` components of a conforming sample, with the model's method, domain and settings."""
    selection = Selection.of(count)
    if isinstance(model.scorer, Conditional):
        return fit_visits(model.visits(sample), model.domain, selection, **model.settings)
    assert isinstance(model.scorer, Integral)
    curves = model.scorer.tabulate(model, sample)
    if model.method in KINDS:
        return fit_elastic(Curves(curves.values, model.domain.axes), None, count, **model.settings)
    space = (
        scaled_space(curves, model.domain)
        if isinstance(model.space, Scaled)
        else Space(model.domain)
    )
    return fit_on_grid(curves, space, selection, model.settings.get("smooth", False))
