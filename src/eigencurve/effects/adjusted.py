"""A model of what covariates leave of the curves."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from eigencurve.data import labels
from eigencurve.data.arrays import as_column, blanks, is_frame, named_columns
from eigencurve.data.covariates import Covariates
from eigencurve.data.dependence import Dependence, Serial
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import name_of
from eigencurve.effects import estimation
from eigencurve.effects.estimation import Estimated
from eigencurve.effects.study import Study
from eigencurve.model import Model
from eigencurve.model.adjustment import Adjustment
from eigencurve.numerics import Array
from eigencurve.numerics.groups import sums_by

#: Curves and residuals are held in memory.
_MAX_CELLS = 100_000_000
#: With more levels, a covariate is an id or a number written as text.
_MAX_LEVELS = 50
#: The memory of a series is judged by these many modes of its residuals.
_LEADING = 3


def with_covariates(sample: Sample, covariates: Any) -> tuple[Sample, list[str]]:
    """The sample with these among its covariates, and their names.

    They are names of its own, a table, or one column.
    """
    names = [covariates] if isinstance(covariates, str) else covariates
    is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    own = columns_of(sample)
    if is_list and (len(names) != len(sample) or set(names) <= set(own)):
        if absent := [name for name in names if name not in own]:
            has = labels.listed(own) or "none"
            raise ValueError(f"There is no covariate {absent[0]!r}; the data has {has}.")
        return copy.copy(sample), list(names)
    table = sample.roster.values_of(covariates, "The table of covariates")
    if not (is_frame(table) or isinstance(table, dict)):
        table = {name_of(covariates, "group"): table}
    added = _kept_whole(table)
    return with_columns(sample, added), list(added)


def with_columns(sample: Sample, added: dict[str, Any]) -> Sample:
    """A copy with these further covariates, which are already in the order of its curves."""
    if wrong := [name for name, column in added.items() if np.shape(column) != (len(sample),)]:
        raise ValueError(f"{wrong[0]!r} needs one value for each of the {len(sample)} curves.")
    sample = copy.copy(sample)
    sample.roster = replace(sample.roster, covariates=columns_of(sample) | added)
    return sample


def columns_of(sample: Sample, names: list[str] | None = None) -> dict[str, Any]:
    columns = _kept_whole(sample.meta)
    return columns if names is None else {name: columns[name] for name in names}


def blank_rows(sample: Sample, names: list[str]) -> tuple[Array, str]:
    """Which curves lack any of these covariates, and that in words."""
    lacking = {name: blanks(as_column(own)) for name, own in columns_of(sample, names).items()}
    is_blank = np.any([np.zeros(len(sample), bool), *lacking.values()], axis=0)
    which = " or ".join(name for name, own in lacking.items() if own.any())
    ids = labels.listed(labels.as_text(sample.ids[is_blank]), str)
    return is_blank, f"{is_blank.sum():,} of {len(sample):,} curves, whose {which} is blank: {ids}"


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
    if (cells := len(sample) * pooled.domain.size) > _MAX_CELLS:
        raise ValueError(
            f"Covariates are fitted in memory, to at most {_MAX_CELLS:,} values, but the curves "
            f"have {cells:,} on their grid. Use fewer curves or a coarser grid."
        )
    columns = dict(zip(covariates.levels, _columns_by_covariate(covariates)))
    dependence = sample.roster.dependence
    units, caveats = _independent_units(dependence, pooled.scores, design, columns)

    found = estimate(pooled, sample, design, units, dependence.shares(len(sample)))
    coefficients = found.coefficients[1:] / scales[1:, None]
    adjustment = Adjustment(covariates, average, pooled.space.domain, coefficients, {})
    model = fit(pooled.scorer.adjusted(pooled, adjustment, sample))

    study, picks = Study(model, found, _traits(design, units), level), np.diag(1 / scales)
    effects = {
        name: study.effect(covariates, name, picks[own], caveats[name])
        for name, own in columns.items()
    }
    return replace(model, adjustment=replace(adjustment, effects=effects))


def _columns_by_covariate(covariates: Covariates) -> list[slice]:
    sizes = [len(covariates.terms_of(name)) for name in covariates.levels]
    return [slice(*ends) for ends in pairwise(np.cumsum([1, *sizes]))]


def _independent_units(
    dependence: Dependence, scores: Array, design: Array, columns: dict[str, slice]
) -> tuple[Array, dict[str, str | None]]:
    """A code for each curve; and for each covariate, why it can have no band, if so.

    What counts is the memory of each curve's pull on an effect: its weight times its residual.
    Weekends come and go, so their effect has a band even if the residuals drift.
    """
    if not isinstance(dependence, Serial):
        return dependence.units(scores), dict.fromkeys(columns)
    weights = np.linalg.pinv(design).T
    residuals = scores - design @ (weights.T @ scores)
    leading = np.linalg.svd(residuals, full_matrices=False).U[:, :_LEADING]
    pulls = {
        name: (weights[:, own, None] * leading[:, None]).reshape(len(design), -1)
        for name, own in columns.items()
    }
    caveats = {name: dependence.obstacle(own) for name, own in pulls.items()}
    usable = [own for name, own in pulls.items() if not caveats[name]]
    return dependence.units(np.hstack(usable or [leading])), caveats


def _traits(design: Array, units: Array) -> Array:
    """Each unit's average of the terms that differ mostly between units."""
    averages = sums_by(units, design) / np.bincount(units)[:, None]
    return averages[:, np.square(averages[units]).mean(axis=0) > 0.5]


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
    if isinstance(dependence := sample.roster.dependence, Serial):
        return
    units = dependence.folds(len(sample))
    for term, column in zip(covariates.names, design[:, 1:].T):
        sides = [np.unique(units[column == end]) for end in (column.min(), column.max())]
        if len(np.unique(column)) == 2 and min(map(len, sides)) < 2:
            raise ValueError(f"One side of {term} has a single subject, whose spread is unknown.")
