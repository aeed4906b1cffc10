"""Principal components of amplitude, of phase, or of both."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.alignment.align import PURPOSE, intake, register, variance_split
from eigencurve.alignment.space import ElasticSpace, linear_domain
from eigencurve.data.arrays import check_choice, check_nonnegative, refuse_options
from eigencurve.data.intake import as_curves, two_or_more
from eigencurve.dense.complete import fit_complete
from eigencurve.dense.crossval import resolved
from eigencurve.model import Model, Selection
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows

KINDS = ("vertical", "horizontal", "joint")


def fit_elastic(
    data: Any,
    grid: Any = None,
    n_components: int | float | str | None = None,
    kind: str = "joint",
    *,
    balance: float | None = None,
    penalty: float = 0.0,
    smooth: bool = True,
    max_iter: int = 50,
    tol: float = 1e-3,
) -> Model:
    """Elastic FPCA: modes of the aligned shapes ("vertical"), the warps ("horizontal"), or both.

    Components, eigenvalues and scores live in a linear space of square-root slopes and shooting
    vectors. `mean`, `modes` and `inverse_transform` give curves, or warps for a horizontal model.

    `balance` is the weight of phase in a joint model. By default phase and amplitude get the
    shares of variance that they have in the curves themselves. The other options are `align`'s.
    """
    check_choice(kind, "kind", KINDS)
    if kind != "joint":
        refuse_options("unless kind='joint'", balance=balance)
    elif balance is not None and not check_nonnegative(balance, "balance"):
        raise ValueError("balance must be positive; without phase, use kind='vertical'.")
    selection, curves = Selection.of(n_components), two_or_more(as_curves(data, grid, PURPOSE))
    domain, values = intake(curves)
    axis = domain.axes[0]
    state, warps, iterations, converged = register(values, axis, penalty, smooth, max_iter, tol)
    aligned = state.composed(values, warps)
    size = state.unit if state.unit < np.inf else float(aligned.std()) or 1.0
    space = ElasticSpace(
        linear_domain(axis, kind), axis, axis.span, state, kind, 2 * np.sqrt(size), 1.0, iterations
    )
    if kind == "joint":
        space = replace(space, balance=balance or _balance(space, aligned, warps))
    if kind == "horizontal":
        if np.ptp(warps, axis=0).max() < 1e-9:
            raise ValueError(
                "The curves do not differ in timing, so there are no horizontal modes."
            )
        domain = replace(domain, value_label=f"own {axis.label}")
    rows = Rows(space.points(aligned, warps))
    settings = {
        "kind": kind,
        "penalty": penalty,
        "smooth": smooth,
        "max_iter": max_iter,
        "tol": tol,
    }
    if kind == "joint":
        settings["balance"] = float(space.balance)
    parts = {"names": curves.names, "method": kind, "settings": settings, "converged": converged}
    return fit_complete(
        rows, space, resolved(selection, rows, space.domain.weights), domain=domain, **parts
    )


def _balance(space: ElasticSpace, aligned: Array, warps: Array) -> float:
    """Neither part gets under a tenth of the other's variance, unless it has none at all."""
    variance = space.points(aligned, warps).var(axis=0, ddof=1) * space.domain.weights
    start = space.domain.slices()["phase"].start
    slopes, shots = variance[:start].sum(), variance[start:].sum()
    amplitude, phase = variance_split(aligned, warps, space.registration.knots)
    if min(slopes, amplitude) <= 0 or shots < 1e-6:
        return space.level_unit / 2
    return float(np.sqrt(np.clip(phase / amplitude, 0.1, 10) * slopes / shots))
