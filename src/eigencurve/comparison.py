"""Do groups of curves differ?"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigencurve import families
from eigencurve.data import Curves
from eigencurve.data.checks import check_level
from eigencurve.data.covariates import Covariates
from eigencurve.data.intake import two_or_more
from eigencurve.effects.adjusted import blank_rows, columns_of, with_covariates
from eigencurve.fitting.choice import Request
from eigencurve.fitting.curves import fit_with_effects, plan_for
from eigencurve.model import Model, Selection
from eigencurve.model.adjustment import Effect
from eigencurve.model.model import refuse_model
from eigencurve.model.reference import Reference


def compare(
    data: Any,
    by: Any,
    adjust: Any = None,
    grid: Any = None,
    *,
    subjects: Any = None,
    level: float = 0.95,
    periodic: bool | float = False,
    family: str = "gaussian",
) -> Effect:
    """The difference of each group's mean from the first's, with a test and a simultaneous band.

    Groups may vary unequally. Curves of one subject count as dependent, so a subject that is in
    two groups makes a pair. Groups are in ascending order, or in that of a pandas category.
    Curves whose group or covariate is blank are left out, and counted.

    Parameters
    ----------
    data, grid, periodic, family
        As for `fit`. With a family, the difference is on its latent scale.
    by : the name of a covariate, or an array of shape (n,)
    adjust : names of covariates, or a table, optional
        What to hold equal.
    subjects : array of shape (n,), or the name of a covariate, optional
        Whose curve each one is, if the data does not say.

    Returns
    -------
    Effect
        With `estimate`, `lower` and `upper` of shape grid_shape, or (groups - 1, *grid_shape) for
        more than two groups; and a `p_value`.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> ec.compare(heights, children["sex"], grid=age).stretches[-1]
    (14.0, 18.0)
    """
    refuse_model(data, "compare")
    chosen = families.named(family)
    sample = two_or_more(chosen.sample(data, grid, None, False))
    sample, columns = with_covariates(sample, by)
    if len(columns) != 1:
        raise ValueError(f"by must be one column, not {len(columns)}; give any others as adjust.")
    groups = columns[0]
    sample, names = with_covariates(sample, [] if adjust is None else adjust)
    sample.roster = sample.roster.with_design(subjects, None)
    is_blank, blank = blank_rows(sample, [groups, *names])
    if is_blank.all():
        raise ValueError(f"Nothing is left without the {blank}.")
    notes = [f"Left out {blank}."] if is_blank.any() else []
    sample = sample.take(np.flatnonzero(~is_blank)) if notes else sample
    covariates = Covariates.sorted(columns_of(sample, [groups, *names]), groups)
    request = Request(Selection.of(None), periodic=periodic)
    plan = plan_for(request, None if isinstance(sample, Curves) else grid)
    model = fit_with_effects(chosen, sample, plan, covariates, check_level(level))
    if caveat := model.effects[groups].caveat:
        raise ValueError(f"The effect of {groups} cannot be tested. {caveat}")
    return replace(model.effects[groups], notes=Reference.later(partial(_notes, model, notes)))


def _notes(model: Model, known: list[str]) -> list[str]:
    """Finding the bulk takes longer than the test, so it waits until the effect is printed."""
    advice = "They may drive the difference too; ec.outliers shows them."
    return [*known, *(f"{line} {advice}" for line in model.scorer.influences(model))]
