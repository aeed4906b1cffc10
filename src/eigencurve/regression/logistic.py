"""Logistic regression with Firth's (1993) penalty, whose estimates are finite under separation."""

from typing import NamedTuple, Self

import numpy as np

from eigencurve.numerics import Array
from eigencurve.regression.family import RIDGE, Estimate, Family
from eigencurve.regression.problem import Problem

#: Iterations end once a step would gain less log likelihood: in a fit, and in comparing fits.
_EXACT, _ROUGH = 1e-14, 1e-4
_MAX_STEPS, _MAX_HALVINGS = 500, 30


def expit(linear: Array) -> Array:
    return (1 + np.tanh(linear / 2)) / 2


class Point(NamedTuple):
    """The penalised log likelihood l + log det(I) / 2 at some coefficients, with I = q'Wq."""

    coefficients: Array
    likelihood: float
    penalised: float
    probabilities: Array
    weights: Array
    #: The Cholesky factor of I.
    root: Array

    @classmethod
    def at(cls, q: Array, events: Array, coefficients: Array) -> Self:
        linear = q @ coefficients
        probabilities = expit(linear)
        weights = probabilities * (1 - probabilities)
        root = np.linalg.cholesky((q.T * weights) @ q + RIDGE * np.eye(q.shape[1]))
        likelihood = events @ linear - np.logaddexp(0, linear).sum()
        penalised = likelihood + np.log(root.diagonal()).sum()
        return cls(coefficients, likelihood, penalised, probabilities, weights, root)

    def leverages(self, q: Array) -> Array:
        whitened = q @ np.linalg.inv(self.root).T
        return self.weights * np.einsum("ij,ij->i", whitened, whitened)

    def residuals(self, events: Array, leverages: Array) -> Array:
        """Firth's score is q' times these: each curve also counts as h/2 of either label."""
        return events - self.probabilities + leverages * (0.5 - self.probabilities)


def maximise(
    q: Array, events: Array, start: Array, tolerance: float, free: Array | None = None
) -> Point:
    """Newton's method with the leverages held still, along the columns of `free` or along all."""
    point, moving = Point.at(q, events, start), q if free is None else q @ free
    ridge = RIDGE * np.eye(moving.shape[1])
    for _ in range(_MAX_STEPS):
        leverages = point.leverages(q)
        score = point.residuals(events, leverages) @ moving
        curvature = (moving.T * (point.weights * (1 + leverages))) @ moving + ridge
        step = np.linalg.solve(curvature, score)
        if score @ step < tolerance:
            break
        step = step if free is None else free @ step
        for halvings in range(_MAX_HALVINGS):
            trial = Point.at(q, events, point.coefficients + step / 2**halvings)
            if trial.penalised > point.penalised:
                break
        else:  # what is left to gain is lost in rounding
            break
        point = trial
    return point


class Binomial(Family):
    def path(self, q: Array, response: Array, sizes: range) -> Array:
        path, start = np.zeros((len(sizes), q.shape[1])), np.zeros(q.shape[1])
        for row, size in enumerate(sizes):
            columns = np.ascontiguousarray(q[:, :size])
            start[:size] = maximise(columns, response, start[:size], _ROUGH).coefficients
            path[row] = start
        return path

    def mean(self, linear: Array) -> Array:
        return expit(linear)

    def estimate(self, problem: Problem) -> Estimate:
        q, events = problem.q, problem.response
        point = maximise(q, events, np.zeros(q.shape[1]), _EXACT)
        leverages, spreads = point.leverages(q), np.sqrt(point.weights.clip(min=1e-300))
        # The information is that of the data with its added halves, which the estimate maximises.
        information = (q.T * (point.weights * (1 + leverages))) @ q + RIDGE * np.eye(q.shape[1])
        factor, back = np.linalg.inv([np.linalg.cholesky(information), point.root]).mT
        pearson = point.residuals(events, leverages) / spreads
        return Estimate(point.coefficients, factor, (spreads[:, None] * q @ back, pearson, back))

    def criterion(self, problem: Problem, name: str) -> Array:
        if name == "cv":
            return self.held_out_errors(problem)
        events, size = problem.response, np.array(problem.sizes)
        linear = problem.q @ self.path(problem.q, events, problem.sizes).T
        deviance = 2 * (np.logaddexp(0, linear).sum(axis=0) - events @ linear)
        effect = problem.dependence.design_effect(events[:, None] - expit(linear[:, -1:]))[0]
        return deviance / effect + size * (2 if name == "aic" else np.log(problem.count / effect))


def likelihood_ratio_p_values(problem: Problem, coefficients: Array) -> Array:
    """For each term being zero, by the penalised likelihood (Heinze and Schemper 2002).

    Wald's test loses its power as the labels become separated; this one does not.
    """
    from scipy.linalg import null_space
    from scipy.special import chdtrc

    q, events = problem.q, problem.response
    best, drops = Point.at(q, events, coefficients), []
    for term in problem.to_terms():
        free = null_space(term[None] / np.linalg.norm(term))
        # Where the labels are separated the constrained likelihood can have several peaks.
        nearest = free @ np.linalg.lstsq(best.root.T @ free, best.root.T @ coefficients)[0]
        peaks = [maximise(q, events, start, 1e-8, free) for start in (nearest, 0 * nearest)]
        drops.append(best.penalised - max(peak.penalised for peak in peaks))
    return chdtrc(1, 2 * np.maximum(drops, 0))
