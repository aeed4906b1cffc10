"""PCA of several variables: numbers, or functions on their own domains."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import Curves, Domain
from eigencurve.data.intake import as_curves, as_variables, join_variables, two_or_more
from eigencurve.fitting.grid import fit_on_grid
from eigencurve.model import Model, Selection
from eigencurve.model.space import Scaled, Space
from eigencurve.numerics import Array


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
    variables = two_or_more(as_variables(table))
    space = scaled_space(variables, variables.domain()) if scale else Space(variables.domain())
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
        name: two_or_more(as_curves(data, None, f"The variable {name!r}"))
        for name, data in variables.items()
    }
    parts = {}
    for name, curves in samples.items():
        seen = curves.count_gaps() < len(curves)
        domain = curves.domain() if seen.all() else curves.domain().masked(seen)
        parts[name] = replace(domain, value_label=name) if domain.value_label == "value" else domain
    joined = Domain.join(parts)
    curves = join_variables(samples, joined)
    space = scaled_space(curves, joined) if scale else Space(joined)
    return fit_on_grid(curves, space, selection, method="multivariate", settings={"scale": scale})


def scaled_space(curves: Curves, domain: Domain) -> Scaled:
    """Each variable, a column or a whole function, in units of its own standard deviation."""
    spread = _deviations(curves)
    names = (
        {name: slice(at, at + 1) for at, name in enumerate(domain.axes[0].names or ())}
        if domain.axes
        else domain.slices()
    )
    for name, where in names.items():
        if domain.parts:
            spread[where] = np.linalg.norm(spread[where] * np.sqrt(domain.weights[where]))
        if not spread[where][0] > 0:
            raise ValueError(f"The variable {name!r} is constant or empty; remove it.")
    return Scaled(domain, spread)


def _deviations(curves: Curves) -> Array:
    """The standard deviation of each cell's observed values; NaN where there are none."""
    seen = len(curves) - curves.count_gaps()
    values = curves.rows.read().astype(float)
    least = np.fmin.reduce(values, axis=0)
    values -= least
    rounding = 4 * np.finfo(float).eps * np.abs(least)
    with np.errstate(invalid="ignore"):
        values -= np.nansum(values, axis=0) / seen
    unit = np.fmax.reduce(np.abs(values), axis=0)
    squares = np.nansum(np.square(values / np.maximum(unit, 1e-300)), axis=0)
    return np.where(unit > rounding, unit, 0 * unit) * np.sqrt(squares / np.maximum(seen - 1, 1))
