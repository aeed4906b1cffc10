"""Fits to resampled subjects, matched in order and sign to the fit that they vary around."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.model import Model, Selection
from eigencurve.model.model import UNSEEN_POINTS, Refit
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads, parallel_map

_SPARE = 2
_HEAD = 20


class Figures(NamedTuple):
    """Of shape (..., K). The `errors` are standard errors of logarithms."""

    eigenvalues: Array
    shares: Array
    eigenvalue_errors: Array
    share_errors: Array


def figures(eigenvalues: Array, total: Array | float, scores: Array, counts: Array) -> Figures:
    """`scores` is (..., K, n), and each subject counts as often as `counts`, (..., n), says."""
    shares, size = eigenvalues / np.asarray(total)[..., None], counts.sum(axis=-1, keepdims=True)
    weights, squares = (counts / size)[..., None], np.square(scores)
    squares /= np.maximum(squares @ weights, 1e-320)

    def error(influence: Array) -> Array:
        variance = np.square(influence) @ weights - np.square(influence @ weights)
        return np.sqrt(np.maximum(variance[..., 0], 1e-12) / size)

    return Figures(
        eigenvalues, shares, error(squares), error(squares - shares[..., None, :] @ squares)
    )


@dataclass(frozen=True, eq=False)
class Resamples:
    """The first axis of everything is the draw."""

    figures: Figures
    #: Of each component's angle with the fitted one.
    cosines: Array
    #: Component k less the fitted one, in the model's space.
    component_changes: Callable[[int], Array]
    #: Mode k at alpha less the fitted one, on the space's scale for bands.
    mode_changes: Callable[[int, float], Array]


def _match(overlaps: Array) -> tuple[Array, Array]:
    """For each fitted component (a row), the drawn one that it pairs with, and that one's sign."""
    from scipy.optimize import linear_sum_assignment

    rows, partners = linear_sum_assignment(np.square(overlaps), maximize=True)
    return partners, np.where(overlaps[rows, partners] < 0, -1.0, 1.0)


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
    return np.hstack([scores / np.sqrt(model.total_variance), further]), np.vstack(
        [model.basis, axes / root]
    )


def in_score_space(
    model: Model, values: Array, picks: Callable[[], Array], draws: int
) -> Resamples:
    """A resample lies in the span of the sample, so no draw needs the grid (Fisher et al. 2016).

    A draw is solved exactly on the leading axes. On the many small ones, with variances d, a
    component v with eigenvalue e has the coordinates C v / (e - d), to first order.
    """
    points, axes = _coordinates(model, values)
    (size, rank), count = points.shape, model.n_components
    split = min(count + _HEAD, rank)
    head, tail = (
        np.ascontiguousarray(points[:, :split].T),
        np.ascontiguousarray(points[:, split:], np.float32),
    )
    lengths, small = np.square(points).sum(axis=1), points[:, split:].var(axis=0, ddof=1)

    def solve(counts: Array) -> tuple[Array, ...]:
        drawn = counts.sum(axis=1, keepdims=True)  # subjects differ in their numbers of curves
        means, weights = counts @ points / drawn, counts / (drawn - 1)
        centred = head - means[:, :split, None]
        values, vectors = np.linalg.eigh((centred * weights[:, None]) @ centred.mT)
        values, vectors = (
            values[:, ::-1][:, : count + _SPARE],
            vectors[..., ::-1][..., : count + _SPARE],
        )
        partners, flips = map(np.array, zip(*map(_match, vectors[:, :count])))
        values = np.maximum(np.take_along_axis(values, partners, 1), 1e-30)[..., None]
        vectors = np.take_along_axis(vectors.mT, partners[..., None], 1) * flips[..., None]
        scores = vectors @ centred
        weighted = (scores * weights[:, None]).reshape(-1, size).astype(np.float32)
        pull = (weighted @ tail).reshape(len(counts), count, rank - split)
        lean = pull / np.maximum(values - small, values / 2)
        norms = 1 + np.square(lean).sum(axis=2)
        values = values[..., 0] + (lean * pull).sum(axis=2) / norms
        total = weights @ lengths - weights.sum(axis=1) * np.square(means).sum(axis=1)
        vectors = np.concatenate([vectors, lean], axis=2) / np.sqrt(norms)[..., None]
        return means, vectors, *figures(values, np.maximum(total, 1e-30), scores, counts)

    batch, parts = int(np.clip(200_000 // (size * split), 1, 50)), []
    with progress("Resampling", draws) as advance, blas_threads(1):
        for start in range(0, draws, 8 * batch):
            counts = np.array(
                [
                    np.bincount(picks(), minlength=size)
                    for _ in range(min(8 * batch, draws - start))
                ],
                float,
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


def _paired(other: Refit, dual: Array) -> tuple[Array, Figures]:
    """A draw's components and figures, in the order and with the signs of the fitted ones."""
    found, lacking = len(other.basis), max(len(dual) - len(other.basis), 0)

    def padded(rows: Array) -> Array:
        return np.concatenate([rows[:found], np.zeros((lacking, *rows.shape[1:]))])

    partners, flips = _match(dual @ padded(other.basis).T)
    basis, values = (
        padded(other.basis)[partners] * flips[:, None],
        padded(other.eigenvalues)[partners],
    )
    if other.scores is None:
        return basis, Figures(
            values, values / other.total_variance, *np.full((2, len(dual)), np.nan)
        )
    scores, counts = padded(other.scores.T)[partners], np.ones(len(other.scores))
    return basis, figures(values, other.total_variance, scores, counts)


def by_refitting(model: Model, sample: Sample, picks: Callable[[], Array], draws: int) -> Resamples:
    """A mode that a draw lacks counts as having no variance and a right angle."""
    count, kept = model.n_components, []
    # Its products with a unit function are cosines, even if the components are not orthogonal.
    dual = model.dual() if model.dual_basis is None else model.basis * model.space.domain.weights
    # With spare modes, a fitted mode that a draw ranks lower still finds its partner.
    selection = Selection.of(count + _SPARE if model.recipe.nested else count)
    with progress("Resampling", draws) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # one draw short of convergence is harmless
        refit = model.recipe.refitter(sample, model.domain, selection)
        for _ in range(draws):
            advance(1)
            try:
                other = refit(picks())
            except ValueError as error:
                failure = str(error)
                continue
            if other.space.domain.size != model.space.domain.size:
                failure = UNSEEN_POINTS
                continue
            kept.append((other.space, other.centre, *_paired(other, dual)))
    if len(kept) < 0.8 * draws:
        raise ValueError(f"{draws - len(kept)} of {draws} resamples could not be fitted. {failure}")
    spaces, centres, bases, summaries = zip(*kept)
    stacked, found = np.array(bases), Figures(*map(np.array, zip(*summaries)))

    def mode_changes(k: int, alpha: float) -> Array:
        points = np.array(centres) + alpha * np.sqrt(found.eigenvalues[:, [k]]) * stacked[:, k]
        fitted = model.space.to_band_scale(
            model.centre + alpha * np.sqrt(model.eigenvalues[k]) * model.basis[k]
        )
        drawn = [space.to_band_scale(point) for space, point in zip(spaces, points)]
        return np.array(drawn) - fitted

    cosines = np.einsum("bkj,kj->bk", stacked, dual)
    return Resamples(found, cosines, lambda k: stacked[:, k] - model.basis[k], mode_changes)
