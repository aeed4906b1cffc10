"""Intervals and bands from the draws of a bootstrap."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.arrays import finite_vector
from eigencurve.data.checks import check_count, check_level
from eigencurve.data.dependence import Independent, Resampler
from eigencurve.data.intake import Sample
from eigencurve.model import Model, stability
from eigencurve.model.summary import percent
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array
from eigencurve.uncertainty.draws import Figures, Resamples, figures
from eigencurve.uncertainty.refitting import by_refitting
from eigencurve.uncertainty.score_space import in_score_space

LEAST_CURVES = 10
#: Each draw needs all the curves in memory: these are 2.4 GB.
MAX_CELLS = 300_000_000
_QUICK_DRAWS, _REFITTED_DRAWS = 1000, 200
#: A draw whose log eigenvalue is this far off, a factor of 20, has lost or gained a whole mode.
_VANISHED = 3.0


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """Each interval has an `estimate`, a `lower` and an `upper`, shaped as the model's own figure.

    Attributes
    ----------
    eigenvalues, explained_variance_ratio, mean, components : Interval
    angles : array of shape (K,), the degrees within which a mode stays in `level` of the draws
    inseparable : pairs of neighbouring modes, counted from 1, that cannot be read one by one
    """

    model: Model
    level: float
    simultaneous: bool
    resamples: Resamples
    #: How many independent pieces the sample is worth: its curves, subjects or blocks.
    pieces: float
    #: By how much dependence raises the variance of each eigenvalue.
    design_effects: Array

    @property
    def _has_standard_errors(self) -> bool:
        """Whether the scores alone give each draw's standard error."""
        return self.model.recipe.is_plain_pca and self.pieces == self.model.n_curves

    @cached_property
    def _fitted(self) -> Figures:
        model = self.model
        return figures(
            model.eigenvalues, model.total_variance, model.scores.T, np.ones(model.n_curves)
        )

    def _interval(self, estimate: Array, error: Array, draws: Array, errors: Array) -> Array:
        """The bootstrap-t limits of a logarithm or a logit."""
        tails = [(1 + self.level) / 2, (1 - self.level) / 2]
        return estimate - error * np.quantile((draws - estimate) / errors, tails, axis=0)

    def _symmetric_interval(self, estimate: Array, draws: Array, least_error: Array) -> Array:
        """Student's t times the draws' root mean square deviation, which takes in their bias.

        For refits and dependent curves, whose scores give no standard error that can be trusted.
        A mode that is missing from more than a tail of the draws has no lower limit.
        """
        from scipy.special import stdtrit

        deviations, tail = draws - estimate, (1 - self.level) / 2
        error = np.sqrt(np.square(deviations.clip(-_VANISHED, _VANISHED)).mean(axis=0))
        freedom = min(len(draws), self.pieces - 1)
        width = stdtrit(freedom, 1 - tail) * np.maximum(error, least_error)
        vanishes = (deviations < -_VANISHED).mean(axis=0) > tail
        return np.array([np.where(vanishes, -np.inf, estimate - width), estimate + width])

    def _gaussian_error(self) -> Array:
        """Of a log eigenvalue. Predicted scores tell only as much as they are reliable."""
        model = self.model
        reliability = np.minimum(np.square(model.scores).mean(axis=0) / model.eigenvalues, 1)
        effective = (model.n_curves - 1) / self.design_effects
        return np.minimum(np.sqrt(2 / effective) / reliability, _VANISHED)

    @cached_property
    def eigenvalues(self) -> Interval:
        fitted, drawn = self._fitted, self.resamples.figures
        estimate = np.log(fitted.eigenvalues)
        draws = np.log(np.maximum(drawn.eigenvalues, 1e-9 * fitted.eigenvalues))
        if self._has_standard_errors:
            limits = self._interval(
                estimate, fitted.eigenvalue_errors, draws, drawn.eigenvalue_errors
            )
        else:  # a sample that happens to be tame would understate its own error
            limits = self._symmetric_interval(estimate, draws, self._gaussian_error())
        with np.errstate(over="ignore"):
            return _around(self.model.eigenvalues, *np.exp(limits))

    @cached_property
    def explained_variance_ratio(self) -> Interval:
        from scipy.special import expit, logit

        def on_logit(found: Figures) -> tuple[Array, Array]:
            shares = found.shares.clip(1e-15, 1 - 1e-9)
            return logit(shares), found.share_errors / (1 - shares)

        estimate, error = on_logit(self._fitted)
        draws, errors = on_logit(self.resamples.figures)
        if self._has_standard_errors:
            limits = self._interval(estimate, error, draws, errors)
        else:
            limits = self._symmetric_interval(estimate, draws, self._gaussian_error())
        return _around(self._fitted.shares, *expit(limits))

    def _half_width(self, changes: Array) -> Array:
        """Student's t times the spread of the draws; or the quantile of their largest deviation."""
        from scipy.special import ndtri, stdtrit

        count, tail = self.pieces, (1 + self.level) / 2
        spread = np.sqrt(np.einsum("bj,bj->j", changes, changes) / len(changes))
        factor = ndtri(tail)
        if self.simultaneous:
            largest = np.max(
                np.abs(changes) / np.maximum(spread, 1e-9 * spread.max() + 1e-300), axis=1
            )
            factor = max(np.quantile(largest, self.level), factor)
        for_few_pieces = stdtrit(count - 1, tail) / ndtri(tail) * np.sqrt(count / (count - 1))
        return factor * spread * for_few_pieces

    def _curve_band(self, points: Array, widths: Any) -> Interval:
        """Around points of the model's space, on the data's scale and within its range."""
        space, width = self.model.space, np.array(widths)
        middle = space.to_band_scale(points)
        limits = map(space.from_band_scale, (middle - width, middle + width))
        return Interval(*map(self.model.domain.unflatten, (space.decode(points), *limits)))

    @cached_property
    def mean(self) -> Interval:
        width = self._half_width(self.resamples.mode_changes(0, 0))
        return self._curve_band(self.model.centre, width)

    @cached_property
    def components(self) -> Interval:
        changes = map(self.resamples.component_changes, range(self.model.n_components))
        width = self.model.space.domain.unflatten(np.array(list(map(self._half_width, changes))))
        estimate = self.model.components
        return Interval(estimate, estimate - width, estimate + width)

    def modes(self, alpha: Any = (-2, -1, 0, 1, 2), n_components: int | None = None) -> Interval:
        """Bands for `model.modes(alpha)`, or for its first `n_components`."""
        alphas = finite_vector(np.atleast_1d(alpha), "alpha")
        model = self.model.truncate(n_components or self.model.n_components)
        widths = [
            [self._half_width(self.resamples.mode_changes(k, a)) for a in alphas]
            for k in range(model.n_components)
        ]
        return self._curve_band(model.mode_points(alphas), widths)

    @property
    def angles(self) -> Array:
        cosines = np.quantile(self.resamples.cosines, 1 - self.level, axis=0)
        return np.degrees(np.arccos(cosines.clip(-1, 1)))

    @property
    def inseparable(self) -> list[tuple[int, int]]:
        return stability.close_pairs(self.model)

    def __repr__(self) -> str:
        lines = [
            f"Bootstrap of {len(self.resamples.cosines):,} draws, with {self.level:.0%} intervals"
        ]
        rows = zip(*self.eigenvalues[1:], *self.explained_variance_ratio[1:], self.angles)
        for mode, (low, high, least, most, angle) in enumerate(rows, start=1):
            lines.append(
                f"{mode:>5}  variance {low:.4g} to {high:.4g}; "
                f"share {percent(least)} to {percent(most)}; "
                f"turns by up to {angle:.0f}°"
            )
        return "\n".join(lines)


