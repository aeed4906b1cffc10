"""Draws from the posterior of a likelihood fit, for bands that allow for its error."""

import numpy as np

from eigencurve.model.process import Draws
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import symmetric_root
from eigencurve.sparse.newton import Fit

_DRAWS = 48
_SPARE_COLUMNS = 2


def _normal(covariance: Array, generator: np.random.Generator, *shape: int) -> Array:
    """Pairs of opposite draws, so that their mean is exactly zero."""
    half = generator.standard_normal((_DRAWS // 2, *shape, len(covariance))) @ symmetric_root(
        covariance
    )
    return np.concatenate([half, -half])


def posterior_draws(fit: Fit, subjects: int, unit: float) -> Draws:
    """Laplace draws, with spare columns for variation too faint for the data to have shown."""
    design, parameters, generator = fit.design, fit.parameters, np.random.default_rng(0)
    size, rank = parameters.factor.shape
    means = _normal(fit.mean_covariance, generator)
    steps = _normal(fit.covariance, generator)
    steps[:, size * rank :] = steps[:, size * rank :].clip(-1.5, 1.5)
    # A step along a rotation of F changes nothing at first order, and only inflates at second.
    shapes, sizes, turn = np.linalg.svd(parameters.factor, full_matrices=False)
    changes = steps[:, : size * rank].reshape(-1, rank, size).mT @ turn.T
    inner = sizes[:, None] * (shapes.T @ changes)
    changes -= shapes * sizes @ ((inner - inner.mT) / (sizes[:, None] ** 2 + sizes**2 + 1e-300))
    faint = np.diag(fit.penalties.on_column(design)) + fit.evaluation.expected / np.sqrt(subjects)
    spare = _normal(np.linalg.inv(faint), generator, _SPARE_COLUMNS).mT

    mean_size = len(parameters.mean)
    moves = np.zeros((_DRAWS, mean_size + size, 1 + rank + _SPARE_COLUMNS))
    moves[:, :mean_size, 0] = means
    moves[:, mean_size:, 1:] = np.concatenate([changes @ turn, spare], axis=2)
    processes = [parameters.moved(0 * means[0], step).process(design) for step in steps]
    return Draws(
        np.hstack([design.mean_splines, design.factor_splines]),
        moves * unit,
        np.array([process.rough for process in processes]) * unit,
        np.array([process.noise for process in processes]) * unit**2,
    )
