"""Draws from the posterior of a likelihood fit, for bands that allow for its error."""

from dataclasses import replace

import numpy as np

from eigencurve.model.process import Draws
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.sparse.newton import Fit

_DRAWS = 48
_SPARE_COLUMNS = 2


def _normal(covariance: Array, generator: np.random.Generator, *shape: int) -> Array:
    """Pairs of opposite draws, so that their mean is exactly zero."""
    normals = generator.standard_normal((_DRAWS // 2, *shape, len(covariance)))
    half = normals @ symmetric_root(covariance)
    return np.concatenate([half, -half])


def _unturned(factor: Array, steps: Array) -> Array:
    """The changes of F in these steps, less their parts along a rotation of F.

    Those change nothing at first order, and only inflate at second.
    """
    size, rank = factor.shape
    shapes, sizes, turn = np.linalg.svd(factor, full_matrices=False)
    changes = steps[:, : size * rank].reshape(-1, rank, size).mT @ turn.T
    inner = sizes[:, None] * (shapes.T @ changes)
    changes -= shapes * sizes @ ((inner - inner.mT) / (sizes[:, None] ** 2 + sizes**2 + 1e-300))
    return changes @ turn


def with_penalty_error(fit: Fit, generator: np.random.Generator) -> Fit:
    """Moved as if the penalties P pulled towards a draw from their prior, and not towards zero.

    Resamples share the bias of smoothing, so they cannot show it. Its variance is H^-1 P H^-1.
    """
    design, parameters = fit.design, fit.parameters
    priors = fit.penalties.on_mean(design), fit.penalties.on_vector(design, parameters)
    mean, step = (
        covariance @ (np.sqrt(prior) * generator.standard_normal(len(prior)))
        for covariance, prior in zip((fit.mean_covariance, fit.covariance), priors)
    )
    factor = parameters.factor + _unturned(parameters.factor, step[None])[0]
    return replace(fit, parameters=replace(parameters, mean=parameters.mean + mean, factor=factor))


def posterior_draws(fit: Fit, subjects: int, unit: float) -> Draws:
    """Laplace draws, with spare columns for variation too faint for the data to have shown."""
    design, parameters, generator = fit.design, fit.parameters, np.random.default_rng(0)
    size, rank = parameters.factor.shape
    means = _normal(fit.mean_covariance, generator)
    steps = _normal(fit.covariance, generator)
    steps[:, size * rank :] = steps[:, size * rank :].clip(-1.5, 1.5)
    faint = np.diag(fit.penalties.on_column(design)) + fit.evaluation.expected / np.sqrt(subjects)
    spare = _normal(np.linalg.inv(faint), generator, _SPARE_COLUMNS).mT

    mean_size = len(parameters.mean)
    moves = np.zeros((_DRAWS, mean_size + size, 1 + rank + _SPARE_COLUMNS))
    moves[:, :mean_size, 0] = means
    moves[:, mean_size:, 1:] = np.concatenate([_unturned(parameters.factor, steps), spare], axis=2)
    processes = [parameters.moved(0 * means[0], step).process(design) for step in steps]
    return Draws(
        np.hstack([design.mean_splines, design.factor_splines]),
        moves * unit,
        np.array([process.rough for process in processes]) * unit,
        np.array([process.noise for process in processes]) * unit**2,
    )
