"""Functional PCA of curves with gaps."""

import numpy as np

from eigencurve.dense.completion import Completion
from eigencurve.dense.count import leading_modes
from eigencurve.dense.crossval import resolved
from eigencurve.model import Estimate, Selection
from eigencurve.model.integral import Integral, reference_lengths
from eigencurve.model.space import Space
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.centred import Shift, project
from eigencurve.numerics.threads import blas_threads


@blas_threads(1)
def estimate_gappy(completion: Completion, space: Space, selection: Selection) -> Estimate:
    """Eigenpairs of the expected covariance: that of the filled curves, plus what filling hides."""
    weights, rows = space.domain.weights, Rows(completion.values)
    if selection.rule == "cv":
        selection = resolved(selection, Rows(completion.plausible()), weights)
    rank = len(completion.factor)
    spectrum, distinct = leading_modes(rows, space.domain, selection, rank, rows.shape[0])
    lengths = reference_lengths(rows, spectrum.mean, weights)
    bands = completion.allowance, completion.calibration.inflation
    scorer = Integral(completion.factor, completion.variance, lengths, *bands)
    if not completion.variance.any():
        notes = ("The observed values do not vary, so there is a mean but no modes.",)
        scores = np.empty((rows.shape[0], 0))
        return Estimate(
            space, spectrum.mean, completion.factor, scores[0], 0.0, scorer, scores, notes=notes
        )

    # The filled curves' components and the factor together span the leading eigenvectors.
    root = np.sqrt(weights)
    spanning = np.vstack([spectrum.components, completion.factor / np.sqrt(spectrum.total)]) * root
    _, sizes, span = np.linalg.svd(spanning, full_matrices=False)
    span = span[sizes > 1e-8] / root
    image, hidden_variance = completion.hidden(span * weights)
    scores = project(rows, Shift(spectrum.mean), (span * weights).T)
    covariance = scores.T @ scores / (len(scores) - 1) + image @ (span * weights).T
    values, vectors = np.linalg.eigh(covariance)
    real = np.flatnonzero(values > 1e-13 * values[-1])[::-1][: len(scores) - 1]
    total = spectrum.total + float(hidden_variance @ weights)
    count, distinct = selection.count(values[real], total), max(distinct, rank)
    if selection.rule == "default":
        count = min(count, max(distinct, 1))
    basis = vectors[:, real[:count]].T @ span
    return Estimate(
        space, spectrum.mean, basis, values[real], total, scorer, stands_out=distinct > 0
    )
