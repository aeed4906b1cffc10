"""PCA of a table of numbers."""

from dataclasses import replace
from typing import Any

from eigencurve.data.intake import two_or_more
from eigencurve.data.variables import as_variables
from eigencurve.dense.variables import Vector
from eigencurve.model import Model, Selection
from eigencurve.model.model import refuse_model
from eigencurve.robust import robustly

#: A variable with this share of a mode rules it.
_RULING = 0.8


def pca(
    table: Any,
    n_components: int | float | str | None = None,
    scale: bool = False,
    *,
    robust: bool = False,
) -> Model:
    """PCA of vectors.

    Parameters
    ----------
    table : array of shape (n, p), or a data frame whose numeric columns are the variables
    scale : bool
        Divide each variable by its standard deviation. Components and scores are then in those
        units; `mean`, `modes` and reconstructions stay in the table's own.
    n_components, robust
        As for `fit`.

    Returns
    -------
    Model
        With `components` of shape (K, p), `eigenvalues` (K,) and `scores` (n, K).

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.pca({"height": [1, 2, 3], "weight": [2, 4, 6]}).eigenvalues
    array([5.])
    """
    refuse_model(table, "pca")
    selection = Selection.of(n_components)
    variables = two_or_more(as_variables(table))
    model = robustly(Vector(bool(scale)), robust).fit(variables, variables.domain(), selection)
    return model if scale else _with_note_on_units(model)


def _with_note_on_units(model: Model) -> Model:
    names = model.domain.variables or ()
    if len(names) < 3 or not model.n_components or model.basis[0].max() ** 2 < _RULING:
        return model
    note = (
        f"Mode 1 is mostly {names[model.basis[0].argmax()]}, whose numbers vary most. If the "
        "variables have different units, scale=True (--scale) gives each the same say."
    )
    return replace(model, notes=(*model.notes, note))
