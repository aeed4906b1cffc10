"""Do groups of curves differ?"""

from functools import partial
from typing import Any

from eigencurve.data import Curves
from eigencurve.data.checks import check_level
from eigencurve.data.covariates import Covariates
from eigencurve.data.intake import as_sample
from eigencurve.effects.adjusted import columns_of, fit_adjusted, with_covariates
from eigencurve.fitting import fit
from eigencurve.model.adjustment import Effect


def compare(
    data: Any,
    by: Any,
    adjust: Any = None,
    grid: Any = None,
    *,
    subjects: Any = None,
    level: float = 0.95,
    periodic: bool | float = False,
) -> Effect:
    """The difference of each group's mean from the first's, with a test and a simultaneous band.

    Groups may vary unequally. Curves of one subject count as dependent, so a subject that is in
    two groups makes a pair. Groups are in ascending order, or in that of a pandas category.

    Parameters
    ----------
    data, grid, periodic
        As for `fit`.
    by : the name of a covariate, or an array of shape (n,)
    adjust : names of covariates, or a table, optional
        What to hold equal.
    subjects : array of shape (n,), or the name of a covariate, optional
        Whose curve each one is, if the data does not say.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> ec.compare(heights, children["sex"], grid=age).stretches[-1]
    (14.0, 18.0)
    """
    sample = as_sample(data, grid)
    sample, (groups, *others) = with_covariates(sample, by)
    if others:
        raise ValueError("by must be one column; give any others as adjust.")
    sample, names = with_covariates(sample, [] if adjust is None else adjust)
    sample.roster = sample.roster.with_design(subjects, None)
    covariates = Covariates.sorted(columns_of(sample, [groups, *names]), groups)
    plain = partial(fit, grid=None if isinstance(sample, Curves) else grid, periodic=periodic)
    return fit_adjusted(plain, sample, covariates, check_level(level)).effects[groups]
