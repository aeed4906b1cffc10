"""What a kind of response must offer: a fit for each number of modes."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array
from eigencurve.regression.problem import Problem

CRITERIA = ("gcv", "aic", "bic", "cv")
#: Added to sums of squares of orthonormal columns: a fold may lack some level of a covariate.
RIDGE = 1e-10


class Estimate(NamedTuple):
    """On the columns of `Problem.q`."""

    coefficients: Array
    #: R with R R' their covariance, if the curves are independent.
    error_factor: Array
    #: The least squares problem that the fit solves: orthonormal columns, residuals, and the
    #: matrix from its coefficients to these.
    linearised: tuple[Array, Array, Array]


class Family(ABC):
    @abstractmethod
    def path(self, q: Array, response: Array, sizes: range) -> Array:
        """A row of coefficients for each number of leading columns, padded with zeros."""

    @abstractmethod
    def mean(self, linear: Array) -> Array:
        """The expected response, from the linear predictor."""

    def criterion(self, problem: Problem, name: str) -> Array:
        """For K = 1, 2, ...; the least is best."""
        return self.held_out_errors(problem)

    def held_out_errors(self, problem: Problem) -> Array:
        """The mean squared error of held-out curves for each K: for labels, Brier's score."""
        squares = np.zeros(problem.most)
        for kept, held in problem.folds():
            if len(kept):
                path = self.path(problem.q[kept], problem.response[kept], problem.sizes)
                predicted = self.mean(np.tensordot(problem.q[held], path, (1, 1)))
                errors = predicted - problem.response[held, None]
                squares += np.square(errors).reshape(len(held), problem.most, -1).sum(axis=(0, 2))
        return squares / problem.count
