"""A model of what covariates leave of the curves."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data import labels
from eigencurve.data.arrays import is_frame, named_columns
from eigencurve.data.covariates import Covariates
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import name_of
from eigencurve.effects import estimation, inference
from eigencurve.effects.estimation import Estimated
from eigencurve.effects.inference import Null
from eigencurve.model import Model
from eigencurve.model.adjustment import Adjustment, Effect
from eigencurve.numerics import Array
from eigencurve.numerics.groups import sums_by

#: Curves and residuals are held in memory.
_MAX_CELLS = 100_000_000
#: With more levels, a covariate is an id or a number written as text.
_MAX_LEVELS = 50
#: A point whose standard error is below this share of the largest does not vary.
_ROUNDING = 1e-9


def with_covariates(sample: Sample, covariates: Any) -> tuple[Sample, list[str]]:
    """The sample with these among its covariates, and their names.

    They are names of its own, a table, or one column.
    """
    names = [covariates] if isinstance(covariates, str) else covariates
    is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    sample = copy.copy(sample)
    own = columns_of(sample)
    if is_list and (len(names) != len(sample) or set(names) <= set(own)):
        if absent := [name for name in names if name not in own]:
            has = labels.listed(own) or "none"
            raise ValueError(f"There is no covariate {absent[0]!r}; the data has {has}.")
        return sample, list(names)
    table = sample.roster.values_of(covariates, "The table of covariates")
    if not (is_frame(table) or isinstance(table, dict)):
        table = {name_of(covariates, "group"): table}
    added = _kept_whole(table)
    sample.roster = replace(sample.roster, covariates=own | added)
    if wrong := [name for name, column in added.items() if np.shape(column) != (len(sample),)]:
        raise ValueError(f"{wrong[0]!r} needs one value for each of the {len(sample)} curves.")
    return sample, list(added)


def columns_of(sample: Sample, names: list[str] | None = None) -> dict[str, Any]:
    columns = _kept_whole(sample.meta)
    return columns if names is None else {name: columns[name] for name in names}


def _kept_whole(table: Any) -> dict[str, Any]:
    """A table's columns as arrays; but a pandas category keeps the order of its levels."""
    columns: dict[str, Any] = named_columns(table)
    for name in getattr(table, "columns", table) if columns else ():
        if hasattr(table[name], "cat"):
            columns[str(name)] = table[name]
    return columns


def fit_adjusted(
    fit: Callable[[Sample], Model],
    sample: Sample,
    covariates: Covariates,
    level: float = 0.95,
    estimate: Callable[
        [Model, Sample, Array, Array, Array], Estimated
    ] = estimation.by_least_squares,
) -> Model:
    """`fit` fits a sample without regard to its covariates."""
    if not covariates.levels:
        return fit(sample)
    design = covariates.design(columns_of(sample, list(covariates.levels)), len(sample))
    average, scales = design[:, 1:].mean(axis=0), np.r_[1, design[:, 1:].std(axis=0)]
    _check(covariates, design, sample)
    design[:, 1:] -= average
    design /= scales
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a mixture of groups need not fit well
        pooled = fit(sample)
    if len(sample) * pooled.domain.size > _MAX_CELLS:
        raise ValueError(f"Covariates are fitted to at most {_MAX_CELLS:,} values.")
    dependence = sample.roster.dependence
    if obstacle := dependence.obstacle(pooled.leading_scores):
        raise ValueError(obstacle)
    units, shares = dependence.units(pooled.leading_scores), dependence.shares(len(sample))

    found = estimate(pooled, sample, design, units, shares)
    coefficients = found.coefficients[1:] / scales[1:, None]
    adjustment = Adjustment(covariates, average, pooled.space.domain, coefficients, {})
    model = fit(pooled.scorer.adjusted(pooled, adjustment, sample))

    traits = sums_by(units, design) / np.bincount(units)[:, None]
    study, picks = _Study(model, found, traits, level), np.diag(1 / scales)[1:]
    effects, first = {}, 0
    for name in covariates.levels:
        terms = covariates.terms_of(name)
        effects[name] = study.effect(name, terms, picks[first : first + len(terms)])
        first += len(terms)
    return replace(model, adjustment=replace(adjustment, effects=effects))


