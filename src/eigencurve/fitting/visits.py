"""Fits to visits. Their modules load numba, so they are imported only when needed."""

from typing import Any

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.arrays import refuse_options
from eigencurve.dense.complete import NO_VARIATION
from eigencurve.model import Model, Selection


def fit_visits(
    visits: SparseCurves, domain: Domain, selection: Selection, method: str, bandwidth: Any = None
) -> Model:
    axis = domain.curve_axis("A fit to visits")
    if not visits.steps.any():
        raise ValueError(
            "Every subject has one visit time, so nothing shows how values vary together; "
            "some subjects need two or more."
        )
    if not np.ptp(visits.values):
        raise ValueError(NO_VARIATION)
    if selection.rule == "cv":
        raise ValueError(
            "n_components='cv' does not apply to visits, whose rank is chosen by the fit."
        )
    if axis.period is not None:
        visits = visits.with_visits(axis.locate(visits.times), visits.values)
    if method == "pace":
        from eigencurve.sparse.pace import fit_pace

        refuse_options("to method='pace'", periodic=axis.period)
        return fit_pace(visits, domain, selection, bandwidth)
    from eigencurve.sparse.penalised import fit_likelihood

    return fit_likelihood(visits, domain, selection)
