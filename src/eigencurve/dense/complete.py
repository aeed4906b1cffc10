"""Functional PCA of complete curves."""

import numpy as np

from eigencurve.dense.count import leading_modes
from eigencurve.dense.crossval import resolved
from eigencurve.model import Estimate, Selection
from eigencurve.model.assembly import NO_VARIATION
from eigencurve.model.integral import Integral, reference_lengths
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows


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


def estimate_complete(rows: Rows, space: Space, selection: Selection, curves: int = 0) -> Estimate:
    """The sample's own eigenpairs. `rows` are points of `space`, and may stand for `curves`."""
    weights, rank = space.domain.weights, factor_rank(*rows.shape)
    selection = resolved(selection, rows, weights)
    spectrum, count = leading_modes(rows, space.domain, selection, rank, curves or rows.shape[0])
    if not spectrum.scores.size:
        raise ValueError(NO_VARIATION)
    stands_out, count = count > 0, max(count, 1)
    basis = spectrum.components[:count].copy()
    factor = spectrum.components[:rank]
    signal = signal_variances(spectrum.eigenvalues[:rank], spectrum.total, *rows.shape)
    factor *= np.sqrt(signal[:, None])  # in place: wide data has no room for another copy
    scorer = Integral(factor, spectrum.variance, reference_lengths(rows, spectrum.mean, weights))
    scores = np.ascontiguousarray(spectrum.scores[:, :count])
    return Estimate(
        space,
        spectrum.mean,
        basis,
        spectrum.eigenvalues,
        spectrum.total,
        scorer,
        scores,
        stands_out=stands_out,
    )
