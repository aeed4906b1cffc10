"""A rule that tells any number of classes apart, from the scores of a model."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eigencurve.data.covariates import Covariates
from eigencurve.model import Model
from eigencurve.model.reference import Reference
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads
from eigencurve.regression.discriminant import Discriminant
from eigencurve.regression.outcome import Outcome
from eigencurve.regression.problem import Problem
from eigencurve.regression.results import coefficient_function, design_of
from eigencurve.regression.selection import choose, held_out


@dataclass(frozen=True, eq=False, repr=False)
class Classes:
    """`coefficients` has a row for each class; their differences are those of the log odds."""

    model: Model
    covariates: Covariates
    coefficients: Array
    #: The number of each training curve's class, and its fitted and held-out probabilities.
    observed: Array
    fitted_values: Array
    validation: Reference[Array]

    @property
    def beta(self) -> Array:
        return self.model.space.domain.unflatten(
            coefficient_function(self.model, self.coefficients)
        )

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.fitted_values.argmax(axis=1) == self.observed))

    @property
    def cv_accuracy(self) -> float:
        return float(np.mean(self.validation.usual.argmax(axis=1) == self.observed))

    def predict(self, data: Any, covariates: Any = None) -> Array:
        """The probability of each class."""
        design = design_of(self.model, self.covariates, data, covariates)
        return Discriminant().mean(design @ self.coefficients.T)


@blas_threads(1)
def discriminate(model: Model, outcome: Outcome, covariates: Any, criterion: str | None) -> Classes:
    family = Discriminant()
    problem = Problem.of(model, outcome.indicators(), outcome.rows, covariates)
    k = model.n_components if criterion is None else choose(family, problem, criterion)
    chosen = problem.truncate(k)
    (coefficients,) = family.path(chosen.q, chosen.response, chosen.sizes[-1:])
    return Classes(
        model.truncate(k),
        problem.covariates,
        (chosen.to_terms() @ coefficients).T,
        problem.response.argmax(axis=1),
        family.mean(chosen.q @ coefficients),
        Reference.later(partial(held_out, family, problem, criterion, k, model)),
    )
