"""k-means for curves under the L2 metric."""

import warnings
from typing import Any, TypedDict

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.arrays import check_count, check_nonnegative
from eigencurve.data.intake import as_sample
from eigencurve.fitting import fit
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.eigen import Goal
from eigencurve.numerics.pca import principal_components
from eigencurve.numerics.threads import blas_threads

_STARTS = 8


class Clusters(TypedDict):
    cluster: Array
    centers: Array
    tot_withinss: float
    iter: int
    converged: bool
    #: Where the centres are evaluated.
    grid: Any


def kmeans_fd(
    data: Any, argvals: Any, k: int, max_iter: int = 100, tol: float = 1e-6, seed: int = 42
) -> Clusters:
    """Split curves into k non-empty clusters, numbered by size. "centers" are their mean curves.

    Visits and curves with gaps are clustered on the scores of a fit, as `kmeans_scores` does.
    """
    sample = as_sample(data, argvals)
    if not (isinstance(sample, Curves) and np.isfinite(sample.values).all()):
        model = fit(data, argvals, 0.99 if isinstance(sample, Curves) else None)
        return kmeans_scores(model, k, max_iter, tol, seed)
    domain = sample.domain()
    clusters = _kmeans(sample.rows.read(), domain.weights, k, max_iter, tol, seed)
    return {**clusters, "centers": domain.unflatten(clusters["centers"]), "grid": domain.grid}


def kmeans_scores(
    model: Model, k: int, max_iter: int = 100, tol: float = 1e-6, seed: int = 42
) -> Clusters:
    """k-means on the scores of any model, with the centres turned back into curves."""
    clusters = _kmeans(model.scores, np.ones(model.n_components), k, max_iter, tol, seed)
    return {**clusters, "centers": model.inverse_transform(clusters["centers"]), "grid": model.grid}


def _lloyd(points: Array, k: int, init: Any, starts: int, **options: Any) -> tuple[Array, int]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated curves; see below
        found = KMeans(k, init=init, n_init=starts, copy_x=False, **options).fit(points)
    labels = found.labels_.astype(np.int64)
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        labels[np.flatnonzero(labels == np.bincount(labels).argmax())[-1]] = empty
    return labels, found.n_iter_


def _means(points: Array, labels: Array) -> Array:
    from scipy.sparse import csr_array

    shares = 1 / np.bincount(labels)[labels]
    return csr_array((shares, (labels, np.arange(len(labels))))) @ points


@blas_threads(1)
def _kmeans(
    values: Array, weights: Array, k: int, max_iter: int, tol: float, seed: int
) -> Clusters:
    """Several starts on the leading scores, which is cheap; the best is finished on the curves."""
    if check_count(k, "k") > len(values):
        raise ValueError(f"k={k} is more than the {len(values)} curves; ask for fewer clusters.")
    options = {"max_iter": check_count(max_iter, "max_iter"), "random_state": seed}
    options["tol"] = check_nonnegative(tol, "tol")  # type: ignore[assignment]
    origin, root = values.mean(axis=0, dtype=float), np.sqrt(weights)
    points = values - origin
    points *= root
    init: Any = "k-means++"
    if points.size > 50_000 and points.shape[1] > 2 * (k + 8):
        scores = principal_components(Rows(points), np.ones(len(root)), Goal(k + 8, 0.99)).scores
        if scores.size:
            init = _means(points, _lloyd(scores, k, init, _STARTS, **options)[0])
    labels, steps = _lloyd(points, k, init, _STARTS if isinstance(init, str) else 1, **options)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    centres = _means(points, labels)
    points -= centres[labels]
    return Clusters(
        cluster=labels,
        centers=origin + centres / root,
        tot_withinss=float(np.vdot(points, points)),
        iter=int(steps),
        converged=bool(steps < max_iter),
        grid=None,
    )
