"""Fits on a shared grid: complete or with gaps, plain or smooth."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from eigencurve.data import Curves
from eigencurve.dense.complete import fit_complete
from eigencurve.dense.crossval import resolved
from eigencurve.dense.gappy import complete, fit_gappy
from eigencurve.dense.smooth import fit_smooth
from eigencurve.model import Model, Selection
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import NotFinite


def fit_on_grid(
    curves: Curves,
    space: Space,
    selection: Selection,
    smooth: bool | float = False,
    with_gaps: Callable[[Array], Model | None] = lambda gaps: None,
    **parts: Any,
) -> Model:
    """Gaps are only looked for once a sum has come out as NaN.

    `with_gaps` then gets their count in each cell, and may give a model of its own.
    """
    parts = {"names": curves.names, "settings": {"smooth": smooth}, **parts}
    rows = space.encode(curves.rows)
    try:
        return _fit_rows(rows, space, selection, smooth, parts)
    except NotFinite:
        gaps = curves.count_gaps()
    if not gaps.any():
        raise ValueError("The values are too large to square in floating point; rescale them.")
    if model := with_gaps(gaps):
        return model
    domain, unseen = space.domain, gaps == len(curves)
    if unseen.any():
        if names := domain.axes[0].names:
            raise ValueError(f"The variable {names[unseen.argmax()]!r} has no values.")
        space = Space(domain.masked(~unseen))
        rows = rows.select(space.domain.cells)
        parts["notes"] = (f"{unseen.sum():,} points are missing in every curve, and stay NaN.",)
    if not gaps[~unseen].any():
        return _fit_rows(rows, space, selection, smooth, parts)

    completion = complete(rows.read().astype(float, copy=False), space.domain.weights)
    if smooth is not False:
        model = _fit_rows(Rows(completion.plausible()), space, selection, smooth, parts)
        return replace(model, scores=model.transform(curves), converged=completion.converged)
    if selection.rule == "cv":
        selection = resolved(selection, Rows(completion.plausible()), space.domain.weights)
    return fit_gappy(completion, space, selection, **{"method": "gappy", **parts})


def _fit_rows(
    rows: Rows, space: Space, selection: Selection, smooth: bool | float, parts: dict[str, Any]
) -> Model:
    selection = resolved(selection, rows, space.domain.weights)
    if smooth is False:
        return fit_complete(rows, space, selection, **parts)
    penalty = None if smooth is True else smooth
    return fit_smooth(rows, space.domain, selection, penalty, **{**parts, "method": "smooth"})
