"""Least squares on the first K scores, for every K from one decomposition."""

import numpy as np

from eigencurve.numerics import Array
from eigencurve.regression.family import RIDGE, Estimate, Family
from eigencurve.regression.problem import Problem


class Gaussian(Family):
    def path(self, q: Array, response: Array, sizes: range) -> Array:
        # The leading block of a Cholesky factor is that of the leading columns.
        inverse = np.linalg.inv(np.linalg.cholesky(q.T @ q + RIDGE * np.eye(q.shape[1])))
        level = response.mean()
        effects = inverse @ ((response - level) @ q)
        path = np.cumsum(inverse * effects[:, None], axis=0)[sizes.start - 1 : sizes.stop - 1]
        path[:, 0] += level / q[0, 0]
        return path

    def mean(self, linear: Array) -> Array:
        return linear

    def estimate(self, problem: Problem) -> Estimate:
        q, level = problem.q, problem.response.mean()
        coefficients = (problem.response - level) @ q
        residuals = problem.response - level - q @ coefficients
        coefficients[0] += level / q[0, 0]
        sigma = np.linalg.norm(residuals) / np.sqrt(len(q) - q.shape[1])
        identity = np.eye(q.shape[1])
        return Estimate(coefficients, sigma * identity, (q, residuals, identity))

    def criterion(self, problem: Problem, name: str) -> Array:
        return self.criteria(problem)[name]

    def criteria(self, problem: Problem) -> dict[str, Array]:
        """Each criterion for K = 1, 2, ...; "cv" is the mean squared error of held-out curves."""
        q, response, count = problem.orthonormal, problem.response, problem.count
        centred, used = response - response.mean(), slice(problem.fixed, None)
        residuals = centred[:, None] - np.cumsum(q * (centred @ q), axis=1)[:, used]
        leverage = np.cumsum(np.square(q), axis=1)[:, used]
        error = np.maximum(np.square(residuals).mean(axis=0), 1e-28 * response.var() + 1e-300)
        size = np.array(problem.sizes)
        if problem.dependence.is_independent:
            gcv = error / np.square(np.maximum(1 - size / count, 1e-12))
            cv = np.square(residuals / np.maximum(1 - leverage, 1e-12)).mean(axis=0)
        else:  # GCV stands in for leaving out one curve, which its relatives would give away
            gcv = cv = self.held_out_errors(problem)
        effective = count / problem.dependence.design_effect(residuals[:, -1:])[0]
        return {
            "gcv": gcv,
            "aic": effective * np.log(error) + 2 * size,
            "bic": effective * np.log(error) + np.log(effective) * size,
            "cv": cv,
        }
