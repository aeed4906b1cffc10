"""The front door: choose a method for the data, and run it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import Curves, Domain, SparseCurves
from eigencurve.data.arrays import check_choice, check_nonnegative
from eigencurve.data.intake import as_curves, as_sample, as_variables, join_variables
from eigencurve.dense.complete import fit_complete
from eigencurve.dense.crossval import cross_validated_rank
from eigencurve.dense.gappy import complete, fit_gappy
from eigencurve.dense.smooth import fit_smooth
from eigencurve.model import Model, Selection
from eigencurve.model.space import Scaled, Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import NotFinite

METHODS = ("auto", "dense")


def fit(
    data: Any,
    grid: Any = None,
    n_components: int | float | str | None = None,
    smooth: bool | float = False,
    periodic: bool | float = False,
    method: str = "auto",
    *,
    quadrature: str = "auto",
    weights: Any = None,
) -> Model:
    """Functional PCA of curves, surfaces or sparse visits.

    Parameters
    ----------
    data : array of shape (n, *grid_shape), data frame, Curves or SparseCurves
        NaN marks a point that was not observed.
    grid : array, or a tuple with one array for each axis, optional
        The default is evenly spaced on [0, 1]. For visits, where results are evaluated.
    n_components : int, share of variance in (0, 1), "elbow" or "cv", optional
        The default is 95%, or for sparse data the rank that the likelihood supports.
        A count above the rank gives the rank.
    smooth : bool or float
        Smooth the components and take the noise out of the eigenvalues. A number sets the penalty.
    periodic : bool or float
        The curves are cycles. A number sets the period.
    method : {"auto", "dense", "likelihood", "pace"}
    quadrature : {"auto", "trapezoid"}
    weights : array that broadcasts to grid_shape, optional
        The inner product's own weights, such as areas, in place of the quadrature.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.fit(heights, age, n_components=2).explained_variance_ratio.round(3)
    array([0.81 , 0.135])
    """
    check_choice(method, "method", METHODS)
    selection = Selection.of(n_components)
    if not isinstance(smooth, bool | np.bool_):
        check_nonnegative(smooth, "smooth")
    smooth, periodic = (bool(x) if isinstance(x, np.bool_) else x for x in (smooth, periodic))
    sample = as_sample(data, grid)
    assert not isinstance(sample, SparseCurves)
    domain = _two_or_more(sample).domain(periodic, quadrature, weights)
    return fit_on_grid(sample, Space(domain), selection, smooth)


def pca(table: Any, n_components: int | float | str | None = None, scale: bool = False) -> Model:
    """PCA of vectors: an array, or a data frame whose numeric columns are the variables.

    With `scale`, each variable is divided by its standard deviation. Components and scores are
    then in those units; `mean`, `modes` and reconstructions stay in the table's own.

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.pca({"height": [1, 2, 3], "weight": [2, 4, 6]}).eigenvalues
    array([5.])
    """
    selection = Selection.of(n_components)
    variables = _two_or_more(as_variables(table))
    space = Space(variables.domain())
    if scale:
        names = variables.axes[0].names or ()
        spread = _deviations(variables)
        if not spread.all():
            raise ValueError(f"The variable {names[spread.argmin()]!r} is constant; remove it.")
        space = Scaled(space.domain, spread)
    return fit_on_grid(variables, space, selection, method="vector", settings={"scale": scale})


def fit_multivariate(
    variables: Mapping[str, Any], n_components: int | float | str | None = None, scale: bool = True
) -> Model:
    """One set of scores for several variables, each an array or `Curves` on its own grid.

    With `scale`, each variable gets unit total variance, so that units do not matter.
    `model["rain"]` is one variable's part, with its own grid, mean, components and modes.
    """
    selection = Selection.of(n_components)
    if not isinstance(variables, Mapping) or not variables:
        raise ValueError("fit_multivariate needs a mapping from names to curves.")
    samples = {
        name: _two_or_more(as_curves(data, None, f"The variable {name!r}"))
        for name, data in variables.items()
    }
    parts, scales = {}, []
    for name, curves in samples.items():
        spread = _deviations(curves)
        seen = ~np.isnan(spread)
        domain = curves.domain() if seen.all() else curves.domain().masked(seen)
        parts[name] = replace(domain, value_label=name) if domain.value_label == "value" else domain
        size = np.linalg.norm(spread[seen] * np.sqrt(domain.weights))
        if scale and not size:
            raise ValueError(f"The variable {name!r} has no variation to scale; remove it.")
        scales.append(np.full(domain.size, size))
    joined = Domain.join(parts)
    space = Scaled(joined, np.concatenate(scales)) if scale else Space(joined)
    curves = join_variables(samples, joined)
    return fit_on_grid(curves, space, selection, method="multivariate", settings={"scale": scale})


def _two_or_more(sample: Any) -> Any:
    if len(sample) < 2:
        raise ValueError("The data has one curve, but variation needs a sample of two or more.")
    return sample


def _deviations(curves: Curves) -> Array:
    """The standard deviation of each cell's observed values; NaN where there are none."""
    seen = len(curves) - curves.count_gaps()
    values = curves.rows.read().astype(float)
    values -= np.fmin.reduce(values, axis=0)
    with np.errstate(invalid="ignore"):
        values -= np.nansum(values, axis=0) / seen
    unit = np.fmax.reduce(np.abs(values), axis=0)
    squares = np.nansum(np.square(values / np.maximum(unit, 1e-300)), axis=0)
    return unit * np.sqrt(squares / np.maximum(seen - 1, 1))


def fit_on_grid(
    curves: Curves, space: Space, selection: Selection, smooth: bool | float = False, **parts: Any
) -> Model:
    """Fit curves on a shared grid. Gaps are only looked for once a sum has come out as NaN."""
    parts = {"names": curves.names, "settings": {"smooth": smooth}, **parts}
    try:
        return _fit_rows(space.encode(curves.rows), space, selection, smooth, parts)
    except NotFinite:
        gaps = curves.count_gaps()
    if not gaps.any():
        raise ValueError("The values are too large to square in floating point; rescale them.")
    domain, unseen = space.domain, gaps == len(curves)
    rows = space.encode(curves.rows)
    if unseen.any():
        if domain.axes[0].names:
            raise ValueError(
                f"The variable {domain.axes[0].names[unseen.argmax()]!r} has no values."
            )
        space = Space(domain.masked(~unseen))
        rows = rows.select(space.domain.cells)
    if not gaps[~unseen].any():
        return _fit_rows(rows, space, selection, smooth, parts)

    completion = complete(rows.read().astype(float, copy=False), space.domain.weights)
    if smooth is not False:
        model = _fit_rows(Rows(completion.plausible()), space, selection, smooth, parts)
        return replace(model, scores=model.transform(curves), converged=completion.converged)
    if selection.rule == "cv":
        selection = Selection.of(
            cross_validated_rank(Rows(completion.plausible()), space.domain.weights)
        )
    return fit_gappy(completion, space, selection, **{"method": "gappy", **parts})


def _fit_rows(
    rows: Rows, space: Space, selection: Selection, smooth: bool | float, parts: dict[str, Any]
) -> Model:
    if selection.rule == "cv":
        selection = Selection.of(cross_validated_rank(rows, space.domain.weights))
    if smooth is False:
        return fit_complete(rows, space, selection, **parts)
    penalty = None if smooth is True else smooth
    return fit_smooth(rows, space.domain, selection, penalty, **{**parts, "method": "smooth"})
