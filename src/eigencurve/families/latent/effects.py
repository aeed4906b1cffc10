"""Covariates in the latent mean, by Fisher scoring with each subject's scores profiled out."""

from typing import cast

import numpy as np

from eigencurve.data.intake import Sample
from eigencurve.effects.estimation import Estimated, on_splines
from eigencurve.families.latent import rank
from eigencurve.families.latent.cells import Block, by_block
from eigencurve.families.latent.method import RESPONSES, Gathered
from eigencurve.families.latent.posterior import LONGEST_STEP, Loadings
from eigencurve.families.latent.scorer import LatentScorer
from eigencurve.model import Model
from eigencurve.numerics import Array

#: An effect has more splines with the root of the information for each term, within these limits.
_INFORMATION_FOR_A_SPLINE, _FEWEST_SPLINES, _MOST_SPLINES = 10, 4, 16
#: Steps end when they change the log likelihood by about this much.
_MAX_STEPS, _TOLERANCE = 50, 1e-3


def estimate_effects(
    pooled: Model, sample: Sample, design: Array, units: Array, shares: Array
) -> Estimated:
    """Effects on one subject's latent curve. Their size depends on how much subjects vary, which
    the pooled fit overstates by the effects themselves; so the curves are fitted once more."""
    curves, axis = cast(LatentScorer, pooled.scorer).curves, pooled.domain.compact().axes[0]
    has_detail = curves.detail is not None
    splines, blocks, *_ = Gathered.of(pooled.conform(sample), pooled.domain.axes[0], has_detail)
    loadings = Loadings(curves.response, curves.table(splines.lattice))
    information = sum(
        loadings.expected(block, loadings.posterior(block)).weights.sum() for block in blocks
    )
    size = int(np.sqrt(information / design.shape[1] / _INFORMATION_FOR_A_SPLINE)) + 3
    size = min(max(size, _FEWEST_SPLINES), _MOST_SPLINES, len(splines.lattice))
    basis = splines.basis[:, :size]

    effects = _scored(loadings, blocks, design, shares, basis, np.zeros((design.shape[1], size)))
    effects[0] = 0  # the new mean takes the intercept
    shifted = _shifted(blocks, design, effects @ basis.T)
    loadings = rank.fit(splines, RESPONSES[curves.response.family], shifted, 1)[0].loadings
    effects = _scored(loadings, blocks, design, shares, basis, effects)

    shifted = _shifted(blocks, design, effects @ basis.T)
    rows, residuals = _working(loadings, shifted, design, shares, basis)
    at_points = splines.functions[np.searchsorted(splines.points, axis.points), :size]
    last = on_splines(rows, residuals, units.repeat(size), at_points)
    return last._replace(coefficients=effects @ at_points.T)


def _shifted(blocks: list[Block], design: Array, effects: Array) -> list[Block]:
    parts = zip(blocks, by_block(blocks, design))
    return [block._replace(offsets=block.pick(own @ effects)) for block, own in parts]


def _scored(
    loadings: Loadings,
    blocks: list[Block],
    design: Array,
    shares: Array,
    basis: Array,
    effects: Array,
) -> Array:
    for _ in range(_MAX_STEPS):
        shifted = _shifted(blocks, design, effects @ basis.T)
        rows, residuals = _working(loadings, shifted, design, shares, basis)
        slopes = rows.T @ residuals
        step = np.linalg.lstsq(rows.T @ rows, slopes, 1e-10)[0].reshape(effects.shape)
        effects = effects + step / max(np.abs(step @ basis.T).max() / LONGEST_STEP, 1)
        if step.ravel() @ slopes < _TOLERANCE:
            break
    return effects


def _working(
    loadings: Loadings, blocks: list[Block], design: Array, shares: Array, basis: Array
) -> tuple[Array, Array]:
    """A least-squares problem with each subject's slope and information: its rows and residuals."""
    slopes, informations, size = [], [], basis.shape[1]
    products = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1)
    for block in blocks:
        slope, weights, absorbed = rank.profiled(loadings, block, loadings.posterior(block), basis)
        slopes.append(slope)
        informations.append((weights @ products).reshape(-1, size, size) - absorbed.mT @ absorbed)
    values, vectors = np.linalg.eigh(np.concatenate(informations))
    roots = np.sqrt(np.maximum(values, 1e-9 * values[:, -1:] + 1e-300))
    residuals = (np.concatenate(slopes)[:, None] @ vectors)[:, 0] / roots
    weights = np.sqrt(shares)[:, None]
    residuals, roots = weights * residuals, weights * roots
    rows = design[:, None, :, None] * (vectors.mT * roots[..., None])[:, :, None]
    return rows.reshape(len(design) * size, -1), residuals.ravel()
