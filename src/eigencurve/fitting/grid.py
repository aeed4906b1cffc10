"""Fits on a shared grid: complete or with gaps, plain or smooth."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import Curves
from eigencurve.dense.complete import fit_complete
from eigencurve.dense.crossval import resolved
from eigencurve.dense.gappy import complete, fit_gappy
from eigencurve.dense.smooth import fit_smooth
from eigencurve.model import Model, Selection
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows, Sums
from eigencurve.numerics.centred import NotFinite

MAX_GAPPY_CELLS = 100_000_000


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
    rows = space.encode(curves.rows.select(space.domain.cells))
    try:
        return _fit_rows(rows, space, selection, smooth, parts)
    except NotFinite:
        gaps = curves.count_gaps()
    if not gaps.any():
        raise ValueError("The values are too large to square in floating point; rescale them.")
    _refuse_large_gaps(curves, gaps)
    if model := with_gaps(gaps):
        return model
    domain = space.domain
    gaps = gaps if domain.cells is None else gaps[domain.cells]
    unseen = gaps == len(curves)
    if unseen.any():
        if names := domain.axes[0].names:
            raise ValueError(f"The variable {names[unseen.argmax()]!r} has no values.")
        space = Space(domain.masked(~unseen))
        rows = rows.select(space.domain.cells)
        parts["notes"] = (f"{unseen.sum():,} points are missing in every curve, and stay NaN.",)
    if not gaps[~unseen].any():
        return _fit_rows(rows, space, selection, smooth, parts)

    completion = complete(rows.read().astype(float, copy=False))
    if smooth is not False:
        model = _fit_rows(Rows(completion.plausible()), space, selection, smooth, parts)
        return replace(model, scores=model.transform(curves), converged=completion.converged)
    if selection.rule == "cv":
        selection = resolved(selection, Rows(completion.plausible()), space.domain.weights)
    return fit_gappy(completion, space, selection, **{"method": "gappy", **parts})


def _refuse_large_gaps(curves: Curves, gaps: Array) -> None:
    """Gaps are filled in memory, so data that is not held there must be complete or small."""
    columns = np.flatnonzero((gaps > 0) & (gaps < len(curves)))
    if (
        len(columns)
        and not curves.rows.in_memory
        and math.prod(curves.rows.shape) > MAX_GAPPY_CELLS
    ):
        found = curves.rows.select(columns[:1]).sweep(_is_missing, 1)[1]
        cell = ", ".join(map(str, np.unravel_index(columns[0], curves.values.shape[1:])))
        raise ValueError(
            f"The data has NaN in row {found.argmax()}, column {cell} (counting from 0), and in "
            f"{gaps[columns].sum() - 1:,} more places. Gaps that differ between curves are fitted "
            f"only in memory, or up to {MAX_GAPPY_CELLS:,} values; fill them, or drop those curves."
        )


def _is_missing(block: Array) -> tuple[Sums, Array]:
    return [], np.isnan(block)


def _fit_rows(
    rows: Rows, space: Space, selection: Selection, smooth: bool | float, parts: dict[str, Any]
) -> Model:
    selection = resolved(selection, rows, space.domain.weights)
    if smooth is False:
        return fit_complete(rows, space, selection, **parts)
    penalty = None if smooth is True else smooth
    return fit_smooth(rows, space.domain, selection, penalty, **{**parts, "method": "smooth"})
