"""k-means for curves under the L2 metric."""

import warnings
from typing import Any, TypedDict

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.checks import check_count, check_nonnegative
from eigencurve.data.intake import Sample, as_sample
from eigencurve.fitting import fit
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.threads import blas_threads, fork_safe_openmp

#: Random starts are cheap for few curves: their number is this over that of the curves, in limits.
_START_BUDGET, _START_LIMITS = 20_000, (5, 20)
#: Beyond these many values, the starts are tried on the leading scores and not on the curves.
_MANY_VALUES = 50_000
#: k centres span k - 1 dimensions. With these many more, rough components take them in.
_SPARE_SCORES = 12


class Clusters(TypedDict):
    cluster: Array
    centers: Array
    tot_withinss: float
    iter: int
    converged: bool
    #: Where the centres are evaluated.
    grid: Any
    #: The curves that "cluster" labels.
    ids: Any


def kmeans_fd(
    data: Any, argvals: Any, k: int, max_iter: int = 100, tol: float = 1e-6, seed: int = 42
) -> Clusters:
    """Split curves into k non-empty clusters, numbered by size. "centers" are their mean curves.

    Visits and curves with gaps are clustered on the scores of a fit, as `kmeans_scores` does.

    For (n, m) curves, "cluster" is (n,) and counts from 0, and "centers" is (k, m).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.clustering.kmeans_fd(heights, age, 2)["centers"].shape
    (2, 31)
    """
    sample = as_sample(data, argvals)
    if not (isinstance(sample, Curves) and np.isfinite(values := sample.rows.read()).all()):
        model = fit(data, argvals, 0.99 if isinstance(sample, Curves) else None)
        return kmeans_scores(model, k, max_iter, tol, seed)
    domain = sample.domain()
    clusters = _kmeans(values, domain.weights, k, max_iter, tol, seed)
    centres = domain.unflatten(clusters["centers"])
    return {**clusters, "centers": centres, "grid": domain.grid, "ids": sample.ids}


def kmeans_scores(
    model: Model, k: int, max_iter: int = 100, tol: float = 1e-6, seed: int = 42
) -> Clusters:
    """k-means on the scores of any model, with the centres turned back into curves.

    "cluster" is (n,), and "centers" is (k, *grid).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> ec.clustering.kmeans_scores(model, 2)["cluster"].shape
    (93,)
    """
    model.require_scores("Clustering")
    clusters = _kmeans(model.scores, np.ones(model.n_components), k, max_iter, tol, seed)
    centres = model.inverse_transform(clusters["centers"])
    return {**clusters, "centers": centres, "grid": model.grid, "ids": model.ids}


def labels_of(clusters: Clusters, sample: Sample) -> Array:
    """The cluster of each of a sample's curves, whatever their order."""
    return clusters["cluster"][sample.roster.positions_among(clusters["ids"], "The clustering")]


def _lloyd(points: Array, k: int, init: Any, **options: Any) -> tuple[Array, int]:
    from sklearn import config_context
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    starts = (
        int(np.clip(_START_BUDGET // len(points), *_START_LIMITS)) if isinstance(init, str) else 1
    )
    with warnings.catch_warnings(), config_context(assume_finite=True), fork_safe_openmp():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated curves; see below
        found = KMeans(k, init=init, n_init=starts, copy_x=False, **options).fit(points)
    labels = found.labels_.astype(np.int64)
    # An empty cluster takes a curve from the largest.
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        labels[np.flatnonzero(labels == np.bincount(labels).argmax())[-1]] = empty
    return labels, found.n_iter_


def _rough_labels(points: Array, k: int, **options: Any) -> Array:
    """Several short runs on the leading scores, which is cheap; the best goes on to its end."""
    few = Rows(points).sample(max(300, 20 * k))
    few = few - few.mean(axis=0)
    shapes = few[: k + _SPARE_SCORES].T
    for _ in range(2):  # subspace iteration towards the leading components
        shapes = np.linalg.qr(few.T @ (few @ shapes)).Q
    scores = points @ shapes
    labels = _lloyd(scores, k, "k-means++", tol=1e-3, **options)[0]
    return _lloyd(scores, k, _means(scores, labels), tol=0, **options)[0]


def _means(points: Array, labels: Array) -> Array:
    from scipy.sparse import csr_array

    shares = 1 / np.bincount(labels)[labels]
    return csr_array((shares, (labels, np.arange(len(labels))))) @ points


@blas_threads(1)
def _kmeans(
    values: Array, weights: Array, k: int, max_iter: int, tol: float, seed: int
) -> Clusters:
    if check_count(k, "k") > len(values):
        raise ValueError(f"k={k} is more than the {len(values)} curves; ask for fewer clusters.")
    options = {"max_iter": check_count(max_iter, "max_iter"), "random_state": seed}
    check_nonnegative(tol, "tol")
    origin, root = values[0].astype(float), np.sqrt(weights)
    points = values - origin
    points *= root
    large = points.size > _MANY_VALUES and min(points.shape) > 2 * (k + _SPARE_SCORES)
    init = _means(points, _rough_labels(points, k, **options)) if large else "k-means++"
    labels, steps = _lloyd(points, k, init, tol=0 if large else tol, **options)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    centres = _means(points, labels)
    between = np.bincount(labels) @ np.square(centres).sum(axis=1)
    within = np.vdot(points, points) - between
    if within < 1e-4 * between:  # too few digits are left in that difference
        within = np.square(points - centres[labels]).sum()
    return Clusters(
        cluster=labels,
        centers=origin + centres / root,
        tot_withinss=float(within),
        iter=int(steps),
        converged=bool(steps < max_iter),
        grid=None,
        ids=None,
    )
