"""`fit_elastic` as dicts, with functions given at the grid's points and any level appended."""

from typing import Any, TypedDict

import numpy as np

from eigencurve.alignment.fpca import fit_elastic
from eigencurve.alignment.grids import PURPOSE, in_grid_order
from eigencurve.data.checks import check_nonnegative
from eigencurve.data.intake import as_curves
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.interpolation import resample


class Summary(TypedDict):
    scores: Array
    eigenvalues: Array
    cumulative_variance: Array


class Vertical(Summary):
    eigenfunctions_q: Array
    eigenfunctions_f: Array
    mean_q: Array


class Horizontal(Summary):
    eigenfunctions_psi: Array
    eigenfunctions_gam: Array
    mean_psi: Array
    shooting_vectors: Array


class Joint(Summary):
    balance_c: float
    vert_component: Array
    horiz_component: Array


def _fit(kind: str, data: Any, argvals: Any, n_comp: int, lambda_: float, **limits: Any) -> Model:
    """`lambda_` has the unit of the values; `penalty` is relative to their total variation."""
    curves = as_curves(data, argvals, PURPOSE)
    ordered = curves.complete_values(PURPOSE)[:, curves.axes[0].order]
    size = np.abs(np.diff(ordered)).sum(axis=1).mean() or 1.0
    penalty = check_nonnegative(lambda_, "lambda_") / size
    return fit_elastic(curves, None, n_comp, kind, penalty=penalty, **limits)


def _summary(model: Model) -> Summary:
    shares = model.explained_variance_ratio.cumsum()
    return Summary(scores=model.scores, eigenvalues=model.eigenvalues, cumulative_variance=shares)


def _at_points(model: Model, cells: Array) -> Array:
    axis = model.domain.axes[0]
    points = np.sort(axis.points)
    return in_grid_order(resample(cells, (points[1:] + points[:-1]) / 2, points), axis)


def _amplitude(model: Model, flat: Array) -> Array:
    cells = model.domain.size - 1
    return np.concatenate([_at_points(model, flat[..., :cells]), flat[..., [cells]]], axis=-1)


def vert_fpca(
    data: Any,
    argvals: Any,
    n_comp: int = 3,
    lambda_: float = 0.0,
    max_iter: int = 20,
    tol: float = 1e-4,
) -> Vertical:
    """Amplitude FPCA. "eigenfunctions_f" are the curves one standard deviation along each mode.

    For (n, m) curves, "scores" is (n, K), "eigenfunctions_f" (K, m), "eigenfunctions_q" (K, m + 1)
    and "mean_q" (m + 1,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.alignment.vert_fpca(heights[:10], age, 2)["eigenfunctions_q"].shape
    (2, 32)
    """
    model = _fit("vertical", data, argvals, n_comp, lambda_, max_iter=max_iter, tol=tol)
    return {
        **_summary(model),
        "eigenfunctions_q": _amplitude(model, model.basis),
        "eigenfunctions_f": model.modes(1)[:, 0],
        "mean_q": _amplitude(model, model.centre),
    }


def horiz_fpca(
    data: Any,
    argvals: Any,
    n_comp: int = 3,
    lambda_: float = 0.0,
    max_iter: int = 20,
    tol: float = 1e-4,
) -> Horizontal:
    """Phase FPCA. "eigenfunctions_gam" are the warps one standard deviation along each mode.

    For (n, m) curves, "scores" is (n, K), both kinds of eigenfunction (K, m), "mean_psi" (m,) and
    "shooting_vectors" (n, m).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.alignment.horiz_fpca(heights[:10], age, 2)["eigenfunctions_gam"].shape
    (2, 31)
    """
    model = _fit("horizontal", data, argvals, n_comp, lambda_, max_iter=max_iter, tol=tol)
    vectors = model.space.encode(as_curves(data, argvals, PURPOSE).rows).read()
    return {
        **_summary(model),
        "eigenfunctions_psi": _at_points(model, model.basis),
        "eigenfunctions_gam": model.modes(1)[:, 0],
        "mean_psi": 1 + _at_points(model, model.centre),
        "shooting_vectors": _at_points(model, vectors),
    }


def joint_fpca(
    data: Any,
    argvals: Any,
    n_comp: int = 3,
    lambda_: float = 0.0,
    max_iter: int = 20,
    tol: float = 1e-4,
) -> Joint:
    """Amplitude and phase together, with phase weighted by "balance_c".

    For (n, m) curves, "scores" is (n, K), "vert_component" (K, m + 1) and "horiz_component" (K, m).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.alignment.joint_fpca(heights[:10], age, 2)["horiz_component"].shape
    (2, 31)
    """
    model = _fit("joint", data, argvals, n_comp, lambda_, max_iter=max_iter, tol=tol)
    return {
        **_summary(model),
        "balance_c": model.settings["balance"],
        "vert_component": _amplitude(model, model.basis),
        "horiz_component": _at_points(model, model.basis[:, model.domain.size :]),
    }
