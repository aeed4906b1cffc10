"""Functional PCA of complete curves."""

from typing import Any

import numpy as np

from eigencurve.model import Model, Selection, assemble
from eigencurve.model.scoring import Integral, reference_lengths
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.pca import principal_components

NO_VARIATION = "The data has no variation: every curve is the same, so there are no modes to find."


def factor_rank(count: int, size: int) -> int:
    """How many components predict missing cells: few enough to be estimated well."""
    most = 20 if count * size < 1_000_000 else min(20, max(count // 20, 4))  # to bound memory
    return max(min(most, count // 3, size // 2), min(2, count - 2, size - 1), 1)


def signal_variances(eigenvalues: Array, total: float, count: int, size: int) -> Array:
    """Leading eigenvalues less what noise alone would give: the Marchenko-Pastur edge.

    Predicting from the whole of each would treat the sample's noise as structure.
    """
    noise = max(total - float(eigenvalues.sum()), 0) / max(size - len(eigenvalues), 1)
    return np.maximum(eigenvalues - noise * (1 + (size / count) ** 0.5) ** 2, 1e-4 * eigenvalues)


def fit_complete(rows: Rows, space: Space, selection: Selection, **parts: Any) -> Model:
    """The sample's own eigenpairs. `rows` are points of `space`; `parts` go on to the model."""
    rank = factor_rank(*rows.shape)
    spectrum = principal_components(rows, space.domain.weights, selection.goal, rank)
    if not spectrum.scores.size:
        raise ValueError(NO_VARIATION)
    factor = spectrum.components[:rank]
    lengths = reference_lengths(rows, spectrum.mean, space.domain.weights)
    model = assemble(
        space,
        selection,
        spectrum.eigenvalues,
        spectrum.components,
        spectrum.total,
        spectrum.scores,
        centre=spectrum.mean,
        scorer=Integral(factor, spectrum.variance, lengths),
        **parts,
    )
    signal = signal_variances(spectrum.eigenvalues[:rank], spectrum.total, *rows.shape)
    factor *= np.sqrt(signal[:, None])  # in place: the model has its own copy
    return model
