"""Draws of a plain PCA of complete curves, from their scores alone."""

from collections.abc import Callable

import numpy as np

from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads, parallel_map
from eigencurve.uncertainty.draws import SPARE_MODES, Figures, Resamples, figures, match

#: So many axes after the fitted modes are solved exactly too: the first order needs a wide gap.
_EXACT_AXES = 20
#: Draws are solved in batches of about these many values, which bounds the memory.
_BATCH_VALUES = 200_000


def _coordinates(model: Model, values: Array) -> tuple[Array, Array]:
    """The curves as scores on the fitted components and on principal axes of all that is left."""
    root = np.sqrt(model.space.domain.weights)
    scores = (values - model.centre) @ model.dual().T
    left = (values - model.centre - scores @ model.basis) * root / np.sqrt(model.total_variance)
    wide = len(left) < len(root)
    variances, vectors = np.linalg.eigh(left @ left.T if wide else left.T @ left)
    real = np.flatnonzero(variances > 1e-12 * max(variances[-1], 1e-6))[::-1]
    axes = (vectors[:, real] / np.sqrt(variances[real])).T @ left if wide else vectors[:, real].T
    further = vectors[:, real] * np.sqrt(variances[real]) if wide else left @ axes.T
    points = np.hstack([scores / np.sqrt(model.total_variance), further])
    return points, np.vstack([model.basis, axes / root])


def in_score_space(
    model: Model, values: Array, picks: Callable[[], Array], draws: int
) -> Resamples:
    """A resample lies in the span of the sample, so no draw needs the grid (Fisher et al. 2016).

    A draw is solved exactly on the leading axes. On the many small ones, with variances d, a
    component v with eigenvalue e has the coordinates C v / (e - d), to first order.
    """
    points, axes = _coordinates(model, values)
    (size, rank), count = points.shape, model.n_components
    split = min(count + _EXACT_AXES, rank)
    head = np.ascontiguousarray(points[:, :split].T)
    tail = np.ascontiguousarray(points[:, split:], np.float32)
    lengths, small = np.square(points).sum(axis=1), points[:, split:].var(axis=0, ddof=1)

    def solve(counts: Array) -> tuple[Array, ...]:
        drawn = counts.sum(axis=1, keepdims=True)  # subjects differ in their numbers of curves
        means, weights = counts @ points / drawn, counts / (drawn - 1)
        centred = head - means[:, :split, None]
        values, vectors = np.linalg.eigh((centred * weights[:, None]) @ centred.mT)
        values = values[:, ::-1][:, : count + SPARE_MODES]
        vectors = vectors[..., ::-1][..., : count + SPARE_MODES]
        partners, flips = map(np.array, zip(*map(match, vectors[:, :count])))
        values = np.maximum(np.take_along_axis(values, partners, 1), 1e-30)[..., None]
        vectors = np.take_along_axis(vectors.mT, partners[..., None], 1) * flips[..., None]
        scores = vectors @ centred
        weighted = (scores * weights[:, None]).reshape(-1, size).astype(np.float32)
        covariances = (weighted @ tail).reshape(len(counts), count, rank - split)
        on_tail = covariances / np.maximum(values - small, values / 2)
        norms = 1 + np.square(on_tail).sum(axis=2)
        values = values[..., 0] + (on_tail * covariances).sum(axis=2) / norms
        total = weights @ lengths - weights.sum(axis=1) * np.square(means).sum(axis=1)
        vectors = np.concatenate([vectors, on_tail], axis=2) / np.sqrt(norms)[..., None]
        return means, vectors, *figures(values, np.maximum(total, 1e-30), scores, counts)

    batch, parts = int(np.clip(_BATCH_VALUES // (size * split), 1, 50)), []
    with progress("Resampling", draws) as advance, blas_threads(1):
        for start in range(0, draws, 8 * batch):
            in_round = min(8 * batch, draws - start)
            counts = np.array(
                [np.bincount(picks(), minlength=size) for _ in range(in_round)], float
            )
            parts += parallel_map(solve, np.split(counts, range(batch, len(counts), batch)))
            advance(len(counts))
    means, vectors, values, *others = map(np.concatenate, zip(*parts))
    unit, reach = np.sqrt(model.total_variance), np.abs(axes).max()
    single, own = (axes / reach).astype(np.float32), np.eye(count, rank)

    def on_grid(changes: Array, scale: float) -> Array:
        return (changes.astype(np.float32) @ single).astype(float) * (scale * reach)

    def mode_changes(k: int, alpha: float) -> Array:
        steps = (
            np.sqrt(values[:, [k]]) * vectors[:, k]
            - np.sqrt(model.explained_variance_ratio[k]) * own[k]
        )
        return on_grid(means + alpha * steps, unit)

    return Resamples(
        Figures(values * model.total_variance, *others),
        np.einsum("bkk->bk", vectors[..., :count]),
        lambda k: on_grid(vectors[:, k] - own[k], 1.0),
        mode_changes,
    )
