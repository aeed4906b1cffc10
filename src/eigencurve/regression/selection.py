"""The choice of how many modes to use, and predictions that are honest about it."""

import numpy as np

from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads
from eigencurve.regression.family import Family
from eigencurve.regression.linear import Gaussian
from eigencurve.regression.problem import Problem

#: With more independent units, the choice of K flatters the error by about a thousandth.
_MAX_NESTED = 2000


def choose(family: Family, problem: Problem, criterion: str | None) -> int:
    """As many modes as predict the response or any covariate.

    A covariate would otherwise take the credit for the modes that go with it and were dropped.
    This is the double selection of Belloni, Chernozhukov and Hansen (2014). A slight link to a
    covariate biases little, so there BIC chooses.
    """
    if criterion is None:
        return problem.most
    paths = [family.criterion(problem, criterion)]
    paths += [Gaussian().criterion(each, "bic") for each in problem.of_covariates()]
    return max(int(path.argmin()) + 1 for path in paths)


@blas_threads(1)
def held_out(
    family: Family, problem: Problem, criterion: str | None, k: int, model: Model
) -> Array:
    """Each curve's prediction by a fit that never saw its response, not even to choose K.

    A mode that one curve brought would be extrapolated wildly to it. So where K is chosen, each
    fold orders the modes afresh by its own variances, unless they were rotated.
    """
    if problem.dependence.folds(problem.count).max() >= _MAX_NESTED:
        problem, criterion = problem.truncate(k), None
    predicted = np.empty(problem.response.shape)
    for kept, held in problem.folds():
        is_reordered = criterion is not None and model.score_covariance is None
        own = problem.with_modes_of(kept) if is_reordered else problem
        training = own.take(kept)
        size = problem.fixed + choose(family, training, criterion)
        path = family.path(training.q[:, :size], training.response, range(size, size + 1))
        predicted[held] = family.mean(own.q[held, :size] @ path[0])
    return predicted
