"""Slow, obvious versions of what the library does quickly."""

import numpy as np


def svd_pca(values, weights):
    """Eigenvalues and components from LAPACK's SVD of the centred, weighted data."""
    centred = values - values[0]
    centred = centred - centred.mean(axis=0)
    _, singular, right = np.linalg.svd(centred * np.sqrt(weights), full_matrices=False)
    return singular**2 / (len(values) - 1), right / np.sqrt(weights)


def with_spectrum(count, weights, eigenvalues, seed=0):
    """Data whose sample eigenvalues under these weights are exactly the given ones."""
    generator, rank = np.random.default_rng(seed), len(eigenvalues)
    left = generator.standard_normal((count, rank))
    left = np.linalg.qr(left - left.mean(axis=0)).Q
    right = np.linalg.qr(generator.standard_normal((len(weights), rank))).Q
    return left * np.sqrt(eigenvalues * (count - 1)) @ right.T / np.sqrt(weights)


def shape_error(found, true, weights):
    """The summed squared L2 error of components, each with its better sign."""
    return sum(min((a - b) ** 2 @ weights, (a + b) ** 2 @ weights) for a, b in zip(found, true))
