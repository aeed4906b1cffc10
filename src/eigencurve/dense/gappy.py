"""Functional PCA of curves with gaps."""

import numpy as np

from eigencurve.dense.completion import Completion
from eigencurve.dense.count import leading_modes
from eigencurve.dense.crossval import resolved
from eigencurve.model import Estimate, Selection
from eigencurve.model.integral import Integral, reference_lengths
from eigencurve.model.space import Space
from eigencurve.numerics.threads import blas_threads


@blas_threads(1)
def estimate_gappy(completion: Completion, space: Space, selection: Selection) -> Estimate:
    """Eigenpairs of the expected covariance: that of the filled curves, plus what filling hides."""
    weights, rows, factors = space.domain.weights, completion.expected(), completion.factors
    if selection.rule == "cv":
        selection = resolved(selection, completion.plausible(), weights)
    rank = len(factors.factor)
    spectrum, distinct = leading_modes(rows, space.domain, selection, rank, rows.shape[0])
    lengths = reference_lengths(rows, spectrum.mean, weights)
    bands = factors.allowance, completion.calibration.inflation
    scorer = Integral(factors.factor, factors.variance, lengths, *bands)
    if not factors.variance.any():
        notes = ("The observed values do not vary, so there is a mean but no modes.",)
        scores = np.empty((rows.shape[0], 0))
        return Estimate(
            space, spectrum.mean, factors.factor, scores[0], 0.0, scorer, scores, notes=notes
        )

    # The filled curves' components and the factor together span the leading eigenvectors.
    root = np.sqrt(weights)
    spanning = np.vstack([spectrum.components, factors.factor / np.sqrt(spectrum.total)]) * root
    _, sizes, span = np.linalg.svd(spanning, full_matrices=False)
    span = span[sizes > 1e-8] / root
    covariance, hidden_variance = completion.covariance(spectrum.mean, span * weights, weights)
    values, vectors = np.linalg.eigh(covariance)
    real = np.flatnonzero(values > 1e-13 * values[-1])[::-1][: rows.shape[0] - 1]
    total = spectrum.total + hidden_variance
    count, distinct = selection.count(values[real], total), max(distinct, rank)
    if selection.rule == "default":
        count = min(count, max(distinct, 1))
    basis = vectors[:, real[:count]].T @ span
    return Estimate(
        space, spectrum.mean, basis, values[real], total, scorer, stands_out=distinct > 0
    )
