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

from eigencurve.model.gaps import residual_variance
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Sums, add_sums
from eigencurve.numerics.eigen import EPSILON, symmetric_root
from eigencurve.numerics.masks import Mask
from eigencurve.numerics.threads import parallel_map, shares

_MAX_RANK, _MAX_STEPS = 60, 500
#: Steps end once the fills move by this share of the noise's standard deviation.
_TOLERANCE = 2e-3
#: A point's noise variance is drawn towards the typical one, as by these many further curves.
_PRIOR_CURVES = 6
#: As a share of a point's variance: below this, rounding rules.
_LEAST_NOISE = 1e-8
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


class Factors(NamedTuple):
    """x = mean + z @ factor + noise. Each point's `variance` includes what is uncertain there."""

    mean: Array
    factor: Array
    variance: Array
    #: Further variance with which a normal 95% band has the width of Student's.
    allowance: Array
    #: The part of `variance` that is only a ridge. It tames the fills, and is not in the data.
    padding: Array
    converged: bool = True

    @property
    def noise(self) -> Array:
        return residual_variance(self.factor, self.variance - self.padding)

    def in_units(self, origin: Array, unit: Array) -> "Factors":
        variance, allowance, padding = (each * unit**2 for each in self[2:5])
        mean, factor = origin + unit * self.mean, self.factor * unit
        return Factors(mean, factor, variance, allowance, padding, self.converged)


class _Table(NamedTuple):
    """Standardised values with zeros in the gaps, and true where a value was `seen`."""

    values: Array
    seen: Array
    counts: Array
    squares: Array
    #: Runs of points, each with its part of `seen`.
    parts: list[tuple[slice, Mask]]


class Moments(NamedTuple):
    """For each point, sums over the curves that have it; d is (1, z), and y the value there."""

    grams: Array
    cross: Array
    squares: Array
    counts: Array


class Regressions(NamedTuple):
    """The posterior of each point's loadings, and its noise variance, `padding` included."""

    means: Array
    covariances: Array
    noise: Array
    padding: Array


class _Scores(NamedTuple):
    """The posterior of each z[i], and the prior covariance of the loadings on them."""

    means: Array
    covariances: Array
    loading_prior: Array

    @property
    def spread(self) -> Array:
        return self.means.T @ self.means / len(self.means) + self.covariances.mean(axis=0)


class _Loadings(NamedTuple):
    """The posterior of each w[j], whose first entry is the mean, and what it tells each curve."""

    means: Array
    noise: Array
    padding: Array
    #: The variance that the uncertainty of w[j] adds to a prediction.
    uncertainty: Array
    #: The average over the points of E[w w'].
    moment: Array
    #: For each curve, the sum over its points of E[w w'] / psi.
    information: Array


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


def summarised(
    loadings: Regressions | _Loadings,
    uncertainty: Array,
    spread: Array,
    counts: Array,
    curves: int,
    tails: float = 1.0,
) -> Factors:
    """From loadings on centred scores with the covariance `spread`."""
    factor, left = symmetric_root(spread) @ loadings.means[:, 1:].T, loadings.noise + uncertainty
    # Other points say something about a point's noise only as far as the factors explain them.
    borrowed = _PRIOR_CURVES * max(1 - np.median(loadings.noise), 0)
    widening = _student_ratio(np.maximum(counts - 1 - len(factor), 2) + borrowed) * tails
    allowance = left * (widening**2 * (1 + len(factor) / curves) - 1)
    variance = np.square(factor).sum(axis=0) + left
    # A ridge also makes the scores less certain, which adds to the expected residuals.
    padding = loadings.padding * (1 + len(factor) * curves / counts.sum())
    return Factors(loadings.means[:, 0], factor, variance, allowance, np.minimum(padding, left))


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
    studentised = np.sqrt(own / others) / _student_ratio(counts - 2)
    return float(np.clip(np.quantile(studentised[seen], 0.95) / 1.96, 1, 2))


def _student_ratio(freedom: Array) -> Array:
    """The 97.5% point of Student's t over the normal's, by Fisher's expansion."""
    return 1 + 1.21 / freedom + 1.44 / freedom**2 + 1.3 / freedom**3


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
    borrowed = np.maximum(_PRIOR_CURVES - counts, 0) + 1e-12
    typical = np.median(variances[variances > 0])
    unit = np.sqrt((squares + borrowed * typical) / (counts - 1 + borrowed))
    centred /= unit
    runs = np.linspace(0, len(unit), math.ceil(len(unit) / _RUN) + 1).astype(int)
    parts = [(slice(*ends), Mask(seen[:, slice(*ends)])) for ends in itertools.pairwise(runs)]
    return origin, peak * unit, _Table(centred, seen, counts, squares / unit**2, parts)


def _second_moments(means: Array, covariances: Array) -> Array:
    return means[:, :, None] * means[:, None] + covariances


def design_products(means: Array, covariances: Array) -> tuple[Array, Array]:
    """For each curve: d = (1, z), and E[d d'] as a flat row."""
    design = np.column_stack([np.ones(len(means)), means])
    products = design[:, :, None] * design[:, None]
    products[:, 1:, 1:] += covariances
    return design, products.reshape(len(design), -1)


def regress_points(
    moments: Moments, loading_prior: Array, noise: Array, typical_noise: float, ridge: float
) -> Regressions:
    """A Bayesian regression of each point on the scores of the curves that have it."""
    width, psi = moments.cross.shape[1], noise[:, None, None]
    grams, prior = moments.grams.reshape(-1, width, width), np.zeros((width, width))
    prior[1:, 1:] = np.linalg.inv(loading_prior)  # the mean has none
    covariances = np.linalg.inv(grams + psi * prior)
    means = (covariances @ moments.cross[..., None])[..., 0]
    covariances *= psi
    # The expected squared residual, in two parts that do not cancel each other's digits.
    misfit = moments.squares - 2 * np.einsum("ja,ja->j", means, moments.cross)
    misfit += np.einsum("ja,ja->j", means, (grams @ means[..., None])[..., 0])
    squares = np.maximum(misfit, 0) + np.einsum("jab,jab->j", grams, covariances)
    pooled = (squares + _PRIOR_CURVES * typical_noise) / (moments.counts + _PRIOR_CURVES)
    padding = np.maximum(ridge - pooled, 0)
    return Regressions(means, covariances, pooled + padding + _LEAST_NOISE, padding)


def _update_loadings(table: _Table, scores: _Scores, noise: Array, ridge: float) -> _Loadings:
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
    return _Loadings(means, new_noise, padding, uncertainty, *shaped)


def _update_scores(table: _Table, loadings: _Loadings, prior: Array) -> _Scores:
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
    # Nearly noise-free curves need not be filled to their last digit.
    units = np.maximum(noise, 0.05**2)
    return math.sqrt(np.einsum("ij,ij->j", before, before) @ (1 / units) / fitted.size)


def _without_needless(scores: _Scores, loadings: _Loadings) -> _Scores:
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