def _around(estimate: Array, lower: Array, upper: Array) -> Interval:
    """Modes are sorted, so none can have more variance than an earlier one may."""
    upper = np.minimum.accumulate(np.maximum(upper, estimate))
    return Interval(estimate, np.minimum(lower, estimate), upper)


def _resampler(model: Model, sample: Sample, scores: Array) -> tuple[Resampler, Array]:
    """The data says what is independent; or, if it is a bare array, the model remembers it."""
    dependence, rows = sample.roster.dependence, np.arange(len(sample))
    if dependence == Independent(declared=False) and not model.roster.dependence.is_independent:
        dependence, rows = model.roster.dependence, cast(Array, model.training_rows(scores))
        scores = model.scores
    leading = scores[:, : model.leading_scores.shape[1]]
    if obstacle := dependence.obstacle(leading):
        raise ValueError(obstacle)
    resampler = dependence.resampler(leading)
    if resampler.blocks < dependence.least_units:
        raise ValueError(
            f"A bootstrap needs at least {dependence.least_units} subjects, not "
            f"{resampler.blocks}. For intervals about these subjects alone, set subjects=False."
        )
    return replace(resampler, order=rows[resampler.order]), dependence.variance_effect(scores)


def bootstrap(
    model: Model,
    data: Any,
    level: float = 0.95,
    seed: int = 0,
    *,
    draws: int | None = None,
    simultaneous: bool = False,
) -> Bootstrap:
    """Resample the curves that the model was fitted on, and refit with its settings.

    A subject's curves are drawn together, and a series in blocks.

    Bands are pointwise, or with `simultaneous` hold for each whole function. The default is 1,000
    draws for plain fits to complete data, and 200 for the other methods.

    `data` is (n, m) curves or the visits of n subjects. Each limit has the shape of its estimate.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> bands = ec.bootstrap(model, heights, draws=200)
    >>> bands.eigenvalues.lower.shape, bands.components.upper.shape
    ((3,), (3, 31))
    """
    level = check_level(level)
    model.require_scores("A bootstrap")
    if model.n_curves < LEAST_CURVES:
        raise ValueError(f"A bootstrap needs at least {LEAST_CURVES} curves, not {model.n_curves}.")
    if model.n_curves * model.domain.size > MAX_CELLS:
        raise ValueError(
            f"A bootstrap takes at most {MAX_CELLS:,} values, and these curves have "
            f"{model.n_curves * model.domain.size:,}. Fit a sample of them, or a coarser grid, and "
            "bootstrap that model."
        )
    sample = model.conform(data)
    scores = model.transform(sample)
    if not model.scorer.recognises(model, sample, scores):
        raise ValueError("This is not the data that the model was fitted on; pass that, or refit.")
    resampler, effects = _resampler(model, sample, scores)
    picks = partial(resampler.draw, np.random.default_rng(seed))
    count = None if draws is None else check_count(draws, "draws", 20)
    fitted = model.scorer.as_fitted(model, sample)
    if model.recipe.is_plain_pca and isinstance(fitted, Curves):
        values = fitted.rows.select(model.domain.cells).read()
        if np.isfinite(values).all():
            resamples = in_score_space(model, values, picks, count or _QUICK_DRAWS)
            return Bootstrap(model, level, simultaneous, resamples, resampler.pieces, effects)
    resamples = by_refitting(model, fitted, picks, count or _REFITTED_DRAWS)
    return Bootstrap(model, level, simultaneous, resamples, resampler.pieces, effects)