def _check(covariates: Covariates, design: Array, sample: Sample) -> None:
    for name, levels in covariates.levels.items():
        if levels is not None and not 1 < len(levels) <= _MAX_LEVELS:
            raise ValueError(
                f"The covariate {name!r} has {len(levels):,} different labels; it needs from 2 to "
                f"{_MAX_LEVELS}."
            )
    centred = design[:, 1:] - design[:, 1:].mean(axis=0)
    if np.linalg.matrix_rank(centred / (centred.std(axis=0) + 1e-300)) < centred.shape[1]:
        raise ValueError("A covariate is constant or repeats the others; remove it.")
    units = sample.roster.dependence.folds(len(sample))
    for term, column in zip(covariates.names, design[:, 1:].T):
        sides = [np.unique(units[column == end]) for end in (column.min(), column.max())]
        if len(np.unique(column)) == 2 and min(map(len, sides)) < 2:
            raise ValueError(f"One side of {term} has a single subject, whose spread is unknown.")


class _Study(NamedTuple):
    model: Model
    found: Estimated
    traits: Array
    level: float

    def effect(self, name: str, terms: list[str], contrasts: Array) -> Effect:
        domain, count = self.model.space.domain, len(terms)
        estimates = contrasts @ self.found.coefficients
        influences = [self.found.influence(contrast) for contrast in contrasts]
        known = np.array([each.known for each in influences])
        moves = np.stack([each.moves for each in influences], axis=1)
        moves[:, ~np.broadcast_to(known, estimates.shape)] = 0
        degrees = np.array([inference.freedom(each, self.traits) for each in influences])
        degrees = np.broadcast_to(degrees, estimates.shape)
        errors = np.sqrt(np.einsum("utj,utj->tj", moves, moves))
        typical = float(np.median(degrees))
        null = Null.of(moves.reshape(len(moves), -1), typical)
        widths = errors * null.band_quantile(degrees, self.level)

        # Points count by their precision under the design, which is low where few were seen.
        weights = domain.weights / (sum(each.loads.sum(axis=0) for each in influences) + 1e-300)
        tested, spread = estimates, errors
        if count > 1:  # each group against all, so that it does not matter which comes first
            centring = np.eye(count + 1, count, -1) - 1 / (count + 1)
            centred = np.einsum("gt,utj->ugj", centring, moves)
            tested, spread = centring @ estimates, np.linalg.norm(centred, axis=0)
            null = Null.of(centred.reshape(len(moves), -1), typical)
        varies = (spread > _ROUNDING * spread.max()) & known.all(axis=0)
        statistics = np.divide(tested, spread, out=np.zeros_like(tested), where=varies)
        freedom = np.broadcast_to(degrees.mean(axis=0), tested.shape)
        p_value = null.p_value(statistics.ravel(), freedom.ravel(), (weights * varies).ravel())
        shown = domain.unflatten(
            np.array([estimates, estimates - widths, estimates + widths, errors])
        )
        if not known.all():
            shown[:, domain.unflatten(np.broadcast_to(known, errors.shape) * 1.0) == 0] = np.nan
        estimate, lower, upper, error = shown[:, 0] if count == 1 else shown
        shifts = self._shifts(estimates * known, moves, typical)
        return Effect(
            name, tuple(terms), domain, estimate, lower, upper, error, p_value, self.level, *shifts
        )

    def _shifts(self, estimates: Array, moves: Array, degrees: float) -> tuple[Array, Array]:
        from scipy.special import stdtr

        dual = self.model.dual().T
        shifts, errors = estimates @ dual, np.linalg.norm(moves @ dual, axis=0)
        p_values = 2 * stdtr(degrees, -np.abs(shifts) / (errors + 1e-300)).ravel()
        order = np.argsort(p_values)
        p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
        return shifts / np.sqrt(self.model.eigenvalues), p_values.clip(max=1).reshape(shifts.shape)
