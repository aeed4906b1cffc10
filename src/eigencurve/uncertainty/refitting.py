"""Draws of any model, by fitting its method again to each resample."""

import warnings
from collections.abc import Callable

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.model import Model, Selection
from eigencurve.model.model import UNSEEN_POINTS, Refit
from eigencurve.numerics import Array
from eigencurve.numerics.progress import progress
from eigencurve.uncertainty.draws import SPARE_MODES, Figures, Resamples, figures, match

#: With fewer of the draws fitted, those that are left are too select to give intervals.
_LEAST_FITTED = 0.8


def _paired(other: Refit, dual: Array) -> tuple[Array, Figures]:
    """A draw's components and figures, in the order and with the signs of the fitted ones."""
    found, lacking = len(other.basis), max(len(dual) - len(other.basis), 0)

    def padded(rows: Array) -> Array:
        return np.concatenate([rows[:found], np.zeros((lacking, *rows.shape[1:]))])

    partners, flips = match(dual @ padded(other.basis).T)
    basis = padded(other.basis)[partners] * flips[:, None]
    values = padded(other.eigenvalues)[partners]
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
    selection = Selection.of(count + SPARE_MODES if model.recipe.nested else count)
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
    if len(kept) < _LEAST_FITTED * draws:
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
