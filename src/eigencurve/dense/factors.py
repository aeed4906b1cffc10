"""A factor model of a table with gaps, by variational Bayes (after Ilin and Raiko 2010).

    y[i, j] = w[j] . (1, z[i]) + noise of variance psi[j]

Maximum likelihood would overfit the loadings w[j] of a point that few curves have. Here they keep
their uncertainty, as the scores z[i] do. Both have Gaussian priors that are estimated too, which
also speeds convergence (parameter expansion) and shrinks needless factors away.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from eigencurve.dense.loadings import (
    CLOSE_ENOUGH,
    PRIOR_CURVES,
    Factors,
    Loadings,
    Moments,
    design_products,
    regress_points,
    student_ratio,
    summarised,
)
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums, add_sums
from eigencurve.numerics.eigen import EPSILON
from eigencurve.numerics.masks import Mask
from eigencurve.numerics.threads import parallel_map, shares

_MAX_RANK, _MAX_STEPS = 60, 500
#: Steps end once the fills move by this share of the noise's standard deviation.
_TOLERANCE = 2e-3
#: A factor goes once its loadings are this nearly all uncertainty.
_LEAST_SIGNAL = 0.05
#: Residuals are searched for these many further factors at a time...
_PROBES = 8
#: ...which must be this far beyond the largest that noise would give.
_EDGE_MARGIN, _UNSETTLED_MARGIN = 1.1, 1.3
#: With so few curves, noise that is correlated along them could pass for factors.
_FEW_CURVES = 40
#: Residuals that fix their 95% point to about a twentieth.
_ENOUGH_FOR_TAILS = 400
#: The points are taken in runs of at most these many, so that their matrices stay small.
_RUN = 1000


class _Table(NamedTuple):
    """Standardised values with zeros in the gaps, and true where a value was `seen`."""

    values: Array
    seen: Array
    counts: Array
    squares: Array
    #: Runs of points, each with its part of `seen`.
    parts: list[tuple[slice, Mask]]


class _Scores(NamedTuple):
    """The posterior of each z[i], and the prior covariance of the loadings on them."""

    means: Array
    covariances: Array
    loading_prior: Array

    @property
    def spread(self) -> Array:
        return self.means.T @ self.means / len(self.means) + self.covariances.mean(axis=0)


def fit_factors(
    values: Array, ridge: float = 0.0, steps: int | None = None, most: int = _MAX_RANK
) -> Factors:
    """Factors are added while the residuals show them, and dropped when they shrink to nothing.

    `ridge` is a share of each point's variance that counts as noise, whatever the residuals say.
    """
    origin, unit, table = _standardise(values)
    count, size = values.shape
    if not table.squares.any():
        return Factors(origin, np.empty((0, size)), *np.zeros((3, size)))
    most = min(most, _MAX_RANK, max(count // 3, 1), count - 2, size - 1)
    scores = _Scores(np.empty((count, 0)), np.empty((count, 0, 0)), np.empty((0, 0)))
    noise, fitted, converged = np.ones(size), np.zeros(values.shape), False
    gaps, growing, settled_rank = ~table.seen, True, -1
    for step in range(steps or _MAX_STEPS):
        loadings = _update_loadings(table, scores, noise, ridge)
        noise, spread = loadings.noise, scores.spread
        scores = _update_scores(table, loadings, spread)
        before, fitted = fitted, loadings.means[:, 0] + scores.means @ loadings.means[:, 1:].T
        change = _movement(fitted, before, gaps, noise)
        centre, rank = scores.means.mean(axis=0), scores.means.shape[1]
        scores = scores._replace(means=scores.means - centre)
        if (kept := _without_needless(scores, loadings)) is not scores:
            scores, growing = kept, False
            continue
        # Fills can drift for long within their own uncertainty, which changes nothing of use.
        settled = change < _TOLERANCE * (1 + step / 10)
        if rank < most and (growing or (settled and rank > settled_rank)):
            settled_rank = rank if settled else settled_rank
            scores = _with_further(scores, table, fitted, noise, most - rank, settled)
            growing = scores.means.shape[1] > rank
            if growing:
                continue
        if converged := settled:
            break
    # These loadings go with the last scores, even if the steps ran out just after a change of rank.
    loadings = _update_loadings(table, scores, noise, ridge)
    spread = scores.spread * count / (count - 1)
    tails = _tail_ratio(table, fitted)
    factors = summarised(loadings, loadings.uncertainty, spread, table.counts, count, tails)
    return factors.in_units(origin, unit)._replace(converged=converged)


def _tail_ratio(table: _Table, fitted: Array) -> float:
    """How much further than Student's t the 95% point of left-out residuals lies.

    A few skewed values usually understate their variance, as counts of activity do.
    """
    few = (table.counts > 3) & (table.counts <= _FEW_CURVES)
    seen, counts = table.seen[:, few], table.counts[few]
    if seen.sum() < _ENOUGH_FOR_TAILS:
        return 1.0
    squares = np.square((table.values - fitted)[:, few] * seen)
    own = squares * counts / (counts - 1)
    others = np.maximum(squares.sum(axis=0) - own, 1e-12) / (counts - 2)
    studentised = np.sqrt(own / others) / student_ratio(counts - 2)
    return float(np.clip(np.quantile(studentised[seen], 0.95) / 1.96, 1, 2))


def _standardise(values: Array) -> tuple[Array, Array, _Table]:
    """Each point about its own mean, in units of its own deviation."""
    seen = ~np.isnan(values)
    counts, origin = seen.sum(axis=0), np.nanmean(values, axis=0)
    centred = np.where(seen, values - origin, 0.0)
    peak = np.abs(centred).max()
    if peak <= 8 * EPSILON * np.abs(origin).max():
        return origin, np.ones(len(origin)), _Table(0 * centred, seen, counts, 0 * origin, [])
    centred /= peak
    squares = np.einsum("ij,ij->j", centred, centred)
    variances = squares / np.maximum(counts - 1, 1)
    # A deviation from very few curves borrows from the typical one, and none is quite zero.
    borrowed = np.maximum(PRIOR_CURVES - counts, 0) + 1e-12
    typical = np.median(variances[variances > 0])
    unit = np.sqrt((squares + borrowed * typical) / (counts - 1 + borrowed))
    centred /= unit
    runs = np.linspace(0, len(unit), math.ceil(len(unit) / _RUN) + 1).astype(int)
    parts = [(slice(*ends), Mask(seen[:, slice(*ends)])) for ends in itertools.pairwise(runs)]
    return origin, peak * unit, _Table(centred, seen, counts, squares / unit**2, parts)


def _second_moments(means: Array, covariances: Array) -> Array:
    return means[:, :, None] * means[:, None] + covariances


def _update_loadings(table: _Table, scores: _Scores, noise: Array, ridge: float) -> Loadings:
    design, products = design_products(scores.means, scores.covariances)
    average, typical_noise = products.mean(axis=0), np.exp(np.log(noise).mean())
    (count, width), size = design.shape, len(noise)
    means, (new_noise, padding, uncertainty) = np.empty((size, width)), np.empty((3, size))

    def update(part: tuple[slice, Mask]) -> Sums:
        points, seen = part
        sums = seen.along_columns(products), table.values[:, points].T @ design
        moments = Moments(*sums, table.squares[points], table.counts[points])
        found = regress_points(moments, scores.loading_prior, noise[points], typical_noise, ridge)
        means[points], new_noise[points], padding[points] = found.means, found.noise, found.padding
        uncertainty[points] = found.covariances.reshape(len(found.means), -1) @ average
        second = _second_moments(found.means, found.covariances).reshape(len(found.means), -1)
        moment = second.sum(axis=0) / size
        second /= found.noise[:, None]
        return [moment, seen.along_rows(second)]

    def update_run(run: range) -> Sums:
        return add_sums(update(table.parts[at]) for at in run)

    moment, information = add_sums(parallel_map(update_run, shares(len(table.parts))))
    shaped = moment.reshape(width, width), information.reshape(count, width, width)
    return Loadings(means, new_noise, padding, uncertainty, *shaped)


def _update_scores(table: _Table, loadings: Loadings, prior: Array) -> _Scores:
    """A Bayesian regression of each curve on the loadings of the points that it has."""
    covariances = np.linalg.inv(loadings.information[:, 1:, 1:] + np.linalg.inv(prior))
    evidence = table.values @ (loadings.means[:, 1:] / loadings.noise[:, None])
    evidence -= loadings.information[:, 1:, 0]
    return _Scores(
        (covariances @ evidence[..., None])[..., 0], covariances, loadings.moment[1:, 1:]
    )


def _movement(fitted: Array, before: Array, gaps: Array, noise: Array) -> float:
    """The root mean square change of the filled table, in units of the noise. `before` is spent."""
    before -= fitted
    before *= gaps
    units = np.maximum(noise, CLOSE_ENOUGH)
    return math.sqrt(np.einsum("ij,ij->j", before, before) @ (1 / units) / fitted.size)


def _without_needless(scores: _Scores, loadings: Loadings) -> _Scores:
    """Keep the combinations of factors whose loadings the data has told something about."""
    if not scores.means.size:
        return scores
    root = np.linalg.cholesky(scores.loading_prior)
    known = np.linalg.solve(root, loadings.means[:, 1:].T)
    signal, directions = np.linalg.eigh(known @ known.T / known.shape[1])
    if signal[0] > _LEAST_SIGNAL:
        return scores
    keep = root @ directions[:, signal > _LEAST_SIGNAL]
    return _Scores(scores.means @ keep, keep.T @ scores.covariances @ keep, np.eye(keep.shape[1]))


def _with_further(
    scores: _Scores, table: _Table, fitted: Array, noise: Array, most: int, settled: bool
) -> _Scores:
    """Add the leading factors of the residuals that lie beyond the Marchenko-Pastur edge."""
    residuals = (table.values - fitted) * table.seen
    residuals /= np.sqrt(noise)
    (count, size), rank = residuals.shape, scores.means.shape[1]
    # Random mixtures of the points, in a way that their order does not affect.
    ranks = np.argsort(np.argsort(np.abs(residuals).sum(axis=0)))
    left = residuals @ np.random.default_rng(0).standard_normal((size, _PROBES + 4))[ranks]
    for _ in range(2):
        left = residuals @ (residuals.T @ np.linalg.qr(left).Q)
    left = np.linalg.qr(left).Q
    right = residuals.T @ left
    powers, rotation = np.linalg.eigh(right.T @ right)
    rows, columns = count - 1 - rank, size - rank
    # The edge is that of the residuals' own size, once the noise variances have caught up.
    squares = np.vdot(residuals, residuals) if settled else _UNSETTLED_MARGIN * table.counts.sum()
    edge = squares * (rows**-0.5 + columns**-0.5) ** 2
    if count <= min(_FEW_CURVES, size):
        most = min(most, _distinct_factors(residuals, table.seen, rank))
    chosen = np.flatnonzero(powers > _EDGE_MARGIN * edge)[::-1][: min(most, _PROBES)]
    if not len(chosen):
        return scores
    further = math.sqrt(count) * left @ rotation[:, chosen]
    further_loadings = math.sqrt(count) * right @ rotation[:, chosen] / table.counts[:, None]
    prior = np.diag(np.r_[np.zeros(rank), noise @ np.square(further_loadings) / size])
    prior[:rank, :rank] = scores.loading_prior
    padding = ((0, 0), (0, len(chosen)), (0, len(chosen)))
    return _Scores(np.hstack([scores.means, further]), np.pad(scores.covariances, padding), prior)


def _distinct_factors(residuals: Array, seen: Array, rank: int) -> int:
    """How many leading eigenvalues lie beyond the Marchenko-Pastur law that fits the others.

    Correlated noise acts as if there were fewer points, which widens that law: its edge is at
    mean * (1 + coefficient of variation)^2, however many there are.
    """
    rows = residuals / np.sqrt(np.maximum(seen.sum(axis=1, keepdims=True), 1))
    values = np.linalg.eigvalsh(rows @ rows.T)[::-1][: len(rows) - 1 - rank]
    margin = 1 + 2 / len(rows) ** (2 / 3)  # the Tracy-Widom scale of the largest
    for found, value in enumerate(values[:-1]):
        others = values[found + 1 :]
        variation = min(others.std() / max(others.mean(), 1e-300), 1)
        if value <= margin * others.mean() * (1 + variation) ** 2:
            return found
    return max(len(values) - 1, 0)
