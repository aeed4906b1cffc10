"""The penalised likelihood's maximum for one structure, with penalties chosen along the way."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.eigen import positive_inverse, spectral
from eigencurve.sparse.likelihood import Design, Evaluation, Likelihood, Parameters

_MAX_STEPS = 200
#: In simulations and on real cohorts, the plain update leaves the modes of small studies too rough.
_EXTRA_SMOOTHING = 2.5
#: This share of its diagonal keeps an information matrix positive in spite of rounding.
_JITTER = 1e-11


class Penalties(NamedTuple):
    """Precisions of Gaussian priors. Shrinking every column of F alike removes unneeded ones."""

    mean: float = 0.1
    size: float = 1.0
    roughness: float = 0.1
    noise: float = 10.0

    def on_mean(self, design: Design) -> Array:
        return self.mean * design.mean_roughness + 1e-6

    def on_column(self, design: Design) -> Array:
        return self.size + self.roughness * design.roughness

    def on_vector(self, design: Design, parameters: Parameters) -> Array:
        noise = self.noise * _noise_weights(parameters) + 1e-3
        rough = [1e-3] * (parameters.rough is not None)
        return np.concatenate([*[self.on_column(design)] * parameters.rank, noise, rough])

    def of(self, design: Design, parameters: Parameters) -> float:
        mean = self.on_mean(design) @ parameters.mean**2
        return float(mean + self.on_vector(design, parameters) @ parameters.vector**2) / 2


def _noise_weights(parameters: Parameters) -> Array:
    return np.arange(len(parameters.noise)) ** 2.0


@dataclass(frozen=True, eq=False)
class Fit:
    """Parameters, with the Laplace approximation to their posterior."""

    design: Design
    parameters: Parameters
    penalties: Penalties
    evaluation: Evaluation
    mean_covariance: Array
    covariance: Array
    #: The effective degrees of freedom of each coefficient.
    mean_freedom: Array
    freedom: Array
    converged: bool = False

    @property
    def aic(self) -> float:
        return 2 * (self.evaluation.loss + float(self.mean_freedom.sum() + self.freedom.sum()))


def _inverse(matrix: Array) -> Array:
    return positive_inverse(matrix + np.diag(_JITTER * matrix.diagonal()))


def _laplace(design: Design, parameters: Parameters, penalties: Penalties, at: Evaluation) -> Fit:
    priors = penalties.on_mean(design), penalties.on_vector(design, parameters)
    informations = at.mean_information, at.information
    covariances = [_inverse(data + np.diag(prior)) for data, prior in zip(informations, priors)]
    freedoms = [np.maximum(1 - p * c.diagonal(), 0) for p, c in zip(priors, covariances)]
    (mean_covariance, covariance), (mean_freedom, freedom) = covariances, freedoms
    return Fit(
        design, parameters, penalties, at, mean_covariance, covariance, mean_freedom, freedom
    )


def _fellner_schall(fit: Fit) -> Penalties:
    """Each penalty becomes its share of the degrees of freedom over its sum of squares."""
    design, parameters, old = fit.design, fit.parameters, fit.penalties

    def updated(
        value: float, weights: Array, prior: Array, freedom: Array, squares: Array
    ) -> float:
        ratio = (weights @ (freedom / prior) + 1e-12) / (weights @ squares + 1e-12)
        return min(max(value * min(max(float(ratio), 0.1), 10), 1e-6), 1e6)

    end, shapes = parameters.factor.size, _noise_weights(parameters)
    freedom = fit.freedom[:end].reshape(parameters.rank, -1).sum(axis=0)
    factor = old.on_column(design), freedom, np.square(parameters.factor).sum(axis=1)
    noise = old.noise * shapes + 1e-3, fit.freedom[end:][: len(shapes)], parameters.noise**2
    mean = old.on_mean(design), fit.mean_freedom, parameters.mean**2
    return Penalties(
        updated(old.mean, design.mean_roughness, *mean),
        updated(old.size, np.ones(len(freedom)), *factor),
        min(_EXTRA_SMOOTHING * updated(old.roughness, design.roughness, *factor), 1e6),
        updated(old.noise, shapes, *noise),
    )


def _step(fit: Fit, penalties: Penalties, damping: float) -> tuple[Parameters, float]:
    """A damped Newton step, and the gain that it promises."""
    design, parameters, at = fit.design, fit.parameters, fit.evaluation
    end, prior = parameters.factor.size, penalties.on_vector(design, parameters)
    gradient = at.gradient - prior * parameters.vector
    # The information misses the curvature of F -> F F' and of exp, which rules near zero.
    column = np.diag(penalties.on_column(design))
    curvature = spectral(np.abs, column + at.expected - at.observed)
    hessian = at.information + np.diag(damping * at.information.diagonal() + 1e-8)
    hessian[:end, :end] += np.kron(np.eye(parameters.rank), curvature)
    hessian[end:, end:] += np.diag(prior[end:] + 0.3 * np.abs(gradient[end:]))
    step = np.linalg.solve(hessian, gradient)
    step /= max(np.abs(step[end:]).max() / 2, 1)
    mean_prior = penalties.on_mean(design)
    mean_gradient = at.mean_gradient - mean_prior * parameters.mean
    mean_step = np.linalg.solve(at.mean_information + np.diag(mean_prior), mean_gradient)
    gain = float(step @ gradient + mean_step @ mean_gradient) / 2
    return parameters.moved(mean_step / (1 + damping), step), gain


def _pruned(parameters: Parameters, fit: Fit) -> Parameters:
    """Without the parts that the penalties have shrunk to nothing."""
    shapes, sizes, _ = np.linalg.svd(parameters.factor, full_matrices=False)
    columns = shapes * sizes
    visible = np.einsum("ak,ak->k", columns, fit.evaluation.expected @ columns) > 1
    visible[0] = True
    if not visible.all():
        parameters = replace(parameters, factor=columns[:, visible])
    if parameters.rough is not None and fit.covariance[-1, -1] > 4:
        falling = parameters.rough < (fit.parameters.rough or 0)
        return replace(parameters, rough=None) if falling else parameters
    return parameters


def maximise(
    likelihood: Likelihood,
    design: Design,
    parameters: Parameters,
    penalties: Penalties,
    tolerance: float,
    to_beat: float = np.inf,
) -> Fit:
    """Alternate Newton steps and penalty updates. Gives up if the AIC `to_beat` is remote."""
    fit = _laplace(design, parameters, penalties, likelihood(design, parameters))
    damping = 1e-3
    for number in range(_MAX_STEPS):
        penalties = _fellner_schall(fit) if number else penalties
        before = fit.evaluation.loss + penalties.of(design, fit.parameters)
        for _ in range(12):
            parameters, gain = _step(fit, penalties, damping)
            parameters = _pruned(parameters, fit) if damping < 1 else parameters
            at = likelihood(design, parameters)
            simpler = len(parameters.vector) < len(fit.parameters.vector)
            if at.loss + penalties.of(design, parameters) <= before + (0.5 if simpler else 1e-9):
                damping = max(damping / 4, 1e-4)
                break
            damping = max(damping * 8, 0.02)
        else:
            return replace(fit, converged=gain < tolerance)
        last, fit = fit, _laplace(design, parameters, penalties, at)
        change = abs(last.evaluation.loss - at.loss) + abs(last.aic - fit.aic) / 2
        # Penalties can drift for long along a ridge where nothing of consequence changes.
        if number and max(gain, change / 2) < tolerance * (1 + number / 10):
            return replace(fit, converged=True)
        if number > 1 and fit.aic - 10 * max(gain, change) - 1 > to_beat:
            break
    return fit
