"""PCA of several variables: numbers, or functions on their own domains."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from eigencurve.data import Domain
from eigencurve.data.intake import as_curves, two_or_more
from eigencurve.data.variables import as_variables, join_variables
from eigencurve.dense.variables import Multivariate, Vector
from eigencurve.model import Model, Selection
from eigencurve.robust import robustly


def pca(
    table: Any,
    n_components: int | float | str | None = None,
    scale: bool = False,
    *,
    robust: bool = False,
) -> Model:
    """PCA of vectors: an array, or a data frame whose numeric columns are the variables.

    With `scale`, each variable is divided by its standard deviation. Components and scores are
    then in those units; `mean`, `modes` and reconstructions stay in the table's own. `robust` is as
    in `fit`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.pca({"height": [1, 2, 3], "weight": [2, 4, 6]}).eigenvalues
    array([5.])
    """
    selection = Selection.of(n_components)
    variables = two_or_more(as_variables(table))
    return robustly(Vector(bool(scale)), robust).fit(variables, variables.domain(), selection)


def fit_multivariate(
    variables: Mapping[str, Any],
    n_components: int | float | str | None = None,
    scale: bool = True,
    *,
    dim: str | None = None,
    robust: bool = False,
) -> Model:
    """One set of scores for several variables, each an array or `Curves` on its own grid.

    Variables with ids are matched by them. `dim` and `robust` are as in `fit`.
    With `scale`, each variable gets unit total variance, so that units do not matter.
    `model["rain"]` is one variable's part, with its own grid, mean, components and modes.
    """
    selection = Selection.of(n_components)
    if not isinstance(variables, Mapping) or not variables:
        raise ValueError("fit_multivariate needs a mapping from names to curves.")
    samples = {
        name: two_or_more(as_curves(data, None, f"The variable {name!r}", dim))
        for name, data in variables.items()
    }
    parts = {}
    for name, curves in samples.items():
        seen = curves.count_gaps() < len(curves)
        domain = curves.domain() if seen.all() else curves.domain().masked(seen)
        parts[name] = replace(domain, value_label=name) if domain.value_label == "value" else domain
    joined = Domain.join(parts)
    method = robustly(Multivariate(bool(scale)), robust)
    return method.fit(join_variables(samples, joined), joined, selection)
